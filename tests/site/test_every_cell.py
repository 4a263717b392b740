"""Every cell of every page, run in the browser, against the outputs that the notebooks store."""

import nbformat
import pytest
from bs4 import BeautifulSoup
from playwright.sync_api import expect

from book._tools.pdf import page_names
from book._tools.visit import Visit, run_all
from tests.site.building import ROOT

# Each output as the reader gets it. MathJax is asked to say what it was given.
SHOWN = """(cell) => [...cell.querySelectorAll(".cell-result > *")].map((output) =>
    output.matches(".still") ? "a picture"
    : output.matches(".math") ? output.querySelector("mjx-container:not(:has([data-mjx-error]))").dataset.tex
    : output.textContent)"""
NOTE_TEX = """() => {
    const typeset = window.MathJax?.tex2svgPromise;
    if (typeset) MathJax.tex2svgPromise = async (tex) => {
        const formula = await typeset(tex);
        formula.dataset.tex = tex;
        return formula;
    };
}"""


def visible_cells(page):
    path = ROOT / f"{page}.ipynb"
    return {
        index: cell
        for index, cell in enumerate(nbformat.read(path, 4).cells if path.exists() else [])
        if cell.cell_type == "code" and not {"remove-cell", "remove-input"} & {*cell.metadata.get("tags", [])}
    }


def stored(output):
    data = output.get("data", {})
    if "image/png" in data:
        return "a picture"
    if "text/html" in data:
        return BeautifulSoup(data["text/html"], "html.parser").text
    if "text/latex" in data:
        return data["text/latex"].strip().strip("$")
    return data["text/plain"] if data else output.text


@pytest.mark.parametrize("page", [page for page in page_names() if visible_cells(page)])
def test_run_all_gives_the_stored_outputs_and_opens_no_solution(browser, site, page):
    cells = visible_cells(page)
    with Visit(browser, site.url, reduced_motion="reduce") as visit:
        visit.open(f"{page}.html")
        expect(visit.page.locator("[data-cell=idle]")).to_have_count(len(cells))
        visit.page.evaluate(NOTE_TEX)
        run_all(visit.page)
        different = []
        for index, cell in cells.items():
            element = visit.page.locator(f".cell-at-{index}")
            # An explorer that is as the book has it stays on show.
            expected = [] if element.get_attribute("id") else [stored(output) for output in cell.outputs]
            found = element.get_attribute("data-cell"), element.evaluate(SHOWN)
            if found != ("done", expected):
                different.append(f"{cell.source}\ngives {found}\nand not {expected}")
        assert not different, "\n\n".join(different)
        assert visit.page.locator("details.solution[open], [data-outdated]").count() == 0
        assert visit.problems == []
