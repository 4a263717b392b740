"""A bit-exact model of TAXPY, the tile instruction dst ← scalar · src0 + dst.

>>> import numpy as np
>>> from sure_core.tile import Tile, taxpy
>>> x = Tile(np.full((2, 8), 3, np.float32), valid=(1, 5))
>>> y = Tile(np.ones((2, 8), np.float32), valid=(1, 5))
>>> event = taxpy(y, x, 2)
>>> y.data[0].tolist()
[7.0, 7.0, 7.0, 7.0, 7.0, 1.0, 1.0, 1.0]
>>> event.trace.route, event.trace.tail
('S5', 5)
"""

from sure_core.tile.events import Event, tload, tstore
from sure_core.tile.instruction import TARGETS, Target, replay, taxpy
from sure_core.tile.routes import Instruction
from sure_core.tile.tiles import Layout, Tile
from sure_core.tile.trace import Trace

__all__ = [
    "TARGETS",
    "Event",
    "Instruction",
    "Layout",
    "Target",
    "Tile",
    "Trace",
    "replay",
    "taxpy",
    "tload",
    "tstore",
]
