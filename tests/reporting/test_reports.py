"""Every kind of result: read back, shown in Jupyter, and opened in a real browser."""

import csv
import html
import os
import re
import shutil
import subprocess

import pandas as pd
import pytest
import xarray as xr
from IPython.core.formatters import DisplayFormatter

import sbmlkit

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
    if any(section.figure for section in opened.report().sections):
        assert "image/png" in shown(opened.plot())[0]


@pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not on the PATH")
def test_a_report_works_offline_in_chromium(saved, kind, tmp_path):
    result, folder = saved(kind)
    if not result.has_report:
        assert not (folder / "report.html").exists()
        return
    source = (folder / "report.html").read_text(encoding="utf-8")
    (tmp_path / "report.html").write_text(source + PROBE, encoding="utf-8")
    options = [f"--user-data-dir={tmp_path / 'profile'}", "--enable-logging=stderr", "--window-size=1280,900"]

    browser = subprocess.run(
        ["chromium", *BROWSER_FLAGS, *options, "--dump-dom", (tmp_path / "report.html").as_uri()],
        capture_output=True,
        encoding="utf-8",
        timeout=300,
        check=True,
    )

    page = re.sub(r"(?s)<script.*?</script>", "", browser.stdout)
    assert 'data-conclusion-first="true" data-broken-images="0" data-too-wide="false"' in page
    assert "CONSOLE" not in browser.stderr
    assert not re.findall(r'(?:src|href)="(?!data:|#)', page)
    assert "<b>" not in page
    assert page.count("<tbody></tbody>") + page.count("<tbody>\n</tbody>") == sum(
        section.table is not None and section.table.empty for section in result.report().sections
    )
