"""An editor for `.sure` text, over everything that the engine can say about it."""

from __future__ import annotations

import re
from functools import lru_cache
from itertools import product
from typing import Any

import ipywidgets as widgets
import numpy as np

from sure_core.catalog import KERNELS, load, source
from sure_core.errors import RunError, SpecError, SureError
from sure_core.execution import evaluate, reject_cycles, unfold
from sure_core.language import parse
from sure_core.model import System, Table, dependency_graph, number_text, vector_text
from sure_core.polyhedra import Point
from sure_core.search import Search, search_linear
from sure_core.timing import analyse
from sure_core.views.explorers.designs import array_view
from sure_core.views.explorers.explorer import Explorer, State, View, choice, switch
from sure_core.views.explorers.runs import data_caveats, value_caveats
from sure_core.views.explorers.wavefront import schedule_view
from sure_core.views.scenes.facts import minus_signs, sample_inputs
from sure_core.views.scenes.graph import draw_graph
from sure_core.views.scenes.layout import check_drawable

__all__ = ["MAX_TEXT", "example", "playground"]

MAX_TEXT = 20_000  # characters
_MOST_SHOWN = 24  # elements of one tensor
_MOST_SEARCHED = 200  # pairs of a tap and an equation that it reads
_OWN = "your own"


def example(name: str) -> str:
    """A kernel's text, with its sample data."""
    data = [line for line in str(load(name)).splitlines() if line.startswith("data ")]
    return source(name) + "\n".join(data) + "\n"


@lru_cache(2)
def _checked(text: str) -> System:
    if len(text) > MAX_TEXT:
        cause = f"the playground runs up to {MAX_TEXT:,} characters, and this text has {len(text):,}"
        raise SpecError(cause, repair="Shorten it, or use the sure command.")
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


def _why_no_tau(text: str, flux: bool) -> SureError:
    if not _best(text, flux).proof:
        return SureError("No τ was sought", repair="Type one in the τ box.")
    if flux and _best(text, False).tau:
        return SureError("No τ passes flux", repair="Untick “check flux”.")
    return SureError("No τ exists", repair="The proof is under the picture.")


@lru_cache(2)
def _results(text: str) -> View:
    """The run's table, with its error or its caveats."""
    system = _checked(text)
    made_up = sample_inputs(system)
    rows = [(f"{name} (made up)", _elements(values)) for name, values in made_up.items()]
    caveats, failure = [*data_caveats(system, made_up)], ""
    try:
        values = evaluate(system, made_up)
        outputs = values.outputs()
        caveats += value_caveats(system, made_up, values.array, outputs)
        rows += [(name, _elements(tensor)) for name, tensor in outputs.items()]
    except RunError as error:
        failure = str(error)
        rows.append(("outputs", "none, since the run fails"))
    table = Table("Inputs and outputs" if made_up else "Outputs", [], rows)
    return View(tables=[table], error=failure, caveats=caveats)


def _elements(tensor: Any) -> str:
    """Row by row, with a bar between rows, and a dot for an element that no face writes."""
    width = tensor.shape[-1] if tensor.ndim else 1
    shown = (
        "·" if np.isnan(value) else number_text(value, 10) for value in tensor.flat[:_MOST_SHOWN].tolist()
    )
    text = "".join((", " if n % width else " | ") * (n > 0) + word for n, word in enumerate(shown))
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
    no_tau = _why_no_tau(text, flux) if schedule == "linear" and not chosen else None
    if picture == "array" and chosen:
        axes = (d for d in product((0, 1), repeat=system.rank) if np.dot(d, chosen))
        view = array_view(report, _vector(projection, "a projection") or next(axes, (1,) * system.rank), flux)
    else:
        view = schedule_view(report, flux)
        if picture == "dependency graph":
            view.scenes = [draw_graph(system)]
    view.caveats = results.caveats
    if picture == "array" and not chosen:
        why = no_tau or SureError("The free schedule has no τ", repair="Choose the linear one.")
        view = View(
            view.scenes[:1], f"No array. {why.cause}. {why.repair}", legal=False, caveats=view.caveats
        )
    elif no_tau:
        stand_in = SureError(f"{no_tau.cause}, so the free schedule stands in", repair=no_tau.repair)
        view.caveats = [stand_in, *view.caveats]
    if results.error:
        view.verdict = "The run fails:" if view.legal else view.verdict
        view.legal, view.error = False, results.error
    arcs = ", ".join(
        f"{a.producer} → {a.consumer} {vector_text(a.theta) if a.theta else a.tap}" for a in graph.arcs
    )
    facts = [(graph.table().title, minus_signs(arcs)), ("best τ", minus_signs(best.reason))]
    view.tables = [*results.tables, Table("Arcs and schedules", [], facts)]
    return view


def playground(kernel: str = "axpy") -> Explorer:
    """Edit a system, and see its outputs, graph, schedules and array. It starts from a catalog kernel.

    Each kernel that is edited adds a text to the menu. In a notebook these last only as long as the widget.
    """
    controls = {
        "kernel": choice("start from", [*KERNELS, _OWN], kernel),
        "text": widgets.Textarea(example(kernel), description="system", rows=17),
        "picture": choice("picture", ["wavefront", "array", "dependency graph"]),
        "schedule": choice("schedule", ["linear", "free"]),
        "tau": widgets.Text(description="τ", placeholder="the file's, or the best"),
        "projection": widgets.Text(description="projection", placeholder="the last axis"),
        "flux": switch("check flux", True),
    }
    menu = controls["kernel"]
    texts: dict[str, str] = {}  # the reader's, by their names in the menu

    def show(**state: Any) -> View:
        if state["kernel"] not in KERNELS:
            texts[state["kernel"]] = state["text"]
        try:
            view = _show(**state)
        except SureError as error:
            view = View([], "This cannot be run:", legal=False, error=str(error))
        view.idle = ["projection"] * (state["picture"] != "array") + ["tau"] * (state["schedule"] == "free")
        return view

    def start_from(name: str) -> State:
        text = example(name) if name in KERNELS else texts.get(name, controls["text"].value)
        return {"text": text, "tau": "", "projection": ""}

    def edited(_: str) -> State:
        if menu.value not in KERNELS:
            return {}
        if not texts:
            return {"kernel": _OWN}
        menu.options = [*menu.options, f"{_OWN} {len(texts) + 1}"]
        return {"kernel": menu.options[-1]}

    return Explorer(show, controls, presets={"kernel": start_from, "text": edited})
