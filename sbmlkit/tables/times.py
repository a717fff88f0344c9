"""Times as people write them, and all of them in one unit."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import datetime
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from sbmlkit.errors import InputError, require
from sbmlkit.tables.account import Account
from sbmlkit.tables.cells import is_number, plain_number
from sbmlkit.tables.grids import split_unit
from sbmlkit.tables.time_units import TIME_UNIT, time_unit_in
from sbmlkit.tables.units import SECONDS, conversion_factor

CLOCK, DATE = "h:mm:ss", "date"  # both count seconds
BASELINE = re.compile(r"(?i)base(line)?|basal|bl|pre(-?(dose|treatment))?|before|fasting|unstim(ulated)?")

_NUMBER = r"(?:\d{1,12}(?:[.,]\d+)?|\.\d+)(?:e[-+]?\d\d?)?"
_PART = re.compile(rf"({_NUMBER})[\s_]*\(?(ms|{TIME_UNIT}|['′])(?![a-z])[.)]*[\s,]*")
_PREFIXED = re.compile(
    rf"(?P<word>time|tp?|x|zt|ct|d|days?|w|wk|weeks?|h|hr|hours?|min)[\s_=:.]*(?P<rest>[-+]?{_NUMBER}.*)"
)
_CLOCK = re.compile(r"(?:(\d{1,5})(?: days?,? |[.:]))?(\d{1,6}):([0-5]\d):([0-5]\d(?:\.\d+)?)")
_SHORT_CLOCK = re.compile(r"(\d{1,6})[:h]([0-5]\d)")
_IMPLIED_UNITS = {"zt": "h", "ct": "h", "hpi": "h", "hpf": "h", "dpi": "d", "dpf": "d"}
_EXCEL_DAY_0 = datetime(1899, 12, 31)
_EARLIEST_WORKING_HOUR = 5 * SECONDS["h"]


class Time(NamedTuple):
    number: float
    unit: str  # "" if none is stated


def time_text(time: Time) -> str:
    """Until all are converted, a time is kept as text, like whatever else describes a value."""
    return f"{time.number!r} {time.unit}"


def time_of(text: str) -> Time:
    number, _, unit = text.partition(" ")
    return Time(float(number), unit)


def parse_time(text: str, unit: str = "") -> Time | None:
    """Read 15, 30s, 1 h 30 min, Day 3, ZT14, 1:30:00 or a date. A bare number is in `unit`."""
    if re.search(r"\d ?M\b", text):  # molar
        return None
    text = unicodedata.normalize("NFKC", text).replace("−", "-").strip().lower()
    if BASELINE.fullmatch(split_unit(text)[1]):  # as in "Day 0 (baseline)"
        text = split_unit(text)[0]
    if prefixed := _PREFIXED.fullmatch(text):
        text, word = prefixed["rest"], prefixed["word"]
        unit = "h" if word in ("zt", "ct") else time_unit_in(word) or unit
    sign, text = (-1, text[1:].lstrip()) if text[:1] == "-" else (1, text.removeprefix("+"))
    if re.fullmatch(_NUMBER, text):
        return Time(sign * float(plain_number(text)) + 0.0, "" if ":" in unit else unit)
    if (seconds := _on_a_clock(text, unit)) is not None:
        return Time(sign * seconds, CLOCK)
    if text[:1].isdigit() and not _PART.sub("", text):
        parts = [
            (Fraction(plain_number(number)), "ms" if word == "ms" else time_unit_in(word) or "min")
            for number, word in _PART.findall(text)
        ]
        total = sum(number * (conversion_factor(own, parts[-1][1]) or 0) for number, own in parts)
        return Time(sign * float(total), parts[-1][1])
    return _date(text)


def is_time(text: str) -> bool:
    return is_number(text) or bool(parse_time(text, "h") or BASELINE.fullmatch(text))


def with_time_unit(cell: str, title: str) -> str:
    """A bare number under a title such as "Time (min)" as "15 min"."""
    unit = stated_unit(title)
    return f"{cell} {unit}" if unit in SECONDS and is_number(cell) else cell


def are_ordinals(texts: Iterable[str]) -> bool:
    """T1, T2 and T3 may count the time points, and not any unit."""
    found = [re.search(r"(?i)(?<![^\W_])tp?(\d+)(?![^\W_]| ?[smhdw])", text) for text in texts]
    numbers = sorted({int(one[1]) for one in found if one})
    return all(found) and len(numbers) > 2 and numbers[0] < 2 and numbers[-1] - numbers[0] < len(numbers)


def why_no_time(text: str) -> str:
    if _SHORT_CLOCK.fullmatch(text):
        return "may be hours and minutes, or minutes and seconds. End the header in (h:mm) or (m:ss)."
    return "is not a time. Write it as 90, 30 s, 1:30:00 or Day 3."


def stated_unit(title: str) -> str:
    """The unit in the header of the times. One that is not known, such as months, is kept as written."""
    name, unit = split_unit(title)
    if ":" in unit or unit in ("ms", "µs", "μs", "us"):
        return unit
    return time_unit_in(unit) or unit or _IMPLIED_UNITS.get(name.lower()) or time_unit_in(name)


def _on_a_clock(text: str, unit: str) -> float | None:
    if clock := _CLOCK.fullmatch(text):
        sizes = (SECONDS[unit] for unit in ("d", "h", "min", "s"))
        return sum(float(part or 0) * size for part, size in zip(clock.groups(), sizes, strict=True))
    settles = unit[:1] in ("h", "m") and unit.count(":") < 2  # h:mm:ss may be cut short at either end
    if (short := _SHORT_CLOCK.fullmatch(text)) and ("h" in text or settles):
        return (60 * int(short[1]) + int(short[2])) * (60 if "h" in text or unit[0] == "h" else 1)
    return None


def _date(text: str) -> Time | None:
    """Excel gives 26 hours as two o'clock on 1 January 1900."""
    try:
        moment = datetime.fromisoformat(text.upper()) if re.match(r"\d{4}-\d\d-\d\d", text) else None
    except ValueError:
        return None
    if moment is None:
        return None
    seconds = (moment.replace(tzinfo=None) - _EXCEL_DAY_0).total_seconds()
    return Time(seconds, CLOCK if moment.year == 1900 else DATE)


