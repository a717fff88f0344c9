"""From the arguments of `adapt` and the problem's sbmlkit.yaml to checked studies."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sbmlkit.analyses.adapt.gene_tables import read_couples, read_genes
from sbmlkit.analyses.adapt.method.genes import Genes, genes_of
from sbmlkit.analyses.adapt.method.outputs import read_outputs
from sbmlkit.analyses.adapt.method.penalties import Weight, Weights
from sbmlkit.analyses.adapt.method.study import Study, check_vary, choose_drifting, make_grid, start_of
from sbmlkit.arguments import listed
from sbmlkit.engines.stepper import Stepper
from sbmlkit.errors import Faults, InputError, did_you_mean, first_few, require
from sbmlkit.problem.loading import SETTINGS_FILE
from sbmlkit.problem.problem import Problem

SCANNED = Weights(correlation=(1e-4, 10.0), fluctuation=(1e-7, 1e-1))


@dataclass(frozen=True)
class Settings:
    """The keys of the `adapt` section of sbmlkit.yaml."""

    vary: Sequence[str] | None = None
    genes: Any = None
    couples: Any = None
    formulas: Mapping[str, str] = field(default_factory=dict)
    shared_draws: Sequence[Sequence[str]] = ()
    not_drawn: Mapping[str, Sequence[float]] = field(default_factory=dict)
    group_sizes: Mapping[str, float] = field(default_factory=dict)
    smoothness: Weight | None = None
    correlation_weight: Weight | None = None
    fluctuation_weight: Weight | None = None

    def weights(self, scan: bool) -> Weights:
        given = {
            "smoothness": self.smoothness,
            "correlation": self.correlation_weight,
            "fluctuation": self.fluctuation_weight,
        }
        chosen: dict[str, Any] = {
            name: _weight(name, value) for name, value in given.items() if value is not None
        }
        weights = replace(SCANNED if scan else Weights(), **chosen)
        require(
            np.min(weights.smoothness) > 0,
            "The smoothness must be positive, or nothing holds the parameters.",
        )
        return weights


def merge_settings(problem: Problem, **arguments: Any) -> Settings:
    """Arguments override the file, except that formulas are added to the file's."""
    stated, keys = problem.settings.get("adapt") or {}, [item.name for item in fields(Settings)]
    where = f"{SETTINGS_FILE}, section adapt"
    require(isinstance(stated, Mapping), f"{where} must hold keys with values.")
    Faults(
        f"{where}: there is no key {key!r}.{did_you_mean(str(key), keys)}"
        for key in stated
        if key not in keys
    ).raise_any()
    stated = {key: value for key, value in stated.items() if value is not None}
    stated |= {
        key: Path(problem.folder or "", str(stated[key])) for key in ("genes", "couples") if key in stated
    }
    merged = stated | {key: value for key, value in arguments.items() if value is not None}
    sizes = merged.get("group_sizes", {})
    sizes = sizes if isinstance(sizes, Mapping) else dict.fromkeys(problem.observables, sizes)
    try:
        merged |= {
            "vary": listed(merged["vary"]) if "vary" in merged else None,
            "formulas": {
                str(k): str(v)
                for k, v in {**stated.get("formulas", {}), **merged.get("formulas", {})}.items()
            },
            "group_sizes": {str(name): float(size) for name, size in sizes.items()},
            "shared_draws": [listed(group) for group in merged.get("shared_draws", ())],
            "not_drawn": {
                str(k): np.array(v, dtype=float, ndmin=1).tolist()
                for k, v in merged.get("not_drawn", {}).items()
            },
        }
        return Settings(**merged)
    except (TypeError, ValueError, AttributeError):
        raise InputError(
            "In the ADAPT settings, vary is a list of ids, formulas maps names to formulas, shared_draws is "
            "a list of lists of observables, not_drawn maps observables to lists of times, and group_sizes "
            "is a number or maps observables to numbers."
        ) from None


