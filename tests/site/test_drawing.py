"""The live drawing on a bare page, with no widget: its controls, and its likeness to the printed figure."""

import base64
import io
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from matplotlib.font_manager import findfont
from PIL import Image
from playwright.sync_api import expect

from sure_core import analyse, load, map_to_cells
from sure_core.views import Panels, draw_array, draw_graph, draw_lattice, draw_live, explore, explore_array
from sure_core.views.explorers.explorer import _Drawing
from tests.site.pictures import RECEIVED, sent

HOOKS = (
    f"const decoded = {RECEIVED};"
    + """
window.show = (packed) => (window.drawing ??= new Drawing(document.body)).show(decoded(packed));
window.spot = (panel, id) => {
    const {panels, moment} = drawing;
    const [{x, y}] = spotsOf(panels[panel].fitted, moment, (each, shows) => shows && each === id);
    return {x, y};
};
window.still = (packed) => {
    const {scenes: [scene], style} = unpack(decoded(packed));
    const [size, look] = [[700, scene.height], {style, theme: 0, hidden: new Set(scene.hidden)}];
    const canvas = Object.assign(document.createElement("canvas"), {width: 1400, height: 2 * size[1]});
    const pen = canvas.getContext("2d");
    pen.scale(2, 2);
    Object.assign(pen, {fillStyle: "white"}).fillRect(0, 0, ...size);
    paint(pen, place(measureOpening(scene, {size}, style), size, {}, look), packed.step, look);
    return canvas.toDataURL().split(",")[1];
};
"""
)
SCRIPT = str(_Drawing._esm).replace("system-ui", "Printed") + HOOKS
FONT = base64.b64encode(Path(findfont("DejaVu Sans")).read_bytes()).decode()  # the same on every machine


@pytest.fixture
def page(browser):
    with browser.new_context(viewport={"width": 375, "height": 667}, has_touch=True) as context:
        page, errors = context.new_page(), []
        page.on("pageerror", lambda error: errors.append(error))
        page.set_content(f"<!doctype html><style>{_Drawing._css}</style>")
        page.add_script_tag(content=SCRIPT, type="module")
        page.wait_for_function("'show' in window")
        yield page
        assert errors == []


def show(page, scenes):
    page.evaluate("packed => { show(packed); drawing.draw() }", sent(scenes))


def view(page):
    return page.evaluate("drawing.view")


def pixels(page):
    return page.evaluate("drawing.draw(), drawing.panels.map(({canvas}) => canvas.toDataURL())")


def ink(png):
    """A picture at the page's size, cut to the rows that are drawn on."""
    image = np.asarray(Image.open(io.BytesIO(png)).convert("RGB").reduce(2), int)
    rows, _ = np.nonzero(image.min(2) < 235)
    return image[rows.min() : rows.max() + 1]


def unmatched(one, other, reach=3):
    """The share of one picture's ink for which the other has no like colour nearby."""
    (height, width, _), size = one.shape, 2 * reach + 1
    other = np.pad(other, [(reach, height), (reach, width), (0, 0)], constant_values=255)
    shifts = (other[y : y + height, x : x + width] for y, x in np.ndindex(size, size))
    nearest = np.min([abs(one - shifted).max(2) for shifted in shifts], axis=0)
    return (nearest[one.min(2) < 200] > 50).mean()


def square(step):
    return draw_array(map_to_cells(load("matmul"), (1, 1, 1), (0, 0, 1)).simulate(), step)


SCENES = {
    "flat lattice": lambda step: draw_lattice(load("axpy"), (1, 1), step),
    "solid lattice": lambda step: draw_lattice(load("matmul", N=2), (1, 1, 1), step),
    "array": lambda step: square(step - 2),
    "chart": lambda step: replace(draw_live(analyse(load("axpy"), (1, 1))), step=step, hidden=["a"]),
    "graph": lambda step: draw_graph(load("jacobi" if step == 1 else "jacobi_systolic")),
}


@pytest.mark.parametrize("name", SCENES)
def test_the_two_painters_agree(page, name):
    scene, later = (replace(SCENES[name](step), legend=False, footer=None, note="") for step in (1, 3))
    page.add_style_tag(
        content=f"@font-face {{ font-family: Printed; src: url(data:font/ttf;base64,{FONT}) }}"
    )
    page.evaluate("document.fonts.load('12px Printed').then(() => null)")
    printed = ink(Panels([scene]).png())
    live, other = (ink(base64.b64decode(page.evaluate("still", sent([each])))) for each in (scene, later))
    assert live.shape == pytest.approx(printed.shape, abs=6)
    assert max(unmatched(live, printed), unmatched(printed, live)) < 0.02
    assert max(unmatched(other, printed), unmatched(printed, other)) > 0.04


