// What ipywidgets' sliders lack, and a grip in a picture that moves two of them.

const FINE = 16; // notches; past this, a finger needs buttons to hit each one

/** Mend the sliders in an explorer. They are made and disabled in their own time, so this watches them. */
function mendSliders(explorer) {
  const mend = () => {
    for (const slider of explorer.querySelectorAll(".widget-slider")) {
      const track = slider.querySelector(".noUi-target");
      if (!track) continue;
      const [{ range, step }, name] = [track.noUiSlider.options, slider.querySelector("label").textContent];
      track.querySelector(".noUi-handle").ariaLabel = name;
      slider.inert = track.hasAttribute("disabled"); // or its handle and its number would stay tab stops
      if (range.max - range.min <= FINE * step || slider.querySelector("button")) continue;
      for (const [text, word, by] of [["−", "Lower", -step], ["+", "Raise", step]])
        addButton(slider, "", text, `${word} ${name}`, () => track.noUiSlider.set(track.noUiSlider.get(true) + by)).tabIndex = -1;
    }
  };
  const controls = explorer.querySelector(".sure-controls");
  new MutationObserver(mend).observe(controls, { subtree: true, attributeFilter: ["disabled", "aria-valuemax"] });
  mend();
  // A readout writes − and reads only -, and it reads only on Enter.
  const onReadout = (type, act) => controls.addEventListener(type, (event) => event.target.matches(".widget-readout") && act(event), true);
  onReadout("keydown", ({ target, keyCode }) => keyCode === 13 && write(target, target.textContent.replace("−", "-")));
  onReadout("blur", ({ target }) => target.dispatchEvent(new KeyboardEvent("keydown", { keyCode: 13, bubbles: true })));
}

/** Lies over the end of a vector that is painted on a canvas. Dragging it sets the vector's two sliders. */
class Grip {
  #layer;

  constructor(parent) {
    const element = (this.element = add(parent, "div", "sure-grip", { hidden: true, title: "Drag me" }));
    element.onpointerdown = (start) => {
      element.setPointerCapture(start.pointerId);
      const { points, sets } = this.#layer; // as it lies now, since the picture may move during the drag
      const [one, other, end] = [2, 4, 6].map((at) => both((k) => points[at + k] - points[k]));
      const cross = (u, v) => u[0] * v[1] - u[1] * v[0];
      const sliders = sets.map((name) => element.closest(".sure-explorer").querySelector(`.sure-control-${name}:not([inert]) .noUi-target`));
      element.onpointermove = ({ clientX, clientY }) => {
        const to = [end[0] + clientX - start.clientX, end[1] + clientY - start.clientY];
        [cross(to, other), cross(one, to)].forEach((area, k) => sliders[k]?.noUiSlider.set(Math.round(area / cross(one, other))));
      };
    };
    element.onlostpointercapture = () => (element.onpointermove = null);
  }

  /** Follow the layer that `sets` controls, if there is one and its end is on a canvas of this size. */
  place(layers, size) {
    const end = (this.#layer = layers.find(({ sets }) => sets?.length))?.points.subarray(6);
    this.element.hidden = !end?.every((at, k) => at >= 0 && at <= size[k]);
    if (end) this.element.style.translate = `${end[0]}px ${end[1]}px`;
  }
}
