from fractions import Fraction
from itertools import product

import numpy as np
import pytest

from sure_core import SureError
from sure_core.tile import Tile, taxpy
from sure_core.views import draw_trace, explore_rounding, explore_tile


def moved(explorer, **state):
    for name, value in state.items():
        explorer.controls[name].value = value
    assert not explorer.view.error
    return explorer.view


def cells(scene, name, step):
    """The (row, column) of every element that a layer covers at a step, as often as it covers it."""
    (layer,) = (layer for layer in scene.layers if layer.name == name)
    first, last = np.broadcast_arrays(*layer.shows)
    height = scene.axes[1].limits[1]
    return sorted(
        (int(height - box[:, 1].mean()), column)
        for box in layer.points[(first <= step) & (step <= last)]
        for column in range(int(box[:, 0].min()), int(box[:, 0].max()))
    )


def curves_of(view):
    return {layer.name: layer.points[:, 1] for scene in view.scenes for layer in scene.layers}


def trace_of(shape, valid):
    tile = Tile(np.zeros(shape, np.float32), valid)
    return taxpy(tile, tile, 1).trace


@pytest.mark.parametrize("explore", [explore_tile, explore_rounding])
def test_every_position_of_every_control_changes_the_text_and_most_change_the_drawing(explore):
    for name in explore().controls:
        explorer = explore()
        control = explorer.controls[name]
        values = getattr(control, "options", None) or (control.min, control.value, control.max)
        texts, pictures = set(), set()
        for value in values:
            view = moved(explorer, **{name: value})
            texts.add(str(view) + str(view.tables))
            pictures.add(repr(explorer.drawing.picture))
        assert len(texts) == len(values), name
        assert len(pictures) > 1, name
    assert explorer.picture().png().startswith(b"\x89PNG")


def test_the_opening_view_is_three_strips_and_the_last_is_masked():
    view = explore_tile().view
    (scene,) = view.scenes
    assert cells(scene, "enabled lanes", 2) == [*product(range(6), range(64, 128))]
    assert cells(scene, "masked lanes", 2) == []
    assert cells(scene, "done", scene.step) == [*product(range(6), range(128))]
    assert cells(scene, "masked lanes", scene.step) == [*product(range(6), range(150, 192))]
    assert scene.captions[3] == "norm, 6 repeats, mask 22"
    assert view.tables[0].rows[2] == ["3", "norm", "(0, 128)", "6", "32/32", "22"]
    assert view.figures["lanes used"] == "78% of 64"


def test_the_drawing_covers_the_valid_region_once_and_masks_the_other_lanes():
    explorer, routes = explore_tile(), set()
    menus = [explorer.controls[name].options for name in ("pair", "target", "storage")]
    for (m, n), pair, target, storage in product([(1, 1), (2, 256), (2, 200), (7, 48), (8, 80)], *menus):
        explorer.restore({"M": m, "N": n, "pair": pair, "target": target, "storage": storage})
        (scene,), figures = explorer.view.scenes, explorer.view.figures
        steps, region = range(1, figures["instructions"] + 1), [*product(range(m), range(n))]
        assert sorted(cell for step in steps for cell in cells(scene, "enabled lanes", step)) == region
        assert cells(scene, "done", steps.stop) == region
        masked = sum(len(cells(scene, "masked lanes", step)) for step in steps)
        assert m * n + masked == figures["repeats"] * (128 if pair == "half ← half" else 64)
        routes.add(explorer.view.verdict[6:8])
    assert routes == {"S1", "S2", "S3", "S4", "S5", "W1", "W2", "A5"}


@pytest.mark.parametrize(("shape", "valid"), [((300, 72), (260, 70)), ((2, 8), (0, 8))])
def test_any_trace_can_be_drawn(shape, valid):
    trace = trace_of(shape, valid)
    scene = draw_trace(trace)
    assert cells(scene, "done", len(trace) + 1) == [*product(*map(range, valid))]
    assert scene._repr_mimebundle_()[0]["image/png"]


def test_bad_requests_to_draw():
    with pytest.raises(SureError, match=r"Pass taxpy\(...\).trace"):
        draw_trace("S5")
    for step in 0, 3, "1":
        with pytest.raises(SureError, match="Choose from 1 to 2"):
            draw_trace(trace_of((4, 72), (4, 72)), step)


def test_the_error_curves_agree_with_fractions():
    view = moved(explore_rounding(), K=5, alpha="0.7", start="16", data="positive")
    curves = curves_of(view)
    a, xs = np.float16(0.7), np.random.default_rng(0).random((6, 256))[1:].astype(np.float16)
    fractions = np.vectorize(lambda value: Fraction(float(value)))
    ways = {
        "half, twice": lambda x, y: a * x + y.astype(np.float16),
        "half, fused": lambda x, y: (np.float64(a) * x + y).astype(np.float16),
        "float ← half": lambda x, y: np.float32(a) * x + y.astype(np.float32),
    }
    for name, update in ways.items():
        y, exact, errors = np.full(256, 16.0), 16, []
        for x in xs:
            y, exact = update(x, y), exact + fractions(a) * fractions(x)
            errors.append(float(np.mean((fractions(y) - exact) ** 2)) ** 0.5)
        assert curves[name] == pytest.approx(errors, rel=1e-12, abs=0)
        assert view.figures[name] == f"{errors[-1]:.2g}"


def test_widening_wins_at_every_setting_and_no_curve_leaves_the_top_of_its_chart():
    explorer = explore_rounding()
    menus = [explorer.controls[name].options for name in ("alpha", "start", "data")]
    for count, alpha, start, data in product([2, 300], *menus):
        explorer.restore({"K": count, "alpha": alpha, "start": start, "data": data})
        errors = {name: errors[1:] for name, errors in curves_of(explorer.view).items()}  # K starts at 2
        assert (
            1000 * errors["float ← half"] < np.minimum(errors["half, twice"], errors["half, fused"])
        ).all()
        for scene in explorer.view.scenes:
            assert all(layer.points[:, 1].max() < scene.axes[1].limits[1] for layer in scene.layers)


def test_a_strip_of_one_column_keeps_its_repeat_numbers():
    numbers = moved(explore_tile(), N=129).scenes[0].layers[-1]
    assert numbers.texts == [1, 2, 3, 4, 5, 6] * 3
