"""A picture as plain data. Points are in the scene's own units, with y upwards; sizes are in pixels."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, Literal

from numpy.typing import ArrayLike

__all__ = ["Axis", "Dots", "Labels", "Layer", "Lines", "Panels", "Polygons", "Scene", "Side", "side_by_side"]

Side = Literal["centre", "left", "right", "above", "below"]


@dataclass(eq=False, repr=False)
class Layer:
    """Many items of one kind and style. Each point has two coordinates, or three."""

    points: ArrayLike
    _: KW_ONLY
    name: str = ""  # its entry in the legend, which shows and hides every layer of that name
    colour: str = ""  # a role or a hue of the palette, or #rrggbb; by default the name's colour
    opacity: float = 1
    fires: ArrayLike | None = None  # each item is faint before this step, and bold at it
    shows: tuple[ArrayLike, ArrayLike] | None = None  # the first and last steps at which each is drawn
    to: ArrayLike | None = None  # while it shows, it glides here, arriving one step after its last
    fixed: bool = False  # keeps its size when a scene that has a pitch shrinks
    tilted: bool = False  # is drawn only once the camera has left the view from above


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


@dataclass(eq=False, repr=False, kw_only=True)
class Polygons(Layer):
    """Shapes given as [items, vertices, coordinates], filled to an opacity and outlined `size` wide."""

    size: float = 0
    fill: float = 1


@dataclass(eq=False, repr=False)
class Labels(Layer):
    """A plain text for each point, of height `size`, set `gap` to one side of it."""

    texts: Sequence[object]
    _: KW_ONLY
    size: float = 12
    side: Side = "centre"
    gap: float = 5
    bold: bool = False
    halo: bool = False  # clears what lies behind the text


@dataclass(frozen=True)
class Axis:
    """One axis of a chart. Limits and ticks follow the data unless given; points are held within them."""

    label: str = ""
    _: KW_ONLY
    limits: tuple[float, float] | None = None
    ticks: Sequence[float] | Mapping[float, str] | None = None
    log: bool = False
    whole: bool = False  # ticks only at integers


@dataclass(eq=False, repr=False)
class Scene:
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

    def __repr__(self) -> str:
        return f"<Scene: {self.alt}>"

    def _repr_mimebundle_(self, **_: object) -> tuple[dict[str, Any], dict[str, Any]]:
        return Panels([self])._repr_mimebundle_()


@dataclass(eq=False, repr=False)
class Panels:
    """Several scenes as one printed figure, with one legend, under an optional line of text."""

    scenes: Sequence[Scene]
    heading: str = ""

    def png(self) -> bytes:
        """The figure as a PNG file, at twice its size on the page."""
        from sure_core.views.printing import print_scenes

        return print_scenes(self.scenes, self.heading)

    def __repr__(self) -> str:
        return "\n".join(map(repr, self.scenes))

    def _repr_mimebundle_(self, **_: object) -> tuple[dict[str, Any], dict[str, Any]]:
        from base64 import b64encode

        from sure_core.views.printing import PAGE_WIDTH

        return {"image/png": b64encode(self.png()).decode()}, {"image/png": {"width": PAGE_WIDTH}}


def side_by_side(*scenes: Scene, columns: int = 0) -> Panels:
    """One figure of several scenes: in a single row, or in rows of `columns`."""
    return Panels([replace(scene, share=1 / (columns or len(scenes))) for scene in scenes])
