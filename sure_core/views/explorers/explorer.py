"""Controls, a verdict and a live drawing, joined by one function."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from html import escape
from itertools import groupby
from pathlib import Path
from typing import Any

import anywidget
import ipywidgets as widgets
import traitlets

from sure_core.errors import SpecError, SureError
from sure_core.model import Table
from sure_core.views.painters.flatten import Flat, pack
from sure_core.views.scenes.scene import Panels, Scene

__all__ = ["Explorer", "View", "choice", "slider", "switch"]

_SCRIPTS = (
    "painters/fit.js",
    "painters/paint.js",
    "explorers/probe.js",
    "explorers/sliders.js",
    "explorers/panel.js",
    "explorers/player.js",
)

State = Mapping[str, Any]


def slider(label: str, value: float, low: float, high: float, step: float = 1) -> Any:
    """A slider: over the integers, unless one of its numbers is a float."""
    whole = not any(isinstance(number, float) for number in (value, low, high, step))
    kind = widgets.IntSlider if whole else widgets.FloatSlider
    return kind(value=value, min=low, max=high, step=step, description=label)


def choice(label: str, options: Iterable[str], value: str | None = None) -> Any:
    """A menu of texts, which starts at the first unless `value` is given."""
    texts = list(options)
    if value and value not in texts:
        raise SpecError(f"{label} cannot be {value!r:.40}", repair=f"Make it one of: {', '.join(texts)}.")
    return widgets.Dropdown(options=texts, value=value or texts[0], description=label)


def switch(label: str, value: bool = False) -> Any:
    """A check box."""
    return widgets.Checkbox(value=value, description=label, indent=False)


@dataclass
class View:
    """What an explorer shows at one setting of its controls. Every text is shown as text."""

    scenes: Sequence[Scene] = ()
    verdict: str = ""
    _: KW_ONLY
    legal: bool | None = None  # puts a tick or a cross before the verdict
    figures: Mapping[str, object] = field(default_factory=dict)
    tables: Sequence[Table] = ()  # shown under the drawing
    idle: Collection[str] = ()  # the controls that have no effect at this setting
    error: str = ""  # shown line for line, so that a caret stays under its column
    caveats: Sequence[SureError] = ()  # what was replaced or is in doubt; any one withholds the tick

    @property
    def _mood(self) -> tuple[str, str]:
        if self.legal is not False and self.caveats:
            return "⚠ ", "sure-doubted"
        return {True: ("✓ ", "sure-legal"), False: ("✗ ", "sure-refused"), None: ("", "")}[self.legal]

    @property
    def headline(self) -> str:
        """The verdict, with its sign."""
        return self._mood[0] + self.verdict

    @property
    def message(self) -> str:
        """The error and the caveats. A caveat names its line, without quoting it."""
        notes = (
            f"{f'Line {c.position.line}: ' if c.position else ''}{c.cause}. {c.repair}" for c in self.caveats
        )
        return "\n".join(filter(None, [self.error, *map(str.strip, notes)]))

    def __str__(self) -> str:
        figures = "; ".join(f"{name} {value}" for name, value in self.figures.items())
        return "\n".join(filter(None, [self.headline, self.message, figures]))

    def html(self) -> str:
        """The verdict, its message, and the figures."""
        lines = "".join(
            f'<div class="{"sure-excerpt" * line.startswith("    ")}">{escape(line)}</div>'
            for line in self.message.split("\n")
        )
        figures = "".join(
            f"<span>{escape(name)} <b>{escape(str(value))}</b></span> "
            for name, value in self.figures.items()
        )
        return (
            f'<div class="sure-verdict {self._mood[1]}" role="status"><div>{escape(self.headline)}</div>'
            f'<div class="sure-message">{lines}</div><div class="sure-figures">{figures}</div></div>'
        ) * bool(str(self))


def _source(name: str) -> str:
    return (Path(__file__).parents[1] / name).read_text(encoding="utf-8")


class _Drawing(anywidget.AnyWidget):
    _esm = "".join(map(_source, _SCRIPTS))
    _css = _source("explorers/explorer.css")
    picture = traitlets.Dict().tag(sync=True)
    playing = traitlets.Bool().tag(sync=True)


def _check(name: str, control: Any, value: object) -> None:
    """Refuse a value that the reader could not have set with this control."""
    kind = type(control.value)
    fits = type(value) is kind or (kind is float and type(value) is int)
    if hasattr(control, "options"):
        fits, wanted = fits and value in control.options, f"one of: {', '.join(map(str, control.options))}"
    elif hasattr(control, "min"):
        fits = fits and control.min <= value <= control.max
        wanted = f"{'an integer' if kind is int else 'a number'} from {control.min} to {control.max}"
    else:
        wanted = "true or false" if kind is bool else "a text"
    if not fits:
        raise SpecError(f"the control {name} cannot be {value!r:.40}", repair=f"Make it {wanted}.")


def _together(controls: Sequence[Any]) -> Any:
    """One control, or a vector's components as one. A slider asks for room for each notch."""
    first = controls[0]
    if not hasattr(first, "step"):
        return first if len(controls) == 1 else widgets.VBox(controls)
    width = round(min(46 + 8 * len(first.description) + 16 * (first.max - first.min) / first.step, 330))
    row = width * len(controls)
    room = {"flex": f"{row} 1 {row}px", "min_width": f"min({width}px, 100%)", "max_width": f"{3 * row}px"}
    return widgets.Box(controls, layout=room).add_class("sure-sliders")


