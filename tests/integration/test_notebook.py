"""The study's notebook. Set UPDATE_DOCS=1 to write it again from the Markdown page."""

import re

import jupytext
import nbformat
from nbclient import NotebookClient
from support.manual import ROOT, assert_current

PAGE = ROOT / "docs" / "getting-started" / "study.md"
NOTEBOOK = PAGE.with_suffix(".ipynb")
# What the page says about the results. The kernel runs this after the notebook's own cells.
STATED_RESULTS = """
solved = [results.summary(name).solved.mean for name in ("2 maps", "200 maps", "optimal")]
assert solved[0] < solved[1] < solved[2] == 480, solved
"""


def test_the_notebook_is_the_page_without_outputs():
    cells = jupytext.read(PAGE).cells
    for index, cell in enumerate(cells):
        cell.id = f"cell-{index}"  # They would be random.
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    notebook = nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": kernel})
    assert_current(NOTEBOOK, nbformat.writes(notebook) + "\n")


def test_the_notebook_runs_and_gives_the_stated_results(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    notebook = nbformat.read(NOTEBOOK, as_version=4)
    notebook.cells.append(nbformat.v4.new_code_cell(STATED_RESULTS))
    NotebookClient(notebook).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    printed = "".join(output.get("text", "") for output in outputs)
    assert re.search(r"It died .* enemy \d+.*It became unwinnable at step \d+", printed, re.DOTALL)
    assert (tmp_path / "study.png").exists() and (tmp_path / "death.png").exists()
