"""From statements, in any order, to a system."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from lark import Token

from sure_core.errors import MAX_RANK, nearest
from sure_core.language.data import read_numbers
from sure_core.language.scope import Scope, counted
from sure_core.language.source import Source, quoted
from sure_core.language.syntax import FORMS, Node, read_statements
from sure_core.model import Data, Equation, InputFace, OutputFace, System, Tap, Tensor, walk
from sure_core.model.expressions import FUNCTIONS
from sure_core.model.parameters import Parameter
from sure_core.polyhedra import Domain

__all__ = ["build_system"]

_Region = tuple[Sequence[Node], Sequence[Any]]


def build_system(source: Source, name: str) -> System:
    """The system that a text describes. Raises `SpecError` for any fault that holds at every size."""
    return _Builder(source).system(name)


class _Builder(Scope):
    """Declares each kind of name before it reads the statements that may use them."""

    def system(self, name: str) -> System:
        found = self._statements()
        parameters = tuple(self._parameter(*parts) for parts in found["parameter"])
        keyword, (indices, chains), equations = found["system"][0]
        self._declare_indices(indices)
        domain = self.domain(chains)
        if not equations:
            raise self.source.fault(keyword, "the system has no equation", "Add one between its braces.")
        self.variables = {self._variable(equation[0]) for equation in equations}
        self.variables |= {
            self._variable(parts[3].token) for parts in found["input"] if parts[3].kind == "call"
        }
        declared = [parts[1] and self._declare(parts[1], self.tensors) for parts in found["input"]]
        written: dict[str, Tensor] = {}
        given: dict[str, Token] = {}
        system = System(
            parameters,
            self.indices,
            domain,
            tuple(self._equation(*parts) for parts in equations),
            tuple(
                self._input(tensor, *parts) for tensor, parts in zip(declared, found["input"], strict=True)
            ),
            tuple(self._output(written, *parts) for parts in found["output"]),
            self._tau(*found["tau"][0]) if found["tau"] else None,
            tuple(self._data(given, *parts[1:]) for parts in found["data"]),
            name,
            position=self.source.at(keyword),
        )
        self._check_faces_feed_something(system, [parts[3].token for parts in found["input"]])
        return system

    def _statements(self) -> dict[str, list[list[Any]]]:
        """The parts of each statement, by keyword."""
        found: dict[str, list[list[Any]]] = defaultdict(list)
        for shape, parts in read_statements(self.source):
            word, fitting = parts[0], ["input", "output"] if shape == "face" else [shape]
            if shape != "parameter" and word not in fitting:
                if word not in FORMS:
                    raise self.unknown(word, "keyword", fitting)
                cause = f"this is not the form of the {word} statement"
                raise self.source.fault(word, cause, f"Write it as in {FORMS[word]}")
            same = found[shape if shape == "parameter" else str(word)]
            if same and shape in ("system", "tau"):
                self._once({word: same[0][0]}, word, "the statement")
            same.append(parts)
        if not found["system"]:
            raise self.source.fault(0, "there is no system statement", f"Add one, as in {FORMS['system']}")
        return found

    def _once(self, seen: dict[str, Token], name: Token, what: str) -> None:
        if name in seen:
            cause = f"{what} {quoted(name)} is already given on line {seen[name].line}"
            raise self.source.fault(name, cause, "Keep only one of the two.")
        seen[str(name)] = name

    def _parameter(self, name: Token, value: Node) -> Parameter:
        body = self.body(value, "a parameter")
        self._once(self.parameters, name, "the parameter")
        return Parameter(str(name), body, position=self.source.at(name))

    def _check_rank(self, place: Token, what: str, rank: int) -> None:
        if rank > MAX_RANK:
            raise self.source.over_limit(
                place, f"this {what} has rank {rank:,}", MAX_RANK, "Merge some axes."
            )

    def _declare_indices(self, nodes: Sequence[Node]) -> None:
        self._check_rank(nodes[0].first, "system", len(nodes))
        for node in nodes:
            if node.kind != "name":
                raise self.source.fault(
                    node.first, "an index must be a plain name", "Write them as in (i,j)."
                )
            if node.token in self.indices or node.token in self.parameters:
                what = "an index" if node.token in self.indices else "a parameter"
                raise self.source.fault(node.token, f"{quoted(node.token)} is already {what}", "Rename one.")
            self.indices += (str(node.token),)

    def _variable(self, name: Token) -> str:
        if name in FUNCTIONS:
            cause = f"{quoted(name)} is a built-in function, so it cannot name a variable"
            raise self.source.fault(name, cause, f"Rename the variable, say to {name}_.")
        return str(name)

    def _declare(self, node: Node, tensors: dict[str, Tensor]) -> Tensor:
        self._check_rank(node.token, "tensor", len(node.children))
        shape = tuple(map(self.affine, node.children))
        if any(map(self._has_index, shape)):
            repair = "Use parameters and integers."
            raise self.source.fault(node.token, f"the shape of {node.token} depends on an index", repair)
        tensor = Tensor(str(node.token), shape, position=self.source.at(node.token))
        if (earlier := tensors.setdefault(tensor.name, tensor)) != tensor:
            cause = f"{tensor} does not match its earlier declaration, {earlier}"
            raise self.source.fault(node.token, cause, "Give both the same shape, or rename one.")
        return tensor

    def _check_point(self, nodes: Sequence[Node], variable: str = "") -> None:
        """Left sides and faces name the system's indices, plainly and in order."""
        names = tuple(node.token if node.kind == "name" else None for node in nodes)
        if names != self.indices:
            wrong = (node for node, a, b in zip(nodes, names, self.indices, strict=False) if a != b)
            point = f"({','.join(self.indices)})"
            cause = f"{'a left side' if variable else 'a face'} must name the system's indices, {point}"
            repair = f"Write {variable}{point}; choose points with constraints, and shift the taps instead."
            raise self.source.fault(next(wrong, nodes[-1]).first, cause, repair)

    def _region(self, region: _Region) -> Domain:
        self._check_point(region[0])
        return self.domain(region[1])

    def _equation(
        self, name: Token, point: Sequence[Node], chains: Sequence[Any] | None, body: Node
    ) -> Equation:
        self._check_point(point, name)
        domain = self.domain(chains or ())
        return Equation(str(name), self.body(body, "an equation"), domain, position=self.source.at(name))

    def _input(
        self, tensor: Tensor | None, keyword: Token, _: Node | None, region: _Region, target: Node, body: Node
    ) -> InputFace:
        domain = self._region(region)
        if target.kind != "call":
            repair = f"Write the variable on the left, as in x({','.join(self.indices)}) = …;"
            raise self.source.fault(target.first, "an input face must feed a variable", repair)
        self._check_point(target.children, target.token)
        value = self.body(body, "an input face")
        return InputFace(str(target.token), value, domain, tensor, position=self.source.at(keyword))

    def _output(
        self,
        written: dict[str, Tensor],
        keyword: Token,
        head: Node | None,
        region: _Region,
        target: Node,
        body: Node,
    ) -> OutputFace:
        if head is None:
            repair = f"Write it as in {FORMS['output']}"
            raise self.source.fault(keyword, "an output face must declare its tensor", repair)
        tensor, domain = self._declare(head, written), self._region(region)
        if target.kind != "element" or target.token != tensor.name:
            cause = f"this face declares {tensor}, so it must write an element of {tensor.name}"
            raise self.source.fault(target.first, cause, f"Write {tensor.name}[…] on the left.")
        element, value = self.element(target, tensor), self.body(body, "an output face")
        return OutputFace(element, value, domain, tensor, position=self.source.at(keyword))

    def _tau(self, keyword: Token, nodes: Sequence[Node]) -> tuple[int, ...]:
        if len(nodes) != len(self.indices):
            cause = f"τ has {counted(len(nodes), 'component')}, but the system has rank {len(self.indices)}"
            raise self.source.fault(
                keyword, cause, f"Give one integer for each of {', '.join(self.indices)}."
            )
        forms = [self.affine(node) for node in nodes]
        for node, form in zip(nodes, forms, strict=True):
            if form.names:
                raise self.source.fault(node.first, f"τ must hold integers, not {form}", "Write the number.")
        return tuple(form.constant for form in forms)

    def _data(self, given: dict[str, Token], name: Token, numbers: Token) -> Data:
        if name not in self.tensors:
            raise self.unknown(
                name, "input tensor", self.tensors, "Data is for tensors that an input declares."
            )
        self._once(given, name, "the data for")
        values = read_numbers(self.source, numbers.start_pos or 0, numbers.end_pos or 0)
        return Data(str(name), values, position=self.source.at(name))

    def _check_faces_feed_something(self, system: System, targets: Sequence[Token]) -> None:
        """A name that only a face mentions is a misspelling."""
        readers: list[Equation | OutputFace] = [*system.equations, *system.outputs]
        used = {node.variable for reader in readers for node in walk(reader.body) if isinstance(node, Tap)}
        used.update(system.variables)
        for name in targets:
            if name not in used:
                cause = f"this face feeds {quoted(name)}, which nothing defines or reads"
                raise self.source.fault(name, cause, nearest(name[:100], used))
