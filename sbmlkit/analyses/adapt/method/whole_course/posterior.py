"""The posterior of all conditions together: one baseline, and a drift for each."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sbmlkit.analyses.adapt.method.genes import Genes
from sbmlkit.analyses.adapt.method.limits import Limit
from sbmlkit.analyses.adapt.method.study import ConditionStudy, runnable_point
from sbmlkit.analyses.adapt.method.whole_course.gene_curves import GeneCurves
from sbmlkit.analyses.adapt.method.whole_course.linear import Bands, causal_bands
from sbmlkit.analyses.adapt.method.whole_course.noise import PointNoise
from sbmlkit.analyses.adapt.method.whole_course.points import Points
from sbmlkit.analyses.adapt.method.whole_course.priors import BaselinePrior, DriftPrior
from sbmlkit.analyses.adapt.method.whole_course.script import Readings

_TOLERANCE_PER_POINT, _LEAST_TOLERANCE = 0.015, 0.4


@dataclass(frozen=True, eq=False)
class Group:
    """One condition's part."""

    study: ConditionStudy
    prior: DriftPrior
    genes: Genes
    gene_curves: GeneCurves
    readings: Readings
    points: slice
    unknowns: slice
    baselines: np.ndarray  # of each drifting parameter, among the baseline's coordinates
    bands: Bands

    @property
    def shape(self) -> tuple[int, int]:
        """Its unknowns by parameter and within that parameter's block."""
        return len(self.baselines), len(self.prior.knots)

    def free_coordinates(self, kinds: np.ndarray) -> tuple[np.ndarray, Bands]:
        """Those that matter under these kinds, knot by knot; and how many of them each band can feel."""
        free = np.tile(kinds > 0, (self.shape[1], 1))
        free[0], free[1] = self.gene_curves.coupled, True
        places, parameters = np.nonzero(free)
        bands = [(band, int(places.searchsorted(knots))) for band, knots in self.bands]
        return parameters * self.shape[1] + places, bands


class Posterior:
    """`density` is the number of knots to each interval between sampling times."""

    def __init__(
        self, studies: Sequence[ConditionStudy], genes: Sequence[Genes], limits: Sequence[Limit], density: int
    ) -> None:
        self.problem = problem = studies[0].problem
        used = {name for study in studies for name in study.space.ids}
        names = [name for name in problem.estimated if name in used]
        self.columns = np.array([list(problem.parameters).index(name) for name in names])
        self.baseline = BaselinePrior([problem.parameters[name] for name in names])
        priors = [DriftPrior(study, density, self.baseline) for study in studies]
        self.points = points = Points(studies, limits, [prior.knots for prior in priors])
        self.noise = PointNoise(problem, points, used)
        self.table = problem.nominal.copy()  # at which the model runs
        self.groups, self.size = [], len(names)
        for study, own, prior, span in zip(studies, genes, priors, points.spans, strict=True):
            table = study.table_at(runnable_point(study)[None])[0]
            self.table = np.where(np.isin(list(problem.parameters), study.space.ids), table, self.table)
            formulas = [*(output.formula for output in study.outputs), *(limit.excess for limit in limits)]
            readings = Readings(
                study, prior.knots, formulas, points.formula[span], points.time[span], self.columns, table
            )
            unknowns = slice(self.size, self.size + len(study.drifting) * len(prior.knots))
            curves = GeneCurves(own, list(study.drifting), prior)
            baselines = np.array([names.index(name) for name in study.drifting.values()])
            bands = causal_bands(points.time[span], prior.knots)
            self.groups.append(Group(study, prior, own, curves, readings, span, unknowns, baselines, bands))
            self.size = unknowns.stop

    @property
    def tolerance(self) -> float:
        """In chi-square: how far from its optimum a member may stop. The same share of each point's error."""
        return max(_TOLERANCE_PER_POINT * len(self.points), _LEAST_TOLERANCE)
