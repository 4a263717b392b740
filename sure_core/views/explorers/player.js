// The live drawing: panels that share one clock and one legend. It follows paint.js in one module.

const TILTED = [-24, 62];
const ARROW_KEYS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const STEPS_A_SECOND = 1.8;
const LONGEST_RUN = 14; // seconds

function add(parent, tag, className, properties) {
  return parent.appendChild(Object.assign(document.createElement(tag), { className, ...properties }));
}

function write(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

function unpack(scene, { buffer, byteOffset }) {
  const read = (Type, span) => span && new Type(buffer.slice(byteOffset + span[0], byteOffset + span[1]));
  const layers = scene.layers.map((layer) => {
    const [points, to] = [layer.points, layer.to].map((span) => read(Float32Array, span));
    const [fires, first, last] = [layer.fires, layer.first, layer.last].map((span) => read(Float64Array, span));
    return { ...layer, points, to, fires, first, last };
  });
  return { ...scene, layers };
}

/** One scene's canvas and camera. `changed` asks for a repaint. */
class Panel {
  constructor(parent, changed) {
    this.box = add(parent, "div", "sure-panel");
    this.title = add(this.box, "div", "sure-title");
    const canvas = (this.canvas = add(this.box, "canvas", "", { role: "img" }));
    this.reset = add(this.box, "button", "sure-camera", { type: "button" });
    // Asking for the width while painting would lay the whole page out again.
    new ResizeObserver(() => this.width !== this.box.clientWidth && changed((this.width = 0))).observe(this.box);
    const look = (camera) => changed(Object.assign(this, { camera, fitted: null }));
    const orbit = (right, down) => {
      const [turn, tilt] = this.camera ?? this.scene.camera;
      look([turn + right, Math.max(0, Math.min(90, tilt - down))]);
    };
    this.reset.onclick = () => look(this.camera ? null : TILTED);
    canvas.onpointerdown = (start) => {
      if (!this.scene.camera) return;
      canvas.setPointerCapture(start.pointerId);
      canvas.onpointermove = (now) => {
        orbit((now.clientX - start.clientX) / 2.5, (now.clientY - start.clientY) / 2.5);
        start = now;
      };
    };
    canvas.onlostpointercapture = () => (canvas.onpointermove = null);
    canvas.onkeydown = (event) => {
      if (!this.scene.camera || !ARROW_KEYS[event.key]) return;
      orbit(...ARROW_KEYS[event.key].map((sign) => 8 * sign));
      event.preventDefault();
      event.stopPropagation();
    };
  }

  show(scene) {
    if (String(scene.camera) !== String(this.scene?.camera)) this.camera = null;
    if (scene.share !== this.scene?.share) this.width = 0;
    Object.assign(this, { scene, fitted: null });
    write(this.title, scene.title);
    this.box.style.flex = `${scene.share * 100} 1 ${scene.share * 99}%`;
    this.box.style.minWidth = `min(100%, ${Math.max(190, scene.share * 500)}px)`;
    this.canvas.ariaLabel = scene.alt + (scene.camera ? " Drag, or use the arrow keys, to turn it." : "");
    this.canvas.classList.toggle("sure-orbit", !!scene.camera);
    scene.camera ? (this.canvas.tabIndex = 0) : this.canvas.removeAttribute("tabindex");
  }

  paint(moment, look) {
    const { canvas, scene } = this;
    this.width ||= this.box.clientWidth;
    const size = [this.width, Math.min(scene.height, Math.round(1.1 * this.width))];
    if (!size[0]) return;
    const [width, height] = size.map((length) => Math.round(length * devicePixelRatio));
    if (canvas.width !== width || canvas.height !== height) {
      Object.assign(canvas, { width, height }).style.height = `${size[1]}px`;
      this.fitted = null;
    }
    if (!this.fitted) {
      this.fitted = fit(scene, this.camera ?? scene.camera ?? [0, 0], size, look.style);
      this.reset.hidden = !scene.camera || (!this.camera && scene.camera[1] > 0);
      write(this.reset, this.camera ? "Reset view" : "Tilt");
    }
    const pen = canvas.getContext("2d");
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    pen.clearRect(0, 0, ...size);
    paint(pen, this.fitted, moment, look);
  }
}

/** ipywidgets leaves its sliders' handles without a name that a screen reader can say. */
function nameSliders(el) {
  for (const slider of el.closest(".sure-explorer")?.querySelectorAll(".widget-slider") ?? [])
    slider.querySelector(".noUi-handle")?.setAttribute("aria-label", slider.querySelector("label").textContent);
}

function render({ model, el }) {
  const root = add(el, "div", "sure-drawing");
  const [stage, legend, bar] = ["stage", "legend", "bar"].map((part) => add(root, "div", `sure-${part}`));
  const play = add(bar, "button", "sure-play", { type: "button" });
  const scrub = add(bar, "input", "sure-scrub", { type: "range", ariaLabel: "Step" });
  const caption = add(bar, "span", "sure-caption");
  const [panels, hidden, calm] = [[], new Set(), matchMedia("(prefers-reduced-motion: reduce)")];
  let [first, last, clock, scenes, frames, request] = [0, 0, 0, 0, 0, 0];
  let [style, theme, entries] = [null, null, null];
  let [playing, moved, visible, stale, fresh, before, painted] = [false, false, true, true, false, null, null];

  function wake() {
    request ||= requestAnimationFrame(frame);
  }

  function repaint() {
    stale = true;
    wake();
  }

  function setPlaying(on) {
    [playing, before, clock] = [on, null, Math.floor(clock)];
    play.textContent = on ? "Pause" : "Play";
    repaint();
  }

  function frame(now) {
    request = 0;
    if (playing && visible && last > first) {
      const speed = Math.max(STEPS_A_SECOND, (last - first) / LONGEST_RUN);
      clock += (Math.min(now - (before ?? now), 250) / 1000) * speed;
      if (clock >= last + 1) clock = first;
      before = now;
      wake();
    }
    draw();
  }

  function draw() {
    // Things that move rest for the first part of each step, so that they can be read.
    const step = Math.floor(clock);
    const glides = !calm.matches && panels.some(({ scene }) => scene.layers.some((layer) => layer.to));
    const moment = glides ? step + Math.max(0, (clock - step - 0.45) / 0.55) : step;
    if (!stale && moment === painted) return;
    theme ??= Number(getComputedStyle(root).color.match(/[\d.]+/g)[1] > 128); // light text: a dark page
    for (const panel of panels) panel.paint(moment, { hidden, theme, style });
    const said = panels.map(({ scene }) => scene.captions[step]).filter(Boolean);
    scrub.value = step;
    scrub.ariaValueText = caption.textContent = [`Step ${step}`, ...said].join(" · ").replace("-", step < 0 ? "−" : "-");
    Object.assign(root.dataset, { frames: ++frames, scenes: (scenes += fresh), step, shade: theme });
    if (stale) nameSliders(el);
    [stale, fresh, painted] = [false, false, moment];
  }

  function addToggle({ name, kind, colour, shape, hollow, dashed }) {
    const button = add(legend, "button", "", { type: "button", ariaPressed: !hidden.has(name), title: "Show or hide" });
    const swatch = add(button, "span", `sure-swatch sure-${shape ?? kind}${hollow || dashed ? " sure-open" : ""}`);
    colour.forEach((value, theme) => swatch.style.setProperty(`--shade-${theme}`, value));
    button.append(name);
    button.onclick = () => {
      if (!hidden.delete(name)) hidden.add(name);
      button.ariaPressed = !hidden.has(name);
      repaint();
    };
  }

  function receive() {
    const { text, arrays, step } = model.get("picture");
    const picture = JSON.parse(text);
    style = picture.style;
    for (const panel of panels.splice(picture.scenes.length)) panel.box.remove();
    picture.scenes.forEach((scene, k) => (panels[k] ??= new Panel(stage, repaint)).show(unpack(scene, arrays)));
    if (entries !== (entries = JSON.stringify(picture.legend))) {
      legend.replaceChildren();
      picture.legend.forEach(addToggle);
    }
    for (const name of hidden) if (!picture.legend.some((entry) => entry.name === name)) hidden.delete(name);
    // A reader who has moved the clock stays as far through the new run as through the old.
    const through = (clock - first) / (last - first || 1);
    [first, last] = picture.steps ?? [0, 0];
    clock = moved || playing ? Math.min(last, Math.round(first + through * (last - first))) : step;
    Object.assign(scrub, { min: first, max: last });
    bar.hidden = !picture.steps;
    fresh = true;
    repaint();
  }

  play.onclick = () => {
    moved = true;
    setPlaying(!playing);
  };
  scrub.oninput = () => {
    [moved, clock] = [true, scrub.valueAsNumber];
    setPlaying(false);
  };
  const themed = new MutationObserver(() => repaint((theme = null)));
  const scrolled = new IntersectionObserver((seen) => repaint(([visible, theme] = [seen.at(-1).isIntersecting, null])));
  scrolled.observe(root);
  for (const node of [document.documentElement, document.body]) themed.observe(node, { attributes: true });
  model.on("change:picture", () => {
    receive();
    if (visible && theme !== null) draw(); // while waiting for the frame that will show it
  });
  receive();
  setPlaying(model.get("playing") && !calm.matches);
  return () => {
    cancelAnimationFrame(request);
    for (const observer of [themed, scrolled]) observer.disconnect();
  };
}

export default { render };
