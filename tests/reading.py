"""Reading a table as `init` does, for a model of A and B in µM and minutes. In a text, | ends a line."""

import io
from functools import cache
from pathlib import Path

import openpyxl
from messy_tables import MODEL

from sbmlkit.analyses.init.draft.conversions import in_model_time, in_model_units
from sbmlkit.analyses.init.draft.matching import Matcher
from sbmlkit.analyses.init.draft.points import read_points
from sbmlkit.analyses.init.draft.remarks import Remarks
from sbmlkit.problem.sbml import read_model


@cache
def model():
    return read_model(MODEL)


def read(table, sheet=None, match=None, roles=None, time_zero=""):
    table, sheet = (io.StringIO(t.replace("|", "\n")) if isinstance(t, str) else t for t in (table, sheet))
    remarks, matcher = Remarks(), Matcher(model(), match or {})
    points = read_points(
        table, model(), matcher, remarks, sample_sheet=sheet, roles=roles or {}, time_zero=time_zero
    )
    return in_model_time(in_model_units(points, model(), (), remarks), model(), True, remarks)


def tidy(points):
    rows = points.rows[["name", "condition", "time", "value", "sd", "n"]].fillna(0).round(9)
    return sorted(rows.replace({"condition": {"baseline": ""}}).itertuples(index=False, name=None))


def values(points):
    return [point[:4] for point in tidy(points)]


def workbook(sheets, merged=()):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    for cells in merged:
        book.worksheets[0].merge_cells(cells)
    book.save("book.xlsx")
    return Path("book.xlsx")
