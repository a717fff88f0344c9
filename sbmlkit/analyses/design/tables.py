"""The ranking of the candidates for each target, and the set that is chosen from them."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from sbmlkit.analyses.design.inputs import Target
from sbmlkit.analyses.design.method.information import beyond_chance, choose, gains
from sbmlkit.analyses.design.outcomes import Outcomes
from sbmlkit.errors import require
from sbmlkit.estimation.contrasts import band

_MEASUREMENT = ["observable", "condition", "time", "sd"]
_MOST_CONSIDERED = 1500  # for a set: those that are best alone
_TAIL = 0.01


def design_tables(outcomes: Outcomes, targets: Sequence[Target], size: int) -> dict[str, pd.DataFrame]:
    candidates = outcomes.candidates
    rows = np.flatnonzero(candidates["defined"])
    require(len(rows) > 0, "No candidate has a finite value in every member.")
    prepared = {target: outcomes.target(target) for target in targets}
    uncertain = {target: deviations for target, (_, deviations) in prepared.items() if deviations is not None}
    blocks = [
        {target: gains(features, deviations) for target, deviations in uncertain.items()}
        for features in outcomes.features(rows)
    ]
    rankings, plans, described = [], [], []
    for target, (sd, deviations) in prepared.items():
        reduction, chance = np.where(candidates["defined"], 0.0, np.nan), 0.0
        choices, best = [], rows
        if deviations is not None:
            reduction[rows], chance = beyond_chance(np.concatenate([block[target] for block in blocks]))
            best = np.sort(rows[np.argsort(-reduction[rows], kind="stable")[:_MOST_CONSIDERED]])
            if np.nanmax(reduction) > chance:
                choices = choose(np.concatenate(list(outcomes.features(best))), deviations, size)
        ranking = candidates[_MEASUREMENT].assign(variance_reduction=reduction, value=candidates["median"])
        rankings.append(
            _numbered(ranking.sort_values("variance_reduction", ascending=False, kind="stable"), target)
        )
        added = np.array([choice.gain for choice in choices], dtype=float)
        plan = candidates[_MEASUREMENT].iloc[best[[choice.candidate for choice in choices]]]
        plans.append(_numbered(plan.assign(added=added, variance_reduction=np.cumsum(added)), target))
        described.append(_described(target, outcomes, sd) | {"chance": chance, "certain": deviations is None})
    ranking, plan = (pd.concat(parts, ignore_index=True) for parts in (rankings, plans))
    return {"design": ranking, "plan": plan, "targets": pd.DataFrame(described)}


def _numbered(table: pd.DataFrame, target: Target) -> pd.DataFrame:
    return table.assign(rank=np.arange(1, len(table) + 1), target=target.text)[
        ["rank", *table.columns, "target"]
    ]


def _described(target: Target, outcomes: Outcomes, sd: float) -> dict[str, object]:
    values = outcomes.target_values(target)
    squares = np.sort((values - values.mean()) ** 2)
    return {
        "target": target.text,
        "name": target.quantity.name,
        "unit": target.quantity.unit,
        "condition": "" if target.is_constant else target.condition,
        "time": np.nan if target.is_constant else target.time,
        **{key: float(end) for key, end in band(values)._asdict().items()},
        "sd": sd,
        "tail_share": float(squares[-max(int(_TAIL * len(values)), 1) :].sum() / (squares.sum() or 1)),
    }
