"""Work, latency and peak memory as formulas in the parameters. SymPy loads with this module."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any

import sympy

from sure_core.errors import LimitError, SpecError, nearest
from sure_core.execution import count_values
from sure_core.model import System, Table, Tabular
from sure_core.polyhedra import Affine, Point, minus, units
from sure_core.polyhedra.affine import is_whole
from sure_core.search.all_sizes import AllSizes
from sure_core.search.summation import Nests
from sure_core.timing import Linear, Report, ScheduleLike, analyse, as_schedule

__all__ = ["ClosedForm", "ClosedForms", "closed_forms"]

_PERIODS, _STARTS = (1, 2, 3, 4), (1, 2, 3, 4, 6, 9)
_LARGEST = {1: 32, 2: 10, 3: 6}  # the last size measured, by the number of parameters
_MOST_VALUES_IN_ALL = 2 * 10**7
_SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


@dataclass(frozen=True)
class ClosedForm:
    """A SymPy formula in some parameters, or None if none was found, and a label that says where it holds."""

    formula: Any
    label: str
    parameters: tuple[str, ...] = ()
    checked: frozenset[Point] | None = field(default=None, repr=False)  # None if it is proved for every size

    def at(self, /, **sizes: int) -> int:
        """The formula's value at a size where it is proved, or was checked."""
        if self.formula is None:
            raise SpecError(f"there is no formula: {self.label}", repair="Measure that size with analyse().")
        for name in sorted(set(sizes) - set(self.parameters)):
            repair = f"Name it when you ask for the formulas, as in closed_forms(system, tau, {name!r})."
            raise SpecError(
                f"the formula is in {', '.join(self.parameters) or 'no parameter'}, not in {name}",
                repair=repair,
            )
        for name in self.parameters:
            if name not in sizes and (self.checked or self.formula.has(sympy.Symbol(name))):
                raise SpecError(
                    f"the formula needs a value for {name}", repair=f"Pass it, as in at({name}=8)."
                )
        size = tuple(sizes.get(name, 1) for name in self.parameters)
        if not all(is_whole(n) and n >= 1 for n in size) or (self.checked and size not in self.checked):
            cause = (
                f"the formula is not known to hold at {_size_text(self.parameters, size)}: it is {self.label}"
            )
            raise SpecError(cause, repair="Measure that size with analyse().")
        return int(self.formula.subs({sympy.Symbol(name): int(n) for name, n in sizes.items()}))

    def __str__(self) -> str:
        if isinstance(self.formula, sympy.Piecewise):
            return "; ".join(f"{_plain(piece)} if {_residues(when)}" for piece, when in self.formula.args)
        return "none found" if self.formula is None else _plain(self.formula)


def _plain(formula: Any) -> str:
    """`3N² − 2K·N`, where SymPy prints `3*N**2 - 2*K*N`."""
    text = re.sub(r"\*\*([0-9]+)", lambda power: power[1].translate(_SUPERSCRIPTS), str(formula))
    return re.sub(r"(\b[0-9]+)\*|\*(?=\()", r"\1", text).replace("*", "·").replace("-", "−")


def _residues(condition: Any) -> str:
    tests = sorted(condition.atoms(sympy.Eq), key=str)
    return " and ".join(f"{test.lhs.args[0]} mod {test.lhs.args[1]} = {test.rhs}" for test in tests)


@dataclass(frozen=True, repr=False)
class ClosedForms(Tabular):
    """The three costs of one schedule."""

    subject: str
    work: ClosedForm
    latency: ClosedForm
    peak_live: ClosedForm

    def table(self) -> Table:
        """Each formula beside its label."""
        forms = {"work": self.work, "latency": self.latency, "peak live": self.peak_live}
        rows = [(name, form, form.label) for name, form in forms.items()]
        return Table(self.subject, ["cost", "formula", "standing"], rows)


def closed_forms(
    system: System, tau: ScheduleLike = None, *parameters: str, flux: bool = True
) -> ClosedForms:
    """The costs of a legal schedule as formulas in the named parameters; the others keep their definitions.

    By default they are the whole numbers that the file sets and that the geometry depends on.
    A formula is derived, and then holds at every size, or it is fitted to the sizes that its label lists.
    """
    schedule = as_schedule(tau)
    present = analyse(system, schedule, flux=flux)
    present.require_legal()
    for name in map(str, parameters):
        if not isinstance(system.sizes.get(name), int):
            whole = [known for known, size in system.sizes.items() if isinstance(size, int)]
            raise SpecError(f"{system.name} has no whole parameter '{name}'", repair=nearest(name, whole))
    sizes = AllSizes(system, tuple(dict.fromkeys(parameters)))
    names, nests = sizes.free, Nests(sizes)
    derived = {"work": nests.work()}
    if isinstance(schedule, Linear) and sizes.legal(
        [Affine.dot(schedule.tau, system.indices)] * len(system.equations)
    ):
        derived["latency"] = nests.latency(schedule.tau)
    here = tuple(int(system.sizes[name]) for name in names)
    measured = dict(_measure(present, names, flux)) | {here: _costs(present)}
    degree = max(system.rank, sympy.total_degree(derived["work"] or 0))
    # A schedule that was found at one size often fails at a larger.
    failure = next(
        (size for size, costs in measured.items() if len(costs) == 1 and max(size) > max(here)), None
    )

    def form(cost: str) -> ClosedForm:
        if (formula := derived.get(cost)) is not None:
            return ClosedForm(
                sympy.factor(formula), "derived" + f", for {', '.join(names)} ≥ 1" * bool(names), names
            )
        if not names:
            return ClosedForm(sympy.Integer(measured[here][cost]), "measured")
        if not failure or cost == "work":
            return _fit(
                {size: costs[cost] for size, costs in measured.items() if cost in costs}, names, degree
            )
        kept = {size: costs.get(cost) for size, costs in measured.items() if max(size) < max(failure)}
        fitted = _fit(kept, names, degree)
        return replace(fitted, label=f"{fitted.label}; the schedule fails at {_size_text(names, failure)}")

    return ClosedForms(f"{system.name} under {schedule}", form("work"), form("latency"), form("peak_live"))


