"""What each sample is: from its name, from a sample sheet, or from a draft that the user completes."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from itertools import count
from os import PathLike
from pathlib import Path

import pandas as pd

from sbmlkit.errors import InputError, did_you_mean, first_few, require
from sbmlkit.tables.account import Account
from sbmlkit.tables.cells import is_missing, is_number
from sbmlkit.tables.grids import TableSource, plain_spelling, split_sheet
from sbmlkit.tables.layout.headers import count_from_one
from sbmlkit.tables.schema import CONDITIONS, SUBJECT, Schema, is_aside
from sbmlkit.tables.table import Table, read_table
from sbmlkit.tables.times import BASELINE, Time, parse_time, stated_unit, why_no_time
from sbmlkit.tables.tsv import to_tsv

Says = dict[str, str]  # by role, such as time or condition; a value of the model has "=" before its header

WELL = re.compile(r"[A-P]\d\d?")
SERUM = re.compile(r"(?i)serum|plasma")
FRACTION = re.compile(
    r"(?i)serum|plasma|(?:sd|lb)?(?:v?l|i|v?h)dl[-_ ]?\d?[a-c]?|cm|chylo\w*|lpd[sp]|lp\(?a\)?"
)

_FILE_END = re.compile(r"(?i)(?:[._]?Aligned\.\S*|\.sorted)?(?:\.(?:raw|d|dia|wiff2?|mzx?ml|[bs]am|htrms))+$")
_QUANTITY = re.compile(
    r"(?i)^(?:(?:reporter )?intensity(?: corrected)?|ratio h/l normalized) |___\d$|\.PTM\.Quantity$"
)
_GAP = re.compile(
    r"[\s_,]+|(?<!\d)\.|\.(?!\d)|(?<=[^\W_])-|(?<=[A-Za-z]{2})(?=\d+(?:s|sec|min|h|hr)(?![^\W_]))"
)
_WEAK_TIME = re.compile(r"(?i)[dhwx]\d+")  # D1 may be a donor
_REPLICATE = re.compile(r"(?i)(?:(?:bio)?rep(?:licate)?|b?r)(\d+)")
_SUBJECT = re.compile(rf"(?i)(?:{SUBJECT}|m|p(?=0))\d+")
_NO_LABEL = re.compile(r"(?i)intensity|lfq|abundance|tpm|counts?|sample")
_RUN_NUMBER = re.compile(r"(?i)(?:s|run|l)?\d+")


class NeedsSheet(Exception):
    """The names of the samples do not say what they are. `with_draft` makes an `InputError` of it."""

    def __init__(self, why: str, samples: Mapping[str, Says]) -> None:
        self.why, self.samples = why, samples


@dataclass(frozen=True)
class SampleSheet:
    name: str
    samples: dict[str, Says]
    spellings: dict[str, str]
    found: set[str] = field(default_factory=set)

    @property
    def roles(self) -> set[str]:
        return {role for says in self.samples.values() for role in says}

    def knows(self, sample: str) -> bool:
        return sample in self.samples or _loose(sample) in self.spellings

    def says(self, sample: str) -> Says:
        sample = sample if sample in self.samples else self.spellings[_loose(sample)]
        self.found.add(sample)
        return self.samples[sample]

    def require_all_found(self, table: str, names: Collection[str]) -> None:
        absent = [sample for sample, says in self.samples.items() if says and sample not in self.found]
        if absent:
            raise InputError(
                f"{self.name} lists samples that {table} lacks: {first_few(absent)}."
                f"{did_you_mean(absent[0], names)} Correct or remove them."
            )


def time_text(time: Time) -> str:
    """Until all are converted, a time is kept as text, like whatever else describes a value."""
    return f"{time.number!r} {time.unit}"


def time_of(text: str) -> Time:
    number, _, unit = text.partition(" ")
    return Time(float(number), unit)


def read_time(table: Table, cell: str, unit: str) -> Time | str:
    """The time in a cell, or what is wrong with it."""
    if is_number(cell) or is_missing(cell):
        number = table.parse(cell)
        return number if isinstance(number, str) else Time(number + 0.0, "" if ":" in unit else unit)
    return Time(0.0, "") if BASELINE.fullmatch(cell) else parse_time(cell, unit) or why_no_time(cell)


def short_name(sample: str) -> str:
    """Programs name a sample by the path of its file."""
    if found := _FILE_END.search(sample):
        sample = re.split(r"[/\\]", sample[: found.start()])[-1]
    return re.sub(r"^\[\d+\] ", "", sample)


def _loose(sample: str) -> str:
    name = plain_spelling(short_name(_QUANTITY.sub("", sample)))
    return re.sub(r"^([a-p])0(\d)$", r"\1\2", name).removesuffix(".0")


def read_sample_sheet(source: TableSource, schema: Schema, account: Account) -> SampleSheet:
    roles = ["sample", "condition", "replicate", "subject", *CONDITIONS, *schema.labels]
    roles += ["time", "observable"] if schema.timed else ["fraction"]
    aliases = {role: [w for w, known in schema.known.items() if known == role] for role in roles}
    aliases["sample"] += ["column", "run", "file", "file name"]
    table = read_table(source, roles, aliases=aliases, name="the sample sheet")
    table.require("sample")
    used = {
        column: f"={title}" if setting else schema.key if column == "observable" else column
        for column, title in zip(table.columns, table.titles, strict=True)
        if (setting := column not in ("sample", "time", "subject") and schema.sets(title, False))
        or column in roles[1:]
    }
    cells = {role: table.text(column, optional=True) for column, role in used.items()}
    unit = stated_unit(table.spellings.get("time", ""))
    samples: dict[str, Says] = {}
    for row, (line, sample) in enumerate(zip(table.lines, table.text("sample"), strict=True)):
        says = {role: texts[row] for role, texts in cells.items() if texts[row] not in ("", "NA", "nan")}
        says |= {role: table.with_decimal_point(text) for role, text in says.items() if role[0] == "="}
        if isinstance(time := read_time(table, says.get("time", "0"), unit), str):
            table.fault(line, f"time {says['time']!r} {time}")
        elif "time" in says:
            says["time"] = time_text(time)
        if samples.setdefault(sample, says) != says:
            table.fault(line, f"the sample {sample!r} is there twice. Keep one row.")
    table.faults.raise_any()
    require(any(samples.values()), f"{table.name} says nothing about its samples. Fill in {first_few(used)}.")
    others = [column for column in table.columns if column not in (*used, "sample")]
    _refuse_hidden_groups(table, others, list(samples.values()))
    account.note(f"The samples are described by {table.name}.")
    account.skip("columns of the sample sheet", others)
    spellings = defaultdict(list)
    for sample in samples:
        spellings[_loose(sample)].append(sample)
    return SampleSheet(table.name, samples, {key: s[0] for key, s in spellings.items() if len(s) == 1})


def _refuse_hidden_groups(table: Table, columns: list[str], samples: list[Says]) -> None:
    points = [
        str({role: t for role, t in says.items() if role not in ("replicate", "subject")}) for says in samples
    ]
    for column in columns:
        levels = pd.Series(table.text(column, optional=True))
        if len(levels) == len(points) and not is_aside(column) and column and "time" in table:
            require(
                levels.groupby(points).nunique().max() < 2 or levels.value_counts().min() < 2,
                f"{table.name}: samples that differ in {column!r} would be pooled as replicates. Head that "
                "column 'condition' or 'replicate', or remove it.",
            )


def describe_names(names: Collection[str], schema: Schema) -> tuple[dict[str, Says], bool]:
    """What those names say that state a time, or a subject and fraction; and whether that is all they say."""
    if not schema.timed:
        return _fractions(names, schema), True
    if all(map(WELL.fullmatch, names)) and len({name[0] for name in names}) > 1:
        return {}, False
    found = {name: parts for name in names if (parts := _timed(short_name(name)))}
    rests = [rest for _, rest in found.values()]
    common = set.intersection(*map(set, rests)) if len(rests) > 1 else set()
    for says, rest in found.values():
        label = [
            word for word in rest if not (_NO_LABEL.fullmatch(word) or (word in common and word.isdigit()))
        ]
        says |= {"condition": "_".join(label)} if label else {}
    described = {name: says for name, (says, _) in found.items()}
    numbers = [says.pop("number") for says in described.values() if "number" in says]
    conditions = {says.get("condition", "") for says in described.values()}
    settled = (
        (not numbers or count_from_one(numbers))
        and not any(_RUN_NUMBER.fullmatch(word) for rest in rests for word in set(rest) - common)
        and not (len(conditions) == len(described) > 2)
    )
    return described, settled


def _timed(name: str) -> tuple[Says, list[str]] | None:
    """The time, replicate and subject in a name such as Ins_30s_rep2, and its other words."""
    if time := parse_time(name):
        return {"time": time_text(time)}, []
    words: list[str] = []
    for word in filter(None, _GAP.split(name)):
        pair = "".join(words[-1:]) + word
        joins = parse_time(pair) or _REPLICATE.fullmatch(pair) or _SUBJECT.fullmatch(pair)
        if (
            words
            and joins
            and is_number(word) != is_number(words[-1])
            and (word.isalpha() or words[-1].isalpha())
        ):
            words[-1] = pair
        else:
            words.append(word)
    stated = [word for word in words if not is_number(word) and parse_time(word)]
    plain = len(words) == 2 and all(map(is_number, words)) and "_" in name  # 15_2
    times = (
        [word for word in stated if not _WEAK_TIME.fullmatch(word)]
        or stated
        or [word for word in words if word == "0" or BASELINE.fullmatch(word)]
    )
    times = words[:1] if plain else times
    if len(times) != 1:
        return None
    words.remove(times[0])
    says, rest = {"time": time_text(parse_time(times[0]) or Time(0.0, ""))}, []
    for word in words:
        if found := _REPLICATE.fullmatch(word):
            says["replicate"] = found[1]
        elif _SUBJECT.fullmatch(word):
            says["subject"] = word
        elif word is words[-1] and name.endswith(word) and re.fullmatch(r"\d+|[A-Ea-e]", word):
            says["replicate"] = word
            says["number"] = word if word.isdigit() else str("abcde".index(word.lower()) + 1)
        else:
            rest.append(word)
    return says, rest


def _fractions(names: Collection[str], schema: Schema) -> dict[str, Says]:
    """A name such as P01_VLDL has a known fraction at one end, or a subject that has serum."""
    own = {fraction.casefold() for fraction in schema.fractions or ()}
    splits = {
        name: [
            pair
            for gap in re.finditer(r"[\s_.:-]+", short)
            for ends in [(short[: gap.start()], short[gap.end() :])]
            for pair in (ends, ends[::-1])
            if all(pair)
        ]
        for name in names
        for short in [short_name(name)]
    }
    subjects = {subject for pairs in splits.values() for subject, part in pairs if SERUM.fullmatch(part)}
    described = {}
    for name, pairs in splits.items():
        known = [pair for pair in pairs if FRACTION.fullmatch(pair[1]) or pair[1].casefold() in own]
        if fitting := [pair for pair in pairs if pair[0] in subjects] or known:
            described[name] = dict(zip(("subject", "fraction"), fitting[0], strict=True))
    return described


def with_draft(needs: NeedsSheet, source: TableSource, schema: Schema) -> InputError:
    """Write a draft sample sheet in the working folder, under a name that no other file has."""
    roles = ["time", "condition", "replicate"] if schema.timed else ["subject", "fraction"]
    roles += ["observable"] * (schema.recognises is not None)
    rows = [
        {"sample": sample, **{role: says.get(role, "") for role in roles}}
        for sample, says in needs.samples.items()
    ]
    for row in rows:
        if row.get("time"):
            row["time"] = "{:g} {}".format(*time_of(row["time"])).strip()
    fix = f"Describe the samples in a table with the columns {', '.join(['sample', *roles])}"
    if isinstance(source, str | PathLike):
        path = _write_new(split_sheet(source)[0].name.split(".")[0], to_tsv(pd.DataFrame(rows)))
        if path:
            return InputError(f"{needs.why} Complete the draft {path}, and add --sample-sheet {path}.")
    return InputError(f"{needs.why} {fix}, and pass it as --sample-sheet.")


def _write_new(stem: str, text: str) -> Path | None:
    for number in count(1):
        path = Path(f"{stem}-samples{f'-{number}' * (number > 1)}.tsv")
        try:
            with path.open("xb") as stream:
                stream.write(text.encode())
        except FileExistsError:
            if not (
                path.is_file()
                and path.stat().st_size == len(text.encode())
                and path.read_bytes() == text.encode()
            ):
                continue
        except OSError:
            return None
        return path
    return None
