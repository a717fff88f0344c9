"""The estimators of one run: its own, and those that it is checked against."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from sbmlkit.analyses.adapt.method.genes import Genes
from sbmlkit.analyses.adapt.method.limits import Limit
from sbmlkit.analyses.adapt.method.outcomes import Estimator
from sbmlkit.analyses.adapt.method.paper.members import ForwardMembers, PaperMembers
from sbmlkit.analyses.adapt.method.paper.noise import raise_assumed_noise
from sbmlkit.analyses.adapt.method.paper.penalties import Weights
from sbmlkit.analyses.adapt.method.study import ConditionStudy, runnable_point
from sbmlkit.analyses.adapt.method.whole_course.members import PosteriorMembers
from sbmlkit.analyses.adapt.method.whole_course.posterior import Posterior
from sbmlkit.estimation.solver import Minimize

_EVIDENCE_TOLERANCE = 1e-6


@dataclass(frozen=True)
class PaperOptions:
    weights: Weights
    scatter: bool
    minimize: Minimize


@dataclass(frozen=True)
class AdaptPlan:
    """`paper` is None for the whole-course estimator."""

    studies: Sequence[ConditionStudy]
    genes: Sequence[Genes]
    limits: Sequence[Limit]
    knots: int
    seed: int
    tolerance: float
    paper: PaperOptions | None

    def members(self) -> Estimator:
        if self.paper is None:
            return PosteriorMembers(
                Posterior(self.studies, self.genes, self.limits, self.knots), self.seed, self.tolerance
            )
        studies = [raise_assumed_noise(study, runnable_point(study)) for study in self.studies]
        weights, scatter, minimize = self.paper.weights, self.paper.scatter, self.paper.minimize
        return PaperMembers(
            [
                ForwardMembers(study, own, weights, self.seed, self.tolerance, scatter, minimize)
                for study, own in zip(studies, self.genes, strict=True)
            ]
        )

    def without_genes(self, *, drifts: bool = True) -> PosteriorMembers:
        posterior = Posterior(self.studies, [Genes()] * len(self.studies), self.limits, self.knots)
        return PosteriorMembers(posterior, self.seed, self.tolerance, drifts)

    def estimators(self) -> dict[str, Estimator]:
        """By role: the run's `members`; with genes, a `control` without them; and beside the paper's method,
        the posterior as the `evidence` on drift and fit."""
        members, others = self.members(), dict[str, Estimator]()
        with_genes = any(own.couples for own in self.genes)
        if isinstance(members, PaperMembers):
            # The evidence is a property of the data, so no setting of the members may move it.
            studies = [replace(study, engine="auto") for study in self.studies]
            fixed = replace(self, studies=studies, seed=0, tolerance=_EVIDENCE_TOLERANCE)
            others["evidence"] = fixed.without_genes()
            if with_genes:
                others["control"] = PaperMembers(
                    [replace(own, follows_genes=False) for own in members.conditions]
                )
        elif isinstance(members, PosteriorMembers) and with_genes:
            rivals = tuple(group.gene_curves for group in members.posterior.groups)
            others["control"] = replace(self.without_genes(), rival_genes=rivals)
        return {"members": members, **others}
