"""From a variable's points to the ids of its values."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from sure_core.polyhedra import Integers, Points, Row, chunks
from sure_core.polyhedra.affine import weighted_sum

__all__ = ["AMBIGUOUS", "MISSING", "PointIndex"]

MISSING, AMBIGUOUS = -1, -2
_MOST_SLOTS_PER_POINT = 7


class PointIndex:
    """A table over the box that the loops make around some sets of points, with an id in each slot.

    A point's key is its offset in the box, an affine form, so a tap's keys are affine too.
    When the box is mostly empty, as it is around a diagonal, only the keys in use get a slot.
    """

    def __init__(self, regions: Sequence[Points]) -> None:
        self._counters, regions = regions[0].loops.counters, [region for region in regions if len(region)]
        spans = [
            [end for region in regions for end in region.extremes((c, 0))] or [0] for c in self._counters
        ]
        self._low, self._high = list(map(min, spans)), list(map(max, spans))
        extents = [high - low + 1 for low, high in zip(self._low, self._high, strict=True)]
        strides = [math.prod(extents[loop + 1 :]) for loop in range(len(extents))]
        places = [(counter, -low) for counter, low in zip(self._counters, self._low, strict=True)]
        self.key = weighted_sum(places, strides, len(strides))
        self._keys: Integers | None = None
        slots = math.prod(extents)
        if slots > _MOST_SLOTS_PER_POINT * sum(map(len, regions)) + 4096:
            self._keys = np.sort(
                np.concatenate([region.apply(self.key) for region in regions]), kind="stable"
            )
            slots = len(self._keys)
        self.table = np.full(slots + 1, MISSING, np.int32)  # the spare slot answers for every absent key

    def slots(self, keys: Integers) -> Integers:
        """Where in `table` each key lives."""
        if self._keys is None:
            return keys
        slots = self._keys.searchsorted(keys)
        slots[self._keys.take(slots, mode="clip") != keys] = -1
        return slots

    def ids(self, keys: Integers) -> Integers:
        """The id under each key, or `MISSING`, or `AMBIGUOUS`."""
        return self.table.take(self.slots(keys))

    def read(self, points: Points, rows: Sequence[Row]) -> Integers:
        """The ids at the image of each point under an affine map."""
        slopes, offset = weighted_sum(rows, self.key[0], len(rows))
        ids, key = np.empty(len(points), np.int32), (slopes, offset + self.key[1])
        counts = (weighted_sum(rows, counter, len(rows)) for counter in self._counters)
        limits = zip(counts, self._low, self._high, strict=True) if len(points) else ()
        strays = [
            (row, low, high)
            for row, low, high in limits
            if not low <= (span := points.extremes(row))[0] <= span[1] <= high
        ]
        for part in chunks(len(points)):
            keys = points.apply(key, part)
            for row, low, high in strays:
                coordinate = points.apply(row, part)
                keys[(coordinate < low) | (coordinate > high)] = -1
            ids[part] = self.ids(keys)
        return ids
