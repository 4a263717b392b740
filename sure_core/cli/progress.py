"""One line on the terminal that says what a long run is doing."""

from __future__ import annotations

import threading
import time
from typing import TextIO

__all__ = ["Progress"]

_CLEAR_LINE = "\r\x1b[K"


class Progress:
    """Shows `stage` and the time taken, once `delay` seconds have passed. Silent off a terminal."""

    def __init__(self, stream: TextIO, delay: float = 2) -> None:
        self.stage = "reading the system"
        self._stream, self._delay, self._done = stream, delay, threading.Event()
        self._thread = threading.Thread(target=self._show, daemon=True)

    def __enter__(self) -> Progress:
        if self._stream.isatty():
            self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()
        if self._thread.is_alive():
            self._thread.join()

    def _show(self) -> None:
        start = time.monotonic()
        if self._done.wait(self._delay):
            return
        while not self._done.is_set():
            self._write(f"sure: {self.stage} ({time.monotonic() - start:.0f} s; Ctrl-C stops)")
            self._done.wait(0.25)
        self._write("")

    def _write(self, line: str) -> None:
        print(_CLEAR_LINE + line, end="", file=self._stream, flush=True)
