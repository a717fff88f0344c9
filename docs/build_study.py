"""Write study.ipynb from study.md, run it, and save its figures: `python docs/build_study.py`."""

import base64
import re
import tempfile
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from nbformat import v4

PAGE = Path(__file__).with_name("study.md")
FIGURE = re.compile(r"^!\[.*\]\((.*)\)\n", re.MULTILINE)


def notebook():
    """The page's text and code. The code draws the figures, so their links are left out."""
    parts = re.split(r"(?ms)^```python\n(.*?)^```\n", FIGURE.sub("", PAGE.read_text()))
    makers = (v4.new_markdown_cell, v4.new_code_cell)
    cells = [makers[k % 2](text.strip(), id=f"cell-{k}") for k, text in enumerate(parts)]
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    return v4.new_notebook(cells=cells, metadata={"kernelspec": kernel})


def figures(book, folder):
    """Run a notebook in a folder, and return the PNG files that it shows."""
    NotebookClient(book, resources={"metadata": {"path": str(folder)}}).execute()
    shown = [output.get("data", {}) for cell in book.cells for output in cell.get("outputs", ())]
    return [base64.b64decode(data["image/png"]) for data in shown if "image/png" in data]


if __name__ == "__main__":
    nbformat.write(notebook(), PAGE.with_suffix(".ipynb"))
    with tempfile.TemporaryDirectory() as scratch:
        for link, image in zip(FIGURE.findall(PAGE.read_text()), figures(notebook(), scratch), strict=True):
            (PAGE.parent / link).write_bytes(image)
