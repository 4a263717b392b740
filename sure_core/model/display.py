"""Small tables that read well in a terminal and in a notebook."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

__all__ = ["Table", "Tabular", "number_text"]


class Table:
    """Rows of text under a title. Every cell is shown as text, never as markup."""

    def __init__(self, title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        self.title, self.header = title, list(header)
        self.rows = [[str(cell) for cell in row] for row in rows]

    def __repr__(self) -> str:
        rows = [row for row in [self.header, *self.rows] if row]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
        return "\n".join(filter(None, [self.title, *lines]))

    def _repr_html_(self) -> str:
        from html import escape

        def line(tag: str, row: Sequence[str]) -> str:
            return (
                "<tr>" + "".join(f'<{tag} style="text-align:left">{escape(c)}</{tag}>' for c in row) + "</tr>"
            )

        title = f"<p><strong>{escape(self.title)}</strong></p>" if self.title else ""
        head = f"<thead>{line('th', self.header)}</thead>" if self.header else ""
        body = "".join(line("td", row) for row in self.rows)
        table = f'<table class="dataframe">{head}<tbody>{body}</tbody></table>' if self.rows else ""
        return f'<div class="sure-table">{title}{table}</div>'


class Tabular(ABC):
    """A result that shows itself as a table."""

    @abstractmethod
    def table(self) -> Table:
        """What to show."""

    def __repr__(self) -> str:
        return repr(self.table())

    def _repr_html_(self) -> str:
        return self.table()._repr_html_()


def number_text(value: Any, digits: int = 4) -> str:
    """A value, short enough for a cell."""
    return f"{value + 0:.{digits}g}" if isinstance(value, float | np.floating) else str(value)
