// Lays one flattened scene out in a frame, in pixels, by the same rules as printing.py.

const ABOVE = [0, 0];
const UPRIGHT = [-90, 0];
const NARROW = 500; // pixels; a frame under this width may stand a long picture on end

const hiddenBy = (names, { name, follows }) => [name, ...follows].some((each) => names.has(each));
const both = (f) => [f(0), f(1)];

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

function textSize({ size, fixed }, zoom, style) {
  return Math.max(style.smallestText, size * (fixed ? 1 : zoom));
}

/** A layer as the camera sees it. Labels that follow a direction take the side where it now points. */
function seenFrom(camera, layer) {
  const away = layer.away && project(layer.away, camera);
  const side = away ? both((k) => Math.sign(away[k]) * (Math.abs(away[k]) > 0.4 * Math.hypot(...away))) : layer.side;
  return { ...layer, side, points: project(layer.points, camera), to: layer.to && project(layer.to, camera) };
}

/** The largest scale at which the scene's points and labels fit the frame, and the box that they then fill. */
function measure(scene, camera, frame, style) {
  const layers = scene.layers.filter((layer) => camera[1] || !layer.tilted).map((layer) => seenFrom(camera, layer));
  // On a phone, the labels round a picture make room for it.
  if (frame.size[0] < 400 && scene.camera)
    for (const layer of layers.filter(({ texts, fixed }) => texts && fixed)) {
      layer.size *= 0.8;
      if (layer.away && scene.camera[1]) layer.side = [0, Math.sign(project(layer.away, camera)[1]) || -1];
    }
  const [least, most] = [both(() => Infinity), both(() => -Infinity)];
  for (const array of layers.flatMap(({ points, to }) => (to ? [points, to] : [points])))
    for (let k = 0; k < array.length; k++) {
      if (array[k] < least[k & 1]) least[k & 1] = array[k];
      if (array[k] > most[k & 1]) most[k & 1] = array[k];
    }
  const labels = layers
    .filter(({ texts }) => texts?.length <= style.mostMeasured)
    .flatMap((layer) =>
      layer.texts.map((text, item) => {
        const lines = text.split("\n");
        const half = [0.29 * Math.max(...lines.map(({ length }) => length)), 0.62 * lines.length];
        return { layer, half, at: both((k) => layer.points[2 * item + k]) };
      }),
    );
  const span = both((k) => Math.max(most[k] - least[k], 1e-9));
  const room = both((k) => frame.size[k] - 2 * style.margin);
  const widen = camera === UPRIGHT ? scene.upright : 1;
  let [next, scale, zoom, low, high] = [both((k) => room[k] / span[k])];
  for (let round = 0; round < 8; round++) {
    const even = Math.min(...next, scene.pitch * (frame.largest ?? style.largest) || Infinity);
    scale = scene.stretch ? next : [Math.min(next[0], even * widen), even];
    zoom = scene.pitch ? even / scene.pitch : 1;
    [low, high] = [least, most].map((end) => both((k) => end[k] * scale[k]));
    for (const { layer, half, at } of labels)
      for (const k of [0, 1]) {
        const reach = half[k] * textSize(layer, zoom, style);
        const centre = at[k] * scale[k] + layer.side[k] * (reach + layer.gap);
        if (centre - reach < low[k]) low[k] = centre - reach;
        if (centre + reach > high[k]) high[k] = centre + reach;
      }
    if (high.every((end, k) => end - low[k] <= room[k])) break;
    next = both((k) => Math.max(scale[k] - Math.max(high[k] - low[k] - room[k], 0) / span[k], scale[k] / 2));
  }
  return { camera, layers, scale, zoom, low, high, height: Math.max(high[1] - low[1], 0) + 2 * style.margin };
}

/** The scene as it opens: from its own camera, or on end if that is much larger. `frame.tall` is the room for that. */
function measureOpening(scene, frame, style) {
  const lying = measure(scene, scene.camera ?? ABOVE, frame, style);
  if (!scene.upright || frame.size[0] > NARROW || lying.zoom > 0.75) return lying;
  const standing = measure(scene, UPRIGHT, { ...frame, size: [frame.size[0], frame.tall ?? frame.size[1]] }, style);
  return standing.zoom > 1.15 * lying.zoom ? standing : lying;
}

/** Give labels their room in pixels, and each a size: 0 where it does not fit. */
function sizeLabels(layer, scale, turned, zoom, style) {
  const [width, height] = (layer.room = both((k) => (layer.room?.[turned ? 1 - k : k] ?? Infinity) * scale[k]));
  const wanted = Math.min(Math.round(textSize(layer, zoom, style)), height - 1);
  layer.sizes = layer.texts.map(({ length }) => {
    const size = Math.floor(Math.min(wanted, (width - 3) / (style.letter * (length || 1))));
    return size < style.smallestText ? 0 : size;
  });
}

/** Drop stacked bars into the place of those that are hidden. */
function restack(layers, hidden) {
  const drop = [];
  for (const { points, name } of layers.filter(({ stacked }) => stacked))
    for (let k = 0; k < points.length; k += 8)
      if (hidden.has(name)) drop[k] = (drop[k] ?? 0) + points[k + 1] - points[k + 7];
      else for (const y of [1, 3, 5, 7]) points[k + y] += drop[k] ?? 0;
}

/** The layers that show, in pixels on a canvas of `size`: magnified by `zoom`, and moved by `pan` of that size. */
function place(measured, size, { zoom = 1, pan = [0, 0] }, { hidden, style }) {
  const { low, high, camera } = measured;
  const scale = both((k) => measured.scale[k] * zoom);
  const origin = both((k) => size[k] * (0.5 + pan[k]) - (zoom * (low[k] + high[k])) / 2);
  const marks = Math.min(measured.zoom * zoom, Math.max(measured.zoom, style.largest));
  const move = (array) => {
    const moved = array?.slice();
    for (let k = 0; k < (array?.length ?? 0); k++) moved[k] = array[k] * scale[k & 1] + origin[k & 1];
    return moved;
  };
  const every = measured.layers.map((layer) => ({ ...layer, points: move(layer.points), to: move(layer.to) }));
  restack(every, hidden);
  const layers = every.filter((layer) => !hiddenBy(hidden, layer));
  for (const layer of layers) if (layer.texts) sizeLabels(layer, scale, camera === UPRIGHT, marks, style);
  return { layers, zoom: marks, crowded: layers.some(({ sizes }) => sizes?.includes(0)) };
}
