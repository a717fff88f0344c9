"""One synthetic study, written in a random one of the layouts that laboratories use."""

import csv
import random
from dataclasses import dataclass
from datetime import timedelta
from itertools import product

import openpyxl

MODEL = """
unit time_unit = 60 second; unit substance = 1e-6 mole; unit volume = litre
compartment c = 1; species A in c, B in c
A -> B; k1 * dose * A
B -> ; k2 * B
A = 10; B = 0; k1 = 0.1; k2 = 0.5; dose = 1
"""
MINUTES = [0, 0.5, 3, 15, 90]
TIME_SPELLINGS = {  # the header of the times, and each time
    "plain": ("time (min)", lambda t: f"{t:g}"),
    "seconds": ("Time [s]", lambda t: f"{60 * t:g}"),
    "mixed": ("Time", lambda t: f"{60 * t:g}s" if t < 1 else f"{t:g} min" if t < 60 else f"{t / 60:g} h"),
    "clock": ("time", lambda t: timedelta(minutes=t)),
}


@dataclass
class Written:
    path: object
    layout: dict
    points: list  # name, condition, minutes, value in µM, SD and n


def write_study(seed, folder):
    """Each of name, condition, time and replicate (or statistic) runs down the rows, along the header, or
    over blocks or sheets."""
    rng = random.Random(seed)
    summarised, excel = rng.random() < 0.35, rng.random() < 0.3
    replicate = rng.choice(["rep{}", "{}", "Mouse {}", "Replicate {}"])
    levels = {
        "name": ["A", "B"][: rng.choice([1, 2, 2])],
        "condition": rng.choice([[""], ["Control", "Drug"], ["WT", "KO", "rescue"]]),
        "time": MINUTES,
        "part": ["Mean", "SD", "N"]
        if summarised
        else [replicate.format(k + 1) for k in range(rng.choice([2, 3]))],
    }
    places = {
        "name": rng.choice(["row", "column", "column", "block", "sheet"][: 4 + excel]),
        "condition": rng.choice(["row", "column", "block", "beside", "sheet"][: 4 + excel]),
        "time": rng.choice(["row", "row", "column"]),
        "part": rng.choice(["row", "column", "column"]),
    }
    if len(levels["name"]) == 1 and places["name"] in ("block", "sheet"):
        places["name"] = "column"
    if places["time"] == "column":
        places["name"] = "row"
    if places["condition"] == places["name"] != "row" and places["name"] != "column":
        places["condition"] = "row"
    if places["condition"] == "beside" and (places["time"] == "column" or places["name"] == "block"):
        places["condition"] = "column"
    if levels["condition"] == [""]:
        places["condition"] = "nowhere"
    layout = places | {
        "times": rng.choice(list(TIME_SPELLINGS)),
        "unit": rng.choice(
            ["none", "in the name", "above", "below"]
            if places["name"] == "column"
            else ["none", "in the name"]
        ),
        "merged": rng.random() < 0.5,
        "title": rng.random() < 0.3,
        "summaries": not summarised and rng.random() < 0.3,
        "marks": rng.choice([",.", "\t.", ";,", "\t,"]),
        "replicate": "" if summarised else replicate,
        "excel": excel,
    }
    data, points = {}, []
    factor = 1 if layout["unit"] == "none" else 1000
    for name, condition, time in product(levels["name"], levels["condition"], MINUTES):
        numbers = [rng.randrange(101, 999, 2) / 100 for _ in levels["part"]]
        if summarised:
            numbers[1:] = rng.randrange(11, 99, 2) / 100, rng.randint(3, 6)
            points.append((name, condition, time, numbers[0] * factor, numbers[1] * factor, numbers[2]))
        else:
            points += [(name, condition, time, number * factor, 0, 0) for number in numbers]
        for part, number in [*zip(levels["part"], numbers, strict=True), ("mean", 77.5), ("SD", 8.5)]:
            data.setdefault((name, condition, time, part), number)
    if layout["summaries"]:
        levels["part"] = [*levels["part"], "mean", "SD"]
    sheets = {
        title: _sheet(rng, layout, levels, data, fixed)
        for title, fixed in _parts(layout, levels, "sheet", {})
    }
    path = folder / f"study{seed}.{'xlsx' if excel else 'csv'}"
    save(sheets, path, layout["marks"])
    return Written(path, layout, sorted(points))


