"""The playground and its links, on the built site."""

import json
import re
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from book._tools.visit import Visit, settle

PAGE = "book/playground.html"
MARKUP = "<img src=x onerror=alert(1)><b>$x$</b>"
# The last sum is past 2³², where the browser's default integers would wrap.
MINE = f"""// {MARKUP} τ & # %
system ((i) | 0 <= i < 7) {{ s(i) = s(i-1) * 100 + i; }}
input ((i) | i = -1) : s(i) = 0;
output R[1] ((i) | i = 6) : R[0] = s(i) - 10203040500;
tau = [3000000000];
"""


@pytest.fixture(scope="module")
def visit(browser, site):
    with Visit(browser, site.url, permissions=["clipboard-read", "clipboard-write"]) as shared:
        shared.open(PAGE)
        yield shared
        assert shared.problems == []


def type_in(visit, text):
    [cell] = visit.explorers()
    cell.locator("textarea").fill(text)
    settle(cell)
    return cell


def test_a_readers_system_is_run(visit):
    cell = type_in(visit, MINE)
    expect(cell.locator(".sure-tables tr").first).to_have_text("R6")
    expect(cell.locator(".sure-figures")).to_contain_text("latency 18,000,000,001")


def test_an_error_has_its_line_and_caret_and_stays_text(visit):
    cell = type_in(visit, f"N = 4;\nM = {MARKUP};")
    expect(cell.locator(".sure-message")).to_contain_text("editor:2:5")
    assert cell.locator(".sure-excerpt").all_text_contents() == [f"    M = {MARKUP};", "        ^"]
    assert cell.locator(".sure-message :is(img, b, mjx-container)").count() == 0


def test_a_system_too_large_for_a_tab_is_refused(visit):
    cell = type_in(visit, MINE.replace("i < 7", "i < 70000000").replace("i = 6", "i = 69999999"))
    expect(cell.locator(".sure-message")).to_contain_text("70,000,000 values")


def test_the_text_can_be_downloaded(visit):
    cell = type_in(visit, MINE)
    with visit.page.expect_download() as download:
        cell.get_by_role("button", name="Download the text").click()
    assert download.value.path().read_text(encoding="utf-8") == MINE


def test_a_copied_link_restores_the_state_in_another_browser(browser, visit):
    cell = type_in(visit, MINE)
    cell.locator(".sure-control-tau input").fill("2")
    cell.get_by_role("button", name="Copy link").click()
    expect(cell.locator(".live-status")).to_have_text("Link copied.")
    link = visit.page.evaluate("navigator.clipboard.readText()")
    with Visit(browser, visit.url) as other:
        other.open(link.removeprefix(visit.url))
        expect(other.page.locator("textarea")).to_have_value(MINE)
        expect(other.page.locator(".sure-figures")).to_contain_text("latency 13")
        assert other.problems == []


@pytest.mark.parametrize(
    ("old", "new", "verdict"),
    [
        ("* 100 + i", "+ 1 / i", "^✗ The run fails:.*editor:2:.*1 / i is inf.*guard the operation"),
        (
            "= 0;",
            "= X[1]; data X = {7};",
            "^⚠ .*Line 3: X is made up: it needs 2 numbers, and its data has 1",
        ),
    ],
    ids=["division by zero", "too little data"],
)
@pytest.mark.parametrize("picture", ["array", "wavefront"])
def test_a_doubtful_run_gets_no_tick(visit, picture, old, new, verdict):
    text = MINE.replace(old, new).replace("3000000000", "1")
    cell = type_in(visit, text.replace("input (", "input X[2] (") if "X" in new else text)
    cell.locator(".sure-control-tau input").fill("")
    cell.locator(".sure-control-picture select").select_option(picture)
    expect(cell.locator(".sure-verdict")).to_have_text(re.compile(verdict, re.S))


def test_a_version_1_link_opens(visit):
    state = {"kernel": "your own", "text": MINE, "picture": "array", "schedule": "linear", "tau": "1"}
    visit.open(f"{PAGE}#{urlencode({'explorer': 'playground', 'v': 1, 'state': json.dumps(state)})}")
    expect(visit.page.locator(".sure-figures")).to_contain_text("cells 1 steps 7")


def test_a_link_with_a_bad_setting_says_so_and_its_text_is_the_one_that_is_run(visit):
    state = {"text": MINE.replace("10203040500", "10203040400"), "picture": "film"}
    visit.open(f"{PAGE}#{urlencode({'explorer': 'playground', 'v': 1, 'state': json.dumps(state)})}")
    [cell] = visit.explorers()
    expect(cell.locator(".live-error")).to_contain_text("cannot be 'film'")
    expect(cell.locator(".sure-verdict")).to_be_hidden()
    cell.locator(".sure-control-picture select").select_option("dependency graph")
    expect(cell.locator(".sure-verdict")).to_be_visible()
    expect(cell.locator(".sure-tables tr").first).to_have_text("R106")
