"""What ADAPT's report says first: does the model fit, what was found, and what to do next."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from sbmlkit.analyses.adapt.method.paper.curves import LIMIT
from sbmlkit.analyses.adapt.method.verdicts import LEAST_MEMBERS
from sbmlkit.analyses.adapt.method.whole_course.drift import SURE
from sbmlkit.errors import first_few
from sbmlkit.reporting.members import moment, names_of, with_band

Tables = Mapping[str, pd.DataFrame]

_MOST_NAMED, _MOST_CONDITIONS = 5, 4
_DIFFERS = 0.975  # a contrast's band excludes 1 from this probability on
_MANY_LOST = 0.1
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
        self.tables = {name: _with_names(table, named) for name, table in tables.items()}
        by_name = {
            key: {named.get(k, k): v for k, v in summary[key].items()} for key in ("conditions", "evidence")
        }
        self.summary, self.judged = {**summary, **by_name}, self.tables["determinacy"]
        # An output keeps a name that it shares with its state.
        outputs_first = self.judged.sort_values("kind", key=lambda kinds: kinds != "output", kind="stable")
        self.names = names_of(outputs_first.drop_duplicates("id"))
        self.unit, self.several = summary["time_unit"], len(summary["conditions"]) > 1
        self.paper, self.misfits = summary["method"] == "paper", summary["fits_data"] is False

    def warnings(self) -> Iterator[str]:
        summary = self.summary
        if self.misfits:
            yield "The model does not fit the data, even with drift. Do not trust the bands or the verdicts."
        if len(resting := self.judged[self.judged["on_bound"].fillna("") != ""].drop_duplicates("id")):
            told = (f"{self.names[row.id]} ({row.on_bound})" for row in resting.itertuples())
            yield (
                "These parameters rest on a bound, which decides their values in place of the data: "
                f"{first_few(told)}."
            )
        for condition, accepted in summary["conditions"].items():
            if accepted < LEAST_MEMBERS:
                left = "its bands are rough" if accepted else "it has no trajectories"
                yield f"Only {accepted} members of {condition} were accepted, so {left}."
        if not self.paper and summary["accepted"] < (1 - _MANY_LOST) * summary["samples"]:
            yield "Many members found no good fit and are left out, which may make the bands too narrow."
        if len(undefined := self.judged.query("undefined_members > 0")["id"].unique()):
            yield (
                f"Some members have no finite value of {self._named(undefined)}. Those bands use the others."
            )
        yield from summary["notes"]

    def fit(self) -> Iterator[str]:
        summary = self.summary
        if summary["fits_data"] is not None:
            size = f"chi-square is {summary['chi2']:.0f} on {summary['points']} points"
            if not self.misfits:
                yield f"With drift, the model fits the data: {size}."
            elif summary["broken_limits"]:
                yield (
                    "The model cannot fit the data and keep to "
                    f"{first_few(summary['broken_limits'])}: {size}."
                )
            else:
                yield (
                    f"The model does not fit the data: {size}. It misses most in "
                    f"{self._named(self._worst())}."
                )
        if weak := summary["noise_from_misfit"]:
            yield (
                f"The noise of {self._named(weak)} is estimated without replicates, so it can hide a "
                "poor fit."
            )
        if self.paper:
            joint = summary["acceptance_sd"] > LIMIT
            interval = (
                "the joint 95% interval of the measurements"
                if joint
                else "the 95% interval of every measurement"
            )
            yield (
                f"By the paper's forward method, {summary['accepted']} of {summary['samples']} members stay "
                f"within {interval}; {summary['rejected']} do not, and {summary['failed']} failed."
            )
        else:
            count = len(summary["conditions"])
            yield f"{summary['accepted'] // count} of {summary['samples'] // count} members are usable."
        if scores := summary["validation"]:
            yield (
                f"Left-out times are predicted to within {scores['error']:.2g} standard errors, against "
                f"{scores['straight_lines']:.2g} for straight lines and {scores['no_drift']:.2g} "
                "without drift. "
                f"The bands hold {scores['covered']:.0%} of those {scores['points']} points."
                + f" {scores['unscored']} more could not be predicted."
                * bool(scores["unscored"])
            )

    def conclusions(self) -> Iterator[str]:
        if self.misfits:
            yield "Nothing can be concluded on drift until the model fits."
            return
        yield from self._contrasts()
        conditions = list(self.tables["drift"]["condition"].unique())
        for condition in conditions[:_MOST_CONDITIONS]:
            yield from self._drift(condition)
        if len(conditions) > _MOST_CONDITIONS:
            yield f"The table of drift has the other {len(conditions) - _MOST_CONDITIONS} conditions."
        if len(open_ := self._undetermined("formula")):
            yield f"The data do not determine the level of {self._named(open_)}, so do not quote it."
        if count := len(self._undetermined("parameter")):
            total = self.judged["id"][self.judged["kind"] == "parameter"].nunique()
            yield (
                f"The baselines of {count} of {total} parameters come from the prior: quote only "
                "their changes."
            )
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
                f"Check the values, units and SDs of {first_few(self._worst())}. Let the parameters "
                "that act on "
                "them drift, or add what the model lacks."
            )
            return
        if not summary["on_bounds"] and 0 < min(summary["conditions"].values()) < LEAST_MEMBERS:
            yield "Use more samples."
        if self.paper:
            yield (
                "These bands are not confidence intervals. For bands that are meant to hold the truth, "
                "leave out --paper."
            )
        if (self.tables["drift"]["verdict"] == "may drift").any() or len(self._undetermined("formula")):
            yield "To find the measurement that would settle what is open, run design on this result."
        if not summary["validation"]:
            yield (
                "To see how well left-out times are predicted, add --validate. To try a change, run predict."
            )

    def _named(self, ids: Any) -> str:
        return first_few(self.names.get(name, name) for name in ids)

    def _worst(self) -> list[str]:
        table = (
            self.tables["fit"]
            .assign(share=lambda t: t["chi2"] / t["points"])
            .sort_values("share", ascending=False)
        )
        return list(table["id"][table["share"] >= table["share"].iloc[0] / 2].unique())

    def _undetermined(self, kind: str) -> np.ndarray:
        return self.judged["id"][
            (self.judged["level"] == "echoes the prior") & (self.judged["kind"] == kind)
        ].unique()

    def last_contrasts(self) -> pd.DataFrame:
        """At the end, for the outputs, formulas and drifting parameters; the surest and largest first."""
        main = {
            *self.judged["id"][self.judged["kind"].isin(["output", "formula"])],
            *self.tables["drift"]["id"],
        }
        last = self.tables["contrasts"].drop_duplicates(["id", "a", "b"], keep="last")
        last = last[last["id"].isin(main)].assign(
            differs=lambda t: (t["probability"] - 0.5).abs() >= _DIFFERS - 0.5
        )
        with np.errstate(all="ignore"):
            return last.iloc[np.lexsort([-np.abs(np.log(last["median"].abs())), ~last["differs"]])]

    def _contrasts(self) -> Iterator[str]:
        if "contrasts" not in self.tables:
            return
        last = self.last_contrasts()
        pairs = list(self.tables["contrasts"][["a", "b"]].drop_duplicates().itertuples(index=False))
        for a, b in pairs[:_MOST_CONDITIONS]:
            rows = last[(last["a"] == a) & (last["b"] == b)]
            head, differing = (
                f"{a} over {b}, {moment(rows['time'].max(), self.unit)}: ",
                rows[rows["differs"]],
            )
            told = "; ".join(
                f"{self.names[row.id]} {with_band(row, 2)}"
                for row in differing.head(_MOST_NAMED).itertuples()
            )
            yield head + (
                f"{len(differing)} of {len(rows)} quantities differ. Largest ratios: {told}."
                if told
                else "the data show no difference."
            )

    def _drift(self, condition: str) -> Iterator[str]:
        tables, where = self.tables, f"In {condition}, the" if self.several else "The"
        drift = tables["drift"][tables["drift"]["condition"] == condition].merge(
            self.judged, on=["condition", "id"]
        )
        sure, unsure = (drift[drift["verdict"] == verdict] for verdict in ("drifts", "may drift"))
        if len(sure):
            told = "; ".join(self._change(row) for row in sure.head(_MOST_NAMED).itertuples())
            yield (
                f"{where} data show drift in {told}"
                + f"; and {len(sure) - _MOST_NAMED} more" * (len(sure) > _MOST_NAMED)
                + "."
            )
        sets = (
            tables["drift_sets"].query("condition == @condition")
            if "drift_sets" in tables
            else pd.DataFrame()
        )
        for row in sets.head(_MOST_NAMED // 2).itertuples():
            yield (
                f"{where} data need drift in one of these (probability {row.probability:.2f}), but "
                "cannot tell "
                f"which: {'; '.join(self.names[name] for name in row.ids.split(', '))}."
            )
        if len(sure) or len(sets):
            return
        if len(unsure) and self.summary["evidence"][condition].get("any_drift", 1) >= SURE:
            yield (
                f"{where} data need drift, but cannot tell where. The likeliest are "
                f"{self._named(unsure['id'])}."
            )
        elif self.summary["evidence"][condition].get("any_drift", 0) >= SURE:
            yield f"{where} data point to no single parameter, though some probably drift."
        else:
            yield (
                f"{where} data do not show that any parameter drifts. A change that they cannot see may "
                "still exist."
            )

    def _change(self, row: Any) -> str:
        changes = self.tables.get("changes", pd.DataFrame(columns=["id", "condition", "time"]))
        at = changes[
            (changes["id"] == row.id)
            & (changes["condition"] == row.condition)
            & (changes["time"] == row.at_time)
        ]
        if row.direction not in ("rises", "falls") or at.empty or not row.fold_change > 0:
            return self.names[row.id]
        fold = with_band(next(at.itertuples()), 2)
        return (
            f"{self.names[row.id]}, which {row.direction} to {fold} times its baseline "
            f"{moment(row.at_time, self.unit)}"
        )

    def _genes(self) -> Iterator[str]:
        summary = self.summary
        if genes := summary["genes"]:
            shuffled = (
                ""
                if genes["shuffled"] is None
                else f", and {genes['shuffled']:.0%} of shuffled couples do as well"
            )
            yield (
                f"{_GENES[genes['verdict']]}: their log Bayes factor against no genes is "
                f"{genes['log_bayes_factor']:.1f}{shuffled}."
            )
        elif summary.get("correlation") is not None:
            without = summary["correlation_without_genes"]
            yield (
                f"Parameters and their genes have a median correlation of {summary['correlation']:.2f}"
                + (f", against {without:.2f} without the gene terms" if without is not None else "")
                + ". The fit asks for this correlation, so it is no evidence of regulation."
            )
