"""The unit of time that a header or an option states."""

import re
from collections.abc import Mapping

from sbmlkit.errors import require

TIME_UNIT = r"s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?|w|wks?|weeks?"


def time_unit_in(text: str) -> str:
    """The unit in a text such as "time (minutes)" or "half_life_h", as s, min, h, d or weeks; or ""."""
    unit = next(
        (word for word in re.findall(r"[^\W\d_]+", text.lower()) if re.fullmatch(TIME_UNIT, word)), ""
    )
    return {"m": "min", "w": "weeks"}.get(unit[:1], unit[:1])


def common_time_unit(stated: Mapping[str, str]) -> str:
    """The first of the units that several inputs state, by name. Those that are known must agree."""
    known = {name: unit for name, text in stated.items() if (unit := time_unit_in(text))}
    require(
        len(set(known.values())) < 2,
        f"The units of time differ: {', '.join(f'{unit} in {name}' for name, unit in known.items())}. "
        "Give them all in one unit.",
    )
    return next(filter(None, stated.values()), "")
