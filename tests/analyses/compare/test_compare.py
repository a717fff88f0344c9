import numpy as np
import pandas as pd
import pytest
from scipy import stats

import sbmlkit

TIMES = np.arange(12.0)
VALUES = 1 + 2 * TIMES + np.random.default_rng(3).normal(0, 0.5, 12)


@pytest.fixture(scope="module")
def polynomial(make):
    def fitted(degree, times=TIMES, values=VALUES, **options):
        names = "abc"[: degree + 1]
        formula = " + ".join(f"{name} * time^{power}" for power, name in enumerate(names))
        parameters = dict.fromkeys(names, ("lin", -50, 50, 0))
        problem = make("x' = 0; x = 0", parameters, formula, times, values, noise=0.5)
        return sbmlkit.fit(problem, starts=2, optimizer="lm", seed=0, workers=1, **options)

    return fitted


def test_polynomials_get_the_criteria_and_weights_of_their_regressions(polynomial):
    result = sbmlkit.compare({f"degree {degree}": polynomial(degree) for degree in range(3)})

    k, table = np.arange(1, 4), result.table.sort_index()
    curves = [np.polyval(np.polyfit(TIMES, VALUES, degree), TIMES) for degree in range(3)]
    llh = stats.norm(curves, 0.5).logpdf(VALUES).sum(axis=1)
    aic, support = 2 * k - 2 * llh, np.exp(llh - k)
    expected = [
        llh,
        k,
        aic,
        aic + 2 * k * (k + 1) / (11 - k),
        k * np.log(12) - 2 * llh,
        support / support.sum(),
    ]
    np.testing.assert_allclose(table.iloc[:, :6].T, expected, atol=1e-5)
    assert list(table.columns[:6]) == ["llh", "parameters", "aic", "aicc", "bic", "weight"]
    assert result.best == f"degree {aic.argmin()}"
    assert table["fits_data"]["degree 0"] == "no"


def test_the_order_of_the_measurements_does_not_matter(polynomial):
    result = sbmlkit.compare(polynomial(1), polynomial(1, TIMES[::-1], VALUES[::-1]))

    assert result.table["weight"].tolist() == pytest.approx([0.5, 0.5])
    assert "do not rule out" in result.report().to_text()


@pytest.mark.parametrize(
    ("times", "values"),
    [
        (TIMES[1:], VALUES[1:]),
        (TIMES, 1000 * VALUES),
        (TIMES + 1, VALUES),
        (TIMES, [f"<{VALUES[0]}", *VALUES[1:]]),
        ([0, *TIMES], [VALUES[0], *VALUES]),
    ],
)
def test_fits_of_different_data_are_refused(polynomial, times, values):
    with pytest.raises(sbmlkit.InputError, match="fits of different data"):
        sbmlkit.compare(polynomial(1), polynomial(1, times, values))


def test_the_best_of_bad_models_is_called_bad(polynomial):
    bent = VALUES + 5 * np.sin(TIMES)

    report = sbmlkit.compare([polynomial(degree, values=bent) for degree in (1, 2)]).report()

    assert "the data reject it too" in report.fit[0]


def test_only_two_or_more_fits_are_compared(polynomial):
    fitted = polynomial(0)

    with pytest.raises(sbmlkit.InputError, match="at least two"):
        sbmlkit.compare(fitted)
    with pytest.raises(sbmlkit.InputError, match="a result of simulate"):
        sbmlkit.compare(fitted, sbmlkit.simulate(fitted.problem))


def test_the_command_ranks_folders_and_leaves_them_alone(polynomial, command, tmp_path):
    folders = [polynomial(degree).save(tmp_path / f"degree{degree}") for degree in (0, 1)]

    status, _ = command("compare", *folders, "--out", tmp_path / "out")
    refused, _ = command("compare", *folders, "--out", folders[0], "--overwrite")

    table = pd.read_csv(tmp_path / "out" / "models.tsv", sep="\t")
    assert (status, refused, sbmlkit.open(folders[0]).kind) == (0, 2, "fit")
    assert table["result"].tolist() == [str(folders[1]), str(folders[0])]
