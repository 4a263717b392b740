from random import Random

import pytest

from sure_core.catalog import KERNELS, source
from sure_core.views import playground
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


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (source("axpy").replace("y(i,j-1)", "z(i,j-1)"), "editor:6:14"),
        (source("axpy").replace("N = 4", "N = 100000"), "a picture holds 20,000"),
        (source("axpy").replace("N = 4", "N = 10000000000"), "the limit is"),
        ("//" + "x" * 20_000, "the editor holds"),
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