def _parts(layout, levels, place, fixed):
    """The label of each sheet or block, and what it fixes."""
    for kind in levels:
        if layout[kind] == place:
            return [(_spelled(layout, kind, level), fixed | {kind: level}) for level in levels[kind]]
    return [("", fixed)]


def _spelled(layout, kind, level):
    if kind == "time":
        return TIME_SPELLINGS[layout["times"]][1](level)
    return f"{level} (mM)" if kind == "name" and layout["unit"] == "in the name" else level


def _sheet(rng, layout, levels, data, fixed):
    rows = [["A synthetic study"], []] * layout["title"]
    order = rng.sample(["name", "condition", "time"], 3)
    for label, own in _parts(layout, levels, "block", fixed):
        beside = [
            [[text]] * bool(text) + _block(layout, levels, data, order, inner)
            for text, inner in _parts(layout, levels, "beside", own)
        ]
        width = max(map(len, beside[0])) + (len(beside) > 1)
        rows += [[label]] * bool(label)
        rows += [
            [c for row in parts for c in [*row, *[""] * (width - len(row))]]
            for parts in zip(*beside, strict=True)
        ]
        rows.append([])
    return rows


def _block(layout, levels, data, order, fixed):
    down, along = (
        [kind for kind in [*order, "part"] if layout[kind] == place] for place in ("row", "column")
    )
    titles = {"name": "species", "condition": "condition", "time": TIME_SPELLINGS[layout["times"]][0]}
    titles["part"] = "replicate" if layout["replicate"] else "statistic"
    columns = list(product(*(levels[kind] for kind in along)))
    header = []
    for depth, kind in enumerate(along):
        cells = [
            ""
            if layout["merged"]
            and depth < len(along) - 1
            and k
            and column[: depth + 1] == columns[k - 1][: depth + 1]
            else _spelled(layout, kind, column[depth])
            for k, column in enumerate(columns)
        ]
        header.append([*[""] * (len(down) - 1), titles["time"] if kind == "time" else "", *cells])
    header = header or [[*[""] * len(down), "value"]]
    own = [row for row in header if not row[len(down) - 1]]
    if not own:  # the times' own row
        header.append([""] * len(header[0]))
        own = header[-1:]
    own[-layout["merged"]][: len(down)] = [titles[kind] for kind in down]
    if layout["unit"] in ("above", "below"):
        units = [*[""] * len(down), *["" if "N" in column else "mM" for column in columns]]
        header.insert(0 if layout["unit"] == "above" else len(header), units)
    body = []
    for row in product(*(levels[kind] for kind in down)):
        known = {"condition": ""} | fixed | dict(zip(down, row, strict=True))
        cells = [known | dict(zip(along, column, strict=True)) for column in columns]
        values = [data[cell["name"], cell["condition"], cell["time"], cell["part"]] for cell in cells]
        body.append(
            [*(_spelled(layout, kind, level) for kind, level in zip(down, row, strict=True)), *values]
        )
    return header + body


def save(sheets, path, marks):
    if path.suffix == ".xlsx":
        book = openpyxl.Workbook()
        book.remove(book.active)
        for title, rows in sheets.items():
            sheet = book.create_sheet(title or "Study")
            for row in rows:
                sheet.append([cell if cell != "" else None for cell in row])
        book.save(path)
        return
    with path.open("w", newline="") as stream:
        rows = ([str(cell).replace(".", marks[1]) for cell in row] for row in sheets[""])
        csv.writer(stream, delimiter=marks[0]).writerows(rows)
