"""The checks of Foundations, axpy, scal and Lab 1. They need no wing but the catalog."""

from __future__ import annotations

from itertools import combinations, product
from typing import Any

import numpy as np

from sure_core.catalog import load, source
from sure_core.execution import run
from sure_core.exercises.answers import Answers, require, shift
from sure_core.language import parse
from sure_core.model import System, dependency_graph
from sure_core.timing import Report, analyse

_N = 4, 5, 9


def _shortest(ask: Answers, system: System, flux: bool = False) -> Report:
    """These chapters have no search yet, so the best is that of the small τ."""
    reports = (analyse(system, tau, flux=flux) for tau in product(range(-3, 4), repeat=system.rank))
    return ask.schedule("tau", system, min((r.latency for r in reports if r.legal), default=None), flux=flux)


def _resized(report: Report, **sizes: int) -> Report:
    return analyse(report.system.with_parameters(**sizes), report.schedule, flux=False)


def _element(text: str, **data: int) -> Any:
    return run(parse(text), data)["R"][0]


def foundations(number: int, ask: Answers) -> None:
    """The route count has the arrows of the mesh, and with its diagonal street those of the rod."""
    match number:
        case 1:
            taps = {"v(i-2,j+1)": lambda i, j: (i - 2, j + 1), "v(j,i)": lambda i, j: (j, i)}
            taps["v(i-1,0)"] = lambda i, j: (i - 1, 0)
            ask.values(thetas={name: shift(tap, np.ndindex(4, 4)) for name, tap in taps.items()})
        case 2:
            ranges = _N, (1, 2), (1, 3)
            ask.formula("latency", lambda N, ti, tj: analyse(load("mesh", N=N), (ti, tj)).latency, *ranges)
        case 3:
            streets = load("rod", N=4, K=4)
            ask.values(legal=analyse(streets, (1, 1), flux=False).legal)
            ask.values(latency=_shortest(ask, streets).latency)
        case 4:
            pairs = combinations([(1, 0), (0, 1), (-1, 0)], 2)
            ask.values(clash=next({a, b} for a, b in pairs if not np.add(a, b).any()))
        case 5:
            powers = ask.system("X[N] K P[N]", lambda d: d.X**d.K)
            report = _shortest(ask, powers.with_parameters(N=5, K=3))
            ask.formula("latency", lambda N, K: _resized(report, N=N, K=K).latency, _N, (2, 7))


def axpy(number: int, ask: Answers) -> None:
    """The exercises of axpy."""
    match number:
        case 1:
            refusals = {tau: analyse(load("axpy"), tau).refusal for tau in [(3, 1), (1, 0), (-1, 2)]}
            faces = {tau: getattr(refusal, "faces", ()) for tau, refusal in refusals.items()}
            ask.values(faults={tau: {face.tensor.name for face in faces[tau]} for tau in faces})
        case 2:
            text = source("axpy").replace("j < 2", "j < 5").replace("j = 1)", "j = 4)")
            carried, data = text.replace("x(i,j) = 0;", "x(i,j) = x(i,j-1);"), [(2, 3), (5, 7), (10, 20)]
            ask.formula("result", lambda alpha, x, y: _element(text, Alpha=alpha, X=x, Y=y), *data)
            ask.formula("latency", lambda N: analyse(parse(text).with_parameters(N=N), (1, 1)).latency, _N)
            ask.formula("carried", lambda alpha, x, y: _element(carried, Alpha=alpha, X=x, Y=y), *data)
        case 3:
            time = analyse(load("axpy", N=8)).time
            ask.formula("a", lambda i, j: time("a", i, j), range(8), range(2))
            ask.formula("x", lambda i: time("x", i, 0), range(8))
            ask.formula("y", lambda i: time("y", i, 0), range(8))
        case 4:
            names = "dot", "matvec", "matmul"
            own = {k: [analyse(load(k, N=n), load(k).tau) for n in (4, 8, 16)] for k in names}
            ask.values(peaks={k: [report.peak_live for report in own[k]] for k in names})
            ask.values(free_wins={k for k in names if analyse(load(k, N=16)).latency < own[k][2].latency})
        case 5:
            scaling = ask.system("Alpha[N] X[N] Y[N] R[N]", lambda d: d.Alpha * d.X + d.Y)
            report = _shortest(ask, scaling.with_parameters(N=5), flux=True)
            ask.formula("peak", lambda N: _resized(report, N=N).peak_live, _N)


def scal(number: int, ask: Answers) -> None:
    """The exercises of scal."""
    system = load("scal", N=4)
    match number:
        case 1:
            text = source("scal").replace("r(i,j) = 0", "r(i,j) = 1")
            ask.formula("result", lambda alpha, x: _element(text, Alpha=alpha, X=x), (2, 3), (5, 7))
            ask.values(noticed=not analyse(parse(text), (1, 1)).legal)
        case 2:
            ask.values(most_x=analyse(system, (1, 1)).peak_live_by_variable["x"])
            tau = ask("schedule")
            peaks = analyse(system, None if str(tau).lower() == "free" else tuple(tau)).peak_live_by_variable
            require(peaks == {"a": 5, "x": 4, "r": 2}, f"its variables peak at {peaks}")
        case 3:
            reports = [analyse(load("scal", N=12), tau) for tau in product(range(1, 5), repeat=2)]
            peak, latency = min((report.peak_live, report.latency) for report in reports)
            report = ask.schedule("tau", load("scal", N=12))
            require(report.peak_live <= peak, "legal, but another τ holds fewer values")
            require(report.latency <= latency, "its peak is the least, but a faster τ has that peak too")
            ask.values(peak=peak)
        case 4:

            def at_risk(report: Report) -> list[int]:
                return [k for k in range(4) if report.time("r", 3 - k, 1) <= report.time("r", k, 0)]

            ask.values(may_share=not at_risk(analyse(system, (1, 1))))
            lost = at_risk(ask.schedule("tau", system))
            require(not lost, f"legal, but the elements {lost} are not read before they are overwritten")
        case 5:
            exact = ask.system("Alpha[1] X[N] R[N]", lambda d: d.Alpha * d.X).with_parameters(N=4)
            for alpha, x in (3.0, -0.0), (-3.0, 0.0), (3.0, 0.0), (np.inf, 2.0), (2.0, -np.inf):
                for got in run(exact, Alpha=alpha, X=x)["R"]:
                    require(str(got) == str(alpha * x), f"{alpha} times {x} gives {got}, and not {alpha * x}")
            report = ask.schedule("tau", exact)
            ask.values(work=report.work, peak=report.peak_live)


def lab_1(number: int, ask: Answers) -> None:
    """Every part is about the reader's own system."""
    system = ask.system("Alpha[1] Beta[1] X[N] Y[N] R[N]", lambda d: d.Alpha * d.X + d.Beta * d.Y)
    match number:
        case 2:
            ask.values(arcs={(a.producer, a.consumer, a.theta) for a in dependency_graph(system).arcs})
        case 3:
            for part, tau in ("linear", (1, 1)), ("free", None):
                reports = {n: analyse(system.with_parameters(N=n), tau, flux=False) for n in (4, 40)}
                ask.values(**{part: {n: (r.latency, r.peak_live) for n, r in reports.items()}})
        case 4:
            refusal = analyse(system, tau := tuple(ask("tau"))).refusal
            require(hasattr(refusal, "faces"), "this τ passes the flux test")
            ask.values(legal_without_flux=analyse(system, tau, flux=False).legal)
