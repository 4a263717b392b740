"""The stated limits. A request past one raises `LimitError` before anything large is allocated."""

from __future__ import annotations

from sure_core.errors import LimitError, Position

__all__ = ["MAX_FILE_BYTES", "MAX_INTEGER", "MAX_NESTING", "MAX_RANK", "MAX_VALUES", "check_size"]

MAX_VALUES = 10**8
MAX_RANK = 6
MAX_NESTING = 200
MAX_FILE_BYTES = 64 * 2**20
MAX_INTEGER = 2**61  # coordinates and steps, with room to subtract two of them in int64


def check_size(count: int, exact: bool, position: Position | None, what: str = "values") -> None:
    """Refuse a request for too many values."""
    if count > MAX_VALUES:
        asked = (
            f"{'' if exact else 'about '}{count:,}" if count < 2**53 else f"about 10^{len(str(count)) - 1}"
        )
        cause = f"this size asks for {asked} {what}; the limit is {MAX_VALUES:,}"
        raise LimitError(cause, position, "Make the parameters smaller.")
