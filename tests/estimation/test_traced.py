import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sbmlkit import Traced

MATRIX = np.arange(12.0).reshape(2, 6) - 4
FORMULAS = {
    "arithmetic": lambda y: (3 - y) * y[::-1] / (1 + y**2) - 2**y + y ** y[0],
    "functions": lambda y: np.log(y) * np.log10(y) + np.exp(-y) * np.sqrt(y) + np.tanh(y) * np.log1p(y),
    "more functions": lambda y: np.log2(y) + np.square(+y) + abs(y - 1),
    "broadcasting": lambda y: y.reshape(2, 3) * y[:3] + MATRIX[:, :3] + y[0],
    "a scalar with an array": lambda y: y[0] + MATRIX,
    "reductions": lambda y: (
        y.reshape(2, 3).max(axis=-1) / np.min(y) + np.sum(y) * y.reshape(2, 3).mean(axis=1)
    ),
    "products": lambda y: MATRIX @ y + y @ MATRIX.T * (y @ y) + y.reshape(2, 3) @ y[3:],
    "matrix product": lambda y: y.reshape(2, 3) @ y.reshape(3, 2),
    "joining": lambda y: np.hstack(
        [y[0], 2.0, np.concatenate([y[y > 1], [1.0]]), np.stack([y, y**2])[..., 1]]
    ),
    "choices": lambda y: np.where(y > 1, y**2, 0.5) + np.maximum(y, 1) * np.minimum(y, y[::-1] + 0.01),
    "calculus": lambda y: np.diff(y) * np.trapezoid(y, [0, 1, 3, 4, 8, 9]),
}


@pytest.mark.parametrize("name", FORMULAS)
@given(seed=st.integers(0, 10**6))
def test_slopes_agree_with_differences_of_plain_numpy(name, seed):
    formula, random = FORMULAS[name], np.random.default_rng(seed)
    values, slopes = random.uniform(0.2, 2, 6), random.normal(size=(6, 2))

    result = formula(Traced(values, slopes))

    np.testing.assert_allclose(result.value, formula(values), rtol=1e-13)
    differences = [(formula(values + 1e-7 * s) - formula(values - 1e-7 * s)) / 2e-7 for s in slopes.T]
    np.testing.assert_allclose(result.slopes, np.stack(differences, axis=-1), rtol=1e-5, atol=1e-5)


def test_a_column_of_a_data_frame_can_stand_on_either_side():
    y, column = Traced([1.0, 2.0], np.eye(2)), pd.Series([4.0, 8.0], index=[7, 3])

    np.testing.assert_allclose((column - y).slopes, -np.eye(2))
    np.testing.assert_allclose((y / column).slopes, np.diag([1 / 4, 1 / 8]))


@pytest.mark.parametrize("lossy", [np.array, np.median, np.sin, float, lambda y: np.zeros(2).__iadd__(y)])
def test_what_would_lose_the_slopes_is_refused(lossy):
    with pytest.raises(TypeError):
        lossy(Traced([1.0, 2.0], np.eye(2)))
