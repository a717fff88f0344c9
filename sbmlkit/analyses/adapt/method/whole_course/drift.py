"""Which parameters drift: shares of the members, alone and in sets that stand in for each other."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import bdtrc

SURE, SURE_OF_SET = 0.95, 0.9
LIKELY = 0.75  # the prior gives about even odds, so less is hardly evidence
_LARGEST_SET = 6
_LEAST_LIFT = 0.15  # how much likelier a parameter must become where the rest of its set is constant
_RARE = 0.1  # the chance that any parameter seems so in too few members
_LEAST_SEED = 0.15  # the probability of a set's first parameter


def have_drifted(changes: np.ndarray, least_change: float) -> np.ndarray:
    """By member and parameter, from the changes of ln p at the knots."""
    return np.abs(changes).max(axis=2) > np.log(least_change)


def judge_drift(
    names: Sequence[str], changes: np.ndarray, gains: np.ndarray, least_change: float
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The parameters, most probable first; and the sets of which at least one drifts."""
    drifted, ids = have_drifted(changes, least_change), np.array(names)
    probability = drifted.mean(axis=0)
    # If most parameters drift, so probably does one that the data say nothing of. That is no finding.
    agreed = np.maximum((changes > 0).mean(axis=0), (changes < 0).mean(axis=0)).max(axis=1) >= (1 + SURE) / 2
    sure = (probability >= SURE) & agreed
    sets = _stand_ins(drifted, ~sure)
    partners = [[ids[k] for own in sets if j in own for k in own if k != j] for j in range(len(ids))]
    unsure = (probability >= LIKELY) | np.array([bool(own) for own in partners])
    table = pd.DataFrame(
        {
            "id": ids,
            "verdict": np.select([sure, unsure], ["drifts", "may drift"], "no evidence"),
            "probability": probability,
            "chi2_gain": np.median(gains, axis=0),
            "interchangeable_with": [", ".join(dict.fromkeys(own)) for own in partners],
        }
    )
    table = table.iloc[np.lexsort([-table["chi2_gain"], -probability, ~sure])]
    table.insert(0, "rank", np.arange(1, len(ids) + 1))
    together = pd.DataFrame(
        {
            "ids": pd.array([", ".join(ids[own]) for own in sets], dtype=object),
            "probability": np.array([drifted[:, own].any(axis=1).mean() for own in sets], dtype=float),
        }
    )
    return table, together


def _stand_ins(drifted: np.ndarray, open_: np.ndarray) -> list[list[int]]:
    """Enough parameters would hold a drift by chance, so each must drift more where the others do not."""
    probability, sets = drifted.mean(axis=0), list[list[int]]()
    for first in np.argsort(-probability, kind="stable").tolist():
        if not open_[first] or probability[first] < _LEAST_SEED or any(first in own for own in sets):
            continue
        own, left = [first], ~drifted[:, first]
        while left.mean() > 1 - SURE and len(own) < _LARGEST_SET:
            among = drifted[left].mean(axis=0)
            by_chance = bdtrc(drifted[left].sum(axis=0) - 1, left.sum(), probability) * open_.sum()
            useful = open_ & (among > probability + _LEAST_LIFT) & (by_chance < _RARE)
            if not useful.any():
                break
            own.append(int(np.where(useful, among, 0).argmax()))
            left &= ~drifted[:, own[-1]]
        if len(own) > 1 and left.mean() <= 1 - SURE_OF_SET:
            sets.append(own)
    return sets
