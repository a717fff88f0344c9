import json
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sbmlkit.reporting.bands import bands
from sbmlkit.reporting.figures import new_figure, to_png
from sbmlkit.reporting.report import Report, Section
from sbmlkit.reporting.svg import Frame


@pytest.mark.parametrize(
    ("view", "labels"),
    [
        ((0.05, 20), ["0.1", "1", "10"]),
        ((1e-7, 300), ["1e−06", "0.0001", "0.01", "1", "100"]),
        ((0.2, 4), ["0.3", "1", "3"]),
        ((1.9, 0.7), ["0.75", "1", "1.25", "1.5", "1.75"]),
    ],
)
def test_a_logarithmic_axis_has_several_plain_labels_however_narrow_it_is(view, labels):
    figure, (axes,) = new_figure()
    axes.set(yscale="log", ylim=view)

    to_png(figure)

    assert [label.get_text() for label in axes.get_yticklabels()] == labels


def panel(median, **options):
    curves = pd.DataFrame({"id": "A", "condition": "c", "time": range(len(median)), "median": median})
    curves = curves.assign(lower=curves["median"] / 2, upper=curves["median"] * 2)
    return bands(curves, {"A": ("A", "mM")}, "h", **options).panels[0]


def test_a_curve_in_the_report_passes_through_the_ticks_of_its_values():
    drawn = panel([0.1, 1, 10], fold=True)
    frame = Frame(drawn)
    x, y = ({label: place for place, label in ticks} for ticks in (frame.x_ticks(), frame.y_ticks()))

    assert frame.line(drawn.curves[0][1]) == f"M{x['0']},{y['0.1']} {x['1']},{y['1']} {x['2']},{y['10']}"
    assert y["0.1"] - y["1"] == pytest.approx(y["1"] - y["10"], abs=0.2)
    assert Frame.top < y["10"] < y["0.1"] < Frame.bottom


@pytest.mark.parametrize(("median", "pieces"), [([1, 2, np.nan, 2, 1], 2), ([np.nan] * 2, 0), ([0, 0], 1)])
def test_no_curve_bridges_a_gap(median, pieces):
    drawn = panel(median)
    frame, values = Frame(drawn), drawn.curves[0][1]

    assert frame.line(values).count("M") == frame.band(values).count("Z") == pieces
    assert len(frame.y_ticks()) >= 2


@pytest.mark.parametrize("groups", [2, 12, 13, 200])
def test_no_two_groups_share_a_colour(groups):
    curves = pd.DataFrame({"id": "A", "condition": range(groups), "time": 0, "median": 1})

    legend = bands(curves.assign(lower=0, upper=2), {"A": ("A", "mM")}, "h").legend

    assert len(set(legend.values())) == groups


@given(st.lists(st.floats(-1e20, 1e20).filter(lambda value: abs(value) > 1e-19), max_size=5))
def test_a_rows_chart_has_three_digits_and_gaps(values):
    curves = [{"x": [0, 7], "line": [np.nan, np.inf]}, {"x": values}]
    table = pd.DataFrame({"gene": ["a", None], "peak": [1 / 3, np.nan]})

    page = Report("", [], [Section("", table=table, curves=curves)]).to_html({})

    shown = json.loads(re.search('application/json">(.*)</script>', page)[1])
    assert shown["rows"] == [["a", "0.3333"], ["", ""]]
    assert shown["curves"][0] == {"x": [0, 7], "line": [None, None]}
    assert shown["curves"][1]["x"] == pytest.approx(values, rel=0.00501, abs=0)
    assert all(float(f"{value:.3g}") == value for value in shown["curves"][1]["x"])
