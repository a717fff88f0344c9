"""Inputs over time: written to SBML as a piecewise rule that any tool runs, and read back as a table.

The rule is the only record of an input. The engines never see it, as thousands of pieces compile and run
slowly: for them the input follows a few constants, which a `Schedule` sets as time passes. A rule that is not
exactly as it was written here stays ordinary mathematics.
"""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

RULE_MARK = "sbmlkit_input_"  # begins the metaid of such a rule
TIME_TAG = '<csymbol encoding="text" definitionURL="http://www.sbml.org/sbml/symbols/time">time</csymbol>'
ANY_TIME_TAG = re.compile(r"<csymbol[^<>]*symbols/time[^<>]*?(?:/>|>[^<]*</csymbol>)")

_MATH = '<math xmlns="http://www.w3.org/1998/Math/MathML">%s</math>'
_RULE = re.compile(
    rf'<assignmentRule metaid="{RULE_MARK}\w*" variable="(\w+)">\s*<math[^<>]*>(.*?)</math>', re.DOTALL
)
_NUMBER = re.compile(r"<cn(?: type=\"(?:integer|real|e-notation)\")?>([-+.\de]+)(?:<sep/>([-+\d]+))?</cn>")
_LINE = "<apply><plus/>{0}<apply><times/>{1}<apply><minus/>{time}{2}</apply></apply></apply>"
_TEST = "<apply><eq/><ci>{selector}</ci>#</apply></piece>"


@dataclass(frozen=True, eq=False)
class Course:
    """One input in one condition. Piece k lasts from `changes[k - 1]` to just before `changes[k]`."""

    changes: np.ndarray
    pieces: np.ndarray  # piece: its level or, for lines, level, slope and the time at which it has that level


