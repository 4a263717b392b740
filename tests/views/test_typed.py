"""A reader's own numbers in an array explorer, read back from the table under the array."""

import numpy as np
import pytest

from sure_core.views import Labels, explore_array


def typed(text, kernel="matmul", **sizes):
    """The view, and the outputs that it draws."""
    explorer = explore_array(kernel, **({"N": 2} | sizes))
    explorer.restore({"data": text})
    layers = explorer.view.scenes[0].footer.layers
    outputs = [layer for layer in layers if isinstance(layer, Labels) and layer.shows]
    return explorer.view, [float(text.replace("−", "-")) for layer in outputs for text in layer.texts]


@pytest.mark.parametrize("text", ["A = 2 7 −1 .5; B = 1e1 0 3 4", "B=[[10,0],[3,4]] A 2 7; -1 0.5"])
def test_the_array_multiplies_what_is_typed(text):
    view, outputs = typed(text)
    assert outputs == (np.array([[2, 7], [-1, 0.5]]) @ [[10, 0], [3, 4]]).ravel().tolist()
    assert view.headline.startswith("✓")


def test_one_number_fills_and_a_wrong_count_is_reported():
    assert typed("A = 1; B = 3")[1] == [6] * 4
    for text, product in ("A = 9 8; B = 1", [17, 17, 7, 7]), ("A = 1 1 1 1 5; B = 1", [2] * 4):
        view, outputs = typed(text)
        assert outputs == product and view.headline.startswith("⚠") and "A holds 4" in view.message


@pytest.mark.parametrize("text", ["1 2", "Q = 1", "A = 1 nan", "A = 1e999", "A = 5; B = <b>", "C = 1"])
def test_bad_text_is_named_and_changes_nothing(text):
    view, outputs = typed(text)
    assert (
        outputs == typed("")[1]
        and "not used" in view.message
        and "<b>" not in view.html().split("figures")[0]
    )


def test_a_division_by_a_typed_zero_is_a_failed_run():
    explorer = explore_array("jacobi_systolic", None, [(1, 0, 0)], schedule="staggered", K=1)
    explorer.restore({"data": "A = 0"})
    assert explorer.view.legal is False and "the run fails" in explorer.view.verdict


def test_each_weight_of_a_convolution_has_a_digit_of_its_own():
    assert 12345000 in typed("", "convolution", N=5, K=8, tau=(2, 1), allocation=(1, 0), flux=False)[1]
