"""What `simulate` shows and says, beside its numbers."""

import numpy as np
import pytest

import sbmlkit

PARAMETERS = {"k": ("lin", 0, 9, 1)}


def test_the_limit_of_a_censored_value_is_drawn(make):
    problem = make("x' = -k * x; x = 1; k = 1", PARAMETERS, "x", [1, 2, 3], ["0.4", "0.1", "<0.07"])

    (axes,) = [axes for axes in sbmlkit.simulate(problem).plot().axes if axes.collections]

    assert any(np.array_equal(drawn.get_offsets(), [[3, 0.07]]) for drawn in axes.collections)


def test_roadrunner_is_not_left_to_step_over_a_switch_in_silence(make):
    model = "x' = piecewise(k, abs(clock - 600) < 0.5, 0); clock' = 1; clock = 0; x = 0; k = 1"

    with pytest.warns(RuntimeWarning, match="RoadRunner gives 0 and the compiled engine 1"):
        result = sbmlkit.simulate(make(model, PARAMETERS, "x", [5000], 1), engine="roadrunner")

    assert "The engines disagree" in result.report().to_text()
