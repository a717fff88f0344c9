from sbmlkit.problem.dependence import influenced_by, unobserved


def test_a_parameter_acts_through_an_events_delay(make):
    model = "x' = u; x = 0; u = 0; y' = idle; y = 0; lag = 1; idle = 1; at lag after time > 1: u = 1"
    rate = ("lin", 0, 9, 1)

    problem = make(model, {"lag": rate, "idle": rate}, "x", [3], [1])

    assert influenced_by(problem, ["lag"]) == {"lag", "u", "x"}
    assert unobserved(problem) == ["idle"]
