// Paints one flattened scene on a canvas, by the same rules as printing.py.

/** Points as x, y, z triples, seen from a camera, as x, y pairs with y downwards. */
function project(points, [turn, tilt]) {
  const [cos, sin] = [Math.cos, Math.sin].map((f) => (degrees) => f((degrees * Math.PI) / 180));
  const [c, s, flat, upright] = [cos(turn), sin(turn), cos(tilt), sin(tilt)];
  const seen = new Float32Array((points.length / 3) * 2);
  for (let k = 0, n = 0; k < points.length; k += 3) {
    seen[n++] = points[k] * c - points[k + 1] * s;
    seen[n++] = -(points[k] * s + points[k + 1] * c) * flat - points[k + 2] * upright;
  }
  return seen;
}

/** The scene's layers in pixels, at the largest scale at which its points and labels fit. */
function fit(scene, camera, size, style) {
  const both = (f) => [f(0), f(1)];
  const layers = scene.layers
    .filter((layer) => camera[1] || !layer.tilted)
    .map((layer) => ({ ...layer, points: project(layer.points, camera), to: layer.to && project(layer.to, camera) }));
  const arrays = layers.flatMap(({ points, to }) => (to ? [points, to] : [points]));
  const [least, most] = [both(() => Infinity), both(() => -Infinity)];
  for (const array of arrays)
    for (let k = 0; k < array.length; k++) {
      if (array[k] < least[k & 1]) least[k & 1] = array[k];
      if (array[k] > most[k & 1]) most[k & 1] = array[k];
    }
  const reaches = [
    ...[least, most].map((at) => [at, [0, 0], [0, 0], true]),
    ...scene.reaches.filter((reach) => camera[1] || !reach[4]).map(([at, ...rest]) => [project(at, camera), ...rest]),
  ];
  const span = both((k) => Math.max(most[k] - least[k], 1e-9));
  const room = both((k) => size[k] - 2 * style.margin);
  const steady = size[0] < 400 && scene.camera ? 0.78 : 1; // on a phone, labels make room for the picture
  let [next, scale, zoom, low, high] = [both((k) => room[k] / span[k])];
  for (let round = 0; round < 8; round++) {
    scale = scene.stretch ? next : both(() => Math.min(...next, scene.pitch || Infinity));
    zoom = scene.pitch ? scale[0] / scene.pitch : 1;
    const edges = (k, sign) =>
      reaches.map(([at, centre, half, fixed]) => at[k] * scale[k] + (fixed ? steady : zoom) * (centre[k] + sign * half[k]));
    [low, high] = [both((k) => Math.min(...edges(k, -1))), both((k) => Math.max(...edges(k, 1)))];
    next = both((k) => Math.max(scale[k] - Math.max(high[k] - low[k] - room[k], 0) / span[k], scale[k] / 2));
  }
  const origin = both((k) => (size[k] - low[k] - high[k]) / 2);
  for (const array of arrays)
    for (let k = 0; k < array.length; k++) array[k] = array[k] * scale[k & 1] + origin[k & 1];
  return { layers, zoom, steady, height: high[1] - low[1] + 2 * style.margin };
}

function trace(pen, at, start, end) {
  for (let k = start, down = false; k < end; k += 2) {
    const known = !Number.isNaN(at[k] + at[k + 1]);
    if (known) down ? pen.lineTo(at[k], at[k + 1]) : pen.moveTo(at[k], at[k + 1]);
    down = known;
  }
}

