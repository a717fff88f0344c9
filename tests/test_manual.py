"""Every example of the manual runs, and the manual's links and names are real."""

import re
import runpy
import shlex
import subprocess
from pathlib import Path

import nbformat
import pytest

import sbmlkit

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
STUDY = ROOT / "docs" / "study.md"


def examples(page):
    return re.findall(r"^```(python|bash)\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def test_the_notebook_is_the_worked_study_and_finds_what_its_text_says(tmp_path):
    builder = runpy.run_path(str(ROOT / "docs" / "build_study.py"))
    book = nbformat.read(ROOT / "docs" / "study.ipynb", as_version=4)
    assert book.cells == builder["notebook"]().cells

    figures = builder["figures"](book, tmp_path)

    assert len(figures) == len(builder["FIGURE"].findall(STUDY.read_text()))
    assert sbmlkit.open(tmp_path / "adapt").fits_data
    drifting = sbmlkit.open(tmp_path / "adapt").drift.query("verdict == 'drifts'")
    assert drifting[["condition", "id"]].to_numpy().tolist() == [["high_fat", "k_secretion"]]
    assert sbmlkit.open(tmp_path / "design").tables["design"]["observable"][0] == "oxidation"
    assert len(sbmlkit.load(tmp_path / "high-fat.omex").measurements) == 4 * 6 * 6


@pytest.mark.parametrize("page", [p for p in PAGES if examples(p) and p != STUDY], ids=lambda page: page.name)
def test_the_examples_of_a_page_run_in_order(page, command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for language, text in examples(page):
        lines = (
            [shlex.split(line, comments=True) for line in text.replace("\\\n", "").splitlines()]
            if language == "bash"
            else []
        )
        if language == "python":
            exec(compile(text, page.name, "exec"), names)
        elif all(line[0] == "sbmlkit" for line in lines if line):
            for line in filter(None, lines):
                status, printed = command(*line[1:])
                assert status == 0, printed
        else:
            assert subprocess.run(["bash", "-ec", text]).returncode == 0


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())

    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_api_page_names_every_public_name():
    page = (ROOT / "docs" / "api.md").read_text()

    assert [name for name in dir(sbmlkit) if f"`{name}" not in page] == []
