"""A Sphinx extension that typesets the chapters' plain Markdown as a book.

Chapters use no directives, so they read the same in JupyterLab and in any notebook viewer.

==================================  ===============================================
``**Figure.** ...`` after a cell    the numbered caption of that cell's output
``alt`` in a cell's metadata        the alt text of its pictures
``### Exercise ...``                a boxed exercise
``#### Solution``                   a fold, holding every cell up to the next heading
``[Kung](bibliography.md#key)``     a citation
==================================  ===============================================
"""

import re

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util import logging
from sphinx.util.typing import ExtensionMetadata

__all__ = ["code_cells", "jupyter_anchor", "output_of", "setup"]

_log = logging.getLogger(__name__)
_CITATION = re.compile(r"\[([^\[\]]*)\]\((?:\.\./)?bibliography\.md#(\w+)\)")


def jupyter_anchor(heading: str) -> str:
    """The anchor that JupyterLab gives a heading, so that one link works there and on the site."""
    return heading.replace(" ", "-")


def code_cells(doctree: nodes.document) -> list[nodes.container]:
    """The code cells that a page shows."""
    return [node for node in doctree.findall(nodes.container) if node.get("nb_element") == "cell_code"]


def output_of(cell: nodes.container) -> nodes.container | None:
    """The node that holds a cell's outputs, if it shows any."""
    return next((n for n in cell.findall(nodes.container) if n.get("nb_element") == "cell_code_output"), None)


def _cite(app: Sphinx, docname: str, source: list[str]) -> None:
    source[0] = _CITATION.sub("\\1\N{NO-BREAK SPACE}{cite}`\\2`", source[0])


def _take_caption(cell: nodes.container) -> nodes.caption | None:
    paragraph = cell.next_node(descend=False, siblings=True)
    if not isinstance(paragraph, nodes.paragraph) or not paragraph.astext().startswith("Figure. "):
        return None
    paragraph.parent.remove(paragraph)
    label = next(n for n, child in enumerate(paragraph.children) if isinstance(child, nodes.strong))
    return nodes.caption("", "", *paragraph.children[label + 1 :])


def _make_figures(app: Sphinx, doctree: nodes.document) -> None:
    for cell in code_cells(doctree):
        output = output_of(cell)
        if output is None:
            continue
        alt, caption = cell["cell_metadata"].get("alt"), _take_caption(cell)
        pictures = list(output.findall(nodes.image))
        if pictures and not (alt and caption):
            _log.warning("a picture needs `alt` metadata and a **Figure.** caption", location=cell)
        for picture in pictures:
            picture["alt"] = alt or ""
            picture["classes"].append("no-scaled-link")
        if caption:
            figure = nodes.figure()
            output.parent.replace(output, figure)
            figure += [output, caption]
            doctree.set_id(figure)  # Sphinx numbers only the figures that have an id


def _fold_solutions(app: Sphinx, doctree: nodes.document) -> None:
    for section in list(doctree.findall(nodes.section)):
        title, *body = section.children
        if title.astext().startswith("Exercise "):
            section["classes"].append("exercise")
        elif title.astext() == "Solution":
            opening = nodes.raw("", '<details class="solution"><summary>Solution</summary>', format="html")
            fold = [opening, *body, nodes.raw("", "</details>", format="html")]
            section.replace_self(nodes.container("", *fold))


def setup(app: Sphinx) -> ExtensionMetadata:
    """Register the extension."""
    app.connect("source-read", _cite)
    # Before Sphinx collects the figures to number and the headings to list.
    app.connect("doctree-read", _make_figures, priority=100)
    app.connect("doctree-read", _fold_solutions, priority=100)
    return {"parallel_read_safe": True}
