"""What a reader expects of a table, and the words by which headers say what they hold."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from sbmlkit.tables.grids import TableSource, match_header, plain_spelling, simplify, split_unit

STATISTICS = ("value", "mean", "sd", "sem", "n", "cv", "other")
# In this order, their labels make up a condition's name.
CONDITIONS = (
    *("condition", "treatment", "group", "genotype", "strain", "diet", "cell line", "experiment"),
    *("drug", "inhibitor", "stimulus", "stimulation", "perturbation", "medium", "cell type", "tissue"),
)
CONTROL = re.compile(
    r"(?i)control|ctr?l|ctr|wt|wild.?type|veh(icle)?|untreated|dmso|mock|placebo|sham|saline"
)
SUBJECT = r"mouse|mice|rat|animal|subject|patient|donor|participant|volunteer|individual|pig"
# Columns that annotate replicates, and so change nothing.
_ASIDE = re.compile(
    r"(?:sample|well|plate|batch|run|cage|dish|flask|tube|date|file|index|row|units?|note|comment|remark|"
    r"operator|temp\.?|temperature|t[°∞].*|cycle|cyclenr\.?|unnamed:\d+|)s?(?:id|no\.?|name|number)?"
)

_MEAN = re.compile(r"(?:mean|average)(?:of|\(|value)")
_OTHER_STATISTIC = re.compile(r"min|max|total|sum|count|range|iqr|geomean|.*95%.*|(?:mean)?[-+±]s(?:d|em?)")
_TIME_SINCE = re.compile(r"(?i)(?:time|min(?:ute)?|hour|day|week)s?[ _](?:after|post|since|on)[\W_]?\w.*")
_TIME_UNITS = ("s", "sec", "min", "h", "hr", "hours", "d", "days", "weeks")
_WORDS = {
    "time": ["t", "timepoint", "timepoints", "times", "day", "days", "hour", "hours", "min", "minute"]
    + ["minutes", "seconds", "week", "weeks", "ZT", "elapsed", "hpi", "dpi", "hpf", "dpf"]
    + ["zeit", "temps", "tiempo", "tijd"]
    + [f"{kind} time" for kind in ("elapsed", "process", "culture", "incubation", "sampling", "chase")]
    + [f"time{mark}{unit}" for unit in _TIME_UNITS for mark in ("", "/", ",", "-", ".", "in")],
    "value": ["values", "measurement", "expression"],
    "mean": ["average", "avg", "means"],
    "sd": ["std", "s.d.", "stdev", "stddev", "st.dev.", "std.dev.", "std. deviation", "standard deviation"],
    "sem": [
        *("se", "s.e.", "s.e.m.", "stderr", "std.err.", "std. error", "standard error"),
        *("std err well", "std err img"),  # of Incucyte
    ],
    "n": [],
    "cv": ["%cv", "cv%", "rsd", "%rsd"],
    "other": [
        "median",
        "minimum",
        "maximum",
        "variance",
        "95% ci",
        "upper limit",
        "lower limit",
        "+error",
        "-error",
    ],
    "replicate": ["rep", "replicates", "repeat", "biorep", "bioreplicate", "biological replicate"],
    "subject": [w + end for w in SUBJECT.split("|") for end in ("", "id", "no", "no.", "nr", "number", "#")],
    "sample": ["sample id", "sample name", "samples", "well", "wells", "well position", "well positions"],
    "exclude": ["excluded", "omit", "outlier"],
    "unit": ["units"],
    "time unit": ["time units"],
    "statistic": ["stat", "statistics", "summary"],
    "limit": ["lod", "loq", "lloq", "detection limit"],
    "ignore": ["cycle nr.", "cycle nr"],
    **{word: [] for word in CONDITIONS},
    "condition": ["conditions", "conditionId", "simulationConditionId"],
}


def is_aside(title: str) -> bool:
    return bool(_ASIDE.fullmatch(simplify(split_unit(title)[0])))


def may_be_pooled(title: str) -> bool:
    """A temperature that is logged is an aside, but one that differs between groups is a condition."""
    return is_aside(title) and not simplify(title).startswith("temp")


@dataclass(frozen=True)
class Schema:
    """
    Attributes
    ----------
    key
        What a series is, such as "gene". A column of that name, the first column, or the headers name each.
    labels, aliases
        Other columns of text to keep, and other spellings of any column.
    name
        What to call a data frame in messages.
    unnamed
        The name of the one series of a table that names none. By default such a table is refused.
    time_unit, time_zero
        The unit to convert times to, and the time to count them from (None if there is no such option).
    censoring
        Whether the analysis can use cells such as <0.4.
    fractions
        For samples that have a subject and a fraction in place of a time: the fractions that the user named.
    only_fraction
        The fraction of samples that name none. By default they are refused.
    recognises, sets, verbatim
        For a model's data: whether a name means something to it; whether a header sets one of its values
        (in a table that has, or has not, a column for each series); and its ids, which mean only themselves.
    roles
        What the user says that a column holds, by its header; None if there is no such option.
    """

    key: str
    labels: Sequence[str] = ()
    aliases: Mapping[str, Iterable[str]] = field(default_factory=dict)
    name: str = "table"
    unnamed: str = ""
    sample_sheet: TableSource | None = None
    time_unit: str = ""
    time_zero: str | None = None
    censoring: bool = False
    fractions: Sequence[str] | None = None
    only_fraction: str = ""
    recognises: Callable[[str], bool] | None = None
    sets: Callable[[str, bool], bool] = lambda header, wide: False
    verbatim: Collection[str] = ()
    roles: Mapping[str, str] | None = None

    @property
    def timed(self) -> bool:
        return self.fractions is None

    @cached_property
    def known(self) -> dict[str, str]:
        own = dict.fromkeys((self.key, *self.labels), ())
        words = (
            _WORDS
            if self.timed
            else {"fraction": ["lipoprotein"]} | {r: w for r, w in _WORDS.items() if r != "time"}
        )
        return {
            simplify(word): role
            for vocabulary in (words, self.aliases, own)
            for role, others in vocabulary.items()
            for word in (*others, role)
            if word not in ("other", "ignore")
        }

    def given(self, title: str) -> str:
        roles = self.roles or {}
        return roles.get(title) or roles.get(split_unit(title)[0], "")

    def role(self, title: str) -> str:
        """What a header says that its column holds; "" if it is no known word."""
        if not title:
            return ""
        since = "time" if self.timed and _TIME_SINCE.fullmatch(title) else ""
        return self.given(title) or match_header(title, self.known) or since

    def statistic(self, word: str) -> str:
        """The statistic that a cell names, as the label of a row does."""
        plain = simplify(plain_spelling(word).rstrip(":"))
        role = self.known.get(simplify(word)) or self.known.get(plain, "")
        if role in STATISTICS:
            return role
        return "mean" if _MEAN.match(plain) else "other" if _OTHER_STATISTIC.fullmatch(plain) else ""

    def knows(self, name: str) -> bool:
        return self.recognises is not None and bool(name) and self.recognises(name)

    def measures(self, name: str) -> bool:
        """Is this a name of the model, and no constant that a table would set?"""
        return self.knows(name) and not self.sets(name, True)

    def how_to_call(self, title: str, *roles: str) -> str:
        """The end of a message that asks what a column holds."""
        if self.roles is None:
            return f"Head it {' or '.join(repr(role) for role in roles if role != 'ignore')}, or remove it."
        return f"Say which with --column '{title}={'|'.join(roles)}'."

    def how_to_set(self, title: str) -> str:
        """A further sentence, for a column that may be a dose."""
        return f" If it sets a value of the model, add --match '{title}=ID'." * (self.recognises is not None)
