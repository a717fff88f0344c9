"""Every case of the SBML Test Suite in SBMLKIT_REFERENCE_DATA, on each engine."""

import os
import re
import sys
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from sbml_cases import read_cases, run_case

if __name__ == "__main__":
    cases = read_cases(Path(os.environ["SBMLKIT_REFERENCE_DATA"]))
    for engine in sys.argv[1:] or ("compiled", "roadrunner"):
        counts = Counter()
        for name, (files, plain) in cases.items():
            outcome = run_case(files, engine)
            counts["plain" if plain else "other", outcome.split(":")[0]] += 1
            if outcome != "right" and not re.search("'delay'|algebraic rule|fast reaction", outcome):
                print(engine, name, outcome, flush=True)
        print(engine, dict(counts), flush=True)
