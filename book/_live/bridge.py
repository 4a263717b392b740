"""Stands in for a Jupyter kernel: runs a page's live cells, then carries their widgets' messages.

It runs in the browser's worker and, to save the widgets, in a process of its own at build time.
"""

import ast
import gc
import itertools
import json
import logging
import sys
import types
from collections.abc import Callable
from typing import Any

import comm
from comm.base_comm import BaseComm

from sure_core.errors import SureError

__all__ = ["Bridge"]

Message = dict[str, Any]


def _stand_in_for_ipython() -> None:
    """ipywidgets imports four names from IPython, which is 2.7 MB that a page has no other use for."""
    module = types.ModuleType("IPython")
    vars(module).update(dict.fromkeys(["get_ipython", "display", "clear_output"], lambda *_, **__: None))
    vars(module)["InteractiveShell"] = object
    for name in "IPython", "IPython.display", "IPython.core", "IPython.core.interactiveshell":
        sys.modules[name] = module


def _run_cell(code: str, namespace: dict[str, Any]) -> Any:
    """Run a cell of the book, and return the value of its last line as a notebook would."""
    tree = ast.parse(code)
    last = tree.body[-1]
    if isinstance(last, ast.Expr):
        tree.body.pop()
    exec(compile(tree, "<cell>", "exec"), namespace)
    if isinstance(last, ast.Expr):
        return eval(compile(ast.Expression(last.value), "<cell>", "eval"), namespace)
    return None


class _Failures(logging.Handler):
    """ipywidgets catches what a callback raises and only logs it, so the log is where to listen."""

    def __init__(self) -> None:
        super().__init__()
        self.error: BaseException | None = None

    def emit(self, record: logging.LogRecord) -> None:
        if record.exc_info:
            self.error = record.exc_info[1]


class Bridge:
    """One page's Python. ``post(json, buffers)`` sends a message to the page."""

    def __init__(self, post: Callable[[str, list[bytes]], None]) -> None:
        self.explorers: dict[str, Any] = {}
        self._post = post
        self._started = False
        self._explorer = ""  # the one being built or driven; it owns the widgets that are made
        self._request: str | None = None
        self._failures = _Failures()
        logging.getLogger().addHandler(self._failures)
        _stand_in_for_ipython()
        bridge, numbers = self, itertools.count()

        class Comm(BaseComm):
            def __init__(self, **options: Any) -> None:
                super().__init__(**{**options, "comm_id": f"{bridge._explorer}/{next(numbers)}"})

            def publish_msg(
                self, msg_type: str, data: Any = None, metadata: Any = None, buffers: Any = None, **_: Any
            ) -> None:
                if bridge._started:  # until then the page has it all, from the build
                    message = {"type": msg_type, "comm_id": self.comm_id, "data": data, "metadata": metadata}
                    bridge._send(message, buffers)

        comm.create_comm = Comm

    def start(self, cells: list[Message]) -> None:
        """Run the live cells in order. One that ends in a widget must have a name, and no other may."""
        from ipywidgets import Widget

        namespace: dict[str, Any] = {"__name__": "__main__"}
        for index, cell in enumerate(cells):
            self._explorer = next((later["name"] for later in cells[index:] if later["name"]), self._explorer)
            result = _run_cell(cell["code"], namespace)
            if isinstance(result, Widget) != bool(cell["name"]) or cell["name"] in self.explorers:
                raise ValueError(
                    f"live cell {index + 1}: a cell that ends in a widget needs a `name` of its own in its "
                    "metadata, and no other cell may have one"
                )
            if cell["name"]:
                self.explorers[cell["name"]] = result
        self._started = True
        gc.freeze()  # the collector would walk every imported module again while a slider moves

    def roots(self) -> dict[str, str]:
        """The model id of each explorer, by name."""
        return {name: widget.model_id for name, widget in self.explorers.items()}

    def states(self) -> dict[str, Any]:
        """What a link stores, for each explorer that can be linked to."""
        return {name: widget.state for name, widget in self.explorers.items() if hasattr(widget, "restore")}

    def receive(self, text: str, buffers: list[bytes]) -> None:
        """Carry out one request from the page, and answer ``done`` whatever happens."""
        request = json.loads(text)
        self._request, self._failures.error = request["id"], None
        done: Message = {"type": "done"}
        try:
            self._carry_out(request, buffers)
        except Exception as raised:
            self._failures.error = raised
        done["states"] = self.states()
        if (error := self._failures.error) is not None:
            done["error"] = str(error) if isinstance(error, SureError) else f"{type(error).__name__}: {error}"
        self._send(done)

    def _carry_out(self, request: Message, buffers: list[bytes]) -> None:
        if request["type"] == "start":
            self.start(request["cells"])
            if self.roots() != request["roots"]:
                raise RuntimeError("the cells made other widgets than they did when the page was built")
            return
        self._explorer = request["explorer"]
        if request["type"] == "restore":
            explorer = self.explorers[self._explorer]
            if unknown := request["state"].keys() - explorer.state.keys():
                raise SureError(
                    f"there is no control {min(unknown)!r:.40}", repair="Set the controls yourself."
                )
            explorer.restore(request["state"])
        elif channel := comm.get_comm_manager().get_comm(request["comm_id"]):
            channel.handle_msg({"content": request, "buffers": [memoryview(b) for b in buffers]})

    def _send(self, message: Message, buffers: list[Any] | None = None) -> None:
        text = json.dumps({**message, "request": self._request}, allow_nan=False)
        self._post(text, [bytes(buffer) for buffer in buffers or []])
