"""From the arguments of `adapt` and the problem's sbmlkit.yaml to checked studies."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sbmlkit.analyses.adapt.gene_tables import read_couples, read_genes
from sbmlkit.analyses.adapt.method.genes import Genes, genes_of
from sbmlkit.analyses.adapt.method.limits import Limit, read_limits
from sbmlkit.analyses.adapt.method.outputs import measured_rows, read_outputs
from sbmlkit.analyses.adapt.method.paper.penalties import Weight, Weights
from sbmlkit.analyses.adapt.method.quantities import list_quantities
from sbmlkit.analyses.adapt.method.study import (
    ConditionStudy,
    changes_at_start,
    check_vary,
    choose_drifting,
    condition_names,
    make_grid,
    runnable_point,
)
from sbmlkit.analyses.adapt.method.whole_course.priors import knot_places
from sbmlkit.arguments import listed
from sbmlkit.errors import Faults, InputError, did_you_mean, first_few, require
from sbmlkit.estimation.quantities import Quantity
from sbmlkit.problem.expression import symbols
from sbmlkit.problem.problem import Problem, start_of
from sbmlkit.problem.settings import SETTINGS_FILE
from sbmlkit.tables.table import TableSource

SEGMENTS, KNOTS = 200, 2
MAX_DERIVATIVES = 50_000_000  # of one member in one condition
SCANNED = Weights(correlation=(1e-4, 10.0), fluctuation=(1e-7, 1e-1))


@dataclass(frozen=True)
class AdaptSettings:
    """The keys of the `adapt` section of sbmlkit.yaml."""

    vary: Sequence[str] | None = None
    genes: TableSource | None = None
    couples: TableSource | None = None
    formulas: Mapping[str, str] = field(default_factory=dict)
    shared_draws: Sequence[Sequence[str]] = ()
    not_drawn: Mapping[str, Sequence[float]] = field(default_factory=dict)
    group_sizes: Mapping[str, float] = field(default_factory=dict)
    limits: Sequence[str] = ()
    smoothness: Weight | None = None
    correlation_weight: Weight | None = None
    fluctuation_weight: Weight | None = None

    @property
    def stated_weights(self) -> list[str]:
        names = ("smoothness", "correlation_weight", "fluctuation_weight")
        return [name for name in names if getattr(self, name) is not None]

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


def merge_settings(problem: Problem, **arguments: Any) -> AdaptSettings:
    """Arguments override the file, except that formulas and limits are added to the file's."""
    stated, keys = problem.settings.get("adapt") or {}, [item.name for item in fields(AdaptSettings)]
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
            "limits": list(
                dict.fromkeys(str(text) for own in (stated, merged) for text in listed(own.get("limits", ())))
            ),
            "group_sizes": {str(name): float(size) for name, size in sizes.items()},
            "shared_draws": [listed(group) for group in merged.get("shared_draws", ())],
            "not_drawn": {
                str(k): np.array(v, dtype=float, ndmin=1).tolist()
                for k, v in merged.get("not_drawn", {}).items()
            },
        }
        return AdaptSettings(**merged)
    except (TypeError, ValueError, AttributeError):
        raise InputError(
            "In the ADAPT settings, vary is a list of ids, limits a list of inequalities, formulas maps "
            "names to formulas, shared_draws is a list of lists of observables, not_drawn maps observables "
            "to lists of times, and group_sizes is a number or maps observables to numbers."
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
    engine: str,
    settings: AdaptSettings,
    conditions: Sequence[str] | str | None,
    segments: int,
    paper: bool,
) -> list[ConditionStudy]:
    """One study for each experiment, all on parts of one time grid."""
    measured = list(measured_rows(problem)["experiment"].unique())
    ids = {name: key for key, name in condition_names(problem).items()}
    chosen = list(dict.fromkeys(ids.get(name, name) for name in listed(conditions))) or measured
    require(bool(chosen), f"{problem.name} has no measured values.")
    faults = Faults(
        f"There are no measurements in a condition {n!r}.{did_you_mean(n, measured)}"
        for n in chosen
        if n not in measured
    )
    faults.raise_any()
    prepared = {}
    if not paper:
        problem, chosen = _with_baseline_rows(problem, chosen)
    for name in chosen:
        with faults.gather():
            outputs = read_outputs(
                problem, name, settings.shared_draws, settings.not_drawn, settings.group_sizes
            )
            periods = problem.experiments[name]
            times = np.unique(np.concatenate([o.rows["time"] for o in outputs]))
            start = start_of(periods)
            # Without a steady state, the paper's method gives the first interval to the baseline.
            needed = 1 if not paper or (periods[0].start == -np.inf and times[0] == start) else 2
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
        studies.append(ConditionStudy(problem, name, engine, outputs, own, drifting))
    return studies