def _size_text(names: Sequence[str], size: Point) -> str:
    return ", ".join(f"{name} = {n!r:.40}" for name, n in zip(names, size, strict=True))


def _costs(report: Report) -> dict[str, int]:
    timed = {"latency": report.latency, "peak_live": report.peak_live} if report.legal else {}
    return {"work": report.work, **timed}


def _measure(present: Report, names: Sequence[str], flux: bool) -> Iterator[tuple[Point, dict[str, int]]]:
    """The costs at every valid size in a box, which grows until it is large enough or too costly."""
    values = 0
    for largest in range(1, 1 + _LARGEST.get(len(names), 0)):
        shell = {}
        for size in (size for size in product(range(1, largest + 1), repeat=len(names)) if largest in size):
            try:
                sized = present.system.with_parameters(**dict(zip(names, size, strict=True)))
                if (values := values + count_values(sized)) > _MOST_VALUES_IN_ALL:
                    return
                shell[size] = _costs(analyse(sized, present.schedule, flux=flux))
            except LimitError:
                return
            except SpecError:
                continue  # not every size is valid
        yield from shell.items()


def _fit(measured: Mapping[Point, int | None], names: tuple[str, ...], degree: int) -> ClosedForm:
    """The plainest formula for every measurement from some size on: a polynomial, or one for each residue."""
    symbols = [sympy.Symbol(name) for name in names]
    for period, start in product(_PERIODS, _STARTS):
        pieces = []
        for origin in product(range(start, start + period), repeat=len(names)):
            if (polynomial := _fit_class(measured, symbols, origin, period, degree)) is None:
                break
            residues = (sympy.Eq(x % period, n % period) for x, n in zip(symbols, origin, strict=True))
            pieces.append((polynomial, sympy.And(*residues)))
        else:
            checked = frozenset(size for size in measured if min(size) >= start)
            formula = pieces[0][0] if period == 1 else sympy.Piecewise(*pieces)
            return ClosedForm(
                formula, f"fitted; checked for {_sizes_text(names, checked, start)}", names, checked
            )
    label = (
        f"no polynomial of degree up to {degree} fits the measurements, with a period up to {_PERIODS[-1]}"
    )
    return ClosedForm(None, label + "; try one parameter at a time" * (len(names) > 1))


def _sizes_text(names: Sequence[str], checked: frozenset[Point], start: int) -> str:
    """A box with no gap in it, then any other sizes."""
    last = start
    while checked.issuperset(product(range(start, last + 2), repeat=len(names))):
        last += 1
    others = (f", and {_size_text(names, size)}" for size in sorted(checked) if max(size) > last)
    return f"{', '.join(names)} from {start} to {last}{''.join(others)}"


def _fit_class(
    measured: Mapping[Point, int | None], symbols: Sequence[Any], origin: Point, period: int, degree: int
) -> Any:
    """Newton's polynomial through every measurement at `origin + period·m`, if it has two levels to spare."""
    values = {
        tuple(n // period for n in minus(size, origin)): value
        for size, value in measured.items()
        if all(n >= 0 and n % period == 0 for n in minus(size, origin))
    }
    terms: dict[Point, int] = {}
    for m in sorted(values, key=sum):
        predicted = sum(c * math.prod(map(math.comb, m, powers)) for powers, c in terms.items())
        if (value := values[m]) is None or (value != predicted and sum(m) > degree):
            return None
        if value != predicted:
            terms[m] = value - predicted
    spare = max(map(sum, terms), default=0) + 2
    if any(tuple(spare * c for c in unit) not in values for unit in units(len(origin))):
        return None
    counts = [(symbol - n) / period for symbol, n in zip(symbols, origin, strict=True)]
    total = sum(c * math.prod(map(sympy.binomial, counts, powers)) for powers, c in terms.items())
    return sympy.factor(sympy.expand_func(total))
