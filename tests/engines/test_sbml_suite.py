"""A seeded sample of the SBML Test Suite. benchmarks/sbml_suite.py runs all of it."""

import random
import re

import pytest
from sbml_cases import read_cases, run_case


@pytest.mark.parametrize(("engine", "count"), [("compiled", 300), ("roadrunner", 150)])
def test_each_case_is_right_or_declined_by_name(reference, engine, count):
    cases = read_cases(reference)

    outcomes = {
        name: run_case(cases[name][0], engine) for name in random.Random(0).sample(sorted(cases), count)
    }

    assert {name: outcome for name, outcome in outcomes.items() if outcome.startswith("wrong")} == {}
    assert {outcome for name, outcome in outcomes.items() if cases[name][1]} == {"right"}
    if engine == "compiled":
        declined = [outcome for outcome in outcomes.values() if outcome != "right"]
        assert all(re.search("'delay'|algebraic rule|fast reaction", outcome) for outcome in declined)
