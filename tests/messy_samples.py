"""Synthetic tables with a column or row for each sample, with their sample sheets, in random layouts."""

import random
from dataclasses import dataclass
from itertools import product

from messy_tables import save

PLATE_READERS = ["gen5", "spark", "spark plates", "softmax", "softmax plates", "mars", "long"]
OMICS = {
    "sites": ["columns", "rows", "long", "maxquant", "dia-nn", "spectronaut", "spectronaut pivot"],
    "genes": ["columns", "rows", "long", "featurecounts", "rsem", "r"],
    "lipids": ["columns", "rows", "long", "ms-dial"],
}
_NAMES = {
    "sites": ["Akt1_S473", "Gsk3b_S9", "Irs1_T302"],
    "genes": ["Dbp", "Per1", "Nr1d1"],
    "lipids": ["PC 34:1", "TG 52:2", "CE 18:1"],
}


@dataclass
class Written:
    path: object
    sheet: object
    layout: dict
    points: list


def _saved(rng, rows, stem):
    path = stem.with_suffix(rng.choice([".csv", ".csv", ".xlsx"]))
    decimal_comma = rng.random() < 0.25
    rows = [
        [
            str(c).replace(".", ",")
            if decimal_comma and isinstance(c, float) and path.suffix == ".csv"
            else c
            for c in row
        ]
        for row in rows
    ]
    save({"": rows}, path, (";" if decimal_comma else rng.choice(",\t")) + ".")
    return path


def _sheet(rng, described, style):
    """`described` has the same roles for each sample."""
    rows = [
        [sample, *says.values()] for sample, says in rng.sample(sorted(described.items()), len(described))
    ]
    roles = list(next(iter(described.values())))
    if style == "r":
        return [["", *roles], *rows]
    if style == "along":
        return list(zip(["sample", *roles], *rows, strict=True))
    if style == "extra":
        header = ["Sample ID", "Run", *map(str.title, roles), "Notes"]
        return [["Samples of March"], [], header, *([f"lab{k}", *row, "ok"] for k, row in enumerate(rows))]
    return [row[::-1] if style == "reversed" else row for row in [["sample", *roles], *rows]]


def write_omics(seed, folder):
    """The points are name, condition, minutes and value; or lipid, subject, fraction and value."""
    rng = random.Random(seed)
    kind = list(OMICS)[seed % 3]
    shape, style = (
        rng.choice(OMICS[kind]),
        rng.choice(["none", "none", "plain", "reversed", "r", "along", "extra"]),
    )
    if kind == "lipids":
        design = list(product(["P01", "P02", "P03"], ["serum", "VLDL", "LDL"], [1]))
        pattern, roles = rng.choice(["{0}_{1}", "{1}-{0}", "{0} {1}"]), ["subject", "fraction"]
    else:
        design = list(product(rng.choice([["Ins"], ["WT", "KO"]]), [0, 5, 120], [1, 2]))
        pattern = rng.choice(["{0}_{1}min_rep{2}", "{0} {1} min {2}", "{1}min.{0}.R{2}", "{0}-{1}min-{2}"])
        roles = ["condition", "time (min)", "replicate"]
    rng.shuffle(design)
    samples = [pattern.format(*own) if style == "none" else f"Q{7 * k + 3}x" for k, own in enumerate(design)]
    values = {name: [rng.randrange(100_001, 999_999, 2) / 100 for _ in samples] for name in _NAMES[kind]}
    path = _saved(rng, _omics_rows(shape, kind[:-1], samples, values), folder / "data")
    described = {s: dict(zip(roles, own, strict=False)) for s, own in zip(samples, design, strict=True)}
    sheet = None if style == "none" else _saved(rng, _sheet(rng, described, style), folder / "sheet")
    points = [
        (name, *own[:2], value) for name in values for own, value in zip(design, values[name], strict=True)
    ]
    return Written(path, sheet, {"kind": kind, "shape": shape, "sheet": style}, sorted(points))


def _omics_rows(shape, key, samples, values):
    if shape == "rows":
        return [["sample", *values], *zip(samples, *values.values(), strict=True)]
    cells = [(name, *pair) for name in values for pair in zip(samples, values[name], strict=True)]
    if shape == "long":
        return [[key, "sample", "value"], *cells]

    def site(name):
        gene, _, residue = name.partition("_")
        return [f"P{gene}", gene, residue[:1], residue[1:]]

    of_spectronaut = ["PTM.ProteinId", "PG.Genes", "PTM.SiteAA", "PTM.SiteLocation"]
    if shape == "spectronaut":
        return [
            [*of_spectronaut, "R.FileName", "PTM.Quantity"],
            *([*site(name), *rest] for name, *rest in cells),
        ]
    titles, column, labels = {
        "columns": ([key], "{}", lambda name: [name]),
        "r": ([""], "{}", lambda name: [name]),
        "rsem": ([""], "out/{}.genes.results", lambda name: [name]),
        "featurecounts": (
            ["Geneid", "Chr", "Length"],
            "star/{}/Aligned.out.bam",
            lambda name: [name, "chr7", 1500],
        ),
        "ms-dial": (
            ["Alignment ID", "Average Mz", "Metabolite name"],
            "{}",
            lambda name: [len(name), 760.5, name],
        ),
        "maxquant": (
            ["Protein", "Gene names", "Amino acid", "Position", "Localization prob"],
            "Intensity {}",
            lambda name: [*site(name), 0.9],
        ),
        "dia-nn": (["Protein", "Gene.Names", "Residue", "Site"], "D:\\ms\\{}.raw", site),
        "spectronaut pivot": (of_spectronaut, "[1] {}.raw.PTM.Quantity", site),
    }[shape]
    above = [["", "", "Injection order", *range(len(samples), 0, -1)]] * (shape == "ms-dial")
    return [
        *above,
        [*titles, *map(column.format, samples)],
        *([*labels(name), *own] for name, own in values.items()),
    ]


