"""Runs an array one clock at a time. A cell reads only its own column of storage."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from sure_core.errors import LimitError, SpecError, nearest
from sure_core.execution import Outputs, Values
from sure_core.execution.arithmetic import Arithmetic
from sure_core.execution.numbers import Array
from sure_core.execution.outputs import collect_outputs
from sure_core.model import Block, Equation, Integers, Table, Tap, unfold
from sure_core.model.display import Tabular
from sure_core.systolic.design import Design
from sure_core.systolic.routing import PORT

__all__ = ["MAX_CLOCKS", "Simulation", "number_text", "simulate"]

MAX_CLOCKS = 10**7


def number_text(value: Any, digits: int = 4) -> str:
    """A value, short enough for a cell."""
    return f"{value + 0:.{digits}g}" if isinstance(value, float | np.floating) else str(value)


@dataclass(frozen=True, repr=False, eq=False)
class Simulation(Tabular):
    """One run of an array. `trace` has what a probe saw: each value by id, inputs included."""

    design: Design
    arithmetic: Arithmetic
    trace: Array
    outputs: Outputs

    @cached_property
    def matches(self) -> bool:
        """Whether the outputs are exactly the evaluator's, which is run only to answer this."""
        with np.errstate(all="ignore"):
            expected = collect_outputs(self.arithmetic, Values(self.arithmetic).array.take)
        pairs = ((self.outputs[name], tensor) for name, tensor in expected.items())
        return all(((a == b) | ((a != a) & (b != b))).all() for a, b in pairs)

    def table(self, *variables: str) -> Table:
        """The space-time table: what each cell computes at each step, for some variables or for all."""
        system = self.design.system
        for unknown in sorted(set(variables) - set(system.variables)):
            raise SpecError(f"no equation defines '{unknown}'", repair=nearest(unknown, system.variables))
        shown = variables or system.variables

        def entry(value: int) -> str:
            variable = unfold(system).block_of(value).definition.variable
            return (f"{variable}=" * (len(shown) > 1) + number_text(self.trace[value])) * (variable in shown)

        return self.design.timetable(entry)


class _Agenda:
    """Things to do, grouped by their step. Steps are asked for in rising order."""

    def __init__(self, steps: Integers) -> None:
        self._order = steps.argsort(kind="stable")
        self._steps, self._starts = np.unique(steps[self._order], return_index=True)
        self._starts, self._next = np.append(self._starts, len(steps)), 0

    def due(self, step: int) -> Integers | None:
        if self._next == len(self._steps) or self._steps[self._next] != step:
            return None
        self._next += 1
        return self._order[self._starts[self._next - 1] : self._starts[self._next]]


class _Array:
    """`storage[row, cell]` has a row for the last register of each link, for each word, and for the port."""

    def __init__(self, design: Design, arithmetic: Arithmetic) -> None:
        self.design, routing, lattice = design, design.routing, unfold(design.system)
        self.storage = np.full(
            (len(design.links) + routing.words + 1, design.cells), np.nan, arithmetic.numbers.dtype
        )
        self.trace = np.empty(lattice.size, arithmetic.numbers.dtype)
        self.feed = arithmetic.input_values()
        self.trace[lattice.work :] = self.feed
        # One shift register stands for a link in every cell: a stage holds the cells sent to, and the values.
        self.lines: list[deque[list[tuple[Integers, Array]]]] = [
            deque([[]] * max(link.delay - 1, 0)) for link in design.links
        ]
        self.latched: list[list[tuple[Integers, Array]]] = [[] for _ in design.links]
        self.writes = _Agenda(routing.stores[0])
        self.units = [
            (
                block,
                _Agenda(design.report.times[block.ids]),
                self._formula(arithmetic, block),
                list(self._outlets(block)),
            )
            for block in filter(len, lattice.equations)
        ]

    def _outlets(self, block: Block[Equation]) -> Iterator[int]:
        for number, link in enumerate(self.design.links):
            # With no register, a value is gone before the next clock.
            if link.delay and (link.variable, link.lane) == (
                block.definition.variable,
                self.design.routing.lanes[block],
            ):
                yield number

    def _formula(self, arithmetic: Arithmetic, block: Block[Equation]) -> Any:
        design, storage = self.design, self.storage
        cell_of, operands = (
            design.cell_of[block.ids],
            {o.tap: o for o in design.routing.operands if o.block is block},
        )

        def read(tap: Tap) -> Any:
            operand = operands[tap]
            rows = np.where(operand.words < 0, operand.links, len(design.links) + operand.words)
            inputs = block.producers[tap] - design.report.work

            def fetch(at: Integers) -> Any:
                row, cells = rows[at], cell_of[at]
                outside = row == PORT
                storage[PORT, cells[outside]] = self.feed[inputs[at[outside]]]
                return storage[row, cells]

            return fetch

        return arithmetic.formula(block.definition.body, block, read)

    def clock(self, step: int) -> None:
        """The cells compute from what they hold. Then memories take their writes, and every link shifts."""
        design, storage = self.design, self.storage
        sent: list[list[tuple[Integers, Array]]] = [[] for _ in self.lines]
        for block, agenda, formula, outlets in self.units:
            if (at := agenda.due(step)) is not None:
                results = np.empty(len(at), storage.dtype)
                results[:] = formula(at)
                self.trace[block.start + at] = results
                cells = design.cell_of[block.start + at]
                for number in outlets:
                    targets = design.routing.wires[number][cells]
                    wired = targets >= 0
                    sent[number].append((targets[wired], results[wired]))
        if (at := self.writes.due(step)) is not None:
            _, links, cells, words = design.routing.stores[:, at]
            storage[len(design.links) + words, cells] = storage[links, cells]
        for number, line in enumerate(self.lines):
            for cells, _ in self.latched[number]:
                storage[number, cells] = np.nan
            line.append(sent[number])
            self.latched[number] = line.popleft()
            for cells, values in self.latched[number]:
                storage[number, cells] = values


def simulate(design: Design, arithmetic: Arithmetic) -> Simulation:
    """`Design.simulate`, for inputs that are already prepared."""
    if design.latency > MAX_CLOCKS:
        cause = f"this array runs for {design.latency:,} clocks; the limit is {MAX_CLOCKS:,}"
        raise LimitError(cause, repair="Use a shorter schedule, or smaller parameters.")
    with np.errstate(all="ignore"):
        array = _Array(design, arithmetic)
        first = int(design.report.steps[0]) if design.latency else 0
        for step in range(first, first + design.latency):
            array.clock(step)
        return Simulation(design, arithmetic, array.trace, collect_outputs(arithmetic, array.trace.take))