def _weight(name: str, value: Any) -> Weight:
    try:
        ends = np.array(value.split(":") if isinstance(value, str) else value, dtype=float, ndmin=1)
    except (TypeError, ValueError):
        ends = np.array([])
    valid = ends.shape in ((1,), (2,)) and bool(np.isfinite(ends).all()) and ends[0] >= 0
    require(
        valid and (len(ends) == 1 or 0 < ends[0] <= ends[1]),
        f"The {name} weight is a number of at least 0, or a positive range LOW:HIGH; got {value!r}.",
    )
    return float(ends[0]) if len(ends) == 1 else (float(ends[0]), float(ends[1]))


def prepare_studies(
    problem: Problem,
    stepper: Stepper,
    settings: Settings,
    conditions: Sequence[str] | str | None,
    segments: int,
) -> list[Study]:
    """One study for each experiment, all on parts of one time grid."""
    require(
        not problem.model.has_delays,
        "ADAPT cannot run a model with delayed events, as they would span segments.",
    )
    measured = list(problem.measurements["experiment"][problem.measurements["value"].notna()].unique())
    chosen = list(dict.fromkeys(listed(conditions))) if conditions else measured
    require(bool(chosen), f"{problem.name} has no measured values.")
    faults = Faults(
        f"There are no measurements in a condition {n!r}.{did_you_mean(n, measured)}"
        for n in chosen
        if n not in measured
    )
    faults.raise_any()
    prepared = {}
    for name in chosen:
        with faults.gather():
            outputs = read_outputs(
                problem, name, settings.shared_draws, settings.not_drawn, settings.group_sizes
            )
            periods, times = (
                problem.experiments[name],
                np.unique(np.concatenate([o.series.times for o in outputs])),
            )
            start = start_of(periods)
            # Without a steady state, the first interval goes to the baseline.
            needed = 1 if periods[0].start == -np.inf and times[0] == start else 2
            require(
                (times > start).sum() >= needed,
                f"Condition {name!r} has too few time points ({', '.join(f'{t:g}' for t in times)}): "
                f"ADAPT needs {needed} or more after the start. Add some, or choose other conditions.",
            )
            anchors = [*times, *(period.start for period in periods if start <= period.start < times[-1])]
            prepared[name] = outputs, anchors, choose_drifting(problem, name, outputs, settings.vary)
    faults.raise_any()
    check_vary(problem, settings.vary or (), [drifting for _, _, drifting in prepared.values()])
    grid = make_grid(np.unique([t for _, anchors, _ in prepared.values() for t in anchors]), segments)
    studies = []
    for name, (outputs, anchors, drifting) in prepared.items():
        require(
            bool(drifting),
            f"No parameter can drift in {name!r}. Estimate at least one constant of the model's rates.",
        )
        own = grid[(grid >= min(anchors)) & (grid <= max(anchors))]
        studies.append(Study(problem, name, stepper, outputs, own, drifting))
    return studies


def prepare_genes(studies: Sequence[Study], settings: Settings) -> tuple[list[Genes], list[str]]:
    """Each study's genes, and notes on what was left unused."""
    if settings.genes is None and settings.couples is None:
        return [Genes()] * len(studies), []
    require(
        settings.genes is not None and settings.couples is not None,
        "Genes and couples go together. Give both tables.",
    )
    problem, points = studies[0].problem, read_genes(settings.genes)
    unknown: pd.DataFrame = points[~points["condition"].isin(["", *problem.experiments])].drop_duplicates(
        "condition"
    )
    Faults(
        f"{row.source}: there is no condition "
        f"{row.condition!r}.{did_you_mean(row.condition, problem.experiments)}"
        for row in unknown.itertuples()
    ).raise_any()
    able = {
        name
        for s in studies
        for pair in choose_drifting(problem, s.experiment, s.outputs, None).items()
        for name in pair
    }
    couples = read_couples(settings.couples, list(points["gene"].unique()), able)
    notes = (
        [f"{points.attrs['missing']} rows of the gene table have no value."]
        if points.attrs["missing"]
        else []
    )
    if points.attrs["ignored"]:
        notes.append(f"These columns of the gene table were not used: {', '.join(points.attrs['ignored'])}.")
    if unused := sorted(set(points["gene"]) - {gene for _, gene in couples}):
        notes.append(f"These genes are in no couple and were not used: {first_few(unused)}.")
    genes = [genes_of(study, points, couples) for study in studies]
    if not any(own.couples for own in genes):
        notes.append("No parameter that may drift has a gene, so the genes were not used.")
    return genes, notes