class Explorer(widgets.VBox):  # type: ignore[misc]
    """Shows `show(**values)`, and again whenever one of the named controls moves.

    When the reader moves a control that `presets` names, its function gives new values for the others.
    `hidden` names the legend's entries that start hidden. Controls such as `d_i` and `d_j` stay together.
    """

    def __init__(
        self,
        show: Callable[..., View],
        controls: Mapping[str, Any],
        *,
        presets: Mapping[str, Callable[[Any], State]] | None = None,
        playing: bool = False,
        hidden: Collection[str] = (),
    ) -> None:
        self.controls, self._show, self._presets = dict(controls), show, presets or {}
        self._restoring, self._hidden = False, hidden
        for name, control in self.controls.items():
            control.add_class("sure-control").add_class(f"sure-control-{name}")
            control.observe(lambda change, name=name: self._moved(name, change.new), "value")
        groups = groupby(self.controls, lambda name: name.partition("_")[0])
        panel = widgets.Box([_together([self.controls[name] for name in names]) for _, names in groups])
        panel.add_class("sure-controls")
        self.readout = widgets.HTML().add_class("sure-readout")
        self.drawing = _Drawing(playing=playing)
        self._tables = widgets.HTML().add_class("sure-tables")
        super().__init__([panel, self.readout, self.drawing, self._tables])
        self.add_class("sure-explorer")
        self._present(*self._compute())  # a failure here is the caller's, so it is raised

    @property
    def state(self) -> dict[str, Any]:
        """The value of each control."""
        return {name: control.value for name, control in self.controls.items()}

    def restore(self, state: State) -> None:
        """Set several controls at once. Unknown names are ignored; a bad value changes nothing."""
        if not isinstance(state, Mapping):
            raise SpecError(f"a state maps the names of controls to values, and {state!r:.40} does not")
        known = {name: state[name] for name in self.controls if name in state}
        for name, value in known.items():
            _check(name, self.controls[name], value)
        self._update(lambda: known)

    def _moved(self, name: str, value: object) -> None:
        if not self._restoring:
            self._update(lambda: self._presets[name](value) if name in self._presets else {})

    def _update(self, changes: Callable[[], State]) -> None:
        self._restoring = True
        try:
            for name, value in changes().items():
                if name in self.controls:
                    _check(name, self.controls[name], value)
                    self.controls[name].value = value
            view, picture = self._compute()
        except Exception as error:  # ipywidgets would only log it, and leave the last verdict on show
            message = str(error) if isinstance(error, SureError) else f"{type(error).__name__}: {error}"
            view, picture = View([], "Nothing to show:", legal=False, error=message), pack([])
        finally:
            self._restoring = False
        self._present(view, picture)

    def _compute(self) -> tuple[View, Flat]:
        view = self._show(**self.state)
        for scene in view.scenes:
            scene.hidden = {*scene.hidden, *self._hidden}
        return view, pack(view.scenes)

    def _present(self, view: View, picture: Flat) -> None:
        self.drawing.picture = picture
        self.view = view
        self.readout.value = view.html()
        self._tables.value = "".join(table._repr_html_() for table in view.tables)
        for name, control in self.controls.items():
            control.disabled = name in view.idle

    def picture(self) -> Panels:
        """The present view as a printed figure."""
        scenes = [replace(scene, step=self.drawing.picture["step"]) for scene in self.view.scenes]
        return Panels(scenes, str(self.view))

    def __repr__(self) -> str:
        settings = ", ".join(f"{name}={value!r:.40}" for name, value in self.state.items())
        return f"Explorer({settings})\n{self.view}".strip()

    def _repr_mimebundle_(self, **options: object) -> tuple[dict[str, Any], dict[str, Any]]:
        data, metadata = self.picture()._repr_mimebundle_()
        return super()._repr_mimebundle_(**options) | data | {"text/plain": repr(self)}, metadata