// Each sets the pen for a layer, and returns a function that paints the item whose vertices start at `at[k]`.
const PAINTERS = {
  dots(pen, { shape, hollow }, { size, paper }) {
    const radius = Math.max(size, 1.2);
    const r = radius * { circle: 1, square: 0.88, cross: 0.88, diamond: 1.24 }[shape];
    pen.lineWidth = Math.min(2, 0.4 * radius);
    if (hollow) pen.fillStyle = paper;
    // At this size a square passes for any shape, and is several times quicker.
    if (radius < 2 && !hollow) return (at, k) => pen.fillRect(at[k] - 0.9 * r, at[k + 1] - 0.9 * r, 1.8 * r, 1.8 * r);
    return (at, k) => {
      const [x, y] = [at[k], at[k + 1]];
      pen.beginPath();
      if (shape === "circle") pen.arc(x, y, r, 0, 2 * Math.PI);
      else if (shape === "square") pen.rect(x - r, y - r, 2 * r, 2 * r);
      else if (shape === "diamond") trace(pen, [x - r, y, x, y - r, x + r, y, x, y + r, x - r, y], 0, 10);
      else trace(pen, [x - r, y - r, x + r, y + r, NaN, NaN, x - r, y + r, x + r, y - r], 0, 10);
      if (shape !== "cross") pen.fill();
      if (hollow || shape === "cross") pen.stroke();
    };
  },

  polygons(pen, { vertices, fill }, { size, opacity }) {
    pen.lineWidth = size;
    return (at, k) => {
      pen.beginPath();
      trace(pen, at, k, k + 2 * vertices);
      pen.closePath();
      pen.globalAlpha = opacity * fill;
      pen.fill();
      pen.globalAlpha = opacity;
      if (size) pen.stroke();
    };
  },

  lines(pen, { vertices, arrow, dashed }, { size, zoom }) {
    pen.lineWidth = Math.max(size, 0.6);
    if (dashed) pen.setLineDash([2.5 * pen.lineWidth, 2.5 * pen.lineWidth]);
    const head = 4 * zoom + 2.4 * size;
    return (at, k) => {
      const end = k + 2 * vertices - 2;
      pen.beginPath();
      trace(pen, at, k, arrow ? end : end + 2);
      if (!arrow) return pen.stroke();
      const [x, y, dx, dy] = [at[end], at[end + 1], at[end] - at[end - 2], at[end + 1] - at[end - 1]];
      const length = Math.hypot(dx, dy);
      if (length < 0.05) return;
      const [u, v, kept] = [(dx * head) / length, (dy * head) / length, Math.min(1, (0.9 * head) / length)];
      pen.lineTo(x - dx * kept, y - dy * kept);
      pen.stroke();
      pen.beginPath();
      trace(pen, [x, y, x - u - 0.38 * v, y - v + 0.38 * u, x - u + 0.38 * v, y - v - 0.38 * u], 0, 6);
      pen.fill();
    };
  },

  labels(pen, { texts, side, gap, bold, halo, size }, { zoom, growth, paper, style }) {
    if (size * zoom < style.smallestText) return () => {};
    const line = size * zoom * style.leading;
    // Whole sizes share their glyphs from one picture to the next.
    pen.font = `${bold || growth > 1 ? 600 : 400} ${Math.round(size * zoom)}px system-ui, sans-serif`;
    Object.assign(pen, { textAlign: ["center", "left", "right"].at(side[0]), textBaseline: "middle" });
    Object.assign(pen, { strokeStyle: paper, lineWidth: 6 * zoom });
    return (at, k, item) =>
      texts[item].split("\n").forEach((text, row, { length }) => {
        const x = at[k] + side[0] * gap * zoom;
        const y = at[k + 1] + side[1] * (gap * zoom + (line * length) / 2) + line * (row - (length - 1) / 2);
        if (halo) pen.strokeText(text, x, y);
        pen.fillText(text, x, y);
      });
  },
};

/** Paint fitted layers at a moment, which lies between two steps while things glide. `theme` is 1 for dark. */
function paint(pen, fitted, moment, { hidden, theme, style }) {
  const step = Math.floor(moment);
  for (const layer of fitted.layers) {
    if (hidden.has(layer.name)) continue;
    const { points, to, fires, first, last } = layer;
    const [zoom, stride] = [layer.fixed ? fitted.steady : fitted.zoom, 2 * layer.vertices];
    (fires ? style.phases : [[1, 1]]).forEach(([strength, growth], phase) => {
      const [colour, opacity, paper] = [layer.colour[theme], layer.opacity * strength, style.paper[theme]];
      pen.save();
      Object.assign(pen, { fillStyle: colour, strokeStyle: colour, globalAlpha: opacity });
      Object.assign(pen, { lineCap: "round", lineJoin: "round" });
      const size = layer.size * zoom * growth;
      const draw = PAINTERS[layer.kind](pen, layer, { size, zoom, growth, opacity, paper, style });
      for (let item = 0, k = 0; k < points.length; item++, k += stride) {
        if (first && (step < first[item] || step > last[item])) continue;
        if (fires && phase !== (fires[item] > step ? 0 : fires[item] < step ? 1 : 2)) continue;
        if (to && first) {
          const done = (moment - first[item]) / (last[item] + 1 - first[item]);
          draw(points.slice(k, k + stride).map((from, n) => from + done * (to[k + n] - from)), 0, item);
        } else draw(points, k, item);
      }
      pen.restore();
    });
  }
}