def _with_baseline_rows(problem: Problem, chosen: list[str]) -> tuple[Problem, list[str]]:
    """A condition that is measured only at the start has no course. Its rows join one that starts alike."""
    rows, table = measured_rows(problem), problem.measurements.copy()
    last = rows.groupby("experiment")["time"].max()
    resting = [name for name in chosen if last[name] == start_of(problem.experiments[name])]
    for name in resting:
        own, read = problem.experiments[name], rows["observable"][rows["experiment"] == name].unique()
        formulas = [problem.observables[observable].formula for observable in read]
        rests = own[0].start == -np.inf
        felt = symbols([*formulas, *(() if rests else problem.model.initial.values())])
        changes = changes_at_start(own)
        for other in (other for other in chosen if other not in resting):
            periods = problem.experiments[other]
            same_past = periods[0] == own[0] if rests else periods[0].start == own[0].start
            if (
                same_past
                and start_of(periods) == last[name]
                and all(changes.get(k) is changes_at_start(periods).get(k) for k in felt)
            ):
                table.loc[table["experiment"] == name, "experiment"] = other
                chosen = [kept for kept in chosen if kept != name]
                break
    return replace(problem, measurements=table) if resting else problem, chosen


@dataclass(frozen=True)
class Prepared:
    """`reading` says how the input was understood, and `notes` what was left unused."""

    studies: list[ConditionStudy]
    genes: list[Genes]
    limits: list[Limit]
    quantities: dict[str, Quantity]
    reading: list[str]
    notes: list[str]


def prepare(
    problem: Problem,
    settings: AdaptSettings,
    *,
    paper: bool,
    engine: str = "auto",
    conditions: Sequence[str] | None = None,
    segments: int = SEGMENTS,
    knots: int = KNOTS,
) -> Prepared:
    """Raises an `InputError` with every fault that stands in the way of a run."""
    studies, faults = prepare_studies(problem, engine, settings, conditions, segments, paper), Faults()
    for study in studies:
        faults.extend(_paper_faults(study, settings) if paper else ())
        size = len(study.drifting) * len(knot_places(study, knots)[0])
        size *= sum(output.rows["time"].nunique() for output in study.outputs)
        if size > MAX_DERIVATIVES:
            faults.append(
                f"In {study.experiment!r}, parameters times knots times measured points come to {size:,}; "
                f"the limit is {MAX_DERIVATIVES:,}. Name the parameters that may drift with vary."
            )
    with faults.gather():
        genes, reading, notes = prepare_genes(studies, settings, paper)
    with faults.gather():
        quantities = list_quantities(studies, settings.formulas)
        limits = read_limits(settings.limits, studies[0], settings.formulas)
    faults.raise_any()
    for study in studies:
        runnable_point(study)
    return Prepared(studies, genes, limits, quantities, reading, notes)


def refusals(problem: Problem) -> list[str]:
    """Whatever `adapt` would refuse, with the settings of the problem's sbmlkit.yaml."""
    faults = Faults()
    with faults.gather():
        settings = merge_settings(problem)
        with faults.gather():
            settings.weights(scan=False)
        prepare(problem, settings, paper=bool(settings.stated_weights))
    return list(dict.fromkeys(faults))


def _paper_faults(study: ConditionStudy, settings: AdaptSettings) -> Iterator[str]:
    if settings.limits:
        yield "The paper's method takes no limits. Leave them out, or use the default estimator."
    for output in study.outputs:
        for source in output.rows["source"][output.rows["lower"] != output.rows["upper"]].head(1):
            yield (
                f"{source}: the paper's method cannot use a censored measurement. Use the default estimator."
            )
        if not (output.series.sd > 0).all():
            yield (
                f"The paper's method needs replicates of {output.series.name}, or a nominal value of "
                "its noise."
            )


def prepare_genes(
    studies: Sequence[ConditionStudy], settings: AdaptSettings, paper: bool
) -> tuple[list[Genes], list[str], list[str]]:
    """Each study's genes, how they were read, and notes on what was left unused."""
    if settings.genes is None and settings.couples is None:
        return [Genes()] * len(studies), [], []
    if settings.genes is None or settings.couples is None:
        raise InputError("Genes and couples go together. Give both tables.")
    problem, points = studies[0].problem, read_genes(settings.genes, studies[0].problem.model.time_unit)
    points["condition"] = points["condition"].replace(
        {name: key for key, name in condition_names(problem).items()}
    )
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
    couples, of_couples = read_couples(settings.couples, list(points["gene"].unique()), able)
    notes = (
        [f"{points.attrs['missing']} rows of the gene table have no value."]
        if points.attrs["missing"]
        else []
    )
    reading = [*points.attrs["reading"], *of_couples]
    if unused := sorted(set(points["gene"]) - {gene for _, gene in couples}):
        notes.append(f"These genes are in no couple and were not used: {first_few(unused)}.")
    genes = [genes_of(study, points, couples, paper) for study in studies]
    if not any(own.couples for own in genes):
        notes.append("No parameter that may drift has a gene, so the genes were not used.")
    if folds := {
        s.name for own in genes for s, start in zip(own.series, own.starts, strict=True) if not start[1]
    }:
        reading.append(
            "These genes have no point at the start, so are read as fold changes: "
            f"{first_few(sorted(folds))}."
        )
    if lacking := list(points["gene"][~(points["sd"] > 0)].unique()):
        reading.append(
            f"These genes lack an SD somewhere, and take the table's typical one: {first_few(lacking)}."
        )
    return genes, reading, notes
