"""Systems as LaTeX, for notebooks."""

from __future__ import annotations

import re

from sure_core.model.expressions import Apply, Expression, Tap, TensorRead
from sure_core.model.printing import binding, domain_text, expression_text
from sure_core.model.system import System
from sure_core.polyhedra import Domain

__all__ = ["expression_latex", "system_latex"]

_SYMBOLS = {"<=": r" \le ", ">=": r" \ge ", "*": r"\,", ", ": r",\; "}
_GREEK = {"alpha", "beta", "gamma", "delta", "theta", "lambda", "mu", "rho", "sigma", "tau", "omega"}


def _latex(text: str) -> str:
    """Typeset `.sure` text that has no fraction or root."""

    def spell(match: re.Match[str]) -> str:
        word = match[0]
        if word in _SYMBOLS or len(word) == 1:
            return _SYMBOLS.get(word, word.replace("_", r"\_"))
        return rf"\{word} " if word in _GREEK else r"\mathit{" + word.replace("_", r"\_") + "}"

    return re.sub(r"[<>]=|\*|, |\b[^\W\d]\w*", spell, text)


def expression_latex(expression: Expression, at_least: int = 0) -> str:
    """A body as LaTeX."""
    own = binding(expression)
    match expression:
        case Apply("/", (top, bottom)):
            return rf"\dfrac{{{expression_latex(top)}}}{{{expression_latex(bottom)}}}"
        case Apply("sqrt", (operand,)):
            return rf"\sqrt{{{expression_latex(operand)}}}"
        case Apply("neg", (operand,)):
            text = "-" + expression_latex(operand, own)
        case Apply("+" | "-" | "*" as operator, (left, right)):
            sign = r"\cdot" if operator == "*" else operator
            text = f"{expression_latex(left, own)} {sign} {expression_latex(right, own + 1)}"
        case Apply(function, operands):
            text = rf"\operatorname{{{function}}}({', '.join(map(expression_latex, operands))})"
        case TensorRead(tensor, subscripts):
            text = f"{_latex(tensor)}_{{{_latex(','.join(map(str, subscripts)))}}}"
        case _:
            text = _latex(expression_text(expression))
    return rf"\bigl({text}\bigr)" if own < at_least else text


def system_latex(system: System) -> str:
    """The domain and its equations, then the inputs, then the outputs."""
    point = _latex(f"({','.join(system.indices)})")

    def where(domain: Domain) -> str:
        return _latex(domain_text(domain, system.indices))

    def row(target: str | Tap | TensorRead, body: Expression, domain: Domain) -> str:
        left = _latex(target) + point if isinstance(target, str) else expression_latex(target)
        condition = rf" \qquad \text{{for }} {where(domain)}" if domain else ""
        return f"{left} &= {expression_latex(body)}{condition}"

    sizes = _latex(", ".join(f"{p.name} = {expression_text(p.value)}" for p in system.parameters))
    groups = [
        [rf"{point} &: \; {where(system.domain)} \qquad {sizes}"],
        [row(e.variable, e.body, e.domain) for e in system.equations],
        [r"\text{in }\; " + row(face.variable, face.body, face.domain) for face in system.inputs],
        [r"\text{out }\; " + row(face.element, face.body, face.domain) for face in system.outputs],
    ]
    body = r" \\[1.2ex] ".join(r" \\ ".join(rows) for rows in groups if rows)
    return rf"$$\begin{{aligned}} {body} \end{{aligned}}$$"