def test_pointing_at_a_value_fills_in_its_equation_and_lights_both_pictures(page):
    show(page, explore_array("matmul").view.scenes)
    before, answer, canvas = pixels(page), page.locator(".sure-answer"), page.locator("canvas").first
    spot = page.evaluate("spot(0, 2 * 27 + 13)")  # c(1,1,1): A[1] is 4, 5, 6, and B[:, 1] is 4, −1, 1
    said = "Step 3, cell (1,1): c(1,1,1) = c(1,1,0) + a(1,0,1) × b(0,1,1) = 16 + 5 × (−1) = 11"
    canvas.hover(position=spot)
    expect(answer).to_have_text(said)
    assert [old != new for old, new in zip(before, pixels(page), strict=True)][:2] == [True, True]
    page.mouse.move(0, 0)
    expect(answer).to_contain_text("Point at a value")
    assert pixels(page) == before
    canvas.tap(position=spot)
    expect(answer).to_have_text(said)
    canvas.press("Escape")
    canvas.press("Enter")
    expect(answer).to_have_text("Step 3, cell (0,1): a(0,1,2) = a(0,0,2) = 3")
    canvas.press("ArrowRight")
    expect(answer).to_have_text("Step 3, cell (0,2): a(0,2,1) = a(0,1,1) = 2")
    canvas.tap(position={axis: at + 27 for axis, at in page.evaluate("spot(0, -9)").items()})
    expect(answer).to_have_text("Step 3, cell (2,2), is idle")


def test_a_cell_answers_when_the_lattice_comes_first(page):
    show(page, explore_array("matmul").view.scenes[::-1])
    spot = {axis: at + 27 for axis, at in page.evaluate("spot(1, -9)").items()}
    page.locator("canvas").nth(1).tap(position=spot)
    expect(page.locator(".sure-answer")).to_contain_text("cell (2,2)")


def test_an_input_names_its_element(page):
    show(page, [square(-1)])
    page.locator("canvas").first.hover(position=page.evaluate("spot(0, 3 * 27 + 5)"))
    expect(page.locator(".sure-answer")).to_have_text("An input: a(1,−1,2) = A[1][2] = 6")


def test_play_stops_at_the_end_and_the_buttons_take_one_step(page):
    show(page, explore_array("matmul").view.scenes)
    expect(page.locator("canvas").first).to_be_in_viewport(ratio=1)
    expect(page.locator(".sure-play")).to_be_in_viewport(ratio=1)
    for name, step in ("back", 2), ("forward", 3), ("forward", 4), ("forward", 5):
        page.get_by_label(f"Step {name}").click()
        assert view(page)["step"] == step
    page.locator(".sure-play").click()
    expect(page.locator(".sure-drawing")).to_have_attribute("data-step", "6")
    expect(page.locator(".sure-play")).to_have_text("Play")
    page.locator(".sure-play").click()
    assert view(page)["step"] < 3


def test_a_finger_turns_a_solid_picture_and_two_zoom_it(page):
    show(page, [draw_lattice(load("matmul"), (1, 1, 1))])
    session = page.context.new_cdp_session(page)

    def swipe(*moments):
        for kind, ys in zip(
            ["touchStart", "touchMove", "touchMove", "touchEnd"], [*moments, []], strict=True
        ):
            fingers = [{"x": 180, "y": y, "id": k} for k, y in enumerate(ys)]
            session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})

    swipe([150], [180], [200])
    assert view(page)["panels"][0]["camera"] == pytest.approx([-116, 46])
    swipe([150, 200], [135, 215], [125, 225])
    assert view(page)["panels"][0]["zoom"] == pytest.approx(2)


def test_a_view_can_be_read_and_put_back_and_a_bad_one_is_harmless(page):
    scenes = explore("matmul").view.scenes
    show(page, scenes)
    opening, first = pixels(page), view(page)
    page.get_by_label("Zoom in").first.click()
    for key in "ArrowRight", "Shift+ArrowDown":
        page.locator("canvas").first.press(key)
    page.get_by_role("button", name="a", exact=True).click()
    page.get_by_label("Step back").click()
    saved, seen = view(page), pixels(page)
    assert (saved["step"], saved["hidden"], saved["panels"][0]["zoom"]) == (2, ["a"], 1.5)
    bad = {"step": "x", "hidden": ["<b>"], "panels": [{"zoom": "x", "pan": 3, "camera": None}, 7]}
    for state, picture in (first, opening), (saved, seen), (bad | {"step": 3}, opening), (bad, opening):
        page.evaluate("state => { drawing.view = state }", state)
        assert pixels(page) == picture
    show(page, [replace(scenes[0], hidden=["b"])])
    assert view(page)["hidden"] == ["b"]


def test_zoom_and_full_screen_bring_back_numbers_that_did_not_fit(page):
    show(page, explore_array("matmul", None, (1, 1, 1), N=5).view.scenes)
    note = page.locator(".sure-note").first
    expect(note).to_contain_text("Zoom in")
    for _ in range(3):
        page.get_by_label("Zoom in").first.click()
    expect(note).to_be_empty()
    page.get_by_text("Reset view").click()
    page.set_viewport_size({"width": 1280, "height": 1000})
    page.evaluate("document.body.style.width = '400px'")
    expect(note).to_contain_text("Zoom in")
    page.get_by_text("Full screen").click()
    expect(note).to_be_empty()
    page.keyboard.press("Escape")
    expect(note).to_contain_text("Zoom in")
