"""The engine in the browser, at settings that no build has seen, against the engine on this machine."""

import pytest
from playwright.sync_api import expect

from book._tools.visit import Visit, set_slider, settle
from sure_core import analyse, load


@pytest.fixture(scope="module")
def axpy(browser, site):
    with Visit(browser, site.url) as visit:
        visit.open("book/axpy.html")
        yield visit.page.locator("#explorer-axpy")
        assert visit.problems == []


def set_all(explorer, n, tau):
    for name, value in zip(["N", "tau_i", "tau_j"], [n, *tau], strict=True):
        set_slider(explorer.locator(f".sure-control-{name}"), value)
    settle(explorer)


@pytest.mark.parametrize(("n", "tau"), [(17, (3, 2)), (1, (1, 4)), (23, (1, 3))])
def test_the_figures_are_the_hosts(axpy, n, tau):
    set_all(axpy, n, tau)
    report = analyse(load("axpy", N=n), tau)
    peaks = ", ".join(f"{variable} {peak}" for variable, peak in report.peak_live_by_variable.items())
    expected = (
        f"latency {report.latency} work {report.work} peak live {report.peak_live} separate peaks {peaks}"
    )
    expect(axpy.locator(".sure-figures")).to_have_text(expected)
    expect(axpy.locator(".sure-scrub")).to_have_attribute("max", str(report.steps[-1]))


@pytest.mark.parametrize("tau", [(2, -3), (0, 0)])
def test_a_refusal_is_the_hosts(axpy, tau):
    set_all(axpy, 9, tau)
    reason = str(analyse(load("axpy", N=9), tau).refusal).replace("-", "−")
    expect(axpy.locator(".sure-readout")).to_contain_text(reason)
