"""What one header says: a name, a statistic, a replicate, a unit and a scale."""

import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, replace

from sbmlkit.tables.grids import split_unit
from sbmlkit.tables.scale import LOGARITHM, scale_in
from sbmlkit.tables.schema import CONTROL, STATISTICS, SUBJECT, Schema
from sbmlkit.tables.times import parse_time
from sbmlkit.tables.units import is_unit

_STATISTIC = r"(?P<statistic>mean|average|avg|sd|std|stdev|sem|se|stderr|n|%cv|cv%|median)"
_STATISTIC_AFTER = re.compile(rf"(?P<rest>.*[^\s_.:(-])(?P<gap>[\s_.:(-]+){_STATISTIC}\)?", re.IGNORECASE)
_STATISTIC_BEFORE = re.compile(rf"{_STATISTIC}[\s_.]+(?P<rest>.+)", re.IGNORECASE)
_REPLICATE = re.compile(
    r"(?:(?:bio)?rep(?:licate)?|repeat|r|y|n|value|sample|exp|trial|run|cell|dish|flask|#)[\s_.#]*(\d+)", re.I
)
_REPLICATE_AFTER = re.compile(r"(.+?)(?:[\s_.:-]{1,3}(?:rep(?:licate)?|r)[\s_]*|:Y)(\d+)", re.IGNORECASE)
_SUBJECT = re.compile(rf"(?:(.+?)[\s_.:-]+)?((?:{SUBJECT})[\s_.#]*\d+)", re.IGNORECASE)
_QUANTITY = re.compile(
    r"(?i)\+ ?1\b|(?<![^\W_])(?:ratio|fc|fold[ _]?change|intensit(?:y|ies)|lfq|abundance|expression|values?|"
    r"[tc]pm|[fr]pkm|counts?|transformed|normali[sz]ed)(?![^\W_])"
)
_NUMBERED = re.compile(r"(.+?)[\s_.#-]{1,2}(\d+(?:[.,]\d+)?(?: ?[^\W\d_][\w/]*)?)")


@dataclass(frozen=True)
class Header:
    text: str = ""
    statistic: str = ""
    replicate: str = ""
    subject: str = ""
    unit: str = ""  # only of a header without a name; any other keeps its own, as in "glucose (mM)"
    scale: str = ""
    count: str = ""  # of "A (n=3)"

    @property
    def says(self) -> dict[str, str]:
        parts = {"replicate": self.replicate, "subject": self.subject, "unit": self.unit, "scale": self.scale}
        return {role: text for role, text in (parts | {"count": self.count}).items() if text}


def split_header(header: str, schema: Schema) -> Header:
    name, unit = split_unit(header)
    if count := re.fullmatch(r"[nN] ?= ?(\d+)", unit):
        return replace(split_header(name, schema), count=count[1])
    if unit and (statistic := schema.role(unit)) in STATISTICS and unit not in ("n", "N"):
        return replace(split_header(name, schema), statistic=statistic)
    if (scale := scale_in(header)) and (scale_in(unit) or not schema.knows(header)):
        rest = name if scale_in(unit) else _QUANTITY.sub("", LOGARITHM.sub("", header))
        rest = re.sub(r"^[\s_.:-]*\((.*)\)$", r"\1", rest).strip(" _.:-")
        return replace(split_header(LOGARITHM.sub("", rest), schema), scale=scale)
    own = name in schema.verbatim and name not in STATISTICS
    if (role := schema.role(header)) in STATISTICS and (schema.given(header) or not own):
        named = role == "value" and schema.given(header)
        return Header(header) if named else Header(statistic=role, unit=unit or "%" * ("%" in name))
    if name.isdigit() and is_unit(unit) and not parse_time(header):
        return Header(name, unit=unit)
    if schema.knows(header):
        return Header(header)
    if unit and (inner := split_header(name, schema)) != Header(name):
        return replace(inner, text=f"{inner.text} ({unit})") if inner.text else replace(inner, unit=unit)
    if found := _REPLICATE.fullmatch(header):
        return Header(replicate=found[1])
    if found := _STATISTIC_AFTER.fullmatch(header) or _STATISTIC_BEFORE.fullmatch(header):
        rest, gap = found["rest"], found.groupdict().get("gap", "")
        longer = (rest + gap[:end] for end in reversed(range(len(gap))))  # the id S_in_ ends in _
        rest = next((text for text in longer if text in schema.verbatim), rest)
        return Header(rest, schema.role(found["statistic"]), unit="%" * ("%" in found["statistic"]))
    if found := _REPLICATE_AFTER.fullmatch(header):
        return Header(found[1], replicate=found[2])
    if found := _SUBJECT.fullmatch(header):
        return Header(found[1] or "", subject=found[2])
    return Header(header)


def numbered(names: Collection[str], schema: Schema) -> dict[str, dict[str, str]]:
    """Group names such as "A 1" and "A 2" by their stem, if the model knows only that, with their numbers."""
    groups: dict[str, dict[str, str]] = defaultdict(dict)
    for name in names:
        bare, unit = split_unit(name)
        if not schema.knows(name) and (parts := _NUMBERED.fullmatch(bare)):
            groups[f"{parts[1]} ({unit})" if unit else parts[1]][name] = parts[2]
    return {
        stem: group
        for stem, group in groups.items()
        if (len(group) > 1 or stem in names) and schema.knows(stem)
    }


def count_from_one(numbers: Collection[str]) -> bool:
    """Are these 1 to n, as replicates are numbered, and doses hardly ever?"""
    distinct = {number.removesuffix(".0").lstrip("0") for number in numbers}
    return distinct == set(map(str, range(1, len(distinct) + 1)))


def name_within(text: str, schema: Schema) -> tuple[str, str]:
    """Split "A_treated" or "treated A (mM)" into what the model knows and the rest; or give ("", "")."""
    bare, unit = split_unit(text)
    if unit and not is_unit(unit) and schema.knows(bare):
        return bare, unit
    for gap in re.finditer(r"[\s_.:/-]+", bare):
        for name, rest in (
            (bare[: gap.start()], bare[gap.end() :]),
            (bare[gap.end() :], bare[: gap.start()]),
        ):
            if rest and schema.knows(name):
                return f"{name} ({unit})" if unit else name, rest
    return "", ""


def names_a_control(label: str) -> bool:
    return any(map(CONTROL.fullmatch, [label, *re.split(r"[\W_\d]+", label)]))
