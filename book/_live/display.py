"""Turns what a cell prints, returns and raises into the outputs of Jupyter's protocol."""

import io
import traceback
from base64 import b64encode
from collections.abc import Callable
from dataclasses import replace
from typing import Any

__all__ = ["PICTURE", "Output", "Outputs", "bundle_of", "error_of"]

Output = dict[str, Any]

PICTURE = "application/vnd.sure.picture+json"
_REPRS = {"text/html": "_repr_html_", "text/latex": "_repr_latex_"}
_MOST_OUTPUTS, _MOST_CHARACTERS = 2000, 200_000  # or an endless loop that prints would freeze the page


def _still(scenes: Any) -> Output:
    """Scenes as the page's painter takes them. A pointer needs one clock, so scenes at several lose it."""
    from sure_core.views.painters.flatten import pack

    if len({scene.step for scene in scenes}) > 1:
        scenes = [replace(scene, probe=None) for scene in scenes]
    packed = pack(scenes)
    return packed | {"arrays": b64encode(packed["arrays"]).decode()}


def bundle_of(value: Any) -> Output:
    """A value in each form that the page can show. A picture goes as its scenes, with no matplotlib."""
    from IPython.lib.pretty import pretty
    from ipywidgets import Widget

    from sure_core.views import Panels, Scene

    bundle = {"text/plain": pretty(value)}  # type: ignore[no-untyped-call]
    if isinstance(value, Widget):
        return bundle | {"application/vnd.jupyter.widget-view+json": {"model_id": value.model_id}}
    if isinstance(value, Scene):
        value = Panels([value])
    if isinstance(value, Panels):
        return bundle | {PICTURE: _still(value.scenes) | {"heading": value.heading}}
    for mime, method in _REPRS.items():
        if hasattr(type(value), method) and (text := getattr(value, method)()):
            bundle[mime] = text
    return bundle


def error_of(error: BaseException, filename: str) -> Output:
    """An exception, traced from the cell called ``filename`` on, with its ``line`` in that cell."""
    report = traceback.TracebackException.from_exception(error)
    while report.stack and report.stack[0].filename != filename:
        del report.stack[0]
    line = next((frame.lineno for frame in reversed(report.stack) if frame.filename == filename), None)
    if isinstance(error, SyntaxError) and error.filename == filename:
        line = error.lineno
    own = getattr(error, "_render_traceback_", None)
    lines = own() if own else "".join(report.format()).splitlines()
    names = {"ename": type(error).__name__, "evalue": str(error)}
    return {"output_type": "error", **names, "traceback": lines, "line": line}


class _Stream(io.TextIOBase):
    """Passes text on a line at a time."""

    def __init__(self, emit: Callable[[str], None]) -> None:
        self._emit, self._held = emit, ""

    def write(self, text: str) -> int:
        self._held += text
        if "\n" in text or len(self._held) > 1000:
            self.flush()
        return len(text)

    def flush(self) -> None:
        text, self._held = self._held, ""
        if text:
            self._emit(text)


class Outputs:
    """The outputs of one run, sent to ``emit`` as they come, up to a limit."""

    def __init__(self, emit: Callable[[Output], None]) -> None:
        self._emit = emit
        self._count = self._characters = 0
        self._cut = False
        self.stdout: Any = _Stream(lambda text: self._print("stdout", text))
        self.stderr: Any = _Stream(lambda text: self._print("stderr", text))

    def display(self, value: Any) -> None:
        """Show a value, after whatever has been printed."""
        self.flush()
        if self._admits(0):
            self._emit({"output_type": "display_data", "data": bundle_of(value)})

    def flush(self) -> None:
        """Send any unfinished line."""
        self.stdout.flush()
        self.stderr.flush()

    def _print(self, name: str, text: str) -> None:
        if self._count < _MOST_OUTPUTS and (kept := text[: max(0, _MOST_CHARACTERS - self._characters)]):
            self._emit({"output_type": "stream", "name": name, "text": kept})
        self._admits(len(text))

    def _admits(self, characters: int) -> bool:
        self._count += 1
        self._characters += characters
        if not self._cut and (self._count > _MOST_OUTPUTS or self._characters > _MOST_CHARACTERS):
            self._cut = True
            text = "The rest of this cell's output is left out, because there is too much to show.\n"
            self._emit({"output_type": "stream", "name": "stderr", "text": text})
        return not self._cut
