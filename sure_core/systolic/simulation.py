"""Runs an array one clock at a time. A cell reads only its own column of storage."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from sure_core.errors import LimitError
from sure_core.execution import Block, unfold
from sure_core.execution.arithmetic import Arithmetic, Array, Formula
from sure_core.model import Equation, Tap
from sure_core.polyhedra import Integers
from sure_core.systolic.routing import PORT, Link, Routing
from sure_core.timing import Report

__all__ = ["MAX_CLOCKS", "run_clocks"]

MAX_CLOCKS = 10**7


class _Agenda:
    """Things to do, each with a step and a kind. Steps are asked for in rising order."""

    def __init__(self, steps: Integers, kinds: Integers) -> None:
        order = steps.argsort(kind="stable")
        steps, kinds = steps[order], kinds[order]
        changes = np.flatnonzero((steps[1:] != steps[:-1]) | (kinds[1:] != kinds[:-1])) + 1
        edges = [0, *changes.tolist(), len(steps)] if len(steps) else []
        self._groups = ((int(steps[a]), int(kinds[a]), order[a:b]) for a, b in pairwise(edges))
        self._next = next(self._groups, None)

    def due(self, step: int) -> Iterator[tuple[int, Integers]]:
        """Each kind that has something to do at this step, and the numbers of those things."""
        while self._next and self._next[0] == step:
            yield self._next[1:]
            self._next = next(self._groups, None)


class _Array:
    """`storage[row, cell]` has a row for the last register of each link, for each word, and for the port."""

    def __init__(
        self, report: Report, routing: Routing, links: Sequence[Link], arithmetic: Arithmetic
    ) -> None:
        self.routing, self.links, self.work, lattice = routing, links, report.work, unfold(report.system)
        self.storage = np.full(
            (len(self.links) + routing.words + 1, routing.cells), np.nan, arithmetic.dtype.storage
        )
        self.trace = np.empty(lattice.size, arithmetic.dtype.storage)
        self.feed = arithmetic.input_values()
        self.trace[lattice.work :] = self.feed
        # One shift register stands for a link in every cell: a stage holds the cells sent to, and the values.
        self.lines: list[deque[list[tuple[Integers, Array]]]] = [
            deque([[]] * max(link.delay - 1, 0)) for link in self.links
        ]
        self.latched: list[list[tuple[Integers, Array]]] = [[] for _ in self.links]
        self.writes = _Agenda(routing.stores[0], np.zeros_like(routing.stores[0]))
        self.outlets: dict[tuple[str, int], list[int]] = {}
        for number, link in enumerate(self.links):
            if link.delay:  # with no register, a value is gone before the next clock
                self.outlets.setdefault((link.variable, link.lane), []).append(number)
        self.operands = {(operand.block, operand.tap): operand for operand in routing.operands}
        self.units: list[tuple[Block[Equation], Formula]] = []
        unit_of = np.empty(lattice.work, np.int32)
        for block in filter(len, lattice.equations):
            unit_of[block.ids] = len(self.units)
            self.units.append(
                (block, arithmetic.formula(block.definition.body, block, partial(self._read, block)))
            )
        self.firings = _Agenda(report.times, unit_of)

    def _read(self, block: Block[Equation], tap: Tap) -> Formula:
        """Fetch an operand from its own cell's column, after any input has entered at the port."""
        routing, storage, operand = self.routing, self.storage, self.operands[block, tap]
        rows = np.where(operand.words < 0, operand.links, len(self.links) + operand.words)
        cell_of, inputs = routing.cell_of[block.ids], block.producers[tap] - self.work
        flat, places = storage.reshape(-1), rows.astype(np.intp) % len(storage) * routing.cells + cell_of
        from_port = rows == PORT

        def fetch(at: Integers) -> Any:
            if len(entering := at[from_port[at]]):
                flat[places[entering]] = self.feed[inputs[entering]]
            return flat[places[at]]

        return fetch

    def clock(self, step: int) -> None:
        """The cells compute from what they hold. Then memories take their writes, and every link shifts."""
        storage, routing = self.storage, self.routing
        sent: list[list[tuple[Integers, Array]]] = [[] for _ in self.lines]
        for unit, ids in self.firings.due(step):
            block, formula = self.units[unit]
            self.trace[ids] = formula(ids - block.start)
            results, cells = self.trace[ids], routing.cell_of[ids]
            for number in self.outlets.get((block.definition.variable, routing.lanes[block]), ()):
                targets = routing.wires[number][cells]
                wired = targets >= 0
                sent[number].append((targets[wired], results[wired]))
        for _, at in self.writes.due(step):
            _, links, cells, words = routing.stores[:, at]
            storage[len(self.links) + words, cells] = storage[links, cells]
        for number, line in enumerate(self.lines):
            for cells, _ in self.latched[number]:
                storage[number][cells] = np.nan
            line.append(sent[number])
            self.latched[number] = line.popleft()
            for cells, values in self.latched[number]:
                storage[number][cells] = values


def run_clocks(report: Report, routing: Routing, links: Sequence[Link], arithmetic: Arithmetic) -> Array:
    """What a probe sees as the array runs: each value by id, inputs included."""
    if report.latency > MAX_CLOCKS:
        cause = f"this array runs for {report.latency:,} clocks; the limit is {MAX_CLOCKS:,}"
        raise LimitError(cause, repair="Use a shorter schedule, or smaller parameters.")
    array, first = _Array(report, routing, links, arithmetic), int(report.steps[0]) if report.latency else 0
    for step in range(first, first + report.latency):
        array.clock(step)
    return array.trace
