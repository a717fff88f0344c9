"""Which sites respond to the stimulus, judged without the model.

Most responses set in early and then last. That shape is tested first, and any smooth trend second.
What no trend follows measures the scatter between times that replicates do not show.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import fdtrc, fdtri

from sbmlkit.analyses.expansion.method.kinetics.log_cost import TAILS
from sbmlkit.analyses.expansion.method.noise import clearly_most
from sbmlkit.analyses.expansion.method.points import LogPoints

_HIGHEST_DEGREE = 10
# The share of the error rate that is spent on the lasting shape.
_LASTING_SHARE = 0.7
_ONSET = 5.0  # its rate, where the times are evenly spaced from 0 to 1
# No site responds unless one does at this share of the rate, which keeps noise from giving any network.
_FIRST_DISCOVERY = 0.2


@dataclass(frozen=True, eq=False)
class Response:
    """`q` is the least false discovery rate at which each node responds, and 1 for the core. `scatter` is the
    SD between times beyond the replicates', and `amplitude` that of each node's trend, in natural logs."""

    responds: np.ndarray
    q: np.ndarray
    scatter: float
    amplitude: np.ndarray


def find_response(points: LogPoints, fdr: float) -> Response:
    """Test each site's time courses by moderated F tests, with false discoveries controlled at `fdr`."""
    lasting, trend, supple = (_project(points, basis) for basis in (_lasting, _smooth, _supple))
    tested = trend.degrees > 0
    n = np.where(np.isnan(points.mean), 0.0, points.n)[:, ~points.is_ratio]
    total = np.maximum(n.sum(axis=1), 1)
    replicates = total / np.maximum((n > 0).sum(axis=1), 1)
    scatter = _scatter(supple.rest, supple.rest_degrees, replicates, points)

    def test(between: np.ndarray | float) -> tuple[np.ndarray, np.ndarray]:
        # Satterthwaite's degrees of freedom give the scatter its heavy tails.
        variance = points.site_variance + between
        known_to = variance**2 / (points.site_variance**2 / points.degrees + between**2 / TAILS)
        first, second = (
            fdtrc(shape.degrees, known_to, shape.squares / np.maximum(shape.degrees, 1) / variance)[tested]
            for shape in (lasting, trend)
        )
        return first, _adjusted(np.minimum(first / _LASTING_SHARE, second / (1 - _LASTING_SHARE)))

    first, adjusted = test(replicates * scatter)
    # Storey's share of flat sites misleads where sites move together by chance, so it needs a sure discovery.
    found = test(0.0)[1].min(initial=1.0) <= _FIRST_DISCOVERY * fdr
    q = np.ones(len(tested))
    q[tested] = np.minimum(
        adjusted * (min(1.0, 2 * ((first > 0.5).sum() + 1) / len(first)) if found else 1), 1
    )
    return Response((q <= fdr) & found, q, float(np.sqrt(scatter)), np.sqrt(trend.squares / total))


def _adjusted(p: np.ndarray) -> np.ndarray:
    """Benjamini and Hochberg's adjustment. SciPy's would cost the import of `scipy.stats`."""
    order, q = np.argsort(-p), np.empty(len(p))
    q[order] = np.minimum.accumulate(p[order] * len(p) / np.arange(len(p), 0, -1))
    return q


def _smooth(times: int) -> np.ndarray:
    """Polynomials in the order of the times, as experiments sample densely where things move fast."""
    degree = min(max(times // 2 - 1, 2), _HIGHEST_DEGREE)
    return np.polynomial.legendre.legvander(np.linspace(-1, 1, times), degree)


def _supple(times: int) -> np.ndarray:
    """A jump from time 0, and polynomials of a degree so high that what they leave is hardly ever signal."""
    degree = min(times // 2, 2 * _HIGHEST_DEGREE)
    return np.column_stack(
        [np.polynomial.legendre.legvander(np.linspace(-1, 1, times), degree), np.eye(times)[0]]
    )


def _lasting(times: int) -> np.ndarray:
    """A level, and a change that sets in over the first times."""
    return np.column_stack([np.ones(times), np.exp(-_ONSET * np.linspace(0, 1, times))])


class _Projection(NamedTuple):
    """By node, the sums of squares that a basis does and does not follow, with their degrees of freedom."""

    squares: np.ndarray
    rest: np.ndarray
    degrees: np.ndarray
    rest_degrees: np.ndarray


def _project(points: LogPoints, basis: Callable[[int], np.ndarray]) -> _Projection:
    parts = [_project_course(points, course, basis(len(course))) for course in points.courses]
    return _Projection(*np.sum(parts, axis=0))


def _project_course(points: LogPoints, course: np.ndarray, basis: np.ndarray) -> np.ndarray:
    present, size = ~np.isnan(points.mean[:, course]), basis.shape[1]
    weight, mean = np.where(present, points.n[:, course], 0.0), np.nan_to_num(points.mean[:, course])
    mean = mean - (weight * mean).sum(axis=1, keepdims=True) / np.maximum(
        weight.sum(axis=1, keepdims=True), 1
    )
    normal = np.tensordot(weight, basis[:, :, None] * basis[:, None], 1) + 1e-9 * np.eye(size)
    fitted = np.linalg.solve(normal, ((weight * mean) @ basis)[..., None])[..., 0] @ basis.T
    degrees = np.maximum(present.sum(axis=1) - 1, 0)
    squares = (weight * fitted**2).sum(axis=1), (weight * (mean - fitted) ** 2).sum(axis=1)
    return np.array([*squares, np.minimum(degrees, size - 1), np.maximum(degrees - size + 1, 0)])


def _scatter(rest: np.ndarray, degrees: np.ndarray, replicates: np.ndarray, points: LogPoints) -> float:
    """The variance between times that puts half the sites' rests above their median, if clearly more are."""
    median = degrees * fdtri(degrees, points.degrees, 0.5)
    needed = ((rest / median - points.site_variance) / replicates)[degrees > 0]
    return float(np.median(needed)) if clearly_most(needed > 0) else 0.0
