// Paints a scene that fit.js has placed, on a canvas, by the same rules as printing.py.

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

  labels(pen, { texts, sizes, side, gap, bold, halo, ring, room }, { zoom, growth, paper, ink, style }) {
    const colour = pen.fillStyle;
    Object.assign(pen, { textAlign: ["center", "left", "right"].at(side[0]), textBaseline: "middle" });
    pen.lineWidth = 1.5;
    let font = 0;
    return (at, k, item) => {
      const [size, text] = [sizes[item], texts[item]];
      if (ring) {
        const dot = Math.max(2.4, Math.min(20 * zoom, 0.7 * room[0], 0.7 * room[1]));
        const tall = size ? Math.min(1.7 * size, room[0], room[1] + 1) - 1.5 : dot;
        const wide = Math.max(tall, Math.min(size * (style.letter * text.length + 0.8), room[0] + 2) - 1.5);
        pen.beginPath();
        pen.roundRect(at[k] - wide / 2, at[k + 1] - tall / 2, wide, tall, tall / 2);
        pen.fillStyle = size ? paper : colour;
        pen.fill();
        if (size) pen.stroke();
        pen.fillStyle = ink;
      }
      if (!size) return;
      if (font !== size) pen.font = `${bold || growth > 1 ? 600 : 400} ${(font = size)}px system-ui, sans-serif`;
      const line = size * style.leading;
      text.split("\n").forEach((part, row, { length }) => {
        const x = at[k] + side[0] * gap;
        const y = at[k + 1] + side[1] * (gap + (line * length) / 2) + line * (row - (length - 1) / 2 + 0.04);
        if (halo) {
          const { width } = pen.measureText(part);
          pen.fillStyle = `${paper}e0`;
          pen.fillRect(x + ((side[0] - 1) * width) / 2 - 1, y - line / 2, width + 2, line);
          pen.fillStyle = colour;
        }
        pen.fillText(part, x, y);
      });
    };
  },
};

/** Set the pen for a layer, and call `use` with the function that paints its items. `theme` is 1 for dark. */
function withPainter(pen, layer, fitted, { theme, style }, [strength, growth], use) {
  const [colour, opacity, zoom] = [layer.colour[theme], layer.opacity * strength, layer.fixed ? 1 : fitted.zoom];
  const [paper, ink, size] = [style.paper[theme], style.ink[theme], layer.size * zoom * growth];
  pen.save();
  Object.assign(pen, { fillStyle: colour, strokeStyle: colour, globalAlpha: opacity });
  Object.assign(pen, { lineCap: "round", lineJoin: "round" });
  use(PAINTERS[layer.kind](pen, layer, { size, zoom, growth, opacity, paper, ink, style }));
  pen.restore();
}

function showsAt({ first, last }, item, step) {
  return !first || (first[item] <= step && step <= last[item]);
}

/** An item's vertices at a moment. */
function verticesAt({ points, to, first, last, vertices }, item, moment) {
  const k = 2 * vertices * item;
  const start = points.subarray(k, k + 2 * vertices);
  if (!to || !first) return start;
  const done = (moment - first[item]) / (last[item] + 1 - first[item]);
  return start.map((from, n) => from + done * (to[k + n] - from));
}

/** Paint placed layers at a moment, which lies between two steps while things glide. */
function paint(pen, fitted, moment, look) {
  const step = Math.floor(moment);
  for (const layer of fitted.layers) {
    const { points, to, fires } = layer;
    (fires ? look.style.phases : [[1, 1]]).forEach((emphasis, phase) =>
      withPainter(pen, layer, fitted, look, emphasis, (draw) => {
        for (let item = 0, k = 0; k < points.length; item++, k += 2 * layer.vertices) {
          if (!showsAt(layer, item, step)) continue;
          if (fires && phase !== (fires[item] > step ? 0 : fires[item] < step ? 1 : 2)) continue;
          to ? draw(verticesAt(layer, item, moment), 0, item) : draw(points, k, item);
        }
      }),
    );
  }
}
