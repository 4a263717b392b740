"""From `.sure` text to a `System`."""

from __future__ import annotations

from os import PathLike
from pathlib import Path

from sure_core.errors import MAX_FILE_BYTES, SpecError
from sure_core.language.source import Source, check_file_size, position_in
from sure_core.language.statements import build_affine, build_system
from sure_core.model import System

__all__ = ["build_affine", "parse", "parse_file"]


def parse(text: str, file: str = "<text>", name: str = "system") -> System:
    """The system that a `.sure` text describes. `file` labels the positions in error messages."""
    if not isinstance(text, str):
        raise SpecError(f"expected .sure text, not {text!r:.60}", repair="To read a file, use load(path).")
    return build_system(Source(text, file), name)


def parse_file(path: str | PathLike[str]) -> System:
    """The system in a UTF-8 file, named after the file."""
    path = Path(path)
    try:
        check_file_size(path.stat().st_size, str(path))
        with path.open("rb") as stream:
            # A pipe has no size to check beforehand.
            text = stream.read(MAX_FILE_BYTES + 1).decode("utf-8-sig")
    except OSError as error:
        raise SpecError(f"cannot read {path}: {error.strerror}", repair="Check the path.") from None
    except UnicodeDecodeError as error:
        cause = f"this is not UTF-8 text: it holds the byte {error.object[error.start]:#04x}"
        shown = error.object.decode(errors="replace")
        place = position_in(str(path), shown, len(error.object[: error.start].decode()))
        raise SpecError(cause, place, "Save the file as UTF-8.") from None
    return parse(text, str(path), path.stem)
