"""A host that lets browsers cache everything, as GitHub Pages does, and a new release under it."""

import re
import shutil

import pytest
from playwright.sync_api import expect

from book._tools.serve import SiteServer
from book._tools.visit import Visit, set_slider
from tests.site.building import build, picture_cell, write_book

PAGE = "book/toy.html"
CODE = """import ipywidgets as widgets
size, answer = widgets.IntSlider(), widgets.Label()
size.observe(lambda change: setattr(answer, "value", f"first {change.new}"), "value")
widgets.VBox([size, answer])"""


@pytest.fixture(scope="module")
def releases(tmp_path_factory):
    """Two builds in one folder. The second has other Python and another style sheet."""
    cells = ["# Toy", picture_cell(CODE, tags=["live"], name="toy", alt="A disc"), "**Figure.** A toy."]
    source, kept = write_book(tmp_path_factory.mktemp("toy"), cells), tmp_path_factory.mktemp("releases")
    notebook = source / "book/toy.ipynb"
    for name in "first", "second":
        notebook.write_text(notebook.read_text().replace("first", name))
        (source / "book/_tools/static/book.css").write_text(f"h1 {{ --release: {name} }}")
        result = build(source)
        assert result.returncode == 0, result.stderr
        shutil.copytree(source / "_build/html", kept / name)
    # The old style sheet is left over only because one folder was built twice.
    for sheet in (kept / "first/_static").glob("book.*.css"):
        (kept / "second/_static" / sheet.name).unlink()
    return kept


@pytest.fixture
def host(releases, tmp_path):
    link = tmp_path / "site"
    with SiteServer(link) as server:

        def deploy(folder):
            link.unlink(missing_ok=True)
            link.symlink_to(folder)

        server.max_age, server.deploy = 600, deploy
        deploy(releases / "first")
        yield server


def expect_release(visit, name):
    style = (
        "name => getComputedStyle(document.querySelector('article h1')).getPropertyValue('--release') == name"
    )
    visit.page.wait_for_function(
        f"name => document.querySelector('[data-live=live]') && ({style})(name)", arg=name
    )
    set_slider(visit.page.locator(".widget-slider"), 4)
    expect(visit.page.locator(".live-host")).to_contain_text(f"{name} 4")


def assets(folder):
    """The address and content of each file that a page names, and of each that those load."""
    for page in folder.glob("**/*.html"):
        if "_static" not in page.parts:
            for address in re.findall(r'(?:src|href)="([^":]+\.(?:js|css))[?"]', page.read_text()):
                yield (page.parent / address).resolve()
    yield from (file for file in folder.glob("_static/_live/*.*/**/*") if file.is_file())


def test_no_address_changes_its_content(releases):
    first, second = (
        {file.relative_to(folder): file.read_bytes() for file in set(assets(folder))}
        for folder in (releases / "first", releases / "second")
    )
    assert first.keys() != second.keys()
    assert [address for address in first.keys() & second.keys() if first[address] != second[address]] == []
    assert any(address.suffix == ".wasm" for address in first.keys() & second.keys())


def test_a_reload_after_a_redeploy_gives_the_new_release(browser, host, releases):
    with Visit(browser, host.url) as visit:
        visit.open(PAGE)
        expect_release(visit, "first")
        host.deploy(releases / "second")
        visit.page.reload()
        expect_release(visit, "second")
        assert visit.problems == []


@pytest.mark.parametrize("script", [None, "boot.js?v=230e269e"], ids=["this release", "release 0.1.0"])
def test_a_cached_page_whose_files_are_gone_replaces_itself(browser, host, releases, tmp_path, script):
    if script:
        (tmp_path / "old/book").mkdir(parents=True)
        (tmp_path / "old" / PAGE).write_text(f'<script async src="../_static/_live/{script}"></script>')
        host.deploy(tmp_path / "old")
    with Visit(browser, host.url) as visit:
        visit.page.goto(host.url + "book/none")
        visit.page.evaluate("page => fetch(page).then(response => response.text())", host.url + PAGE)
        host.deploy(releases / "second")
        visit.page.goto(host.url + PAGE, wait_until="commit")
        expect_release(visit, "second")
        assert len({url for url in visit.requests if "boot.js" in url}) == 2  # the old page did run
