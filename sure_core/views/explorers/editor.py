"""An editor for `.sure` text, over everything that the engine can say about it."""

from __future__ import annotations

import re
from functools import lru_cache
from itertools import islice, product
from typing import Any

import ipywidgets as widgets
import numpy as np

from sure_core.catalog import KERNELS, load, source
from sure_core.errors import RefusedError, RunError, SpecError, SureError
from sure_core.execution import reject_cycles, run, unfold
from sure_core.language import parse
from sure_core.model import System, Table, dependency_graph, number_text, vector_text
from sure_core.polyhedra import Point
from sure_core.search import Search, search_linear
from sure_core.timing import analyse
from sure_core.views.explorers.designs import array_view, sample_inputs
from sure_core.views.explorers.explorer import MAX_TEXT, Explorer, State, View, choice, switch
from sure_core.views.explorers.wavefront import schedule_view
from sure_core.views.scenes.graph import draw_graph
from sure_core.views.scenes.lattice import minus_signs
from sure_core.views.scenes.layout import check_drawable

__all__ = ["playground"]

_MOST_SHOWN = 24  # elements of one tensor
_MOST_SEARCHED = 200  # pairs of a tap and an equation that it reads
_OWN = "your own"


def _example(name: str) -> str:
    """A kernel's text, with its sample data."""
    data = [line for line in str(load(name)).splitlines() if line.startswith("data ")]
    return source(name) + "\n".join(data) + "\n"


@lru_cache(2)
def _checked(text: str) -> System:
    system = parse(text, "editor")
    check_drawable(system)
    reject_cycles(system)
    return system


@lru_cache(4)
def _best(text: str, flux: bool) -> Search:
    system = _checked(text)
    reads = unfold(system).pieces_read.values()
    if sum(len(pieces) for taps in reads for pieces in taps.values()) > _MOST_SEARCHED:
        return Search(system, "not sought: there are too many reads for a page. Use the sure command.")
    return search_linear(system, flux=flux)


@lru_cache(2)
def _results(text: str) -> Table:
    system = _checked(text)
    made_up = sample_inputs(system)
    rows = [(f"{name} (made up: no data of its size)", _elements(values)) for name, values in made_up.items()]
    try:
        rows += [(name, _elements(values)) for name, values in run(system, made_up).items()]
    except (RefusedError, RunError) as error:
        rows.append(("the run failed", error.cause))
    return Table("Inputs and outputs" if made_up else "Outputs", [], rows)


def _elements(tensor: Any) -> str:
    """Row by row, with a bar between rows."""
    width = tensor.shape[-1] if tensor.ndim else 1
    shown = enumerate(islice(np.ravel(tensor).tolist(), _MOST_SHOWN))
    text = "".join((", " if n % width else " | ") * (n > 0) + number_text(value, 10) for n, value in shown)
    return minus_signs(text) + f", … ({tensor.size:,} in all)" * bool(tensor.size > _MOST_SHOWN)


def _vector(text: str, what: str) -> Point | None:
    """The integers in a box, or None if it is empty."""
    words = re.split(r"\s*,\s*|\s+", text.replace("−", "-").strip("()[] "))
    if words != [""] and not all(re.fullmatch(r"[+-]?[0-9]{1,2}", word) for word in words):
        raise SpecError(
            f"{what} is a list of integers below 100, not {text!r:.40}", repair="Write it as in 1, 1."
        )
    return tuple(map(int, filter(None, words))) or None


def _show(text: str, tau: str, projection: str, schedule: str, picture: str, flux: bool, **_: str) -> View:
    system = _checked(text)
    results, best, graph = _results(text), _best(text, flux), dependency_graph(system)
    chosen = None if schedule == "free" else _vector(tau, "τ") or system.tau or best.tau
    report = analyse(system, chosen, flux=flux)
    if picture == "array":
        axes = (d for d in product((0, 1), repeat=system.rank) if np.dot(d, chosen or d))
        view = array_view(report, _vector(projection, "a projection") or next(axes, (1,) * system.rank), flux)
    else:
        view = schedule_view(report, flux)
        if picture == "dependency graph":
            view.scenes = [draw_graph(system)]
    arcs = ", ".join(
        f"{a.producer} → {a.consumer} {vector_text(a.theta) if a.theta else a.tap}" for a in graph.arcs
    )
    facts = [(graph.table().title, minus_signs(arcs)), ("best τ", minus_signs(best.reason))]
    view.tables = [results, Table("Arcs and schedules", [], facts)]
    return view


def playground(kernel: str = "axpy") -> Explorer:
    """Edit a system, and see its outputs, graph, schedules and array. It starts from a catalog kernel."""
    controls = {
        "kernel": choice("start from", [*KERNELS, _OWN], kernel),
        "text": widgets.Textarea(_example(kernel), description="system", rows=17),
        "picture": choice("picture", ["wavefront", "array", "dependency graph"]),
        "schedule": choice("schedule", ["linear", "free"]),
        "tau": widgets.Text(description="τ", placeholder="the file's, or the best"),
        "projection": widgets.Text(description="projection", placeholder="the last axis"),
        "flux": switch("check flux", True),
    }

    texts = {_OWN: ""}  # the reader's last edit, kept while they look at a kernel

    def show(**state: Any) -> View:
        if state["kernel"] == _OWN:
            texts[_OWN] = state["text"]
        try:
            if len(state["text"]) > MAX_TEXT:
                raise SpecError(f"the editor holds {MAX_TEXT:,} characters", repair="Use the sure command.")
            view = _show(**state)
        except SureError as error:
            view = View([], "This cannot be run:", legal=False, error=str(error))
        view.idle = ["projection"] * (state["picture"] != "array") + ["tau"] * (state["schedule"] == "free")
        return view

    def start_from(name: str) -> State:
        text = texts[_OWN] or controls["text"].value if name == _OWN else _example(name)
        return {"text": text, "tau": "", "projection": ""}

    return Explorer(show, controls, presets={"kernel": start_from, "text": lambda _: {"kernel": _OWN}})
