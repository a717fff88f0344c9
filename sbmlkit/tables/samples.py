"""What the name of a sample says: its time, condition and replicate, or its subject and fraction."""

import re
from collections.abc import Collection

from sbmlkit.tables.cells import is_missing, is_number
from sbmlkit.tables.layout.headers import count_from_one
from sbmlkit.tables.plates import WELL
from sbmlkit.tables.schema import SUBJECT, Schema
from sbmlkit.tables.table import Table
from sbmlkit.tables.times import BASELINE, Time, are_ordinals, parse_time, time_text, why_no_time

Says = dict[str, str]  # by role, such as time or condition; a value of the model has "=" before its header

SERUM = re.compile(r"(?i)serum|plasma")
FRACTION = re.compile(
    r"(?i)serum|plasma|(?:sd|lb)?(?:v?l|i|v?h)dl[-_ ]?\d?[a-c]?|cm|chylo\w*|lpd[sp]|lp\(?a\)?"
)

_FILE_END = re.compile(
    r"(?i)(?:[._]?Aligned\.\S*|\.sorted)?(?:\.(?:raw|d|dia|wiff2?|mzx?ml|[bs]am|htrms))+$"
    r"|[._]?ReadsPerGene\.out\.tab$|\.(?:genes|isoforms)\.results$|[/\\](?:quant\.sf|abundance\.tsv)$"
    r"|(?:[._](?:htseq|counts?))*\.(?:txt|tsv|counts?)$"
)
_GAP = re.compile(
    r"[\s_,]+|(?<!\d)\.|\.(?!\d)|(?<=[^\W_])-|(?<=[A-Za-z]{2})(?=\d+(?:s|sec|min|h|hr)(?![^\W_]))"
)
_WEAK_TIME = re.compile(r"(?i)[dhwx]\d+")  # D1 may be a donor
_REPLICATE = re.compile(r"(?i)(?:(?:bio)?rep(?:licate)?|b?r)(\d+)")
_SUBJECT = re.compile(rf"(?i)(?:{SUBJECT}|m|p(?=0))\d+")
_NO_LABEL = re.compile(r"(?i)intensity|lfq|abundance|[tc]pm|[fr]pkm|counts?|sample")
_RUN_NUMBER = re.compile(r"(?i)(?:s|run|l)?\d+")


def read_time(table: Table, cell: str, unit: str) -> Time | str:
    """The time in a cell, or what is wrong with it."""
    if is_number(cell) or is_missing(cell):
        number = table.parse(cell)
        return number if isinstance(number, str) else Time(number + 0.0, "" if ":" in unit else unit)
    return Time(0.0, "") if BASELINE.fullmatch(cell) else parse_time(cell, unit) or why_no_time(cell)


def short_name(sample: str) -> str:
    """Programs name a sample by the path of its file, or of its folder if all files have one name."""
    if found := _FILE_END.search(sample):
        sample = re.split(r"[/\\]", sample[: found.start()].rstrip("/\\"))[-1]
    return re.sub(r"^\[\d+\] ", "", sample)


def describe_names(names: Collection[str], schema: Schema) -> tuple[dict[str, Says], bool]:
    """What those names say that state a time, or a subject and fraction; and whether that is all they say."""
    if not schema.timed:
        return _fractions(names, schema), True
    if all(map(WELL.fullmatch, names)) and len({name[0] for name in names}) > 1:
        return {}, False
    words = {name: _words(short_name(name)) for name in names}
    shared = _in_all([own for own in words.values() if any(map(parse_time, own))])
    found = {name: parts for name in names if (parts := _timed(short_name(name), words[name], shared))}
    rests = [rest for _, rest in found.values()]
    common = _in_all(rests)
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
        and not any(
            _NO_LABEL.fullmatch(word) for rest in rests for word in set(rest) - common if len(rests) > 1
        )
        and not (len(conditions) == len(described) > 2)
        and (bool(schema.time_unit) or not are_ordinals(map(short_name, described)))
    )
    return described, settled


def _in_all(names: list[list[str]]) -> set[str]:
    return set.intersection(*map(set, names)) if len(names) > 1 else set()


def _words(name: str) -> list[str]:
    """A number and the word that goes with it, as in "rep 2" or "30 s", are one."""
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
    return words


def _timed(name: str, words: list[str], shared: set[str]) -> tuple[Says, list[str]] | None:
    """The time, replicate and subject in a name such as Ins_30s_rep2, and its other words.

    Beside another time, one that is `shared` by all names is part of the method, as a gradient's length is.
    """
    if time := parse_time(name):
        return {"time": time_text(time)}, []
    stated = [word for word in words if not is_number(word) and parse_time(word)]
    stated = [word for word in stated if word not in shared] or stated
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