def write_plate(seed, folder):
    """Two rows of three wells. The points are condition, minutes and value."""
    rng = random.Random(seed)
    reader, style = (
        PLATE_READERS[seed % len(PLATE_READERS)],
        rng.choice(["plain", "along", "r", "map", "ranges", "apart"]),
    )
    wells, minutes = [f"{row}{column}" for row in "AB" for column in (1, 2, 3)], [0, 10, 90]
    groups = dict(zip(wells, ["wt", "wt", "blank", "ko", "ko", "ko"], strict=True))
    values = {(well, time): rng.randrange(101, 999, 2) / 100 for well in wells for time in minutes}
    sheets = {
        "map": [["", 1, 2, 3], *([row, *(groups[f"{row}{column}"] for column in (1, 2, 3))] for row in "AB")],
        "ranges": [["wells", "condition"], ["A1, A2", "wt"], ["B1-B3", "ko"]],
        "apart": [["Row", "Column", "Strain"], *([*well, group] for well, group in groups.items())],
    }
    sheet = sheets.get(style) or _sheet(
        rng, {well: {"condition": own} for well, own in groups.items()}, style
    )
    points = sorted((groups[well], time, value) for (well, time), value in values.items() if well != "A3")
    path = _saved(rng, _plate_rows(reader, wells, minutes, values), folder / "plate")
    return Written(path, _saved(rng, sheet, folder / "sheet"), {"reader": reader, "sheet": style}, points)


def _plate_rows(reader, wells, minutes, values):
    def plate(time):
        return [[values[f"{row}{column}", time] for column in (1, 2, 3)] for row in "AB"]

    def clock(time):
        return f"{time // 60}:{time % 60:02}:00" if time >= 60 or reader == "gen5" else f"{time}:00"

    down = [[clock(time), 37.0, *(values[well, time] for well in wells)] for time in minutes]
    along = [[well, *(values[well, time] for time in minutes)] for well in wells]
    settings = [["Date", "3/1/2026"], ["Time", "10:32:11 AM"], ["Shake", "Fast"], []]
    softmax = [["##BLOCKS= 1"], ["Plate:", "Plate1", "1.3", "TimeFormat", "Kinetic", "Absorbance"]]
    if reader == "gen5":
        results = [["0:00:00"], [], ["Results"], ["", 1, 2, 3], ["A", 0.5, 0.6, 0.7, "Max V"]]
        return [*settings, ["OD"], [], ["Time", "T° OD", *wells], *down, *results]
    if reader == "spark":
        header = [
            ["OD"],
            ["Cycle Nr.", 1, 2, 3],
            ["Time [s]", *(60 * t for t in minutes)],
            ["Temp. [°C]", 37, 37, 37],
        ]
        return [*settings, *header, *along, ["C1"], [], ["End Time:", "12:02"]]
    if reader == "spark plates":
        cycles = (
            [
                ["Time [s]", 60 * t],
                ["Temp. [°C]", 37],
                ["<>", 1, 2, 3],
                ["A", *plate(t)[0]],
                ["B", *plate(t)[1]],
                [],
            ]
            for t in minutes
        )
        return [*settings, ["Label: OD"], *(row for cycle in cycles for row in cycle)]
    if reader == "softmax":
        return [*softmax, ["Time", "Temperature(°C)", *wells], *down, [], ["~End"]]
    if reader == "softmax plates":
        cycles = ([[clock(t), 37.0, *plate(t)[0]], ["", "", *plate(t)[1]], []] for t in minutes)
        return [
            *softmax,
            ["", "Temperature(°C)", 1, 2, 3],
            *(row for cycle in cycles for row in cycle),
            ["~End"],
        ]
    if reader == "mars":
        times = ["", "", "Time", *(f"{t // 60} h {t % 60} min" for t in minutes)]
        body = ([*well, f"Sample X{k}", *own] for k, (well, *own) in enumerate(along))
        return [*settings, ["Well Row", "Well Col", "Content", "OD", "OD", "OD"], times, *body]
    return [["Well", "Time (min)", "OD"], *([*key, value] for key, value in values.items())]
