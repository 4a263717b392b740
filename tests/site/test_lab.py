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


@pytest.fixture
def lab(tmp_path):
    """A JupyterLab of its own, on a copy of the axpy chapter outside the checkout."""
    shutil.copy(ROOT / "book/axpy.ipynb", tmp_path)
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


def test_the_axpy_explorer_in_jupyterlab(browser, lab):
    # The window is tall because JupyterLab draws only the cells that are in view.
    with Visit(browser, lab["url"], viewport={"width": 1280, "height": 16000}) as visit:
        page = visit.page
        page.goto(f"{lab['url']}lab/tree/axpy.ipynb?token={lab['token']}")
        page.wait_for_function(
            "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status == 'idle'"
        )
        page.evaluate("jupyterapp.commands.execute('notebook:run-all-cells')")
        explorer = page.locator(".sure-explorer").first
        explorer.scroll_into_view_if_needed()
        set_slider(explorer.locator(".sure-control-N"), 7)
        set_slider(explorer.locator(".sure-control-tau_i"), 3)
        expect(explorer.locator(".sure-readout")).to_contain_text("latency 20", timeout=30_000)  # 3·6 + 1 + 1
        expect(explorer.locator("canvas").first).to_be_visible()
        assert page.locator("[data-mime-type='application/vnd.jupyter.stderr']").count() == 0
