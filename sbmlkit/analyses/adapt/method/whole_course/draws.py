"""A batch of members on their way to being draws from the posterior.

Randomise, then optimise: a member draws a centre from the prior and errors for the data, and moves to the
point that is nearest to both. For a linear model that point is an exact draw.
"""

from collections.abc import Sequence

import numpy as np

from sbmlkit.analyses.adapt.method.whole_course.kernels.whitening import by_coordinates, decorrelate
from sbmlkit.analyses.adapt.method.whole_course.linear import Bands, Block, Linear
from sbmlkit.analyses.adapt.method.whole_course.posterior import Posterior
from sbmlkit.analyses.adapt.method.whole_course.priors import (
    COUPLING_MEANS,
    COUPLING_SDS,
    KIND_SIZES,
    OPEN_KIND,
    SIZES,
)
from sbmlkit.analyses.adapt.method.whole_course.simulation import Search
from sbmlkit.runs.runner import Arrays

Jacobian = list[tuple[np.ndarray, np.ndarray]]  # for each condition: by the baseline, and by its own blocks
Rows = np.ndarray  # which members

_CLEARLY_POSITIVE = 2.0  # standard errors above zero, for a point to be fitted as a logarithm at first
_SMALLEST_SHARE = 1e-3  # of such a point's mean: below it the logarithm gives way to a straight line


