"""One whole fit: the labels, the posterior and the held-out refits."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sbmlkit.analyses.lipoprotein.method.clustering import Grouping, estimate_labels
from sbmlkit.analyses.lipoprotein.method.posterior import LipidPosterior
from sbmlkit.analyses.lipoprotein.method.sampling import LABELS, Labelling, sample
from sbmlkit.analyses.lipoprotein.method.validation import HeldOutSubjects, validate
from sbmlkit.analyses.lipoprotein.method.zeros import Interpretation
from sbmlkit.estimation.sampler import Effort
from sbmlkit.runs.runner import Runner, member_generator


class FittedStudy(NamedTuple):
    """What `fit_study` found."""

    study: Interpretation
    posterior: LipidPosterior
    probability: np.ndarray  # of each lipid's most frequent cluster
    first_faults: list[str]  # why the first run did not suffice, if so
    held_out: HeldOutSubjects | None


def fit_study(
    study: Interpretation,
    labelling: Labelling,
    effort: Effort,
    folds: Sequence[np.ndarray],
    seed: int,
    runner: Runner,
    *,
    joint: bool,
) -> FittedStudy:
    """Fit all subjects, then refit without each fold. Unknown labels are estimated first, unless `joint`."""
    cells, labels, probability = study.cells, labelling, None
    if isinstance(labelling, Grouping) and not joint:
        labels, probability = estimate_labels(cells, labelling, member_generator(seed, LABELS))
    posterior, first_faults = sample(cells, labels, effort, seed, runner)
    probability = posterior.membership.max(axis=1) if probability is None else probability
    held_out = validate(study, labelling, folds, seed, runner) if folds else None
    return FittedStudy(study, posterior, probability, first_faults, held_out)
