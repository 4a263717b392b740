import numpy as np
import pytest

from sure_core import SpecError, load
from sure_core.catalog import KERNELS
from sure_core.views import Labels, Lines, draw_errors, draw_slice, explore_convergence


def curves(explorer):
    (scene,) = explorer.view.scenes
    return {layer.name: np.asarray(layer.points) for layer in scene.layers if isinstance(layer, Lines)}


@pytest.mark.parametrize(
    ("matrix", "dominance", "verdict"),
    [
        ("negative", 1.5, "A is diagonally dominant. Jacobi converges; Gauss–Seidel converges."),
        ("negative", 1.0, "A is not diagonally dominant. Jacobi stalls; Gauss–Seidel stalls."),
        ("negative", 0.8, "A is not diagonally dominant. Jacobi diverges; Gauss–Seidel diverges."),
        ("positive", 0.8, "A is not diagonally dominant. Jacobi diverges; Gauss–Seidel converges."),
        ("skew", 0.9, "A is not diagonally dominant. Jacobi converges; Gauss–Seidel diverges."),
    ],
)
def test_the_verdict_agrees_with_the_curves(matrix, dominance, verdict):
    explorer = explore_convergence()
    explorer.restore({"matrix": matrix, "dominance": dominance, "K": 30})
    assert explorer.view.verdict == verdict
    for name, points in curves(explorer).items():
        growth = points[-1, 1] / points[15, 1]
        assert (growth < 0.5, growth > 2) == (f"{name} converges" in verdict, f"{name} diverges" in verdict)


def test_a_sweep_is_as_wide_as_its_steps():
    explorer = explore_convergence("steps")
    explorer.restore({"N": 6})
    assert {name: points[1, 0] for name, points in curves(explorer).items()} == {
        "Jacobi": 11,
        "Gauss–Seidel": 21,
    }


def test_every_control_changes_the_curves_at_both_ends():
    for name, control in explore_convergence().controls.items():
        seen = set()
        for value in getattr(control, "options", None) or (control.min, control.max):
            explorer = explore_convergence()
            explorer.controls[name].value = value
            assert not explorer.view.error
            seen.add(str(curves(explorer)))
        assert len(seen) > 1


def test_a_slice_draws_each_gather_from_the_diagonal():
    (arrows, *others) = (n for n in draw_slice(load("jacobi", N=4), ["x"]).layers if isinstance(n, Lines))
    paths = np.concatenate([layer.points for layer in (arrows, *others)])
    ends = {(*np.rint(path[0]), *np.rint(path[-1])) for path in paths}
    assert arrows.dashed
    assert ends == {(j, -j, j, -i) for i in range(4) for j in range(4) if i != j}


def test_a_slice_shows_the_steps_of_a_schedule():
    steps = draw_slice(
        load("jacobi_systolic", N=4),
        ["xx"],
        layer=2,
        schedule=KERNELS["jacobi_systolic"].schedules["fastest"],
    ).layers[-1]
    assert isinstance(steps, Labels)
    assert all(t == 7 * 2 + 4 + abs(x + y) for (x, y), t in zip(steps.points, steps.texts, strict=True))


@pytest.mark.parametrize(
    ("name", "variable", "layer", "message"),
    [("jacobi", "ac", 0, "Did you mean 'acc'"), ("jacobi", "x", 8, "no layer 8"), ("axpy", "x", 0, "rank 3")],
)
def test_a_slice_refuses_what_is_not_there(name, variable, layer, message):
    with pytest.raises(SpecError, match=message):
        draw_slice(load(name), [variable], layer=layer)


def test_a_diverging_curve_keeps_its_slope_to_the_top_of_the_chart():
    (line, _) = draw_errors({"run": 30.0 ** np.arange(9)}).layers
    x, y = np.transpose(line.points)
    assert y[-1] == 1e6
    assert y == pytest.approx(30**x)
