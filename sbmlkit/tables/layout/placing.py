"""Which sample each column is: its time, or its subject and fraction, from a sample sheet or its header."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from sbmlkit.errors import InputError, first_few, require
from sbmlkit.tables.account import Account
from sbmlkit.tables.grids import simplify, split_unit
from sbmlkit.tables.layout.columns import Columns, Layer
from sbmlkit.tables.layout.headers import count_from_one, name_within, names_a_control
from sbmlkit.tables.layout.pairing import Column
from sbmlkit.tables.sample_sheets import SampleSheet
from sbmlkit.tables.samples import FRACTION, SERUM, Says, describe_names
from sbmlkit.tables.times import BASELINE, are_ordinals, stated_unit, time_of
from sbmlkit.tables.units import SECONDS, is_unit

# Numbers that stand beside the samples of an omics table.
_ANNOTATION = re.compile(
    r"(?i)(?<![a-z])(?:length|start|end|chr|m/?z|mass|rt|score|positions?|charge|[pq].?val(?:ue)?|padj|fdr|pep|prob|"
    r"ids?|entrez|qc|blank|pool(?:ed)?|total|i?auc|base mean|fold|fc|reference|age|bw|weight|"
    r"bmi|mean|average|period|phase|amplitude)(?![a-z])"
)
_P_VALUE = re.compile(r"(?i)(?<![a-z])(?:(?-i:[pq])|[pq].?val(?:ue)?|padj|fdr)(?![a-z\d])")
_FOLD_CHANGE = re.compile(r"(?i)(?<![a-z])(?:(?:log2?)?fc|fold.?change)(?![a-z\d])")
_OF_ONE_SAMPLE = {"numreads", "expectedcount", "estcounts"}  # Salmon, RSEM and kallisto


def _is_annotation(title: str) -> bool:
    words = re.sub(r"(?<=[a-z\d])(?=[A-Z])", " ", title)
    return bool(_ANNOTATION.search(title) or _ANNOTATION.search(words))


def place(columns: Columns) -> None:
    if columns.sheet is not None and "sample" not in columns.by_row:
        _apply_sheet(columns, columns.sheet)
    if columns.schema.timed:
        _find_times(columns)
    else:
        _find_fractions(columns)


def _apply_sheet(columns: Columns, sheet: SampleSheet) -> None:
    """A sample is named by a column's whole header, or by one row of it."""
    schema, headers, left = columns.schema, columns.headers, []
    for p, column in columns.kept.items():
        parts = ((name, [layer]) for layer in headers for name in (layer.cells[p], layer.texts.get(p, "")))
        name, layers = next((o for o in [(column.title, headers), *parts] if sheet.knows(o[0])), ("", []))
        if not (says := sheet.says(name) if name else {}):
            complete = "time" in columns.by_row and any(schema.knows(h.texts.get(p, "")) for h in headers)
            left += [p] * bool(name or not (complete or columns.follows(p)))
            continue
        require(
            "time" not in says or "time" not in columns.by_row,
            f"{sheet.name} gives times, and so does {columns.name}. Remove them from the sample sheet.",
        )
        column.says, column.described = column.says | says, True
        for layer in layers:  # of the name, only what was measured is still of use
            text = layer.texts.get(p, "")
            own = text if schema.knows(text) else name_within(text, schema)[0]
            layer.texts[p] = own if schema.key not in {*says, *columns.by_row} else ""
            if is_unit(unit := split_unit(text)[1]):
                column.says["unit"] = unit
    columns.drop(left)


