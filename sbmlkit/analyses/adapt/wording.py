"""What ADAPT's report says first: does the model fit, what was found, and what to do next."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from sbmlkit.analyses.adapt.method.paper.curves import LIMIT
from sbmlkit.analyses.adapt.method.verdicts import LEAST_MEMBERS
from sbmlkit.errors import first_few
from sbmlkit.reporting.members import moment, names_of, with_band

Tables = Mapping[str, pd.DataFrame]

_MOST_NAMED, _MOST_SETS = 5, 2
_MOST_TOLD_APART = 3  # groups, or pairs of them; more are summed up
_DIFFERS = 0.975  # a contrast's band excludes 1 from this probability on
_MANY_LOST = 0.1
_UNSEEN = "A change that they cannot see may still exist."
_GENES = {
    "help": "The genes help to explain the data",
    "not shown": "These data do not show that the genes help",
    "contradict": "The data speak against these genes and couples, which therefore have little say",
}


def _with_names(table: pd.DataFrame, names: Mapping[str, str]) -> pd.DataFrame:
    columns = [column for column in ("condition", "a", "b") if column in table and names]
    return table.assign(**{column: table[column].replace(names) for column in columns})


class Wording:
    """Everything is called by its name in the model. Ids appear where the user must type them."""

    def __init__(self, summary: Mapping[str, Any], tables: Tables) -> None:
        named = summary["condition_names"]
        self.summary, self.tables = summary, {name: _with_names(own, named) for name, own in tables.items()}
        self.judged = self.tables["determinacy"]
        # An output keeps a name that it shares with its state.
        outputs_first = self.judged.sort_values("kind", key=lambda kinds: kinds != "output", kind="stable")
        self.names = names_of(outputs_first.drop_duplicates("id"))
        self.unit, self.several = summary["time_unit"], len(summary["conditions"]) > 1
        self.paper, self.misfits = summary["method"] == "paper", summary["fits_data"] is False
        self.sets = self.tables.get("drift_sets", pd.DataFrame(columns=["ids", "probability", "condition"]))
        self._accepted = {named.get(key, key): count for key, count in summary["conditions"].items()}

    @cached_property
    def drift(self) -> pd.DataFrame:
        """Each verdict with its `direction`, and the band of the largest change that the members agree on."""
        keys = ["condition", "id"]
        table = self.tables["drift"].merge(self.judged[[*keys, "direction", "at_time"]], on=keys)
        if "changes" not in self.tables:
            return table.assign(median=np.nan, lower=np.nan, upper=np.nan)
        changes = self.tables["changes"].rename(columns={"time": "at_time"})
        return table.merge(changes.astype({"at_time": float}), on=[*keys, "at_time"], how="left")

    @cached_property
    def last_contrasts(self) -> pd.DataFrame:
        """At the end, for the outputs, formulas and drifting parameters; the surest and largest first."""
        main = {*self.judged["id"][self.judged["kind"].isin(["output", "formula"])], *self.drift["id"]}
        last = self.tables["contrasts"].drop_duplicates(["id", "a", "b"], keep="last")
        last = last[last["id"].isin(main)]
        last = last.assign(differs=(last["probability"] - 0.5).abs() >= _DIFFERS - 0.5)
        with np.errstate(all="ignore"):
            return last.iloc[np.lexsort([-np.abs(np.log(last["median"].abs())), ~last["differs"]])]

    def listed(self, ids: str) -> str:
        """The names of ids that commas separate. Names hold commas themselves."""
        return "; ".join(self.names[name] for name in ids.split(", ") if name)

    def warnings(self) -> Iterator[str]:
        summary = self.summary
        if self.misfits:
            yield "The model does not fit the data, even with drift. Do not trust the bands or the verdicts."
        if len(resting := self.judged[self.judged["on_bound"].fillna("") != ""].drop_duplicates("id")):
            told = first_few(f"{self.names[row.id]} ({row.on_bound})" for row in resting.itertuples())
            yield f"These parameters rest on a bound, which decides them in place of the data: {told}."
        shared = self.several and not self.paper
        for condition, accepted in list(self._accepted.items())[: 1 if shared else None]:
            if accepted < LEAST_MEMBERS:
                whose = "" if shared else f" of {condition}"
                left = "the bands are rough" if accepted else "it has no trajectories"
                yield f"Only {accepted} members{whose} were accepted, so {left}."
        if not self.paper and summary["accepted"] < (1 - _MANY_LOST) * summary["samples"]:
            yield "Many members found no good fit and are left out, which may make the bands too narrow."
        if len(undefined := self.judged.query("undefined_members > 0")["id"].unique()):
            yield f"Some members have no finite value of {self._named(undefined)}. Its bands use the rest."
        yield from summary["notes"]

    def fit(self) -> Iterator[str]:
        summary = self.summary
        if summary["fits_data"] is not None:
            size = f"chi-square is {summary['chi2']:.0f} on {summary['points']} points"
            if not self.misfits:
                yield f"With drift, the model fits the data: {size}."
            elif broken := summary["broken_limits"]:
                yield f"The model cannot fit the data and keep to {first_few(broken)}: {size}."
            else:
                yield f"The model does not fit the data: {size}. It is worst in {self._named(self._worst())}."
        if weak := summary["noise_from_misfit"]:
            yield f"The noise of {self._named(weak)} is estimated without replicates, and can hide a misfit."
        if self.paper:
            joint = summary["acceptance_sd"] > LIMIT
            interval = (
                "joint 95% interval of the measurements" if joint else "95% interval of every measurement"
            )
            yield (
                f"By the paper's forward method, {summary['accepted']} of {summary['samples']} members stay "
                f"within the {interval}; {summary['rejected']} do not, and {summary['failed']} failed."
            )
        else:
            usable, tried = (summary[key] // len(self._accepted) for key in ("accepted", "samples"))
            yield (
                f"{usable:,} of {tried:,} members are usable. Each is one course of the parameters that the "
                "data allow, and ranges in brackets hold 95% of them."
            )
        if scores := summary["validation"]:
            unscored = f" {scores['unscored']} more could not be predicted." if scores["unscored"] else ""
            yield (
                f"Left-out times are predicted to within {scores['error']:.2g} standard errors, against "
                f"{scores['straight_lines']:.2g} for straight lines and {scores['no_drift']:.2g} without "
                f"drift. The bands hold {scores['covered']:.0%} of those {scores['points']} points.{unscored}"
            )

    def conclusions(self) -> Iterator[str]:
        if self.misfits:
            yield "Nothing can be concluded on drift until the model fits."
            return
        if "contrasts" in self.tables:
            yield from self._contrasts()
        conditions = list(self.drift["condition"].unique())
        if len(conditions) > _MOST_TOLD_APART:
            yield from self._drift_in_many(conditions)
        else:
            for condition in conditions:
                yield from self._drift_in(condition)
        if len(open_ := self._undetermined("formula")):
            yield f"The data do not determine these levels, so do not quote them: {self._named(open_)}."
        if count := len(self._undetermined("parameter")):
            total = self.judged["id"][self.judged["kind"] == "parameter"].nunique()
            yield f"The data do not fix {count} of {total} parameters' baselines: quote only their changes."
        yield from self._genes()

    def advice(self) -> Iterator[str]:
        summary = self.summary
        if summary["on_bounds"]:
            yield f"Widen the bounds of {first_few(summary['on_bounds'])}, unless you know them to be true."
        if self.misfits and summary["misses_at_start"]:
            yield "The worst miss is at the start, which no drift can mend. " + (
                "If the groups differ from the outset, as genotypes do, give each its own baseline with "
                "init --separate ID."
                if self.several
                else "Estimate the initial values, as with init --initial ID, or check the steady state."
            )
        if self.misfits:
            yield (
                f"Check the values, units and SDs of {first_few(self._worst())}. Let the parameters that act "
                "on them drift, or add what the model lacks."
            )
            return
        if not summary["on_bounds"] and 0 < min(self._accepted.values()) < LEAST_MEMBERS:
            yield "Use more samples."
        if self.paper:
            yield (
                "These bands are not confidence intervals. For bands that are meant to hold the truth, "
                "leave out --paper."
            )
        if (self.drift["verdict"] == "may drift").any() or len(self._undetermined("formula")):
            yield "To find the measurement that would settle what is open, run design on this result."
        if not summary["validation"]:
            yield "To test the prediction of left-out times, add --validate. To try a change, run predict."

    def _named(self, ids: Iterable[str]) -> str:
        return first_few(self.names.get(name, name) for name in ids)

    def _worst(self) -> list[str]:
        fit = self.tables["fit"]
        each = (fit["chi2"] / fit["points"]).set_axis(fit["id"]).sort_values(ascending=False)
        return list(each.index[each >= each.iloc[0] / 2].unique())

    def _undetermined(self, kind: str) -> np.ndarray:
        judged = self.judged
        return judged["id"][(judged["level"] == "echoes the prior") & (judged["kind"] == kind)].unique()

    def _contrasts(self) -> Iterator[str]:
        last = self.last_contrasts
        pairs = list(self.tables["contrasts"][["a", "b"]].drop_duplicates().itertuples(index=False))
        if len(pairs) > _MOST_TOLD_APART:
            largest = last[last["differs"]].drop_duplicates(["a", "b"])
            told = "; ".join(
                f"{self.names[row.id]} in {row.a} over {row.b}, {with_band(row, 2)}"
                for row in largest.head(_MOST_TOLD_APART).itertuples()
            )
            head = f"At the end, {len(largest)} of {len(pairs)} compared pairs of groups differ."
            yield f"{head} Largest ratios: {told}." if told else head
            return
        for a, b in pairs:
            rows = last[(last["a"] == a) & (last["b"] == b)]
            differing = rows[rows["differs"]]
            told = "; ".join(
                f"{self.names[row.id]} {with_band(row, 2)}"
                for row in differing.head(_MOST_NAMED).itertuples()
            )
            found = f"{len(differing)} of {len(rows)} quantities differ. Largest ratios: {told}."
            when = moment(rows["time"].max(), self.unit)
            yield f"{a} over {b}, {when}: {found if told else 'the data show no difference.'}"

    def _drift_in(self, condition: str) -> Iterator[str]:
        where, drift = f"In {condition}, the" if self.several else "The", self.drift
        own, sets = drift[drift["condition"] == condition], self.sets[self.sets["condition"] == condition]
        sure, unsure = (own[own["verdict"] == verdict] for verdict in ("drifts", "may drift"))
        changes = [self._change(row) for row in sure.head(_MOST_NAMED).itertuples()]
        for told in ["; ".join(changes)] if self.several and changes else changes:
            yield f"{where} data show drift in {told}."
        if len(sure) > _MOST_NAMED:
            yield f"{where} data show drift in {len(sure) - _MOST_NAMED} more, as the table of drift lists."
        for row in sets.head(_MOST_SETS).itertuples():
            yield (
                f"{where} data need drift in one of these (probability {row.probability:.2f}), but cannot "
                f"tell which: {self.listed(row.ids)}."
            )
        if len(sets) > _MOST_SETS:
            yield f"{where} same holds for {len(sets) - _MOST_SETS} more sets, which a table below lists."
        if len(sure) or len(sets):
            return
        if len(unsure):
            yield f"{where} data show no drift for certain. The likeliest are {self._named(unsure['id'])}."
        else:
            yield f"{where} data do not show that any parameter drifts. {_UNSEEN}"

    def _drift_in_many(self, conditions: list[str]) -> Iterator[str]:
        sure = self.drift[self.drift["verdict"] == "drifts"]
        commonest = sure["id"].value_counts().index
        for name in commonest[:_MOST_NAMED]:
            groups = sure[sure["id"] == name].groupby("direction")["condition"]
            told = "; ".join(
                f"{way if way in ('rises', 'falls') else 'changes'} in {first_few(own)}"
                for way, own in groups
            )
            yield f"The data show drift in {self.names[name]}: it {told}."
        if len(commonest) > _MOST_NAMED:
            yield f"They show drift in {len(commonest) - _MOST_NAMED} more, which the table by group lists."
        if len(unsure := self.sets["condition"].unique()):
            yield f"In {first_few(unsure)}, the data need a drift that they cannot assign to one parameter."
        if quiet := [name for name in conditions if name not in {*sure["condition"], *unsure}]:
            yield f"In {first_few(quiet)}, the data show no drift for certain. {_UNSEEN}"

    def _change(self, row: Any) -> str:
        if row.direction not in ("rises", "falls") or not row.lower > 0:
            return self.names[row.id]
        fold, when = with_band(row, 2), moment(row.at_time, self.unit)
        return f"{self.names[row.id]}, which {row.direction} to {fold} times its baseline {when}"

    def _genes(self) -> Iterator[str]:
        if genes := self.summary["genes"]:
            share = genes["shuffled"]
            shuffled = "" if share is None else f", and {share:.0%} of shuffled couples do as well"
            factor = f"their log Bayes factor against no genes is {genes['log_bayes_factor']:.1f}"
            yield f"{_GENES[genes['verdict']]}: {factor}{shuffled}."
        elif (correlation := self.summary.get("correlation")) is not None:
            without = self.summary["correlation_without_genes"]
            against = "" if without is None else f", against {without:.2f} without the gene terms"
            yield (
                f"Parameters and their genes have a median correlation of {correlation:.2f}{against}. The "
                "fit asks for this correlation, so it is no evidence of regulation."
            )
