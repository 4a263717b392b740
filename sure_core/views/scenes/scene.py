"""Pictures that show themselves in a notebook, alone or side by side."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from sure_core.errors import SpecError
from sure_core.views.painters.layers import Picture

__all__ = ["Panels", "Scene", "require", "side_by_side"]


def require(given: object, kind: Any, function: str, wanted: str) -> None:
    """Refuse to draw a thing of the wrong kind, and say what to pass."""
    if not isinstance(given, kind):
        raise SpecError(f"{function} cannot draw this {type(given).__name__}", repair=f"Pass {wanted}.")


class Scene(Picture):
    """A picture that shows itself in a notebook: layers, painted in order, and a description of them."""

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
        from sure_core.views.painters.printing import print_scenes

        return print_scenes(self.scenes, self.heading)

    def __repr__(self) -> str:
        return "\n".join(map(repr, self.scenes))

    def _repr_mimebundle_(self, **_: object) -> tuple[dict[str, Any], dict[str, Any]]:
        from base64 import b64encode

        from sure_core.views.painters.printing import PAGE_WIDTH

        return {"image/png": b64encode(self.png()).decode()}, {"image/png": {"width": PAGE_WIDTH}}


def side_by_side(*scenes: Scene, columns: int = 0) -> Panels:
    """One figure of several scenes: in a single row, or in rows of `columns`."""
    for scene in scenes:
        require(scene, Picture, "side_by_side", "the results of draw_ functions, one by one")
    return Panels([replace(scene, share=1 / (columns or len(scenes))) for scene in scenes])
