from random import Random

import pytest

from sure_core import parse
from sure_core.catalog import KERNELS, source
from sure_core.views import explore_array, playground
from tests.random_systems import random_text


@pytest.fixture
def page():
    return playground()


def after(page, **values):
    for name, value in values.items():
        page.controls[name].value = value
    return "\n".join([str(page.view), *map(repr, page.view.tables)])


def test_it_opens_on_axpy_with_every_answer(page):
    text = after(page)
    for answer in "R  12, 24, 36, 48", "SURE: 4 uniform", "τ = (1,1) is legal", "proved shortest":
        assert answer in text


def test_each_control(page):
    assert "latency 8" in after(page, tau="2, 1")
    assert "flux fails" in after(page, tau="(1,−1)")
    assert "the dependence" in after(page, flux=False)
    assert "peak live 10" in after(page, schedule="free")
    assert "cells 4" in after(page, schedule="linear", tau="", picture="array")
    assert "cells 2" in after(page, projection="1 0")
    assert "a list of integers" in after(page, projection="1.5, 0")
    assert "cells 9" in after(page, kernel="matmul")


@pytest.mark.parametrize("kernel", KERNELS)
def test_every_kernel_in_every_picture(page, kernel):
    for picture in page.controls["picture"].options:
        after(page, kernel=kernel, picture=picture)
        assert page.view.scenes and not page.view.error


def test_random_systems_get_a_picture(page):
    for seed in range(40):
        after(
            page,
            text=random_text(Random(seed), longest=4),
            picture=page.controls["picture"].options[seed % 3],
        )
        assert page.view.scenes, page.view.error


def test_a_new_size_gets_made_up_data_and_says_so(page):
    text = after(page, text=page.state["text"].replace("N = 4", "N = 6"))
    assert "X (made up" in text and "Alpha (made up" not in text and "work 36" in text
    assert page.state["kernel"] == "your own"
    line = 1 + [row.startswith("data X") for row in page.state["text"].split("\n")].index(True)
    assert page.view.headline == "⚠ τ = (1,1) is legal."
    assert f"Line {line}: X is made up: it needs 6 numbers, and its data has 4. Give" in page.readout.value


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (source("axpy").replace("y(i,j-1)", "z(i,j-1)"), "editor:6:14"),
        (source("axpy").replace("N = 4", "N = 100000"), "a picture holds 20,000"),
        (source("axpy").replace("N = 4", "N = 10000000000"), "the limit is"),
        ("//" + "x" * 20_000, "runs up to 20,000 characters"),
        ("", "system"),
    ],
    ids=["typo", "large", "huge", "long", "empty"],
)
def test_a_fault_is_shown(page, text, message):
    assert message in after(page, text=text)
    assert not page.view.scenes


def test_markup_stays_text(page):
    after(page, text="N = <img src=x onerror=alert(1)>; // <script>")
    assert "&lt;img" in page.readout.value and "<img" not in page.readout.value


def test_looking_at_a_kernel_keeps_the_readers_text(page):
    mine = page.state["text"] + "// mine"
    after(page, text=mine)
    after(page, kernel="matmul")
    after(page, kernel="your own")
    assert page.state["text"] == mine


def test_an_array_that_would_run_for_too_long_is_refused(page):
    text = page.state["text"].replace("tau = [1, 1]", "tau = [1000000, 1]")
    assert "a picture holds 20,000" in after(page, text=text, picture="array")


def test_a_search_that_would_stall_the_page_is_left_to_the_command(page):
    pieces = "".join(f"x(i,j | i = 0, j = {n}) = 1; y(i,j | i = {n + 1}) = x(0,j);" for n in range(20))
    page.restore({"text": f"system ((i,j) | 0 <= i <= 20, 0 <= j < 20) {{ {pieces} }}", "schedule": "linear"})
    assert page.view.legal and "too many reads" in repr(page.view.tables[1])


def line_of(body, data, output="y(i)"):
    return f"""system ((i) | 0 <= i < 2) {{ u(i) = u(i-1) - 1;
        y(i) = {body}; }}
        input X[1] ((i) | i = -1) : u(i) = X[0];
        output R[1] ((i) | i = 1) : R[0] = {output};
        {data} tau = [1];"""


@pytest.mark.parametrize("picture", ["wavefront", "array", "dependency graph", "explore_array"])
@pytest.mark.parametrize(
    ("text", "sign", "words"),
    [
        (line_of("1 / u(i-1)", "data X = {5};"), "✓", ""),
        (line_of("1 / u(i-1)", "data X = {1};"), "✗", ":2:"),
        (line_of("sqrt(u(i-1))", "data X = {0};"), "✗", "R[0] is nan"),
        (line_of("1 / u(i-1)", "data X = {1};", "min(y(i), 3)"), "⚠", "Line 2: y(1) is inf"),
        (line_of("u(i-1)", "data X = {1, 2};"), "⚠", "Line 5: X is made up"),
        (line_of("u(i-1)", ""), "⚠", "Line 3: X is made up: it has no data. Write"),
        (line_of("u(i-1) / 0", ""), "✗", "X is made up"),
    ],
    ids=["sound", "1/0", "nan", "hidden 1/0", "too much data", "no data", "both"],
)
def test_only_a_finite_run_on_the_readers_data_is_ticked(page, picture, text, sign, words):
    if picture == "explore_array":
        page = explore_array(parse(text))
    else:
        page.restore({"text": text, "picture": picture})
    assert page.view.headline[0] == sign, page.view
    assert words in page.view.message and bool(page.view.message) == bool(words)


def test_an_unwritten_output_is_a_dot(page):
    text = line_of("u(i-1)", "data X = {5};").replace("R[1]", "R[2]")
    assert "4, ·" in after(page, text=text)


def test_with_no_tau_the_verdict_gives_the_reason_and_the_repair(page):
    assert "⚠ The free schedule is legal.\nNo τ passes flux" in after(page, kernel="convolution")
    assert "✗ No array. No τ passes flux. Untick “check flux”." in after(page, picture="array")
    assert after(page, flux=False).startswith("✓")
    assert "✗ No array. No τ exists." in after(page, kernel="zigzag")
    assert "Choose the linear one" in after(page, schedule="free")
    assert after(page, picture="wavefront").startswith("✓ The free schedule")


def test_editing_a_second_kernel_keeps_the_first_text(page):
    texts = {}
    for kernel in "axpy", "matmul", "axpy":
        after(page, kernel=kernel)
        after(page, text=f"{page.state['text']}// {len(texts)}")
        texts[page.state["kernel"]] = page.state["text"]
    assert [text[-4:] for text in texts.values()] == ["// 0", "// 1", "// 2"]
    for name, text in texts.items():
        after(page, kernel=name)
        assert page.state["text"] == text
