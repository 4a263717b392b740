"""The cell that is live on the site is live in JupyterLab too."""

import json
import os
import secrets
import shutil
import subprocess
import sys
import time

import pytest
from playwright.sync_api import expect

from book._tools.visit import Visit, set_slider
from tests.site.building import ROOT


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    """A JupyterLab of its own, on copies of two notebooks outside the checkout."""
    tmp_path = tmp_path_factory.mktemp("lab")
    for name in "axpy", "playground":
        shutil.copy(ROOT / f"book/{name}.ipynb", tmp_path)
    folders = ["JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"]
    environment = {
        **os.environ,
        **dict.fromkeys(folders, str(tmp_path / "home")),
        "JUPYTER_TOKEN": secrets.token_hex(),
    }
    options = [
        *("--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0", "--expose-app-in-browser"),
        # These three would call other hosts.
        "--LabApp.news_url=None",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--LabApp.extension_manager=readonly",
    ]
    with subprocess.Popen(
        [sys.executable, "-m", "jupyterlab", *options], cwd=tmp_path, env=environment
    ) as server:
        try:
            deadline = time.monotonic() + 60
            while not (started := list(tmp_path.glob("home/jpserver-*-open.html"))):
                assert server.poll() is None and time.monotonic() < deadline, "JupyterLab did not start"
                time.sleep(0.2)
            yield json.loads(started[0].with_name(f"jpserver-{server.pid}.json").read_text())
        finally:
            server.terminate()


def run_all(page, lab, name):
    page.goto(f"{lab['url']}lab/workspaces/{name}/tree/{name}.ipynb?token={lab['token']}")
    page.wait_for_function(
        "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status == 'idle'"
    )
    page.evaluate("jupyterapp.commands.execute('notebook:run-all-cells')")


def test_the_axpy_explorer_in_jupyterlab(browser, lab):
    # The window is tall because JupyterLab draws only the cells that are in view.
    with Visit(browser, lab["url"], viewport={"width": 1280, "height": 16000}) as visit:
        page = visit.page
        run_all(page, lab, "axpy")
        explorer = page.locator(".sure-explorer").first
        explorer.scroll_into_view_if_needed()
        set_slider(explorer.locator(".sure-control-N"), 7)
        set_slider(explorer.locator(".sure-control-tau_i"), 3)
        expect(explorer.locator(".sure-readout")).to_contain_text("latency 20", timeout=30_000)  # 3·6 + 1 + 1
        expect(explorer.locator("canvas").first).to_be_visible()
        assert page.locator("[data-mime-type='application/vnd.jupyter.stderr']").count() == 0


def test_the_playground_in_jupyterlab(browser, lab):
    with Visit(browser, lab["url"], viewport={"width": 1280, "height": 3000}) as visit:
        run_all(visit.page, lab, "playground")
        bench = visit.page.locator(".sure-playground")
        choices = {
            "kernel": "jacobi",
            "transform": "uniformize",
            "schedule": "per equation",
            "picture": "array",
        }
        for control, option in choices.items():
            bench.locator(f".sure-control-{control} select").select_option(option)
        expect(bench.locator(".sure-verdict")).to_contain_text("cells 9 steps 50", timeout=30_000)
        bench.get_by_label("numbers").fill("[[2. 0. 0.]\n [0. 2. 0.]\n [0. 0. 2.]]")
        bench.get_by_role("button", name="Put it in the text").click()
        expect(bench.locator(".sure-tables tbody tr").first).to_have_text("[0]-11.55.5")  # B / 2
        assert "data A = {{2., 0., 0.}," in bench.locator(".sure-control-text textarea").input_value()
