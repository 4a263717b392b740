"""A picture as plain data. Points are in the picture's own units, with y upwards; sizes are in pixels."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

__all__ = ["Axis", "Dots", "Labels", "Layer", "Lines", "Picture", "Polygons", "Probe", "Side", "grip"]


Side = Literal["centre", "left", "right", "above", "below"]


@dataclass(eq=False, repr=False)
class Layer:
    """Many items of one kind and style. Each point has two coordinates, or three."""

    points: ArrayLike
    _: KW_ONLY
    name: str = ""  # its entry in the legend, which shows and hides every layer of that name
    follows: Sequence[str] = ()  # other entries that hide it
    colour: str = ""  # a role or a hue of the palette, or #rrggbb; by default the name's colour
    opacity: float = 1
    fires: ArrayLike | None = None  # each item is faint before this step, and bold at it
    shows: tuple[ArrayLike, ArrayLike] | None = None  # the first and last steps at which each is drawn
    to: ArrayLike | None = None  # while it shows, it glides here, arriving one step after its last
    fixed: bool = False  # keeps its size when a scene that has a pitch shrinks
    tilted: bool = False  # is drawn only once the camera has left the view from above
    ids: ArrayLike | None = None  # what each item stands for, in the picture's `probe`


@dataclass(eq=False, repr=False, kw_only=True)
class Dots(Layer):
    """Marks of radius `size` at points given as [items, coordinates]."""

    size: float = 4
    shape: Literal["circle", "square", "diamond", "cross"] = "circle"
    hollow: bool = False


@dataclass(eq=False, repr=False, kw_only=True)
class Lines(Layer):
    """Paths of width `size`, given as [items, vertices, coordinates]. A NaN breaks a path."""

    size: float = 1.5
    arrow: bool = False
    dashed: bool = False
    sets: Sequence[str] = ()  # two sliders, which a drag sets. See `grip`


@dataclass(eq=False, repr=False, kw_only=True)
class Polygons(Layer):
    """Shapes given as [items, vertices, coordinates], filled to an opacity and outlined `size` wide."""

    size: float = 0
    fill: float = 1
    stacked: bool = False  # bars that stand on those of earlier layers, and drop when one is hidden


@dataclass(eq=False, repr=False)
class Labels(Layer):
    """A plain text for each point, of height `size`, set `gap` to one side of it.

    Text is never under 10 pixels. One that would then overflow its `room` is left out, and a note says so.
    """

    texts: Sequence[object]
    _: KW_ONLY
    size: float = 12
    side: Side | Sequence[float] = "centre"  # a direction in the picture's units turns with the camera
    gap: float = 5
    bold: bool = False
    halo: bool = False  # clears what lies behind the text
    room: tuple[float, float] | None = None  # the width and height that each may take, in the picture's units
    ring: bool = False  # a token: the text is in a ring that fits it, or else the token is a plain dot


def grip(sliders: Sequence[str], vector: ArrayLike, origin: ArrayLike = (0, 0), unit: float = 1) -> Lines:
    """An unseen layer by which a reader drags the end of a vector, whose components two sliders hold."""
    return Lines(np.add(origin, unit * np.vstack([(0, 0), np.eye(2), vector])), opacity=0, sets=sliders)


@dataclass(frozen=True)
class Axis:
    """One axis of a chart. Limits and ticks follow the data unless given; points are held within them."""

    label: str = ""
    _: KW_ONLY
    limits: tuple[float, float] | None = None
    ticks: Sequence[float] | Mapping[float, str] | None = None
    log: bool = False
    whole: bool = False  # ticks only at integers


@dataclass(frozen=True)
class Probe:
    """What a reader learns by pointing. Pictures of one `subject` share their ids, and light up together."""

    subject: object
    facts: Callable[[], dict[str, Any]]  # called only for a live drawing
    has_cells: bool = False  # then its facts include those of a lattice with the same subject


@dataclass(eq=False, repr=False)
class Picture:
    """Layers, painted in order, and a description for readers who cannot see them."""

    layers: Sequence[Layer]
    alt: str
    _: KW_ONLY
    title: str = ""
    axes: tuple[Axis, Axis] | None = None  # makes it a chart, stretched to fill its panel
    square: bool = False  # a chart with one scale on both axes
    pitch: float = 0  # pixels to a unit at full size; with less room, the marks shrink as well
    camera: tuple[float, float] | None = None  # degrees of turn, and of tilt from above; lets it orbit
    step: int | None = None  # the moment that is printed, and at which a live drawing opens
    captions: Mapping[int, str] | None = None  # a line of text for each step
    height: int = 300
    share: float = 1  # of the page's width; panels fill a row, and stack on a phone
    legend: bool = True
    hidden: Collection[str] = ()  # the legend's entries that start hidden
    upright: float = 0  # lets a long picture stand on end in a narrow frame, widened up to this many times
    note: str = ""  # says what the picture leaves out
    footer: Picture | None = None  # goes under it, on the same clock
    probe: Probe | None = None
