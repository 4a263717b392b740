// One scene's canvas, with its camera, its zoom, and the gestures and keys that move them.

const TILTED = [-24, 62];
const TILTED_UPRIGHT = [62, 55]; // a long picture then runs away from the reader, up the screen
const ARROW_KEYS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const ZOOM_KEYS = { "+": 1.5, "=": 1.5, "-": 1 / 1.5 };
const MOST_ZOOM = 40;
const AT_REST = { camera: null, zoom: 1, pan: [0, 0] };

const clamp = (value, low, high) => Math.max(low, Math.min(high, value));

function add(parent, tag, className, properties) {
  return parent.appendChild(Object.assign(document.createElement(tag), { className, ...properties }));
}

function addButton(parent, className, textContent, name, onclick) {
  return add(parent, "button", className, { type: "button", textContent, title: name, ariaLabel: name, onclick });
}

function write(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

class Panel {
  view = AT_REST;
  #fingers = new Map();
  #dragged = 0;

  constructor(parent, drawing) {
    this.drawing = drawing;
    this.box = add(parent, "div", "sure-panel");
    const head = add(this.box, "div", "sure-head");
    this.title = add(head, "div", "sure-title");
    this.tools = add(head, "div", "sure-tools");
    this.reset = add(this.tools, "button", "sure-camera", { type: "button" });
    const tilted = () => ({ camera: this.opening?.camera === UPRIGHT ? TILTED_UPRIGHT : TILTED });
    this.reset.onclick = () => this.look(this.moved ? AT_REST : tilted());
    addButton(this.tools, "", "−", "Zoom out", () => this.magnify(ZOOM_KEYS["-"]));
    addButton(this.tools, "", "+", "Zoom in", () => this.magnify(ZOOM_KEYS["+"]));
    this.grip = new Grip(this.box);
    const canvas = (this.canvas = add(this.box, "canvas", "", { role: "img" }));
    this.note = add(this.box, "div", "sure-note");
    // Asking for the width while painting would lay the whole page out again.
    new ResizeObserver(() => this.width !== this.box.clientWidth && this.resize()).observe(this.box);
    canvas.onpointerdown = (event) => {
      canvas.setPointerCapture(event.pointerId);
      if (!this.#fingers.size) this.#dragged = 0;
      this.#fingers.set(event.pointerId, this.#where(event));
    };
    canvas.onpointermove = (event) => (this.#fingers.has(event.pointerId) ? this.#drag(event) : this.#point(event, false));
    canvas.onpointerup = (event) => this.#dragged < 6 && this.#point(event, true);
    canvas.onlostpointercapture = (event) => this.#fingers.delete(event.pointerId);
    canvas.onpointerleave = () => drawing.point(null, false);
    canvas.onwheel = (event) => {
      if (!event.ctrlKey && !event.metaKey) return; // a bare wheel scrolls the page
      event.preventDefault();
      this.magnify(Math.exp(-clamp(event.deltaY, -30, 30) / 100), this.#where(event));
    };
    canvas.onkeydown = (event) => {
      if (event.ctrlKey || event.metaKey || event.altKey || !this.#press(event)) return;
      event.preventDefault();
      event.stopPropagation();
    };
  }

  get moved() {
    return !!this.view.camera || this.view.zoom > 1;
  }

  /** Change some of the camera, the zoom and the pan. What is out of range is brought within it. */
  look(change) {
    const { camera, zoom, pan } = { ...this.view, ...change };
    const pair = (given) => both((k) => (Number.isFinite(given?.[k]) ? given[k] : 0));
    const [[turn, tilt], times] = [pair(camera), zoom > 1.001 ? Math.min(zoom, MOST_ZOOM) : 1];
    if (camera !== this.view.camera) this.measured = null;
    this.view = {
      camera: camera && this.scene.camera ? [turn % 360, clamp(tilt, 0, 90)] : null,
      zoom: times,
      pan: pair(pan).map((share) => clamp(share, (1 - times) / 2, (times - 1) / 2)),
    };
    this.fitted = null;
    this.drawing.changed();
  }

  /** Zoom about a point of the canvas, or about its centre. */
  magnify(factor, about) {
    const zoom = clamp(this.view.zoom * factor, 1, MOST_ZOOM);
    const fixed = about ? [about.x / this.size[0] - 0.5, about.y / this.size[1] - 0.5] : [0, 0];
    this.look({ zoom, pan: both((k) => fixed[k] + ((this.view.pan[k] - fixed[k]) * zoom) / this.view.zoom) });
  }

  /** A move turns a picture that has a camera, unless it is zoomed and flat, or `pans` is asked for. */
  #move(right, down, pans) {
    const camera = this.view.camera ?? this.scene.camera;
    if (camera && !pans && (camera[1] || this.view.zoom === 1)) {
      const [turn, tilt] = this.view.camera ?? this.opening.camera;
      this.look({ camera: [turn + right / 2.5, tilt - down / 2.5] });
    } else this.look({ pan: both((k) => this.view.pan[k] + [right, down][k] / this.size[k]) });
  }

  #where({ offsetX, offsetY }) {
    return { x: offsetX, y: offsetY };
  }

  #drag(event) {
    const [before, now] = [this.#fingers.get(event.pointerId), this.#where(event)];
    const [, other] = [...this.#fingers].find(([id]) => id !== event.pointerId) ?? [];
    this.#fingers.set(event.pointerId, now);
    if ((this.#dragged += apart(before, now)) < 6) return; // it may yet be a tap
    if (other) this.magnify(apart(now, other) / (apart(before, other) || 1), other);
    const share = other ? 0.5 : 1;
    this.#move(share * (now.x - before.x), share * (now.y - before.y), other || event.shiftKey);
  }

  #point(event, pin) {
    if (!this.scene.probe || !this.fitted) return;
    const reach = event.pointerType === "touch" ? 16 : 11;
    this.drawing.point(idAt(this.fitted, this.drawing.moment, this.#where(event), reach), pin);
  }

  /** Returns whether the key was one of ours. */
  #press({ key, shiftKey }) {
    const [{ drawing }, arrow] = [this, ARROW_KEYS[key]];
    const { facts, pinned, moment } = drawing;
    if (key in ZOOM_KEYS) this.magnify(ZOOM_KEYS[key]);
    else if (key === "Escape" && pinned !== null) drawing.point(null, true);
    else if (this.scene.probe && (key === "Enter" || (arrow && pinned !== null))) {
      const ids = idsInOrder((this.fitted ??= this.#fit(drawing.look)), moment, facts);
      const now = Math.max(0, ids.findIndex((id) => facts.steps[id] >= Math.floor(moment)));
      const at = arrow && ids.includes(pinned) ? ids.indexOf(pinned) + arrow[0] + arrow[1] : now;
      drawing.point(ids.at(at % ids.length) ?? null, true);
    } else if (arrow && (this.scene.camera || this.moved)) this.#move(20 * arrow[0], 20 * arrow[1], shiftKey);
    else return false;
    return true;
  }

  show(scene) {
    if (String(scene.camera) !== String(this.scene?.camera)) this.view = AT_REST;
    if (scene.share !== this.scene?.share) this.width = 0;
    Object.assign(this, { scene, opening: null, measured: null, fitted: null });
    write(this.title, scene.title);
    this.box.style.setProperty("--share", scene.share);
    this.canvas.ariaLabel = [
      scene.alt,
      scene.camera && "Drag, or use the arrow keys, to turn it.",
      scene.probe && "Enter picks a value, the arrow keys then go to others, and Escape lets go.",
    ].filter(Boolean).join(" ");
    this.canvas.classList.toggle("sure-orbit", !!scene.camera);
    scene.camera || scene.probe ? (this.canvas.tabIndex = 0) : this.canvas.removeAttribute("tabindex");
  }

  resize() {
    Object.assign(this, { width: 0, opening: null, measured: null, fitted: null });
    this.drawing.repaint();
  }

  /** The room on offer. A chart keeps its height; a drawing may take most of the screen's, and gives back the rest. */
  #frame({ full }) {
    const { height, pitch, stretch, under } = this.scene;
    const tall = full ? Math.max(innerHeight - 240, 260) : Math.max(0.64 * innerHeight, 440);
    if (under || (stretch && height < 200)) return { size: [this.width, height] };
    if (full) return { size: [this.width, tall], tall, largest: 2 };
    return { size: [this.width, pitch ? Math.min(1.25 * height, tall) : Math.min(height, 1.1 * this.width)], tall };
  }

  #fit(look) {
    const { view, moved } = this;
    // What opens hidden is given no room until it is shown.
    const absent = new Set(this.scene.hidden.filter((name) => look.hidden.has(name)));
    const scene = { ...this.scene, layers: this.scene.layers.filter((layer) => layer.stacked || !hiddenBy(absent, layer)) };
    const frame = this.#frame(look);
    this.opening ??= measureOpening(scene, frame, look.style);
    const height = scene.stretch ? frame.size[1] : Math.max(this.opening.height, moved && !scene.under ? 300 : 0);
    this.size = [this.width, Math.round(height)];
    this.measured ??= view.camera ? measure(scene, view.camera, { ...frame, size: this.size }, look.style) : this.opening;
    const fitted = place(this.measured, this.size, view, look);
    this.grip.place(fitted.layers, this.size);
    const advice = fitted.crowded && `${look.style.crowded} Zoom in${scene.probe ? ", or point at a value" : ""}.`;
    write(this.note, [scene.note, advice].filter(Boolean).join(" "));
    write(this.reset, moved ? "Reset view" : "Tilt");
    this.reset.hidden = !moved && scene.camera?.[1] !== 0;
    this.tools.hidden = (scene.stretch || !!scene.under) && !moved && !fitted.crowded;
    // A finger scrolls the page over a flat picture, and moves one that is solid or zoomed.
    this.canvas.style.touchAction = moved || scene.camera?.[1] ? "none" : "pan-y";
    return fitted;
  }

  paint(moment, look) {
    const { canvas } = this;
    if (!(this.width ||= this.box.clientWidth)) return;
    this.fitted ??= this.#fit(look);
    const [width, height] = this.size.map((length) => Math.round(length * devicePixelRatio));
    if (canvas.width !== width || canvas.height !== height)
      Object.assign(canvas, { width, height }).style.height = `${this.size[1]}px`;
    const pen = canvas.getContext("2d");
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    pen.clearRect(0, 0, ...this.size);
    paint(pen, this.fitted, moment, look);
    if (look.chosen && this.scene.probe) light(pen, this.fitted, moment, look, this.size);
  }
}
