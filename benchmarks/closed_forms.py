"""Thousands of seeded models with closed forms: python benchmarks/closed_forms.py [COUNT [TOLERANCE]]."""

import sys
from collections import Counter, defaultdict
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from generated_models import KINDS, run_case

if __name__ == "__main__":
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 5000
    tolerance = float(sys.argv[2]) if len(sys.argv) > 2 else 1e-10
    counts, worst = Counter(), defaultdict(lambda: (0.0, 0.0))
    for seed in range(count):
        kind = KINDS[seed % len(KINDS)].__name__
        try:
            text, *errors = run_case(seed, tolerance)
            worst[kind] = tuple(map(max, worst[kind], errors))
            outcome = "right" if errors[0] < 1e4 * tolerance and errors[1] < 1e6 * tolerance else "wrong"
            text = f"errors {errors[0]:.1e} and {errors[1]:.1e} in {text}"
        except RuntimeError as error:
            outcome, text = "failed", error
        counts[outcome] += 1
        if outcome != "right":
            print(seed, kind, outcome, text, flush=True)
    for kind, (of_value, of_gradient) in worst.items():
        print(f"{kind:25} worst error of a value {of_value:.1e}, of a sensitivity {of_gradient:.1e}")
    print(dict(counts))
