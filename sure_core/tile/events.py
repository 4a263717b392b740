"""Events, and the load and store that TAXPY is ordered against."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sure_core.errors import SpecError
from sure_core.tile.tiles import Tile, require_tile
from sure_core.tile.trace import Trace

__all__ = ["Event", "tload", "tstore"]


class Event:
    """The completion of one tile instruction, on its pipe.

    The model runs each call at once. An event records the order that the hardware would guarantee:
    an instruction starts after the events that it was given, and waits for nothing else.
    """

    def __init__(self, name: str, pipe: str, waits: tuple[Event, ...], trace: Trace | None = None) -> None:
        for event in waits:
            if not isinstance(event, Event):
                raise SpecError(
                    f"{name} can wait only on events, and got a value of type {type(event).__name__}",
                    repair="Pass what tload, taxpy or tstore returned. Give target= and rounding= by name.",
                )
        self.name, self.pipe, self.waits, self._trace = name, pipe, waits, trace

    @property
    def trace(self) -> Trace:
        """The vector instructions that a TAXPY issued."""
        if self._trace is None:
            raise SpecError(f"{self.name} issues no vector instructions", repair="Use the event of a taxpy.")
        return self._trace

    def follows(self, other: Event) -> bool:
        """Whether a chain of waits holds this instruction back until `other` is complete."""
        seen: set[Event] = set()
        pending = [self]
        while pending:
            fresh = set(pending.pop().waits) - seen
            seen |= fresh
            pending += fresh
        return other in seen

    def __repr__(self) -> str:
        waits = ", ".join(event.name for event in self.waits) or "nothing"
        return f"{self.name} on pipe {self.pipe} waits for {waits}"


def _require_match(array: NDArray[Any], tile: Tile) -> None:
    wanted = f"an array of shape {tile.valid} and type {tile.data.dtype}"
    if not isinstance(array, np.ndarray):
        raise SpecError(f"the transfer needs {wanted}, and got a value of type {type(array).__name__}")
    if (array.shape, array.dtype) != (tile.valid, tile.data.dtype):
        raise SpecError(
            f"the transfer needs {wanted}, and got shape {array.shape} and type {array.dtype}",
            repair="A transfer copies bits. Slice the array, or convert it with astype.",
        )


def tload(tile: Tile, array: NDArray[Any], *events: Event) -> Event:
    """Copy an array of the same shape and type into the tile's valid region, after `events`."""
    require_tile("tile", tile, read=False, written=True)
    _require_match(array, tile)
    event = Event("TLOAD", "MTE2", events)
    tile.region[...] = array
    return event


def tstore(array: NDArray[Any], tile: Tile, *events: Event) -> Event:
    """Copy the tile's valid region into an array of the same shape and type, after `events`."""
    require_tile("tile", tile, read=True, written=False)
    _require_match(array, tile)
    if not array.flags.writeable:
        raise SpecError("the array is read-only", repair="Store into a copy of it.")
    event = Event("TSTORE", "MTE3", events)
    array[...] = tile.region
    return event
