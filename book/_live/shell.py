"""Runs a page's cells in any order, each seeing the names as a run from top to bottom would leave them."""

import ast
import linecache
from collections.abc import Callable, Sequence
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any

from .dataflow import Names, names_of, needs_of, to_python
from .display import Output, Outputs, error_of

__all__ = ["Shell", "evaluate"]

_UNBOUND = object()


class UsageError(Exception):
    """A magic that the page does not have."""

    def _render_traceback_(self) -> list[str]:
        return [f"UsageError: {self}"]


def _silenced(last: ast.Expr, source: str) -> bool:
    """Whether a semicolon follows. The tree counts columns in bytes."""
    line = source.encode().splitlines()[(last.end_lineno or 0) - 1]
    return line[last.end_col_offset :].lstrip().startswith(b";")


def evaluate(code: str, namespace: dict[str, Any], filename: str) -> Any:
    """Run a cell, and return the value of its last line as a notebook would."""
    linecache.cache[filename] = (len(code), None, code.splitlines(keepends=True), filename)
    tree = ast.parse(source := to_python(code), filename)
    last = tree.body[-1] if tree.body else None
    if not isinstance(last, ast.Expr) or _silenced(last, source):
        exec(compile(tree, filename, "exec"), namespace)
        return None
    tree.body.pop()
    exec(compile(tree, filename, "exec"), namespace)
    return eval(compile(ast.Expression(last.value), filename, "eval"), namespace)


@dataclass(eq=False)
class _Run:
    """What a cell left when it last ran to its end."""

    code: str
    inputs: list["_Run"]  # the runs of the cells that it needed
    bound: dict[str, Any] = field(default_factory=dict)
    mutated_by: set[int] = field(default_factory=set)  # the cells that have since changed its values in place


class Shell:
    """The reader's cells, by their places on the page. It also has the part of IPython that magics use."""

    def __init__(self) -> None:
        self.user_ns: dict[str, Any] = {}
        self.needs: list[list[int]] = []
        self._codes: list[str] = []
        self._names: list[Names] = []
        self._runs: dict[int, _Run] = {}
        self._magics: dict[str, Callable[[str, str], Any]] = {}
        self._outputs = Outputs(lambda output: None)

    def read(self, codes: Sequence[str], originals: Sequence[str]) -> None:
        """Take the cells' texts. One that does not parse is still needed by whatever needed its original."""
        self._codes = list(codes)
        self._names = [
            names_of(code) or names_of(original) or Names()
            for code, original in zip(codes, originals, strict=True)
        ]
        self.needs = needs_of(self._names)

    def plan(self, targets: Sequence[int]) -> list[int]:
        """The targets, and each cell that they need whose last run will not do, in the page's order."""
        needed, order = set(targets).union(*(self.needs[cell] for cell in targets)), set(targets)
        while more := {cell for cell in needed - order if not self._stands(cell, needed - order)}:
            order |= more
        return sorted(order)

    def _stands(self, cell: int, kept: set[int]) -> bool:
        """Whether a cell's last run still holds, if only the cells in ``kept`` keep theirs."""
        run, needs = self._runs.get(cell), self.needs[cell]
        return (
            run is not None
            and run.code == self._codes[cell]
            and run.inputs == [self._runs.get(need) for need in needs]
            and kept >= {*needs, *run.mutated_by}
        )

    def run(self, cell: int, emit: Callable[[Output], None]) -> bool:
        """Run a cell whose needs have been met. Returns whether it ran to its end."""
        run = _Run(self._codes[cell], [self._runs[need] for need in self.needs[cell]])
        names, earlier = self._names[cell], dict(self.user_ns)
        self._runs.pop(cell, None)
        for source in run.inputs:
            if names.mutates & source.bound.keys():
                source.mutated_by.add(cell)
        given = self._enter(run.inputs)
        finished = self._execute(run.code, f"<cell {cell + 1}>", emit)
        if finished:
            changed = {name for name, value in self.user_ns.items() if value is not given.get(name, _UNBOUND)}
            run.bound = {name: self.user_ns.get(name, _UNBOUND) for name in changed | names.binds}
            self._runs[cell] = run
        self.user_ns.update(earlier | self.user_ns)  # other cells' widgets may yet call their functions
        return finished

    def _enter(self, inputs: Sequence[_Run]) -> dict[str, Any]:
        """Leave only the names that ``inputs`` bound. The dictionary stays, since functions hold it."""
        given = {"__name__": "__main__", "get_ipython": lambda: self, "display": self.display}
        for source in inputs:
            given |= source.bound
        self.user_ns.clear()
        self.user_ns.update({name: value for name, value in given.items() if value is not _UNBOUND})
        return given

    def _execute(self, code: str, filename: str, emit: Callable[[Output], None]) -> bool:
        outputs = self._outputs = Outputs(emit)
        try:
            with redirect_stdout(outputs.stdout), redirect_stderr(outputs.stderr):
                if (value := evaluate(code, self.user_ns, filename)) is not None:
                    outputs.display(value)
        except BaseException as error:  # SystemExit too, which must not end the page's Python
            outputs.flush()
            emit(error_of(error, filename))
            return False
        outputs.flush()
        return True

    def display(self, *values: object) -> None:
        """Show values under the cell that is running."""
        for value in values:
            self._outputs.display(value)

    def register_magic_function(self, function: Callable[[str, str], Any], kind: str) -> None:
        """Add a cell magic."""
        self._magics[function.__name__] = function

    def run_cell_magic(self, name: str, line: str, cell: str) -> Any:
        """Run ``%%name``."""
        if name not in self._magics:
            raise UsageError(f"there is no %%{name}. The page has %%sure, after %load_ext sure_core.")
        return self._magics[name](line, cell)

    def run_line_magic(self, name: str, line: str) -> None:
        """Run a line that starts with ``%`` or ``!``."""
        if name != "%load_ext":
            raise UsageError(
                f"the page has no {name} command. Download the notebook to use it in JupyterLab."
            )
        import_module(line).load_ipython_extension(self)
