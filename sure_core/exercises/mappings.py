"""The checks of the chapters on schedules, arrays and convolution, and of Lab 2."""

from __future__ import annotations

from itertools import product
from typing import Any

import numpy as np

from sure_core.catalog import load
from sure_core.execution import run
from sure_core.exercises.answers import Answers, require
from sure_core.language import parse
from sure_core.model import System
from sure_core.search import search_linear
from sure_core.systolic import Design, map_report, map_to_cells
from sure_core.timing import PerEquation, Report, analyse

_DIAGONAL = """K = 3; N = 20;
    system ((i,j) | 0 <= i < K, 0 <= j < N) { u(i,j) = u(i-1,j-1); }
    input ((i,j) | i = -1, -1 <= j < N) : u(i,j) = 0;
    input ((i,j) | 0 <= i < K, j = -1)  : u(i,j) = 0;"""
_CONVOLUTIONS = {
    "W1": ("convolution", (2, 1), (1, 0)),
    "W2": ("convolution_y_reversed", (1, 2), (1, 0)),
    "R1": ("convolution_x_reversed", (1, -1), (1, -1)),
    "R2": ("convolution", (2, 1), (1, -1)),
}


def shortest(ask: Answers, part: str, system: System, flux: bool = False) -> Report:
    """A τ that is as short as the one that the search finds."""
    return ask.schedule(part, system, search_linear(system, flux=flux).latency, flux=flux)


def array(ask: Answers, report: Report, cells: int) -> Design:
    """An allocation that makes an array of at most so many cells."""
    design = map_report(report, ask("allocation"))
    require(design.cells <= cells, f"the array works, but it has {design.cells} cells, which is too many")
    return design


def _delays(design: Design) -> dict[str, int]:
    return {link.variable: link.delay for link in design.links}


def _filter(name: str, **sizes: int) -> Design:
    kernel, tau, direction = _CONVOLUTIONS[name]
    return map_to_cells(load(kernel, **sizes), tau, direction, flux=False)


def _band_product(d: Any) -> Any:
    return sum(np.pad(np.outer(d.A[k], d.B[k]), (k, d.N - 1 - k)) for k in range(d.N))


def schedules(number: int, ask: Answers) -> None:
    """The exercises of Finding schedules."""
    match number:
        case 1:
            reports = {tau: analyse(load("rod", N=6, K=6), tau) for tau in [(3, 1), (1, 2), (3, 3), (3, 2)]}
            ask.values(latencies={tau: r.latency if r.legal else None for tau, r in reports.items()})
        case 2:
            shortest(ask, "small_K", parse(_DIAGONAL))
            shortest(ask, "small_N", parse(_DIAGONAL).with_parameters(K=20, N=3))
        case 3:
            thetas = {"first": (1, 0), "second": (0, 1), "third": (-2, -3)}
            for left_out in thetas:
                tau = ask(f"without_{left_out}")
                require(np.shape(tau) == (2,) and not np.any(np.mod(tau, 1)), "give a pair of integers")
                for theta in (thetas[name] for name in thetas if name != left_out):
                    require(np.dot(tau, theta) >= 1, f"it gives θ = {theta} a wait of {np.dot(tau, theta)}")
            weights = np.array(ask("weights"), float)
            require(weights.shape == (3,) and all(weights > 0), "give three positive numbers")
            total = weights @ list(thetas.values()) / weights.max()
            require(np.allclose(total, 0), "with these weights, the vectors do not cancel")
        case 4:
            for n in 3, 2, 4, 7:
                report = analyse(system := load("zigzag", N=n), PerEquation(ask("steps")))
                require(report.legal, f"at N = {n}, {report.refusal}")
                require(report.latency == analyse(system).latency, f"legal at N = {n}, but not the shortest")
        case 5:
            rod = ask.system("X[N] R[N]", lambda d: d.X[-1] * np.arange(1, d.N + 1) / d.N, K=400)
            short, long = (search_linear(rod.with_parameters(N=n, K=6), flux=False).latency for n in (12, 30))
            require(short and short == long, "it settles rightly, but no τ has a latency that ignores N")
            shortest(ask, "tau", rod.with_parameters(N=12, K=6))


