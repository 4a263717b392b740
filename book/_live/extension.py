"""The Sphinx extension: marks each page's explorers, and puts what they need into the built site."""

import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.errors import ExtensionError
from sphinx.util import logging
from sphinx.util.typing import ExtensionMetadata

from .._tools.markup import code_cells, output_of
from . import assets
from .addresses import APP, VENDOR, address_by_content, edition_tags
from .bundling import codemirror
from .licences import licence_text

__all__ = ["setup"]

_log = logging.getLogger(__name__)
# With no script running, this is all that a reader sees beside the picture.
_PANEL = """<div class="live-panel mathjax_ignore">
<div class="live-host"></div>
<div class="live-verdict"><p class="live-error" role="alert"></p><p class="live-wait" role="status"></p></div>
<div class="live-bar">
<span class="live-status" role="status">A still picture: the controls need JavaScript.</span>
</div></div>"""


def _mark_explorers(app: Sphinx, doctree: nodes.document) -> None:
    for cell in code_cells(doctree):
        if "tag_live" not in cell["classes"]:
            continue
        app.env.metadata[app.env.docname]["live"] = True
        if name := cell["cell_metadata"].get("name"):
            output = output_of(cell)
            if output is None or not any(output.findall(nodes.image)):
                _log.warning("an explorer needs a stored picture, for readers with no scripts", location=cell)
                continue
            cell["ids"].append(f"explorer-{name}")
            output.append(nodes.raw("", _PANEL, format="html"))


def _is_live(app: Sphinx, page: str) -> bool:
    return "live" in app.env.metadata.get(page, {})


def _add_scripts(app: Sphinx, page: str, template: str, context: dict[str, Any], doctree: object) -> None:
    licences = context["pathto"]("_static/licences.txt", True)
    context["theme_extra_footer"] = f'<a href="{licences}">Licences of the code that this site serves</a>'
    context["metatags"] = context.get("metatags", "") + edition_tags()
    if _is_live(app, page):
        app.add_css_file("_live/app/live.css")
        app.add_js_file("_live/app/boot.js", loading_method="async", **{"data-page": page})  # type: ignore[arg-type]


def _record(notebook: Path, target: Path) -> None:
    command = [sys.executable, "-m", "book._live.record", str(notebook)]
    result = subprocess.run(command, cwd=assets.ROOT, capture_output=True, text=True)
    if result.returncode:
        raise ExtensionError(f"The live cells of {notebook.name} do not run on their own:\n{result.stderr}")
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_text(result.stdout)


def _copy_assets(app: Sphinx) -> None:
    if app.builder.format != "html":
        return
    try:
        vendor, editor = assets.vendor(), codemirror()
    except assets.AssetError as error:
        raise SystemExit(str(error)) from None
    shutil.rmtree((app.outdir / APP).parent, ignore_errors=True)
    shutil.copytree(assets.HERE / "static", app.outdir / APP)
    shutil.copytree(vendor, app.outdir / VENDOR, ignore=shutil.ignore_patterns("licences"))
    shutil.copy(editor, app.outdir / VENDOR)
    assets.pack_engine(app.outdir / APP / "engine.zip")
    (app.outdir / "_static/licences.txt").write_text(licence_text(vendor), encoding="utf-8-sig")
    (app.outdir / ".nojekyll").touch()  # or GitHub Pages hides every folder that starts with "_"


def _finish_site(app: Sphinx, failure: Exception | None) -> None:
    """Every build records every page, because the engine can change when no notebook does."""
    if failure or app.builder.format != "html":
        return
    pages = [page for page in app.env.found_docs if _is_live(app, page)]
    notebooks = [Path(app.env.doc2path(page)) for page in pages]
    targets = [app.outdir / APP / "pages" / f"{page}.json" for page in pages]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(_record, notebooks, targets))
    address_by_content(Path(app.outdir))


def setup(app: Sphinx) -> ExtensionMetadata:
    """Register the extension."""
    app.connect("builder-inited", _copy_assets)
    app.connect("doctree-read", _mark_explorers)
    app.connect("html-page-context", _add_scripts)
    app.connect("build-finished", _finish_site, priority=900)  # after the theme has written its files
    return {"parallel_read_safe": True}
