"""The time steps on which sites are integrated.

A curve is held as its values at the nodes of a two-stage Radau IIA method: time 0, then for each
step the point a third of the way in and the end. A child needs its parent at exactly these nodes,
so integrating site after site equals integrating the coupled network.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

# Each step of the fitting grid is this many steps of the fine one. It is a multiple of 3, so
# every node of the fitting grid is a node of the fine one.
REFINEMENT = 6
_GROWTH = 1.25
_FIRST_INTERVAL = np.array([1 / 48, 1 / 16, 1 / 6, 1 / 3, 1 / 2, 3 / 4, 1])
_INPUT_TOLERANCE = 2e-3
_MAX_BISECTIONS = 5


@dataclass(frozen=True, eq=False)
class Grid:
    """Step edges from time 0, among which are all of `times`, the measured times after 0."""

    edges: np.ndarray
    times: np.ndarray

    @classmethod
    def through(cls, times: np.ndarray) -> "Grid":
        """Return steps that grow with the time since the stimulus, as responses slow down."""
        edges = [np.zeros(1), times[0] * _FIRST_INTERVAL]
        for begin, end in pairwise(times):
            count = max(2, int(np.ceil(np.log(end / begin) / np.log(_GROWTH))))
            edges.append(np.geomspace(begin, end, count + 1)[1:])
        return cls(np.concatenate(edges), times)

    @classmethod
    def resolving(cls, times: np.ndarray, inputs: Callable[[np.ndarray], np.ndarray]) -> "Grid":
        """Return a grid through `times` whose steps are halved wherever `inputs` move too fast."""
        grid = cls.through(times)
        for _ in range(_MAX_BISECTIONS):
            curves = inputs(grid.fine.nodes)
            rough = _step_means(grid.coarsen(curves))
            exact = _step_means(curves).reshape(len(curves), -1, REFINEMENT).mean(axis=2)
            scale = exact + 0.01 * curves.max(axis=1, keepdims=True)
            unresolved = (np.abs(rough - exact) > _INPUT_TOLERANCE * scale).any(axis=0)
            if not unresolved.any():
                break
            middles = (grid.edges[:-1] + grid.steps / 2)[unresolved]
            grid = cls(np.union1d(grid.edges, middles), times)
        return grid

    @cached_property
    def steps(self) -> np.ndarray:
        """Length of each step."""
        return np.diff(self.edges)

    @cached_property
    def nodes(self) -> np.ndarray:
        """Times at which a curve is held."""
        stages = np.column_stack([self.edges[:-1] + self.steps / 3, self.edges[1:]])
        return np.concatenate([self.edges[:1], stages.ravel()])

    @cached_property
    def observed(self) -> np.ndarray:
        """Position of each measured time among the nodes."""
        return 2 * np.searchsorted(self.edges, self.times)

    @cached_property
    def fine(self) -> "Grid":
        """The grid on which accepted fits are checked and curves are kept."""
        inner = self.edges[:-1, None] + self.steps[:, None] * np.arange(REFINEMENT) / REFINEMENT
        return Grid(np.append(inner.ravel(), self.edges[-1]), self.times)

    def coarsen(self, curves: np.ndarray) -> np.ndarray:
        """Return the values on this grid of curves held on the fine one."""
        starts = 2 * REFINEMENT * np.arange(len(self.steps))
        stages = np.column_stack([starts + 2 * REFINEMENT // 3, starts + 2 * REFINEMENT])
        return np.ascontiguousarray(curves[..., np.append(0, stages.ravel())])

    def at(self, curves: np.ndarray, times: np.ndarray) -> np.ndarray:
        """Return curves held on this grid at other times, by linear interpolation."""
        position = np.interp(times, self.nodes, np.arange(len(self.nodes)))
        left = np.minimum(position.astype(int), len(self.nodes) - 2)
        share = position - left
        return np.asarray(curves[..., left] * (1 - share) + curves[..., left + 1] * share)


def _step_means(curves: np.ndarray) -> np.ndarray:
    return np.asarray(0.75 * curves[:, 1::2] + 0.25 * curves[:, 2::2])
