from itertools import product

import numpy as np
import pytest
from matplotlib.path import Path

from sure_core import SpecError, analyse, load, parse
from sure_core.views import Labels, Lines, draw_cone, draw_timetable, explore, explore_cone
from tests.interpreter import Interpreter

# Its dependences allow some τ, and the face at j = N refuses them all.
OPEN_ROD = parse("""N = 4;
    system ((i,j) | 0 <= i,j < N) { u(i,j) = u(i,j-1) + u(i-1,j+1); }
    input ((i,j) | i = -1, 0 <= j < N) : u(i,j) = 1;
    input ((i,j) | 0 <= i < N, j = -1) : u(i,j) = 0;
    input ((i,j) | -1 <= i < N, j = N) : u(i,j) = 1;""")
SYSTEMS = {
    "rod": load("rod", N=4, K=3),
    "axpy": load("axpy"),
    "open rod": OPEN_ROD,
    "half-plane": parse(
        "system ((i,j) | 0 <= j <= i < 4) { u(i,j | j = 0) = 1; u(i,j | j > 0) = u(i,j-1); }"
    ),
    "no reads": parse("system ((i,j) | 0 <= i,j < 3) { u(i,j) = 1; }"),
    "same point": parse("system ((i,j) | 0 <= i,j < 3) { u(i,j) = 1; v(i,j) = u(i,j); }"),
}
TAUS = list(product(range(-4, 5), repeat=2))


def printed(scene):
    (labels,) = (layer for layer in scene.layers if isinstance(layer, Labels))
    numbers = (int(str(text).replace("−", "-")) for text in labels.texts)
    return dict(zip(map(tuple, labels.points.tolist()), numbers, strict=True))


def named(scene, name):
    return next(layer.points for layer in scene.layers if layer.name.startswith(name))


@pytest.mark.parametrize("flux", [True, False])
@pytest.mark.parametrize("name", SYSTEMS)
def test_the_cone_prints_and_shades_exactly_the_tau_that_the_legality_test_accepts(name, flux):
    scene = draw_cone(SYSTEMS[name], flux=flux)
    reports = {tau: analyse(SYSTEMS[name], tau, flux=flux) for tau in TAUS}
    legal = {tau: report.latency for tau, report in reports.items() if report.legal}
    assert printed(scene) == legal
    around = 0.01 * np.array([(1, 0), (0, 1), (-1, 0), (0, -1)])  # a τ on a wall is not inside
    wedges = [Path(wedge) for wedge in named(scene, "legal τ")]
    assert {tau for tau in TAUS for wedge in wedges if wedge.contains_points(tau + around).all()} == {*legal}


def test_crosses_mark_the_tau_that_only_flux_refuses():
    crosses = named(draw_cone(OPEN_ROD), "fails flux")
    assert set(map(tuple, crosses.tolist())) == {(i, j) for i, j in TAUS if i > j > 0}


@pytest.mark.parametrize(("tau", "colour"), [((2, 1), "good"), ((1, 1), "bad")])
def test_the_ring_gives_the_verdict(tau, colour):
    ring = draw_cone(SYSTEMS["rod"], tau).layers[-1]
    assert isinstance(ring, Lines)
    assert ring.colour == colour
    assert ring.points[:-1].mean(axis=0) == pytest.approx(tau)


@pytest.mark.parametrize("tau", [(2, 1), (1, 1), (-1, -3), (0, 0)])
def test_the_timetable_agrees_with_the_plain_interpreter(tau):
    plain = Interpreter(SYSTEMS["rod"])
    times = plain.linear_times(tau)
    scene = draw_timetable(analyse(SYSTEMS["rod"], tau))
    assert printed(scene) == {point: step for (_, point), step in times.items()}
    early = [(q[1], p[1]) for p, sources in plain.reads.items() for q in sources if times[q] >= times[p]]
    arrows = named(scene, "read too early").round().astype(int).tolist()
    assert sorted((tuple(tail), tuple(head)) for tail, head in arrows) == sorted(early)


def test_a_point_with_several_values_shows_its_last():
    assert set(printed(draw_timetable(analyse(SYSTEMS["same point"]))).values()) == {1}


def test_other_ranks_are_refused():
    for draw, subject in (draw_cone, load("matmul")), (draw_timetable, analyse(load("matmul"))):
        with pytest.raises(SpecError, match="needs two indices, and matmul has 3"):
            draw(subject)


@pytest.mark.parametrize(
    ("state", "verdict", "figures"),
    [
        ({"N": 9}, "✓ τ = (2,1) is legal", {"latency": 25, "shortest τ": "(2,1) in 25 steps"}),
        ({"tau_i": 4}, "✓ τ = (4,1) is legal", {"latency": 26, "free latency": 15}),
        ({"tau_j": 2}, "✗ τ = (2,2) is refused: the dependence u → u, θ = (1,−1), fails", {}),
        ({"system": "open"}, "✗ τ = (2,1) is refused: flux fails", {"shortest τ": "none"}),
        ({"system": "open", "flux": False}, "✓ τ = (2,1) (flux unchecked) is legal.", {"latency": 16}),
        ({"flux": False}, "✓ τ = (2,1) (flux unchecked) is legal.", {"latency": 16}),
    ],
)
def test_every_control_changes_the_picture(state, verdict, figures):
    explorer = explore_cone({"rod": "rod", "open": OPEN_ROD}, (2, 1))
    before = explorer.drawing.picture
    for name, value in state.items():
        explorer.controls[name].value = value
    assert explorer.view.headline.startswith(verdict)
    assert figures.items() <= explorer.view.figures.items()
    assert explorer.drawing.picture != before


@pytest.mark.parametrize("flux", [True, False])
@pytest.mark.parametrize("tau", [(2, 1), (1, -1), (0, 0)])
def test_the_verdict_is_the_common_explorers(tau, flux):
    cone = explore_cone({"open": OPEN_ROD}, tau, N=4)
    cone.restore({"flux": flux})
    assert cone.view.headline == explore(OPEN_ROD, tau, flux=flux).view.headline
