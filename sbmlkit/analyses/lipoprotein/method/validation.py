"""Held-out validation by subject, in both directions."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from sbmlkit.analyses.lipoprotein.method.clustering import Grouping, estimate_labels
from sbmlkit.analyses.lipoprotein.method.forward import predict_serum
from sbmlkit.analyses.lipoprotein.method.nuts import nuts_chain
from sbmlkit.analyses.lipoprotein.method.posterior import LipidPosterior
from sbmlkit.analyses.lipoprotein.method.reverse import Fractions, predict_fractions
from sbmlkit.analyses.lipoprotein.method.sampling import FOLDS, Labelling
from sbmlkit.analyses.lipoprotein.method.zeros import Interpretation, interpret
from sbmlkit.estimation.sampler import Effort
from sbmlkit.runs.runner import Arrays, Runner, member_generator

# Predictions rest mostly on the noise terms, so one short chain is enough for a fold.
_EFFORT = Effort(chains=1, draws=300, warmup=150)


class HeldOutSubjects(NamedTuple):
    """Predictions for `subjects`, each from a fit that did not see it."""

    subjects: np.ndarray
    serum: np.ndarray  # subject, lipid, quantile
    fractions: Fractions
    divergences: int
    folds: int


def validate(
    study: Interpretation, labelling: Labelling, folds: Sequence[np.ndarray], seed: int, runner: Runner
) -> HeldOutSubjects:
    """Refit without each fold's subjects. Imputed values and estimated labels are found afresh too."""
    tasks = {" ".join(map(str, fold)): fold for fold in folds}
    done = list(runner.map(partial(_run_fold, study, labelling, seed), tasks, label="Held-out fits"))
    subjects = np.concatenate(folds)
    order = np.argsort(subjects)
    serum, *fractions = (
        np.concatenate([fold[name] for fold in done])[order] for name in ("serum", *Fractions._fields)
    )
    divergences = sum(int(fold["divergences"]) for fold in done)
    return HeldOutSubjects(subjects[order], serum, Fractions(*fractions), divergences, len(folds))


def _run_fold(study: Interpretation, labelling: Labelling, seed: int, fold: np.ndarray) -> Arrays:
    rng = member_generator(seed, FOLDS, int(fold[0]))
    others = study.readings.of_subjects(np.setdiff1d(np.arange(len(study.cells.serum)), fold))
    seen = interpret(others, rng, paper=not study.cells.lipid_terms, zeros_absent=study.zeros_absent).cells
    unseen = study.cells.of_subjects(fold)
    labels = estimate_labels(seen, labelling, rng)[0] if isinstance(labelling, Grouping) else labelling
    chain = nuts_chain(seen, labels, _EFFORT, rng)
    draws = LipidPosterior.of([chain]).thinned()
    return {
        "serum": predict_serum(unseen, draws, rng, new_subjects=True),
        **predict_fractions(seen, draws, unseen.serum * ~unseen.serum_censored, rng)._asdict(),
        "divergences": np.array(chain.divergences),
    }
