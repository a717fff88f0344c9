import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from sbmlkit.estimation.contrasts import band, contrast


@given(st.integers(0, 2**32), st.integers(2, 60))
def test_a_band_has_numpys_quantiles_of_the_members_with_a_value(seed, count):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(3, count))
    values[:, 2:][rng.random((3, count - 2)) < 0.3] = np.nan

    np.testing.assert_allclose(band(values), np.nanquantile(values, [0.5, 0.025, 0.975], axis=1))


@given(st.integers(0, 2**32))
def test_the_two_directions_of_a_contrast_agree(seed):
    a, b = np.random.default_rng(seed).integers(1, 4, (2, 5, 41)).astype(float)

    forth, back = contrast(a, b), contrast(b, a)

    np.testing.assert_allclose(forth.probability + back.probability, 1)
    np.testing.assert_allclose(forth.ratio.lower * back.ratio.upper, 1)


def test_a_ratio_to_zero_is_infinite_and_of_two_zeros_is_one():
    found = contrast(np.array([[1.0, 2.0], [0.0, 0.0]]), np.zeros((2, 2)))

    assert found.ratio.median.tolist() == [np.inf, 1]
    assert found.probability.tolist() == [1, 0.5]
