"""Which cells a cell needs above it, from the names that each reads, binds and changes in place."""

import ast
import dis
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from types import CodeType

__all__ = ["Names", "names_of", "needs_of", "to_python"]

_CELL_MAGIC = re.compile(r"\s*%%(\w*)(.*)\n?")
_LINE_MAGIC = re.compile(r"^([ \t]*)(%\w+|!)(.*)", re.MULTILINE)
_EXTENSIONS = "%load_ext"  # stands for the magics that loading an extension defines
_ANY = "*"
_REFLECTIVE = {"globals", "locals", "vars", "dir", "eval", "exec"}
# The methods that change a container, an array, a random generator or NumPy's settings.
_MUTATORS = {
    *("append", "extend", "insert", "remove", "pop", "popitem", "popleft", "clear", "sort", "reverse"),
    *("update", "add", "discard", "setdefault", "fill", "resize", "put", "set_printoptions", "seterr"),
    *("seed", "shuffle", "random", "integers", "uniform", "normal", "standard_normal", "choice"),
    *("permutation", "rand", "randn", "randint", "observe", "restore"),
}


@dataclass
class Names:
    """A cell's use of the page's names."""

    reads: set[str] = field(default_factory=set)  # before it binds them itself
    binds: set[str] = field(default_factory=set)
    mutates: set[str] = field(default_factory=set)
    deferred: set[str] = field(default_factory=set)  # read by its functions, whenever they are called


def to_python(code: str) -> str:
    """A cell with its magics turned into calls. Lines keep their numbers."""
    if magic := _CELL_MAGIC.match(code):
        return f"get_ipython().run_cell_magic({magic[1]!r}, {magic[2].strip()!r}, {code[magic.end() :]!r})"
    try:
        ast.parse(code)
    except SyntaxError:  # only now, since a line of a long string or formula may start with % too
        return _LINE_MAGIC.sub(
            lambda line: f"{line[1]}get_ipython().run_line_magic({line[2]!r}, {line[3].strip()!r})", code
        )
    return code


def _globals_within(code: CodeType) -> Iterator[str]:
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            loads = ("LOAD_GLOBAL", "LOAD_NAME")
            yield from (step.argval for step in dis.get_instructions(inner) if step.opname in loads)
            yield from _globals_within(inner)


def _changed_in_place(node: ast.AST) -> str | None:
    match node:
        case ast.Subscript(ctx=ast.Store() | ast.Del()) | ast.Attribute(ctx=ast.Store() | ast.Del()):
            target: ast.expr = node
        case ast.AugAssign(target=target):
            pass
        case ast.Call(func=ast.Attribute(value=target, attr=method)) if method in _MUTATORS:
            pass
        case ast.Call(func=ast.Name(id="next" | "setattr"), args=[target, *_]):
            pass
        case _:
            return None
    while isinstance(target, ast.Subscript | ast.Attribute):
        target = target.value
    return target.id if isinstance(target, ast.Name) else None


@lru_cache(512)
def names_of(code: str) -> Names | None:
    """None if the cell is not Python."""
    if magic := _CELL_MAGIC.match(code):
        return Names(reads={_EXTENSIONS}, binds={magic[2].strip() or "system"})
    try:
        tree = ast.parse(to_python(code))
        compiled = compile(tree, "<cell>", "exec")
    except (SyntaxError, ValueError):
        return None
    names = Names(deferred=set(_globals_within(compiled)))
    for step in dis.get_instructions(compiled):
        if step.opname in ("LOAD_NAME", "LOAD_GLOBAL", "DELETE_NAME") and step.argval not in names.binds:
            names.reads.add(step.argval)
        if step.opname in ("STORE_NAME", "STORE_GLOBAL", "DELETE_NAME"):
            names.binds.add(step.argval)
    names.reads |= names.deferred - names.binds
    for statement in tree.body:
        if isinstance(statement, ast.If | ast.Try):  # a name that it may not bind keeps its value from above
            names.reads |= {node.id for node in ast.walk(statement) if isinstance(node, ast.Name)}
    for node in ast.walk(tree):
        if (name := _changed_in_place(node)) in names.reads:
            names.mutates.add(str(name))
        if isinstance(node, ast.alias) and node.name == _ANY:
            names.binds.add(_ANY)
    if re.search(rf"(?m)^\s*{_EXTENSIONS}\b", code):
        names.binds.add(_EXTENSIONS)
    return names


def _direct_needs(cells: Sequence[Names]) -> set[int]:
    """The cells that last set a name which the last of ``cells`` reads, itself or through a function."""
    *above, cell = cells
    if cell.reads & _REFLECTIVE:
        return set(range(len(above)))
    needs, wanted, seen = set(), list(cell.reads), set(cell.reads)
    while wanted:
        name = wanted.pop()
        for index, other in reversed(list(enumerate(above))):
            if name in other.binds | other.mutates or _ANY in other.binds:
                needs.add(index)
                wanted += other.deferred - seen
                seen |= other.deferred
            if name in other.binds:
                break
    return needs


def needs_of(cells: Sequence[Names]) -> list[list[int]]:
    """For each cell, every cell above it that it depends on, directly or not, in the page's order."""
    needs: list[list[int]] = []
    for end in range(len(cells)):
        direct = _direct_needs(cells[: end + 1])
        needs.append(sorted(direct.union(*(needs[index] for index in direct))))
    return needs