class Draws:
    """Arrays are by member. Lists of them are by condition.

    Attributes
    ----------
    x, centre
        The standard normal coordinates, and their draw from the prior.
    tables
        The parameter table, whose noise parameters are the member's own. `x` gives the rest.
    predicted
        The points at `x`, or NaN where the model cannot be run.
    blocked
        Whether the last descent ended against a point at which the model cannot be run.
    in_logs
        Whether positive points are fitted as logarithms, in which they are far nearer to linear.
    """

    def __init__(
        self,
        posterior: Posterior,
        searches: Sequence[Search],
        generators: Sequence[np.random.Generator],
        drifts: bool,
    ) -> None:
        self.posterior, self.searches, self.generators, self.drifts = posterior, searches, generators, drifts
        points, groups, count = posterior.points, posterior.groups, len(generators)
        self.all, self.baseline = np.arange(count), posterior.baseline
        self.centre, self._noise = np.empty((count, posterior.size)), np.empty((count, len(points)))
        self.randomise(self.all)
        curves = [
            [group.gene_curves.draw(generator.spawn(1)[0]) for generator in generators] for group in groups
        ]
        self.curves, self.gene_curves = (
            [np.array([own[k] for own in some]) for some in curves] for k in (0, 1)
        )
        self.kinds = [np.full((count, group.shape[0]), OPEN_KIND * drifts) for group in groups]
        self.couplings = [np.tile(group.gene_curves.coupled * 1, (count, 1)) for group in groups]
        self.gains = [np.zeros(kinds.shape) for kinds in self.kinds]
        self.factors = [np.zeros((count, *group.shape, group.shape[1])) for group in groups]
        self.x, self.reach = np.zeros((2, count, posterior.size))
        self.reach[:, : len(posterior.columns)] = posterior.baseline.reach
        self.tables, self.correlation = np.tile(posterior.table, (count, 1)), np.zeros(count)
        self.predicted, self.means, self.errors = np.zeros((3, count, len(points)))
        self.jacobians: dict[int, Jacobian] = {}
        self._free: list[dict[int, tuple[np.ndarray, Bands]]] = [{} for _ in groups]
        self.in_logs, (self.converged, self.blocked) = True, np.zeros((2, count), dtype=bool)
        for which, group in enumerate(groups):
            self.place(which, self.all, np.zeros((count, *group.shape)))

    def state(self, rows: Rows) -> Arrays:
        """All that another member needs to start where these are."""
        found = {"baseline": self.x[rows, : len(self.posterior.columns)], "tables": self.tables[rows]}
        found |= {
            "correlation": self.correlation[rows],
            "means": self.means[rows],
            "errors": self.errors[rows],
        }
        for k, (kinds, couplings) in enumerate(zip(self.kinds, self.couplings, strict=True)):
            blocks = self.blocks(k, self.x[rows], rows)
            found |= {f"blocks {k}": blocks, f"kinds {k}": kinds[rows], f"couplings {k}": couplings[rows]}
        return found

    def start_at(self, rows: Rows, state: Arrays, places: np.ndarray) -> None:
        self.x[rows, : len(self.posterior.columns)] = state["baseline"][places]
        self.tables[rows] = state["tables"][places]
        self.means[rows], self.errors[rows] = state["means"][places], state["errors"][places]
        self.correlation[rows] = state["correlation"][places]
        for k, (kinds, couplings) in enumerate(zip(self.kinds, self.couplings, strict=True)):
            couplings[rows] = state[f"couplings {k}"][places]
            kinds[rows] = state[f"kinds {k}"][places]
            self.place(k, rows, state[f"blocks {k}"][places])
        self.begin(rows)

    def randomise(self, rows: Rows) -> None:
        """Draw these members' centres from the prior, and their errors for the data."""
        points = self.posterior.points
        for row in rows:
            self.centre[row] = self.generators[row].normal(size=self.posterior.size)
            noise = self.generators[row].normal(size=len(points)) * points.drawn
            # A limit is only moved inward.
            self._noise[row] = np.where(points.is_limit, -np.abs(noise), noise)

    def begin(self, rows: Rows) -> None:
        """After these members were moved by other means than a step."""
        self.predicted[rows] = self.predict(self.x[rows], rows)
        self.jacobians = {row: own for row, own in self.jacobians.items() if row not in rows}

    def chi2(self, predicted: np.ndarray, rows: Rows) -> np.ndarray:
        residuals = self.residuals(predicted, rows, drawn=False)[0]
        return (residuals**2 * ~self.posterior.points.is_limit).sum(axis=1)

    def blocks(self, which: int, x: np.ndarray, rows: Rows) -> np.ndarray:
        """One condition's couplings and drifts, by member, parameter and place in the block."""
        group = self.posterior.groups[which]
        blocks = (self.factors[which][rows] @ x[:, group.unknowns].reshape(len(x), *group.shape, 1))[..., 0]
        blocks[:, :, 0] += COUPLING_MEANS[self.couplings[which][rows]]
        return blocks

    def place(self, which: int, rows: Rows, blocks: np.ndarray) -> None:
        """Take up new kinds and couplings, with the coordinates that give these blocks under them."""
        group = self.posterior.groups[which]
        kinds = self.kinds[which][rows]
        couplings = self.couplings[which][rows]
        factors = group.prior.factors[kinds]
        factors[:, :, 0, 0] = sds = COUPLING_SDS[couplings]
        coordinates = (group.prior.inverse_factors[kinds] @ blocks[..., None])[..., 0]
        coordinates[:, :, 0] = (blocks[:, :, 0] - COUPLING_MEANS[couplings]) / sds
        reach = np.repeat(SIZES[KIND_SIZES[kinds]][:, :, None], group.shape[1], axis=2)
        reach[:, :, 0] = sds
        self.factors[which][rows] = factors
        self.x[rows, group.unknowns] = coordinates.reshape(len(rows), -1)
        self.reach[rows, group.unknowns] = reach.reshape(len(rows), -1)
        for row, own in zip(rows.tolist(), kinds, strict=True):
            self._free[which][row] = group.free_coordinates(own)

    def table_at(self, x: np.ndarray, rows: Rows) -> tuple[np.ndarray, np.ndarray]:
        """The parameter tables, and the derivatives of the baseline's values by its coordinates."""
        tables, columns = self.tables[rows], self.posterior.columns
        tables[:, columns], derivatives = self.baseline(x[:, : len(columns)])
        return tables, derivatives

    def levels(self, which: int, x: np.ndarray, rows: Rows, tables: np.ndarray) -> tuple[np.ndarray, ...]:
        """As `DriftPrior.levels`."""
        group, changes = self.posterior.groups[which], self.blocks(which, x, rows)
        through_genes = changes[:, :, :1] * self.curves[which][rows]
        changes[:, :, 0] = 0
        return group.prior.levels(tables[:, self.posterior.columns[group.baselines]], changes + through_genes)

    def predict(self, x: np.ndarray, rows: Rows, searches: Sequence[Search] = ()) -> np.ndarray:
        tables, searches = self.table_at(x, rows)[0], searches or self.searches
        return np.hstack(
            [search(tables, self.levels(k, x, rows, tables)[0]) for k, search in enumerate(searches)]
        )

    def differentiate(self, rows: Rows) -> None:
        x = self.x[rows]
        tables, derivatives = self.table_at(x, rows)
        self.jacobians |= {row: [] for row in rows}
        for which, (group, search) in enumerate(zip(self.posterior.groups, self.searches, strict=True)):
            levels, by_changes, by_baselines = self.levels(which, x, rows, tables)
            # Two sums over the knots: what the baseline moves, and what the coupling moves.
            sums = np.stack(
                [by_changes * by_baselines[:, :, None], by_changes * self.curves[which][rows]], axis=2
            )
            plain = (by_changes == 1).all(axis=(1, 2))
            distinct = len({*group.baselines}) == len(group.baselines)
            for k, (shared, by_levels) in enumerate(search.jacobians(tables, levels)):
                summed, own = sums[k] @ by_levels, by_levels.copy()
                if not plain[k]:
                    own *= by_changes[k, :, :, None]
                own[:, 0] = summed[:, 1]
                if distinct:
                    shared[group.baselines] += summed[:, 0]
                else:
                    np.add.at(shared, group.baselines, summed[:, 0])
                self.jacobians[rows[k]].append((np.ascontiguousarray(shared * derivatives[k, :, None]), own))

    def residuals(
        self, predicted: np.ndarray, rows: Rows, drawn: bool = True
    ) -> tuple[np.ndarray, np.ndarray]:
        """In standard errors: from the member's own draw of the data or, if not `drawn`, from the data.

        Also each one's derivative by its point, before any correlation is taken out.
        """
        points, means, errors = self.posterior.points, self.means[rows], self.errors[rows]
        misfit, weights = predicted - means, 1 / errors
        if self.in_logs and drawn:
            logged = (points.log_factor == 0) & (means > _CLEARLY_POSITIVE * errors) & points.exact
            scaled = predicted / (means * _SMALLEST_SHARE)
            misfit = np.where(logged, means * (np.arcsinh(scaled) - np.arcsinh(1 / _SMALLEST_SHARE)), misfit)
            weights = np.where(logged, weights / (_SMALLEST_SHARE * np.sqrt(1 + scaled**2)), weights)
        residuals = misfit / errors
        self.decorrelate(residuals, rows)
        if drawn:
            residuals -= self._noise[rows]
        if len(own := np.flatnonzero(~points.exact)):
            # A censored point or a limit only pushes back. Its own draw moves where that begins.
            moved = predicted[:, own] - errors[:, own] * self._noise[rows][:, own]
            nearest = np.clip(moved, points.lower[own], points.upper[own])
            residuals[:, own] = np.where(moved == nearest, 0.0, (moved - nearest) / errors[:, own])
            weights[:, own] *= moved != nearest
        return residuals, weights

    def decorrelate(self, values: np.ndarray, rows: Rows, power: float = -0.5) -> None:
        for k in np.flatnonzero(self.correlation[rows]).tolist():
            for clusters in self.posterior.points.all_clusters:
                decorrelate(values[k : k + 1], clusters, self.correlation[rows[k]], power)

    def effect(self, row: int, weights: np.ndarray, move: np.ndarray) -> np.ndarray:
        """Of a move of one member's coordinates on its residuals, to first order."""
        parts = []
        for group, factors, (shared, own) in zip(
            self.posterior.groups, self.factors, self.jacobians[row], strict=True
        ):
            blocks = factors[row] @ move[group.unknowns].reshape(*group.shape, 1)
            parts.append(move[: len(shared)] @ shared + blocks.ravel() @ own.reshape(blocks.size, -1))
        found = np.concatenate(parts) * weights
        self.decorrelate(found[None], np.array([row]))
        return found

    def linearise(self, row: int, weights: np.ndarray, shrink: np.ndarray | None = None) -> Linear:
        """In the `free` coordinates, with the points' `weights`, and with each prior SD times `shrink`."""
        return Linear([self.block(which, row, weights, shrink) for which in range(len(self.kinds))])

    def block(self, which: int, row: int, weights: np.ndarray, shrink: np.ndarray | None = None) -> Block:
        """One condition's part of `linearise`."""
        group, (shared, own) = self.posterior.groups[which], self.jacobians[row][which]
        shrink, weights = np.ones(self.posterior.size) if shrink is None else shrink, weights[group.points]
        chosen, bands = self._free[which][row]
        columns = np.zeros((len(shared) + len(chosen), len(weights)))
        np.multiply(shared * weights, shrink[: len(shared), None], out=columns[: len(shared)])
        by_coordinates(
            own, self.factors[which][row], chosen, shrink[group.unknowns], weights, columns[len(shared) :]
        )
        self._decorrelate_within(which, row, columns)
        return Block(columns[: len(shared)], columns[len(shared) :], bands)

    def free(self, row: int) -> np.ndarray:
        """The coordinates that the data can move. The others are too slight, and go to their centre."""
        pairs = zip(self.posterior.groups, self._free, strict=True)
        own = (group.unknowns.start + free[row][0] for group, free in pairs)
        return np.concatenate([np.arange(len(self.posterior.columns)), *own])

    def by_blocks(self, which: int, row: int, weights: np.ndarray) -> np.ndarray:
        """The derivatives of one condition's residuals, by parameter, place in its block, and point."""
        own = self.jacobians[row][which][1] * weights[self.posterior.groups[which].points]
        self._decorrelate_within(which, row, own.reshape(-1, own.shape[2]))
        return own

    def _decorrelate_within(self, which: int, row: int, values: np.ndarray) -> None:
        for clusters in self.posterior.points.clusters[which] if self.correlation[row] else ():
            decorrelate(values, clusters, self.correlation[row], -0.5)
