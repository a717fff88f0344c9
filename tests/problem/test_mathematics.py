"""Formulas, derivatives, MathML and machine code against NumPy and petab's own parser."""

import pickle

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from sbmlkit.engines.program import Program
from sbmlkit.problem.builder import SbmlBuilder
from sbmlkit.problem.formula import parse_formula
from sbmlkit.problem.sbml import read_model

POINT = np.array([[0.7, 1.9]])
formulas = st.recursive(
    st.sampled_from(["x", "y", "2", "0.3"]),
    lambda inner: st.one_of(
        st.tuples(
            st.sampled_from(["({} + {})", "({} - {})", "{} * {}", "{} / (1 + ({})^2)", "max({}, {})"]),
            inner,
            inner,
        ),
        st.tuples(
            st.sampled_from(
                ["(1 + abs({}))^sin({})", "piecewise({}, x < y, {})", "log(2 + ({})^2, 3 + cos({}))"]
            ),
            inner,
            inner,
        ),
        st.tuples(
            st.sampled_from(
                ["-({})", "tanh({})", "arctan({})", "exp(cos({}))", "sqrt(1 + ({})^2)", "arcsinh({})"]
            ),
            inner,
        ),
    ).map(lambda parts: parts[0].format(*parts[1:])),
    max_leaves=8,
)


def value_of(formula, point=POINT, **options):
    return Program([formula], ["x", "y"], **options)(point)[0, 0]


@pytest.mark.parametrize(
    "text",
    [
        "-x^2",
        "2^3^2",
        "x - y - 1",
        "x / y / 2",
        "2^-x",
        "log(x)",
        "log(y, 3)",
        "log2(y) + log10(y)",
        "1e-2*x",
        "piecewise(1, x > y, 2, x <= y && y != 0, 3)",
        "sign(-x) + min(x, y)",
        "arccot(x) + sech(y) + arccosh(y)",
    ],
)
def test_formulas_mean_what_they_mean_to_petab(text):
    from petab.v1.math import sympify_petab

    theirs = sympify_petab(text)
    expected = theirs.subs({name: {"x": 0.7, "y": 1.9}[name.name] for name in theirs.free_symbols})

    assert value_of(parse_formula(text)) == pytest.approx(float(expected), rel=1e-12)


@given(formulas)
def test_derivatives_match_central_differences(text):
    formula = parse_formula(text)
    steps = 1e-6 * np.eye(2)
    above, below = ([value_of(formula, POINT + sign * step) for step in steps] for sign in (1, -1))
    assume(np.allclose(np.add(above, below) / 2, value_of(formula), rtol=0, atol=1e-9))  # not on a kink

    slopes = Program([formula], ["x", "y"]).push(POINT, np.eye(2)[None])[1][0, 0]

    np.testing.assert_allclose(slopes, np.subtract(above, below) / 2e-6, rtol=1e-5, atol=1e-7)


@given(formulas)
def test_machine_code_sbml_and_pickling_keep_the_value(text):
    formula, builder = parse_formula(text), SbmlBuilder()
    for name in "xy":
        builder.add_parameter(name, 1.0)
    builder.add_parameter("z", rule=formula)

    assert value_of(formula, compiled=True) == pytest.approx(value_of(formula), rel=1e-10, abs=1e-13)
    assert value_of(read_model(builder.to_sbml()).definitions["z"]) == pytest.approx(
        value_of(formula), rel=1e-10, abs=1e-13
    )
    assert pickle.loads(pickle.dumps(formula)) is formula


def test_a_very_long_sum_needs_no_recursion():
    assert value_of(parse_formula(" + ".join(["x", "y"] * 5000))) == pytest.approx(13000)
