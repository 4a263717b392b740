"""A chapter and the playground in Firefox and WebKit. `make browsers` runs this file; `make test` does not.

Playwright drives only its own builds of these two, so `tour.html` does the driving and posts what it saw.
"""

import json
import os
import shutil
import signal
import subprocess
from functools import partial
from http.server import SimpleHTTPRequestHandler
from pathlib import Path
from queue import Queue

import pytest

from book._tools.browser import other_browsers
from book._tools.serve import SiteServer


class Reported(SimpleHTTPRequestHandler):
    def do_POST(self):
        self.server.reports.put(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        self.send_response(204)
        self.end_headers()

    def do_GET(self):
        if self.path.startswith("/"):  # any other is a proxy's request, for another host
            super().do_GET()

    def log_message(self, *_):
        pass


def firefox(home, server):
    # Firefox calls its makers at start-up. As its proxy, the test's own server answers none of that.
    proxy = {"type": 1, "failover_direct": False, "allow_bypass": False}
    for scheme in "http", "ssl":
        proxy |= {scheme: "127.0.0.1", f"{scheme}_port": server.server_port}
    options = {f"network.proxy.{name}": value for name, value in proxy.items()} | {
        "network.dns.disabled": True
    }
    (home / "user.js").write_text(
        "".join(f'user_pref("{k}", {json.dumps(v)});\n' for k, v in options.items())
    )
    return [other_browsers()["firefox-esr"], "--headless", "--no-remote", "--profile", home]


def webkit(home, server):
    return [other_browsers()["xvfb"], "--auto-servernum", other_browsers()["webkit2gtk-driver"]]


@pytest.fixture(scope="module", params=[firefox, webkit])
def seen(request, site, tmp_path_factory):
    home, served = tmp_path_factory.mktemp("home"), tmp_path_factory.mktemp("served")
    (served / "site").symlink_to(site.folder)
    shutil.copy(Path(__file__).with_name("tour.html"), served)
    with SiteServer(served) as server:
        server.RequestHandlerClass, server.reports = partial(Reported, directory=served), Queue()
        command = [*request.param(home, server), f"{server.url}tour.html"]
        environment = {"PATH": os.environ["PATH"], "HOME": str(home), "TMPDIR": str(home)}
        with subprocess.Popen(command, env=environment, start_new_session=True) as browser:
            try:
                report = server.reports.get(timeout=300)
            finally:
                os.killpg(browser.pid, signal.SIGTERM)
    assert report["errors"] == []
    assert {firefox: "Firefox/", webkit: "AppleWebKit/605"}[request.param] in report["agent"]
    return report


def test_a_chapter_goes_live_and_answers_a_slider(seen):
    assert seen["chapter"].startswith("✓ τ = (3,1) is legal.")
    assert "latency 20 " in seen["chapter"]  # 3·6 + 1 + 1
    assert seen["painted"]


def test_the_playground_runs_a_text_and_keeps_it(seen):
    assert seen["outputs"] == seen["outputsOnReturn"] == "R14, 28, 42, 56"
    assert seen["textOnReturn"] == seen["text"]