@dataclass(frozen=True, eq=False)
class Schedule:
    """The courses of the input `id`. The constant `selector` holds the number of the one in force.

    Course r is the entries `first[r]:first[r + 1]`. From `times[k]` on, the constants `targets` hold
    `values[k]`. Each course begins at -inf. Course 0 serves any selector that names no other.
    """

    id: str
    selector: str
    targets: tuple[str, ...]
    first: np.ndarray
    times: np.ndarray
    values: np.ndarray  # entry, target

    def at(self, selected: np.ndarray, times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each selector value and time: the values of the targets, and when they next change."""
        courses = np.where(np.isin(selected, np.arange(len(self.first) - 1)), selected, 0).astype(int)
        entries = np.empty(len(courses), dtype=int)
        for course in np.unique(courses):
            own, start = courses == course, self.first[course]
            entries[own] = start + self.times[start + 1 : self.first[course + 1]].searchsorted(
                times[own], "right"
            )
        following = self.times.take(entries + 1, mode="wrap")
        return self.values[entries], np.where(following > -np.inf, following, np.inf)


def constant(value: float) -> Course:
    return Course(np.zeros(0), np.array([[value]]))


def rule_mathematics(selector: str, courses: Sequence[Course]) -> str:
    """MathML for the courses. Course 0 comes last, as what holds otherwise."""
    numbers = [
        number
        for position, course in [*enumerate(courses)][1:]
        for number in (*_in_written_order(course), position)
    ] + _in_written_order(courses[0])
    between = _outline(selector, [course.pieces.shape for course in courses]).split("#")
    text = "".join(f"{part}<cn>{number!r}</cn>" for part, number in zip(between, numbers, strict=False))
    return _MATH % (text + between[-1]).replace("@", TIME_TAG).replace("<piecewise>", "\n<piecewise>")


def schedules(sbml: str) -> tuple[Schedule, ...]:
    return _read(sbml)[1] if RULE_MARK in sbml else ()


def scheduled_sbml(sbml: str) -> str:
    """The model as the engines take it: each input follows the targets of its schedule."""
    return _read(sbml)[0] if RULE_MARK in sbml else sbml


def set_aside(sbml: str) -> tuple[str, dict[str, str]]:
    """The model with zero in place of each input's mathematics, and that mathematics by input.

    libSBML would take seconds over it, and round its numbers.
    """
    known, held = {schedule.id for schedule in schedules(sbml)}, {}

    def shorten(rule: re.Match[str]) -> str:
        if rule[1] not in known:
            return rule[0]
        held[rule[1]] = _MATH % rule[2]
        return _with_mathematics(rule, _MATH % "<cn>0</cn>")

    return _RULE.sub(shorten, sbml) if known else sbml, held


def put_back(sbml: str, held: dict[str, str]) -> str:
    return _RULE.sub(lambda r: _with_mathematics(r, held[r[1]]) if r[1] in held else r[0], sbml)


def with_courses_only(sbml: str, used: Mapping[str, Collection[float]]) -> str:
    """The model with a constant in place of each course that its selector never names in `used`."""

    def trim(rule: re.Match[str]) -> str:
        if (written := _courses(rule[2])) is None or written[0] not in used:
            return rule[0]
        selector, courses = written
        kept = [c if k in used[selector] else constant(c.pieces[0, 0]) for k, c in enumerate(courses)]
        return _with_mathematics(rule, rule_mathematics(selector, kept))

    return _RULE.sub(trim, sbml) if used else sbml


def _with_mathematics(rule: re.Match[str], mathematics: str) -> str:
    return rule[0][: rule[0].index("<math")] + mathematics


def _in_written_order(course: Course) -> list[float]:
    numbers = np.column_stack([course.pieces, np.append(course.changes, np.nan)]).ravel()[:-1]
    return np.where(np.abs(numbers) < np.finfo(float).tiny, 0.0, numbers).tolist()  # libSBML refuses those


def _outline(selector: str, shapes: Sequence[tuple[int, ...]]) -> str:
    """The mathematics, with # for each number and @ for time."""

    @lru_cache
    def tree(pieces: int, width: int) -> str:
        """Halves within halves, as tools read and evaluate a long list of pieces slowly."""
        if pieces == 1:
            return "#" if width == 1 else _LINE.format("#", "#", "#", time="@")
        return (
            f"<piecewise><piece>{tree(pieces // 2, width)}<apply><lt/>@#</apply></piece>"
            f"<otherwise>{tree(pieces - pieces // 2, width)}</otherwise></piecewise>"
        )

    chosen = "".join(f"<piece>{tree(*shape)}{_TEST.format(selector=selector)}" for shape in shapes[1:])
    return f"<piecewise>{chosen}<otherwise>{tree(*shapes[0])}</otherwise></piecewise>"


def _courses(mathematics: str) -> tuple[str, list[Course]] | None:
    """The selector and the courses, if `rule_mathematics` wrote this, also as libSBML saves it again."""
    text = ANY_TIME_TAG.sub("@", mathematics)
    text = re.sub(r"\s+", "", text).replace("<cntype", "<cn type")
    outline, selector = _NUMBER.sub("#", text), re.search(r"<ci>(\w+)</ci>", text)
    if selector is None:
        return None
    parts = outline.split(_TEST.format(selector=selector[1]))
    shapes = [(part.count("<lt/>") + 1, 3 if "<times/>" in part else 1) for part in parts]
    if outline != _outline(selector[1], [shapes[-1], *shapes[:-1]]):
        return None
    try:
        numbers = np.array([f"{a}e{b}" if b else a for a, b in _NUMBER.findall(text)] + ["0"], dtype=float)
    except ValueError:
        return None
    ends = np.cumsum([pieces * (width + 1) for pieces, width in shapes])
    tables = [
        part.reshape(shape[0], -1) for part, shape in zip(np.split(numbers, ends), shapes, strict=False)
    ]
    tables.insert(0, tables.pop())
    if any(table[-1, -1] != k or (np.diff(table[:-1, -1]) <= 0).any() for k, table in enumerate(tables)):
        return None
    return selector[1], [Course(table[:-1, -1], table[:, :-1]) for table in tables]


@lru_cache(maxsize=4)
def _read(sbml: str) -> tuple[str, tuple[Schedule, ...]]:
    found: list[Schedule] = []
    constants: list[str] = []

    def shorten(rule: re.Match[str]) -> str:
        written = _courses(rule[2])
        if written is None or (stated := _constant_value(sbml, written[0])) is None:
            return rule[0]
        schedule = _schedule(rule[1], *written, sbml)
        found.append(schedule)
        at_start = schedule.at(np.array([stated]), np.zeros(1))[0][0].tolist()
        constants.extend(
            f'<parameter id="{name}" value="{value!r}" constant="false"/>'
            for name, value in zip(schedule.targets, at_start, strict=True)
        )
        names = [f"<ci>{name}</ci>" for name in schedule.targets]
        return _with_mathematics(
            rule, _MATH % (_LINE.format(*names, time=TIME_TAG) if len(names) > 1 else names[0])
        )

    is_flat = sbml.count("</listOfParameters>") == 1 and "<comp:submodel" not in sbml
    short = _RULE.sub(shorten, sbml) if is_flat else sbml
    return short.replace("</listOfParameters>", "".join(constants) + "</listOfParameters>"), tuple(found)


def _constant_value(sbml: str, name: str) -> float | None:
    """The stated value of a parameter that no rule or initial assignment sets."""
    stated = re.search(rf'<parameter [^<>]*\bid="{name}"[^<>]*\bvalue="(\d+)"', sbml)
    is_computed = re.search(rf'<(?:\w+Rule [^<>]*variable|initialAssignment [^<>]*symbol)="{name}"', sbml)
    return float(stated[1]) if stated and not is_computed else None


def _schedule(name: str, selector: str, courses: Sequence[Course], sbml: str) -> Schedule:
    width = max(course.pieces.shape[1] for course in courses)
    targets = [f"{name}_{part}" for part in ("level", "slope", "origin")[:width]]
    while any(f'"{target}"' in sbml for target in targets):
        targets = [f"{target}_" for target in targets]
    return Schedule(
        name,
        selector,
        tuple(targets),
        np.cumsum([0, *(len(course.pieces) for course in courses)], dtype=np.int64),
        np.concatenate([np.append(-np.inf, course.changes) for course in courses]),
        np.vstack([np.pad(c.pieces, [(0, 0), (0, width - c.pieces.shape[1])]) for c in courses]),
    )