def _find_times(columns: Columns) -> None:
    if not (pending := columns.pending("time")):
        return
    if any("time" in column.says for column in columns.kept.values()):
        columns.drop(p for p in pending if not columns.has_numbers(p))  # any other is refused in the end
        return
    layer, described, settled = _best_description(columns)
    if _drop_tests(columns, [p for p, text in columns.texts(layer).items() if text in described]):
        pending, (layer, described, settled) = columns.pending("time"), _best_description(columns)
    if any(
        not time_of(says["time"]).number for name, says in described.items() if not BASELINE.fullmatch(name)
    ):
        described = {name: says for name, says in described.items() if not BASELINE.fullmatch(name)}
    texts = columns.texts(layer)
    if not (timed := [p for p in pending if texts.get(p) in described]):
        raise _no_times(columns, pending, texts.values())
    are_samples = any(len(says) > 1 for says in described.values())

    def is_sample(column: Column) -> bool:
        alike = are_samples or "replicate" in column.says or names_a_control(column.title)
        return timed[0] < column.position < timed[-1] or (alike and not _is_annotation(column.title))

    others = (columns.kept[p] for p in pending if texts.get(p) not in described and columns.has_numbers(p))
    if unread := [column.title for column in others if is_sample(column)]:
        raise columns.ask(f"no time can be read from the headers {first_few(unread)}.")
    if not settled:
        what = "the times" if are_ordinals(described) else "which samples are replicates"
        raise columns.ask(f"names such as {texts[timed[-1]]!r} do not say {what}.")
    _refuse_renamed_repeats(columns.name, {texts[p] for p in timed})
    _describe(columns, layer, described, set(pending))


def _drop_tests(columns: Columns, timed: list[int]) -> bool:
    """Beside the samples, a fold change or p-value for each time is no further sample. Were there any?"""
    before = len(columns.kept)
    for pattern in (_P_VALUE, _FOLD_CHANGE) if columns.schema.recognises is None else ():
        tests = [p for p in timed if pattern.search(columns.kept[p].title)]
        if len(tests) < len(timed):
            columns.drop(tests)
            timed = [p for p in timed if p in columns.kept]
    return len(columns.kept) < before


def _no_times(columns: Columns, pending: list[int], names: Iterable[str]) -> Exception:
    titles = list(filter(None, columns.block.table.columns))
    why = (
        "there is neither a column 'time' nor a time in each column's name (as in 15 min, or Ins_30s_rep2); "
        f"the header has: {first_few(titles)}."
    )
    if _OF_ONE_SAMPLE & set(map(simplify, titles)):
        return InputError(
            f"{columns.name} is the table of one sample. Join all samples, with a column for each."
        )
    numeric = [columns.kept[p].title for p in pending if columns.has_numbers(p)]
    if len(numeric) > 1 and not any(map(columns.schema.knows, names)):
        return columns.ask(why)
    if columns.schema.roles is not None:
        likeliest = max(numeric or titles, key=lambda t: ("time" in t.lower(), stated_unit(t) in SECONDS))
        why += f" Name the column of times, as in --column '{likeliest}=time'."
    return InputError(f"{columns.name}: {why}")


def _refuse_renamed_repeats(name: str, headers: set[str]) -> None:
    """R and pandas rename the replicates 15, 15, 15 as 15, 15.1, 15.2."""
    whole = sorted(filter(str.isdigit, headers))
    if len(whole) > 1 and all(f"{h}.1" in headers for h in whole) and f"{whole[0]}.9" not in headers:
        raise InputError(
            f"{name}: headers such as {whole[-1]}.1 may be times, or replicates that R or pandas renamed. "
            "Write a replicate as 15_2, or a time with its unit."
        )


def _telling_layers(columns: Columns) -> list[Layer]:
    return columns.headers if columns.alone else columns.layers


def _best_description(columns: Columns) -> tuple[Layer, dict[str, Says], bool]:
    """Of the header's rows, the one whose names say most. Replicates' numbers would pass for times."""
    options = []
    for layer in _telling_layers(columns):
        texts = list(columns.texts(layer).values())
        described, settled = describe_names(dict.fromkeys(texts), columns.schema)
        rank = sum(text in described for text in texts), not count_from_one(texts), layer is columns.anchor
        options.append((rank, (layer, described, settled)))
    return max(options, key=lambda option: option[0])[1]