def arrays(number: int, ask: Answers) -> None:
    """The exercises of From recurrence to array."""
    match number:
        case 1:
            design = map_to_cells(load("matmul", N=3), (1, 2, 3), (0, 1, 0))
            ask.values(stays=design.stationary[0], registers=_delays(design), period=design.period)
        case 2:
            tall = analyse(load("matvec", M=100, N=4), (1, 1, 1))
            lines = {"row": map_report(tall, [(1, 0, 0)]), "column": array(ask, tall, cells=4)}
            ask.values(stays=lines["column"].stationary[0], build=min(lines, key=lambda k: lines[k].cells))
        case 3:

            def cells(M: int, N: int, K: int) -> int:
                return map_to_cells(load("matmul", M=M, N=N, K=K), (1, 1, 1), (1, 1, 1)).cells

            ask.formula("cells", cells, (3, 2, 6), (5, 3), (4, 2))
        case 4:
            design = map_report(ask.schedule("tau", load("matmul", N=3)), [(0, 0, 0)])
            require(design.utilisation == 1, f"it works, but the cell is only {design.utilisation:.0%} busy")
        case 5:
            d = ask("d")
            require(np.shape(d) == (3,) and np.gcd.reduce(d) == 1, "give 3 integers with no common factor")
            tubes = ([(k + i, k + j, k) for i, j, k in product(*[(-1, 0, 1)] * 2, range(n))] for n in (9, 18))
            few, many = (len(np.unique(np.cross(tube, d), axis=0)) for tube in tubes)
            require(few == many, f"the array grows from {few} cells to {many} as N goes from 9 to 18")
            ask.system("A[N][3] B[N][3] C[N+2][N+2]", _band_product)


def convolution(number: int, ask: Answers) -> None:
    """The exercises of Convolution."""
    match number:
        case 1:
            design = map_to_cells(load("convolution"), (3, 1), (1, 0), flux=False)
            ask.values(period=design.period, delays=_delays(design), still_right=design.simulate().matches)
        case 2:
            ask.formula("w1", lambda N, K: _filter("W1", N=N, K=K).utilisation, (5, 8, 20), (2, 3, 4))
            ask.formula("w2", lambda N, K: _filter("W2", N=N, K=K).utilisation, (5, 8, 20), (2, 3, 4))
            ask.values(limits=[1 / (_filter(name).period or 1) for name in ("W1", "W2")])
        case 3:
            data = ask("data")
            sizes = {"N": len(data["X"]), "K": len(data["W"])}
            results = {name: _filter(name, **sizes).simulate(data).outputs["Y"] for name in _CONVOLUTIONS}
            require(np.isfinite([*results.values()]).all(), "keep to numbers whose results are finite")
            require(any(results["W1"] != results["W2"]), "W1 and W2 agree on these, to the last bit")
            ask.values(like_w1={name for name in ("R1", "R2") if all(results[name] == results["W1"])})
        case 4:
            design = map_report(shortest(ask, "tau", load("convolution_x_reversed")), (1, 0))
            ask.values(period=design.period, slow_stream=max("xy", key=_delays(design).__getitem__))
        case 5:

            def distance(d: Any) -> Any:
                return run(load("edit_distance", M=d.M, N=d.N), S=d.S, T=d.T)["D"]

            words = ask.system("S[M] T[N] D[1]", distance).with_parameters(M=7, N=6)
            require("d" in words.variables, "call the variable that holds the distances d")
            design = array(ask, ask.schedule("tau", words), cells=6)
            require(design.period == 1, "it works, but does not take a letter at every step")
            ask.values(registers=sorted(link.delay for link in design.links if link.variable == "d"))


def lab_2(number: int, ask: Answers) -> None:
    """The product of an 8×4 matrix and a 4×3 one."""
    system, axes = load("matmul", M=8, N=3, K=4), dict(zip("ijk", np.identity(3, int), strict=True))
    match number:
        case 1:
            designs = {name: map_to_cells(system, (1, 1, 1), d) for name, d in axes.items()}
            ask.values(cells={name: design.cells for name, design in designs.items()})
            ask.values(steps=designs["i"].latency)
        case 2:
            ask.values(stays={v.upper() for v in array(ask, ask.schedule("tau", system), 12).stationary})
        case 3:
            ask.values(steps=array(ask, ask.schedule("tau", system), cells=3).latency)
        case 4:
            best = min(analyse(system, tau).latency for tau in product((1, 2), (1, 2), (2, 3)))
            report = ask.schedule("tau", system, best)
            require(_delays(map_report(report, axes["i"]))["c"] >= 2, "the link of c has only one register")
            ask.values(period_1={name for name, d in axes.items() if map_report(report, d).period == 1})
