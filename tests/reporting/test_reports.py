"""Every kind of result: read back, shown in Jupyter, and opened in a real browser."""

import csv
import html
import itertools
import os
import re
import shutil
import subprocess
from urllib.parse import unquote
from xml.etree import ElementTree

import pandas as pd
import pytest
import xarray as xr
from IPython.core.formatters import DisplayFormatter

import sbmlkit
from sbmlkit.reporting.bands import bands
from sbmlkit.reporting.report import Report, Section

BROWSER_FLAGS = [
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"),
    *("--disable-component-update", "--disable-sync"),
    *["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0),  # Chromium refuses root otherwise
]
# Added to a copy of the page, to see it as the browser has laid it out.
PROBE = """<script>addEventListener("load", () => {
  const top = (selector) => document.querySelector(selector)?.getBoundingClientRect().top ?? Infinity;
  document.body.dataset.conclusionFirst = top(".conclusions") < Math.min(top("img, svg"), top("table"));
  document.body.dataset.brokenImages = [...document.images].filter((image) => !image.naturalWidth).length;
  document.body.dataset.tooWide = document.documentElement.scrollWidth > innerWidth;
});</script>"""


def test_a_result_is_read_back_as_it_was(saved, kind):
    result, folder = saved(kind)

    opened = sbmlkit.open(folder)

    assert type(opened) is type(result)
    assert opened.report().to_text() == result.report().to_text()
    assert opened.files == result.files
    assert list(opened.tables) == list(result.tables)
    for name, table in result.tables.items():
        expected = table.reset_index(drop=True)
        pd.testing.assert_frame_equal(
            opened.tables[name], expected, check_dtype=False, check_exact=True, check_categorical=False
        )
    if result.data is not None:
        xr.testing.assert_equal(opened.data, result.data)


def test_no_cell_of_a_table_is_a_spreadsheet_formula(saved, kind):
    for file in saved(kind)[1].rglob("*.tsv"):
        with file.open(encoding="utf-8", newline="") as stream:
            cells = {cell for row in csv.reader(stream, delimiter="\t") for cell in row}
        assert not [cell for cell in cells if cell.startswith(("=", "@"))], file


def test_jupyter_shows_the_conclusion_and_the_figure(saved, kind):
    opened, shown = sbmlkit.open(saved(kind)[1]), DisplayFormatter().format

    cell = shown(opened)[0]

    assert opened.report().conclusions[0] in html.unescape(cell["text/html"])
    assert "<b>" not in cell["text/html"]
    assert cell["text/plain"].startswith(f"<{type(opened).__name__}")
    if any(section.is_drawn for section in opened.report().sections):
        assert "image/png" in shown(opened.plot())[0]


def in_browser(source, folder):
    """The page once its scripts have run, which must raise no error."""
    if not shutil.which("chromium"):
        pytest.skip("chromium is not on the PATH")
    (folder / "report.html").write_text(source, encoding="utf-8")
    options = [f"--user-data-dir={folder / 'profile'}", "--enable-logging=stderr", "--window-size=1280,900"]
    browser = subprocess.run(
        ["chromium", *BROWSER_FLAGS, *options, "--dump-dom", (folder / "report.html").as_uri()],
        capture_output=True,
        encoding="utf-8",
        timeout=300,
        check=True,
    )
    assert "CONSOLE" not in browser.stderr
    return re.sub(r"(?s)<script.*?</script>", "", browser.stdout)


def test_a_report_works_offline_in_chromium(saved, kind, tmp_path):
    result, folder = saved(kind)
    if not result.has_report:
        assert not (folder / "report.html").exists()
        return

    page = in_browser((folder / "report.html").read_text(encoding="utf-8") + PROBE, tmp_path)

    assert 'data-conclusion-first="true" data-broken-images="0" data-too-wide="false"' in page
    assert not re.findall(r'(?:src|href)="(?!data:|#)', page)
    assert "<b>" not in page
    assert page.count("<tbody></tbody>") + page.count("<tbody>\n</tbody>") == sum(
        section.table is not None and section.table.empty for section in result.report().sections
    )


def test_a_large_grid_is_searched_and_saved_as_one_drawing_with_the_chosen_bands(tmp_path):
    rows = itertools.product(range(200), range(10), range(3))
    curves = pd.DataFrame(
        [(f"k{k}", f"<diet {group}>", time, group, group + 1, group + 2) for k, group, time in rows],
        columns=["id", "condition", "time", "lower", "median", "upper"],
    )
    grid = bands(curves, {name: (f"rate {name}", "1/h") for name in curves["id"]}, "day")
    report = Report("Ten diets", ["Found."], [Section("Rates", bands=lambda: grid, detail=True)])
    reader = """<script>
    HTMLAnchorElement.prototype.click = function () { document.body.dataset.saved = this.href; };
    const box = document.querySelector("input[type=search]");
    box.value = "K19";
    box.dispatchEvent(new Event("input"));
    document.querySelectorAll(".legend input")[9].click();
    document.querySelector(".save").click();
    </script>"""

    page = in_browser(report.to_html({}) + reader, tmp_path)

    saved = ElementTree.fromstring(unquote(re.search(r'data-saved="data:[^,]*,([^"]*)', page)[1]))
    texts = [element.text for element in saved.findall("{*}text")]
    assert texts[10:] == ["rate k19", *(f"rate k19{k}" for k in range(10))]
    assert [text[2:] for text in texts[:10]] == [f"<diet {group}>" for group in range(10)]
    drawn = [path for path in saved.find("{*}svg") if path.get("class") == "band"]
    assert [k for k, path in enumerate(drawn) if path.get("display") != "none"] == [0, 9]
    assert len({path.get("fill") for path in drawn}) == 10