def _describe(columns: Columns, layer: Layer, described: dict[str, Says], pending: set[int]) -> None:
    for p, text in columns.texts(layer).items():
        if text in described:
            column = columns.kept[p]
            column.says, column.described, layer.texts[p] = described[text] | column.says, True, ""
    columns.drop(
        p for p, c in columns.kept.items() if not c.described and (p in pending or layer.texts.get(p))
    )


def _find_fractions(columns: Columns) -> None:
    schema, wanted = columns.schema, {fraction.casefold() for fraction in columns.schema.fractions or ()}

    def is_fraction(text: str) -> bool:
        return bool(FRACTION.fullmatch(split_unit(text)[0])) or text.casefold() in wanted

    columns.drop(
        p
        for p, column in columns.kept.items()
        if not (columns.has_numbers(p) or columns.is_long or column.described or is_fraction(column.title))
        if not describe_names([column.title], schema)[0]
    )
    if (pending := set(columns.pending("fraction"))) and columns.pending("subject"):
        layer, described, _ = _best_description(columns)
        unread = [text for p, text in columns.texts(layer).items() if p in pending and text not in described]
        if described and (unread := [text for text in unread if not _is_annotation(text)]):
            raise columns.ask(f"no subject and fraction can be read from the headers {first_few(unread)}.")
        if described:
            _describe(columns, layer, described, pending)
    if schema.only_fraction and not any(
        map(is_fraction, (t for h in columns.headers for t in h.texts.values()))
    ):
        for p in columns.pending("fraction"):
            columns.kept[p].says["fraction"] = schema.only_fraction
        columns.drop(
            p for p, column in columns.kept.items() if _is_annotation(column.title) and not column.described
        )
    others = [layer for layer in _telling_layers(columns) if layer is not columns.anchor]
    layers = [columns.anchor] * (schema.key in columns.by_row) + others  # or else it names the lipids
    for role in filter(columns.pending, ("fraction", "subject")):
        layers = [layer for layer in layers if columns.texts(layer)]
        fitting = [
            one
            for one in layers
            if any(map(is_fraction, columns.texts(one).values())) == (role == "fraction")
        ]
        if not (fitting := fitting or layers * ("subject" in columns.by_row and role == "fraction")):
            raise columns.ask(f"the names of the samples do not give their {role} (as P01_VLDL would).")
        for p, text in columns.texts(fitting[0]).items():
            if role == "subject" and is_unit(unit := split_unit(text)[1]):
                fitting[0].texts[p], columns.kept[p].says["unit"] = split_unit(text)[0], unit
        columns.assign(fitting[0], role)
        columns.drop(columns.pending(role))
    if wanted:
        names = {
            p: split_unit(c.says["fraction"])[0] for p, c in columns.kept.items() if "fraction" in c.says
        }
        columns.drop(
            p for p, name in names.items() if name.casefold() not in wanted and not SERUM.fullmatch(name)
        )


def require_placed(columns: Columns, values: list[Column]) -> None:
    for role in ("time",) if columns.schema.timed else ("subject", "fraction"):
        lacking = [column.title for column in values if role not in column.says]
        if lacking and role not in columns.by_row:
            raise columns.ask(f"there is no {role} for {first_few(lacking)}.")


def with_shared_baseline(values: list[Column], account: Account) -> list[Column]:
    """Samples such as Basal_0s are the start of each condition that has none of its own."""
    times = defaultdict(set)
    for column in values:
        if column.described and "time" in column.says:
            times[column.says.get("condition", "")].add(time_of(column.says["time"]).number)
    starts = [name for name, own in times.items() if max(own) <= 0]
    late = [name for name, own in times.items() if min(own) > 0]
    if len(starts) != 1 or not late:
        return values
    account.note(f"The samples {starts[0] or 'at time 0'} are the start of {first_few(late)}.")
    shared = [column for column in values if column.says.get("condition", "") == starts[0]]
    copies = [replace(column, says=column.says | {"condition": name}) for name in late for column in shared]
    return copies + [column for column in values if column not in shared]
