"""Work, latency and peak memory as formulas in the parameters. SymPy loads with this module."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import product
from numbers import Integral
from typing import Any

import sympy

from sure_core.errors import SpecError, nearest
from sure_core.execution import count_values
from sure_core.model import Name, System, Table, Tabular, walk
from sure_core.polyhedra import Point
from sure_core.search.summation import Nests
from sure_core.timing import Free, Linear, ScheduleLike, analyse, as_schedule

__all__ = ["ClosedForm", "ClosedForms", "closed_forms"]

_PERIODS, _STARTS = (1, 2, 3, 4), (1, 2, 3, 4, 6, 9)
_MOST_SIZES, _MOST_VALUES, _MOST_VALUES_IN_ALL = 400, 10**6, 2 * 10**7
_SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")

Measure = Callable[[Point], int | None]


@dataclass(frozen=True)
class ClosedForm:
    """A SymPy formula, or None if none was found, and a label that says how far to trust it."""

    formula: Any
    label: str
    least: int = 1  # the formula holds when every parameter is at least this

    def at(self, /, **sizes: int) -> int:
        """The formula's value at a size."""
        if self.formula is None:
            raise SpecError(f"there is no formula: {self.label}", repair="Measure that size with analyse().")
        for name, size in sizes.items():
            if not isinstance(size, Integral) or size < self.least:
                cause = f"the formula holds for whole sizes from {self.least}, and {name} is {size!r:.40}"
                raise SpecError(cause, repair="Measure smaller sizes with analyse().")
        value = self.formula.subs({sympy.Symbol(name): sympy.Integer(size) for name, size in sizes.items()})
        for name in sorted(map(str, value.free_symbols)):
            raise SpecError(f"the formula needs a value for {name}", repair=f"Pass it, as in at({name}=8).")
        return int(value)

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
    A formula is derived by summing over the domain where that is possible, and else fitted to measurements.
    """
    schedule = as_schedule(tau)
    present = analyse(system, schedule, flux=flux)
    present.require_legal()
    system = replace(system, data=())
    names = tuple(dict.fromkeys(map(str, parameters))) or _size_parameters(system)
    for name in names:
        if not isinstance(system.sizes.get(name), int):
            whole = [known for known, size in system.sizes.items() if isinstance(size, int)]
            raise SpecError(f"{system.name} has no whole parameter '{name}'", repair=nearest(name, whole))
    spent: list[int] = []

    @cache
    def costs(size: Point) -> Mapping[str, int]:
        try:
            sized = system.with_parameters(**dict(zip(names, size, strict=True)))
            values = count_values(sized)
            if values > _MOST_VALUES or len(spent) >= _MOST_SIZES or sum(spent) > _MOST_VALUES_IN_ALL:
                return {}
            spent.append(values)
            report = analyse(sized, schedule, flux=flux)
        except SpecError:
            return {}  # not every size is valid
        timed = {"latency": report.latency, "peak_live": report.peak_live} if report.legal else {}
        return {"work": report.work, **timed}

    nests = Nests(system, names)
    derived = {
        "work": nests.work(),
        "latency": nests.latency(schedule.tau) if isinstance(schedule, Linear) else None,
    }
    degree = max(system.rank, sympy.total_degree(derived["work"] or 0))
    here = tuple(int(system.sizes[name]) for name in names)

    # A schedule that was found at one size often fails at the next.
    growths = () if isinstance(schedule, Free) else product((1, 2, 5), range(len(names)))
    larger = ((*here[:n], here[n] + more, *here[n + 1 :]) for more, n in growths)
    failure = next((size for size in larger if costs(size).keys() == {"work"}), None)

    def form(cost: str) -> ClosedForm:
        if failure and cost != "work":
            size = ", ".join(f"{name} = {n}" for name, n in zip(names, failure, strict=True))
            return ClosedForm(None, f"the schedule is not legal at every size: it fails at {size}")
        if (formula := derived.get(cost)) is not None:
            return ClosedForm(sympy.factor(formula), "derived" + _range(names, 1))
        if not names:
            return ClosedForm(sympy.Integer(getattr(present, cost)), "measured")
        return _fit(lambda size: costs(size).get(cost), names, degree, here)

    return ClosedForms(f"{system.name} under {schedule}", form("work"), form("latency"), form("peak_live"))


def _size_parameters(system: System) -> tuple[str, ...]:
    domains = [system.domain, *(equation.domain for equation in system.equations)]
    used = {name for domain in domains for constraint in domain for name in constraint.form.names}
    roots: list[str] = []
    for parameter in reversed(system.parameters):
        if parameter.name in used:
            sources = {node.name for node in walk(parameter.value) if isinstance(node, Name)}
            used |= sources
            if not sources and isinstance(system.sizes[parameter.name], int):
                roots.insert(0, parameter.name)
    return tuple(roots)


def _range(names: Sequence[str], start: int) -> str:
    return f", for {', '.join(names)} ≥ {start}" if names else ""


def _fit(measure: Measure, names: Sequence[str], degree: int, here: Point) -> ClosedForm:
    """The plainest formula that holds: one polynomial if possible, else one for each residue class."""
    symbols = [sympy.Symbol(name) for name in names]
    for period, start in product(_PERIODS, _STARTS):
        pieces, checked = [], set[Point]()
        for origin in product(range(start, start + period), repeat=len(names)):
            if not (piece := _fit_class(measure, symbols, origin, period, degree, here)):
                break
            residues = [
                sympy.Eq(symbol % period, n % period) for symbol, n in zip(symbols, origin, strict=True)
            ]
            pieces.append((piece[0], sympy.And(*residues)))
            checked |= piece[1]
        else:
            evidence = f"checked on {len(checked)} further sizes, up to {max(map(max, checked))}"
            label = f"fitted{_range(names, start)}; {evidence}"
            return ClosedForm(pieces[0][0] if period == 1 else sympy.Piecewise(*pieces), label, start)
    label = (
        f"no polynomial of degree up to {degree} fits the sizes tried, with any period up to {_PERIODS[-1]}"
    )
    return ClosedForm(None, label + "; try one parameter at a time" * (len(names) > 1))


def _fit_class(
    measure: Measure, symbols: Sequence[Any], origin: Point, period: int, degree: int, here: Point
) -> tuple[Any, set[Point]] | None:
    """Newton's polynomial through the sizes `origin + period·m`, and the further sizes that confirm it.

    It grows a degree at a time until it predicts two whole levels of m, and must then predict distant sizes.
    """
    terms: dict[Point, int] = {}

    def size_of(m: Point) -> Point:
        return tuple(n + period * steps for n, steps in zip(origin, m, strict=True))

    def miss(m: Point) -> int | None:
        value = measure(size_of(m))
        predicted = sum(c * math.prod(map(math.comb, m, powers)) for powers, c in terms.items())
        return None if value is None else value - predicted

    reached = level = 0
    while level <= reached + 2:
        for m in _level(level, len(origin)):
            if (error := miss(m)) is None or (error and level > degree):
                return None
            if error:
                terms[m], reached = error, level
        level += 1
    further = [m for above in (reached + 1, reached + 2) for m in _level(above, len(origin))]
    # Lopsided sizes expose a hidden min or max; the system's own size must agree too.
    distant = [
        tuple(far if axis == long else near for axis in range(len(origin)))
        for long, far, near in product(
            range(len(origin)), (level + 1, 2 * level + 1, 36 // period + 1), (0, level)
        )
    ]
    steps, offsets = zip(*(divmod(n - low, period) for n, low in zip(here, origin, strict=True)), strict=True)
    for m in distant + [steps] * (min(steps) >= 0 and not any(offsets)):
        if error := miss(m):
            return None
        further += [m] * (error is not None)
    counts = [(symbol - n) / period for symbol, n in zip(symbols, origin, strict=True)]
    total = sum(c * math.prod(map(sympy.binomial, counts, powers)) for powers, c in terms.items())
    return sympy.factor(sympy.expand_func(total)), {size_of(m) for m in further if sum(m) > reached}


def _level(total: int, count: int) -> Iterator[Point]:
    """Every way to write `total` as an ordered sum of `count` numbers."""
    return (m for m in product(range(total + 1), repeat=count) if sum(m) == total)
