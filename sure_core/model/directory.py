"""From a variable's points to the ids of its values."""

from __future__ import annotations

import math
from collections.abc import Sequence
from operator import mul

import numpy as np

from sure_core.model.affine import Row, weighted_sum
from sure_core.model.points import Integers, Points, chunks

__all__ = ["AMBIGUOUS", "MISSING", "Directory"]

MISSING, AMBIGUOUS = -1, -2
_MOST_SLOTS_PER_POINT = 7


class Directory:
    """A table over the box around some sets of points, with an id in each slot.

    A point's key is its offset in the box, an affine form, so a tap's keys are affine too.
    When the box is mostly empty, as it is around a band, only the keys in use get a slot.
    """

    def __init__(self, regions: Sequence[Points], rank: int) -> None:
        regions = [region for region in regions if len(region)]
        corners = [corner for region in regions for corner in region.box] or [(0,) * rank]
        self._low, self._high = (tuple(map(pick, zip(*corners, strict=True))) for pick in (min, max))
        extents = [high - low + 1 for low, high in zip(self._low, self._high, strict=True)]
        order = regions[0].order if regions else range(rank)
        strides = tuple(math.prod(extents[a] for a in order[order.index(axis) + 1 :]) for axis in range(rank))
        self.key: Row = strides, -sum(map(mul, strides, self._low))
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
        limits = zip(rows, self._low, self._high, strict=True) if len(points) else ()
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
