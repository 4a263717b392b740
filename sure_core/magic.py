"""The `%%sure` cell magic."""

from __future__ import annotations

from keyword import iskeyword
from typing import Any

from sure_core.errors import SpecError
from sure_core.execution import reject_cycles
from sure_core.language import parse
from sure_core.model import System

__all__ = ["register_magic"]


def register_magic(shell: Any) -> None:
    """Teach an IPython shell the `%%sure` magic."""

    def sure(line: str, cell: str) -> System:
        """`%%sure NAME` checks the cell's `.sure` text, shows it, and binds it to NAME (or to `system`)."""
        name = line.strip() or "system"
        if not name.isidentifier() or iskeyword(name):
            raise SpecError(f"{name!r} is not a Python name", repair="Write one name, as in %%sure axpy.")
        system = parse("\n" + cell, "<cell>", name)  # the magic's own line is line 1
        reject_cycles(system)
        shell.user_ns[name] = system
        return system

    shell.register_magic_function(sure, "cell")