def in_one_unit(
    times: Sequence[Time], wanted: str, zero: str | None, name: str, account: Account
) -> tuple[np.ndarray, str]:
    """The numbers and their unit: `wanted`, or else the commonest. Times are counted from `zero`, which is
    None for a command that has no such option."""
    origin = _origin(times, zero, name)
    units = Counter(time.unit for time in [*times, origin] if time.number)
    if "" in units and len(units) > 1 and any(time.number and not time.unit for time in times):
        bare = next(time.number for time in times if time.number and not time.unit)
        raise InputError(f"{name}: the time {bare:g} has no unit, but others have one. Give it its unit.")
    stated = [unit for unit, _ in units.most_common() if unit] or [time.unit for time in times if time.unit]
    plain = [{CLOCK: "min", DATE: "h"}.get(unit, unit) for unit in stated]
    own = "min" if "min" in plain else next(iter(plain), "")
    unit = (time_unit_in(wanted) or own) if own else ""
    if others := [other for other in dict.fromkeys(stated) if other != unit]:
        account.note(f"Times were converted from {' and '.join(others)} to {unit}.")
    if origin.number:
        account.note(f"Times are counted from {zero}.")

    def exact(time: Time) -> Fraction:
        factor = conversion_factor("s" if time.unit in (CLOCK, DATE) else time.unit or unit, unit)
        if factor is None:
            raise InputError(f"{name}: times in {time.unit} cannot be converted to {unit}. Convert them.")
        return Fraction(repr(time.number)) * factor

    if not others and not origin.number:
        return np.array([time.number for time in times], dtype=float), unit
    start = exact(origin)
    return np.array([float(exact(time) - start) for time in times]), unit


def _origin(times: Sequence[Time], zero: str | None, name: str) -> Time:
    dated = any(time.unit == DATE for time in times)
    if zero:
        origin = parse_time(zero, "h" if ":" in zero else "")
        if origin is None or (origin.unit == DATE) != dated:
            raise InputError(f"--time-zero takes a time as {name} writes them; got {zero!r}.")
        require(
            bool(origin.unit) or not origin.number or len({t.unit for t in times if t.number} - {CLOCK}) == 1,
            f"--time-zero needs a unit, since the times of {name} have no single one.",
        )
        return origin
    fix = "Give the time since the start" + ("." if zero is None else ", or name the start with --time-zero.")
    require(not dated, f"{name}: the times are dates, which do not say when the experiment started. {fix}")
    require(
        not times
        or not all(t.unit == CLOCK and _EARLIEST_WORKING_HOUR <= t.number < SECONDS["d"] for t in times),
        f"{name}: the times may be times of day, or times since the start. {fix}",
    )
    return Time(0.0, "")
