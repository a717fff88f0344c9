"""Which series each column is, and in which condition: what is left of the headers says so."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable

from sbmlkit.errors import first_few, require
from sbmlkit.tables.account import quoted
from sbmlkit.tables.cells import is_number
from sbmlkit.tables.grids import simplify, split_unit
from sbmlkit.tables.layout.columns import Columns, Layer
from sbmlkit.tables.layout.headers import count_from_one, name_within, names_a_control, numbered
from sbmlkit.tables.plates import WELL
from sbmlkit.tables.samples import Says
from sbmlkit.tables.schema import CONTROL, Schema, is_aside
from sbmlkit.tables.units import is_unit, number_and_unit

_CYCLES = re.compile(r"(?i)(?:delta|[dΔ∆\s_-])*c[tq](?:[\W_]*(?:mean|values?))?")


def find_names(columns: Columns) -> list[str]:
    """Returns the names that mean nothing to the model."""
    schema, key = columns.schema, columns.schema.key
    if key in columns.by_row:
        if columns.rows_are_samples and not columns.is_long:
            _choose_values(columns)
        return []
    layers = _any_names(columns) if schema.recognises is None else _names_of_the_model(columns)
    if layers and columns.pending(key):
        columns.assign(layers[0], key)
    for p, column in columns.kept.items():
        if key not in column.says and (columns.is_long or not columns.follows(p)):
            if column.described and columns.sheet and schema.recognises and not schema.knows(schema.unnamed):
                raise columns.ask(f"nothing says what {column.title!r} measures; that is its 'observable'.")
            header = first_few(filter(None, columns.block.table.columns))
            require(bool(schema.unnamed), f"{columns.name} has no column {key!r}; its header has: {header}.")
            column.says[key] = schema.unnamed
    if schema.recognises is not None:
        return _drop_unmatched(columns)
    if len(names := {column.says.get(key, "") for column in columns.kept.values()} - {""}) == 1:
        _refuse_cycles(columns, names.pop())
    return []


def _refuse_cycles(columns: Columns, title: str) -> None:
    require(
        not _CYCLES.fullmatch(title),
        f"{columns.name}: {title!r} counts cycles of a PCR, which fall as the level rises. Give the levels, "
        f"as 2^-ΔΔCt.",
    )


def _choose_values(columns: Columns) -> None:
    """The rows have names and times, but no column is headed "value"."""
    columns.drop(p for p, c in columns.kept.items() if not columns.block.is_numeric(p) or is_aside(c.title))
    if chosen := [p for p, text in columns.texts(columns.anchor).items() if columns.schema.given(text)]:
        columns.drop(p for p in columns.texts(columns.anchor) if p not in chosen)
    columns.anchor.texts |= {p: "" for p, column in columns.kept.items() if column.described}
    texts = columns.texts(columns.anchor)
    if len(distinct := set(texts.values())) == 1:  # the only one of numbers, whatever it is called
        for p, text in texts.items():
            _refuse_cycles(columns, text)
            columns.kept[p].says.setdefault("unit", split_unit(text)[1])
            columns.anchor.texts[p] = ""
    elif distinct and not count_from_one(distinct) and not any(map(names_a_control, distinct)):
        how = "head it 'value'" if columns.schema.roles is None else "add --column NAME=value"
        raise columns.ask(
            f"there is no column 'value', 'mean' or 'rep1', and {first_few(sorted(distinct))} may be "
            f"conditions, replicates or other quantities. If one holds the values, {how}."
        )


def _any_names(columns: Columns) -> list[Layer]:
    """The layers that may hold the names, the likeliest first."""
    if not columns.is_long:
        columns.drop(p for p in columns.kept if not columns.block.is_numeric(p))
    labels = columns.labels * (not columns.alone or not columns.schema.unnamed)
    return list(filter(columns.texts, [columns.anchor, *columns.headers[::-1], *labels]))


def _names_of_the_model(columns: Columns) -> list[Layer]:
    schema = columns.schema
    headers, labels = (list(filter(columns.texts, part)) for part in (columns.headers[::-1], columns.labels))
    for layer in headers:
        _split_names(columns, layer)
    if labels and columns.sheet and any(WELL.fullmatch(column.title) for column in columns.kept.values()):
        require(
            columns.alone or bool(columns.pending(schema.key)),
            f"{columns.name} has several reads of the plate, so the sample sheet cannot say what a well "
            "measures. Empty its column 'observable', and name each read with --match READ=FORMULA.",
        )
        return labels[-1:]
    known = {layer: sum(map(schema.knows, columns.texts(layer).values())) for layer in headers + labels}
    known = {layer: count for layer, count in known.items() if count}
    if naming := [layer for layer in known if not _lists_treatments(columns, layer)]:
        return [max(naming, key=known.__getitem__)]
    if _take_names_from_samples(columns):
        return []
    if schema.knows(schema.unnamed) and not _are_wells([column.title for column in columns.kept.values()]):
        columns.drop(
            p for p, c in columns.kept.items() if is_aside(c.title) or not columns.block.is_numeric(p)
        )
        return []
    for layer in known:
        raise _ask_what_was_measured(columns, columns.texts(layer).values())
    return headers + labels * (not columns.alone)


def _lists_treatments(columns: Columns, layer: Layer) -> bool:
    """After "Saline", even a species of the model, such as insulin, is what was given."""
    first = next(iter(columns.texts(layer).values()), "")
    return bool(CONTROL.fullmatch(first)) and not columns.schema.knows(first)


def _are_wells(names: Collection[str]) -> bool:
    return 2 * sum(bool(WELL.fullmatch(name)) for name in names) > len(names)


def _ask_what_was_measured(columns: Columns, names: Iterable[str]) -> Exception:
    names = dict.fromkeys(names)
    why = f"the columns {first_few(names)} name samples, and not just what was measured."
    if not _are_wells(names):
        why += " If they are conditions of one quantity, name it with --match value=FORMULA."
    return columns.ask(why)


def _take_names_from_samples(columns: Columns) -> bool:
    """In "Glucose 30 min", what stands beside the time is no condition but what was measured."""
    schema = columns.schema
    samples = [column for column in columns.kept.values() if "condition" in column.says and column.described]
    if columns.sheet is not None or schema.knows(schema.unnamed):
        return False
    parts = {}
    for text in {column.says["condition"] for column in samples}:
        spellings = text.replace("_(", " ("), text.replace("_", " ")
        options = [*((name, "") for name in spellings), name_within(spellings[0], schema)]
        parts[text] = next((option for option in options if schema.measures(option[0])), (text, ""))
    others = [name for name, _ in parts.values() if not schema.measures(name)]
    if len(others) == len(parts) or any(map(names_a_control, others)):
        return False
    for column in samples:
        column.says[schema.key], column.says["condition"] = parts[column.says["condition"]]
    return True


def _split_names(columns: Columns, layer: Layer) -> None:
    """Names such as "A 2" have a replicate in them, and "A control" beside "A treated" a condition."""
    texts = columns.texts(layer)
    names = dict.fromkeys(texts.values())
    parts = _with_conditions(names, columns.schema)
    for stem, group in numbered(names, columns.schema).items():
        are_doses = any((number_and_unit(number) or ("", ""))[1] for number in group.values())
        if are_doses and columns.schema.sets(stem, True):
            parts |= {name: (f"{stem}={number}", {}) for name, number in group.items()}
            continue
        if not count_from_one(group.values()):
            raise columns.ask(
                f"the columns {first_few(map(repr, group))} are not numbered 1 to {len(group)}, so they may "
                "be replicates, doses or times."
            )
        parts |= {name: (stem, {"replicate": number}) for name, number in group.items()}
    for p, text in texts.items():
        if text in parts:
            layer.texts[p] = parts[text][0]
            columns.kept[p].says |= parts[text][1]


def _with_conditions(names: Collection[str], schema: Schema) -> dict[str, tuple[str, Says]]:
    """Only a control among them shows that "A x" and "A y" are conditions, and not two forms of A."""
    unknown = (name for name in names if split_unit(name)[1] or not schema.knows(name))
    within = {name: pair for name in unknown if (pair := name_within(name, schema))[0]}
    controlled = {stem for stem, rest in within.values() if names_a_control(rest)}
    parts = {}
    for name, (stem, rest) in within.items():
        says = {"label": rest}
        if counted := re.fullmatch(r"(.+?)[\s_.-]+(\d)", rest):
            numbers = [other[-1] for own, other in within.values() if (own, other[:-1]) == (stem, rest[:-1])]
            if len(numbers) > 1 and count_from_one(numbers):
                says = {"label": counted[1], "replicate": counted[2]}
        if stem in controlled:
            parts[name] = stem, says
    return parts


def _drop_unmatched(columns: Columns) -> list[str]:
    names = {p: name for p, column in columns.kept.items() if (name := column.says.get(columns.schema.key))}
    unknown = {p: name for p, name in names.items() if not columns.schema.knows(name)}
    meant = [name for p, name in unknown.items() if not is_aside(name) and columns.block.is_numeric(p)]
    like_samples = _are_wells(meant) or any(map(names_a_control, meant))
    like_samples |= all(name_within(name, columns.schema)[0] for name in meant)
    if len(unknown) == len(names) and len(meant) > 1 and like_samples and columns.sheet is None:
        raise _ask_what_was_measured(columns, meant)
    columns.drop(unknown)
    return meant


def find_conditions(columns: Columns) -> None:
    key, kept = columns.schema.key, columns.kept
    names = {simplify(split_unit(column.says.get(key, ""))[0]) for column in kept.values()}
    for layer in columns.layers:
        if not (texts := columns.texts(layer)):
            continue
        distinct = sorted(set(texts.values()))
        lacking = [column for p, column in kept.items() if not layer.cells[p]]
        tells_apart = {kept[p].says.get(key) for p in texts} & {column.says.get(key) for column in lacking}
        is_title = (
            len(distinct) == 1 and not tells_apart and (columns.alone or simplify(distinct[0]) in names)
        )
        if is_title or _describes_fractions(columns, texts):
            columns.account.skip("headings", map(quoted, distinct))
        elif all(map(is_number, distinct)) and not layer.is_label:
            if not count_from_one(distinct):
                raise columns.ask(
                    f"the numbers {first_few(distinct)} in the header are not 1 to {len(distinct)}, so they "
                    "may be replicates, doses or animals. A word such as 'mouse' or 'condition' at the start "
                    "of their row settles it, and so does a sample sheet."
                )
            columns.assign(layer, "replicate")
        else:
            require(
                not lacking,
                f"{columns.name}: the columns {first_few(column.title for column in lacking)} stand under "
                f"none of the headings {first_few(distinct)}. Put a heading over the first column of each "
                f"group.",
            )
            replicates = _replicates_of_groups(distinct)
            for p, text in texts.items():
                says = kept[p].says
                if text in replicates:
                    text, says["replicate"] = replicates[text]
                if is_unit(split_unit(text)[1]):
                    text, says["unit"] = split_unit(text)
                says["label"] = ", ".join(filter(None, (says.get("label"), text)))


def _replicates_of_groups(labels: list[str]) -> dict[str, tuple[str, str]]:
    """WT-1, WT-2, KO-1 and KO-2 are two groups, as the control among them shows."""
    parts = {
        label: (found[1], found[2])
        for label in labels
        if (found := re.fullmatch(r"(.*[^\W\d_])[\s_.#-]?(\d\d?)", label))
    }
    numbers = defaultdict(list)
    for group, number in parts.values():
        numbers[group].append(number)
    counted = all(len(own) > 1 and count_from_one(own) for own in numbers.values())
    return parts if len(parts) == len(labels) and counted and any(map(names_a_control, numbers)) else {}


def _describes_fractions(columns: Columns, texts: dict[int, str]) -> bool:
    """A heading that is a number, or differs within a subject, is no group of subjects."""
    subjects = {p: subject for p in texts if (subject := columns.kept[p].says.get("subject"))}
    pairs = {(subject, texts[p]) for p, subject in subjects.items()}
    differs = len(pairs) > len(set(subjects.values())) or all(is_number(text) for _, text in pairs)
    return not columns.schema.timed and bool(subjects) and differs
