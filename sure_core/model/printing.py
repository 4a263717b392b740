"""Systems as `.sure` text."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from sure_core.model.expressions import Apply, Expression, Name, Number
from sure_core.model.system import Equation, Face, InputFace, System
from sure_core.polyhedra import Affine, Constraint, Domain

__all__ = [
    "binding",
    "domain_text",
    "equation_text",
    "expression_text",
    "face_name",
    "face_text",
    "head_text",
    "system_text",
    "value_text",
    "vector_text",
]

_BINDING = {"+": 1, "-": 1, "*": 2, "/": 2, "neg": 3}
_TIGHTEST = 4


def vector_text(vector: Iterable[int]) -> str:
    """`(1,0)`."""
    return f"({','.join(map(str, vector))})"


def value_text(variable: str, point: Iterable[int]) -> str:
    """`y(1,0)`."""
    return variable + vector_text(point)


def binding(expression: Expression) -> int:
    """How tightly an expression holds together; an operand that binds too loosely needs brackets."""
    return _BINDING.get(expression.operator, _TIGHTEST) if isinstance(expression, Apply) else _TIGHTEST


def expression_text(expression: Expression, at_least: int = 0) -> str:
    """A body, with the brackets that keep its order of operations."""
    own = binding(expression)
    match expression:
        case Number(value):
            text = repr(value)
        case Name(name):
            text = name
        case Apply("neg", (operand,)):
            text = "-" + expression_text(operand, own)
        case Apply(operator, (left, right)) if own < _TIGHTEST:
            text = f"{expression_text(left, own)} {operator} {expression_text(right, own + 1)}"
        case Apply(function, operands):
            text = f"{function}({', '.join(map(expression_text, operands))})"
        case _:
            text = str(expression)
    return f"({text})" if own < at_least else text


def _solved(constraint: Constraint, indices: Sequence[str]) -> tuple[Affine, str, Affine]:
    """A constraint as (subject, relation, bound), where the subject is a multiple of one index."""
    form = constraint.form
    present = [index for index in indices if form.coefficient(index)]
    if not present:
        return form, "=" if constraint.equality else ">=", Affine()
    index = present[0 if constraint.equality else -1]
    subject = Affine.of(index) * abs(form.coefficient(index))
    lower = form.coefficient(index) > 0
    bound = subject - form if lower else subject + form
    if constraint.equality:
        return subject, "=", bound
    if lower:
        return (subject, ">", bound - 1) if bound.names and bound.constant > 0 else (subject, ">=", bound)
    return (subject, "<=", bound) if bound.names and bound.constant >= 0 else (subject, "<", bound + 1)


def domain_text(domain: Domain, indices: Sequence[str]) -> str:
    """`0 <= i < N, j = -1`. A lone lower bound reads `i >= 0`, so that it cannot start a list of indices."""
    solved = [_solved(constraint, indices) for constraint in domain]
    parts = []
    while solved:
        subject, relation, bound = solved.pop(0)
        if relation[0] == ">" and solved and solved[0][0] == subject and solved[0][1][0] == "<":
            _, upper, top = solved.pop(0)
            parts.append(f"{bound} {relation.replace('>', '<')} {subject} {upper} {top}")
        else:
            parts.append(f"{subject} {relation} {bound}")
    return ", ".join(parts)


def head_text(equation: Equation, indices: Sequence[str]) -> str:
    """`x(i,j | j < i)`."""
    where = f" | {domain_text(equation.domain, indices)}" if equation.domain else ""
    return f"{equation.variable}({','.join(indices)}{where})"


def equation_text(equation: Equation, indices: Sequence[str]) -> str:
    """One equation as a statement."""
    return f"{head_text(equation, indices)} = {expression_text(equation.body)};"


def face_name(face: Face, indices: Sequence[str]) -> str:
    """`input X on j = -1`. A face that declares no tensor goes by its variable."""
    plane = domain_text(tuple(c for c in face.domain if c.equality), indices)
    if isinstance(face, InputFace):
        return f"input {face.tensor.name if face.tensor else face.variable} on {plane}"
    return f"output {face.tensor.name} on {plane}"


def face_text(face: Face, indices: Sequence[str]) -> str:
    """One face as a statement."""
    point = f"({','.join(indices)})"
    keyword, target = (
        ("input", face.variable + point) if isinstance(face, InputFace) else ("output", face.element)
    )
    declared = f" {face.tensor}" if face.tensor else ""
    region = f"({point} | {domain_text(face.domain, indices)})"
    return f"{keyword}{declared} {region} : {target} = {expression_text(face.body)};"


def system_text(system: System) -> str:
    """The whole file."""
    indices = system.indices
    faces: tuple[Face, ...] = system.inputs + system.outputs
    lines = [f"{p.name} = {expression_text(p.value)};" for p in system.parameters]
    lines.append(f"system (({','.join(indices)}) | {domain_text(system.domain, indices)}) {{")
    lines += [f"    {equation_text(equation, indices)}" for equation in system.equations]
    lines.append("}")
    lines += [face_text(face, indices) for face in faces]
    if system.tau is not None:
        lines.append(f"tau = {list(system.tau)};")
    for data in system.data:
        numbers = f"{data.values.tolist()};".replace("[", "{").replace("]", "}")
        for end in ",};":
            numbers = numbers.replace(".0" + end, end)
        lines.append(f"data {data.tensor} = {numbers}")
    return "\n".join(lines) + "\n"
