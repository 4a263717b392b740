// Pointing: finds the item under a pointer, fills in Python's sentence about it, and lights its operands.
// An id from 0 up is a value, and -1 - n is cell n. The facts are described in scenes/facts.py.

const signed = (number) => String(number).replaceAll("-", "−");

/** A value's equation or input face, and its row of that block's columns. */
function sourceOf(facts, id) {
  const block = facts.blocks.findLast(({ start }) => start <= id);
  const at = (id - block.start) * block.width;
  return { ...block, row: block.columns.subarray(at, at + block.width) };
}

function nameOf(facts, id) {
  return `${sourceOf(facts, id).variable}(${signed(facts.points.subarray(id * facts.rank, (id + 1) * facts.rank))})`;
}

/** Such as `c(1,2,1) = c(1,2,0) + a(1,1,1) × b(0,2,1) = 4 + 5 × 2 = 14`. */
function equationOf(facts, id) {
  const { forms, row } = sourceOf(facts, id);
  const number = (id) => facts.texts[facts.numbers[id]];
  const fill = (form) =>
    form.replace(/\{(\w)(\d+)\}/g, (slot, kind, column) => {
      if (kind !== "v") return kind === "n" ? nameOf(facts, row[column]) : signed(row[column]);
      const text = number(row[column]);
      return text[0] === "−" && slot !== form ? `(${text})` : text;
    });
  return [...new Set([nameOf(facts, id), fill(forms[0]), ...(facts.numbers ? [fill(forms[1]), number(id)] : [])])].join(" = ");
}

/** What pointing at an id shows at a step: a text, the values meant, and the values that they read. */
function explain(facts, id, step) {
  let [values, heading] = [[id], "An input"];
  if (id < 0) {
    values = [...facts.cells.keys()].filter((value) => facts.cells[value] === -1 - id && facts.steps[value] === step);
    heading = `Step ${signed(step)}, ${facts.cellNames[-1 - id]}${values.length ? "" : ", is idle"}`;
  } else if (id < facts.steps.length)
    heading = `Step ${signed(facts.steps[id])}${facts.cells ? `, ${facts.cellNames[facts.cells[id]]}` : ""}`;
  const operands = values.map((value) => sourceOf(facts, value)).flatMap(({ row, reads }) => [...row.subarray(0, reads)]);
  const text = [heading, values.map((value) => equationOf(facts, value)).join("\n")].filter(Boolean);
  return { id, values, operands, text: text.join(values.length > 1 ? ":\n" : ": ") };
}

/** The items whose ids pass a test, each with its centre, and its radius if it is a shape. */
function spotsOf(fitted, moment, wanted) {
  const spots = [];
  for (const layer of fitted.layers)
    layer.ids?.forEach((id, item) => {
      const shows = showsAt(layer, item, Math.floor(moment));
      if (!wanted(id, shows)) return;
      // One that is not on show at this moment is put halfway along its glide.
      const at = verticesAt(layer, item, shows ? moment : (layer.first[item] + layer.last[item] + 1) / 2);
      const [x, y] = both((k) => at.reduce((sum, value, n) => sum + value * (n % 2 === k), 0) / layer.vertices);
      spots.push({ id, layer, item, shows, at, x, y, radius: Math.hypot(at[0] - x, at[1] - y) });
    });
  return spots;
}

const apart = (one, other) => Math.hypot(one.x - other.x, one.y - other.y);
const leastBy = (items, cost) => items.reduce((best, item) => (cost(item) < cost(best) ? item : best), items[0]);

/** The id of the value within `reach` of a point, or else of the cell round it, or null. */
function idAt(fitted, moment, point, reach) {
  const spots = spotsOf(fitted, moment, (_, shows) => shows);
  const near = spots.filter((spot) => apart(spot, point) < (spot.radius || reach));
  return leastBy(near, (spot) => apart(spot, point) + (spot.radius ? reach : 0))?.id ?? null;
}

/** The ids on show, for the keyboard: values in the order in which they fire, then inputs, then cells. */
function idsInOrder(fitted, moment, facts) {
  const ids = new Set(spotsOf(fitted, moment, (_, shows) => shows).map(({ id }) => id));
  const rank = (id) => facts.steps[id] ?? (id < 0 ? 2e15 - id : 1e15);
  return [...ids].sort((one, other) => rank(one) - rank(other) || one - other);
}

/** Fade the picture, then paint the chosen values again, ringed, with a line from each operand. */
function light(pen, fitted, moment, look, size) {
  const { id, values, operands } = look.chosen;
  const lit = new Set([id, ...values, ...operands]);
  const spots = spotsOf(fitted, moment, (each) => lit.has(each));
  const best = (id, cost) => leastBy(spots.filter((spot) => spot.id === id), cost) ?? [];
  const made = [...new Set([id, ...values])].flatMap((id) => best(id, ({ shows }) => !shows));
  const read = operands.flatMap((id) => (values.includes(id) ? [] : best(id, (spot) => apart(spot, made[0] ?? spot))));
  if (!made.length && !read.length) return;
  pen.save();
  Object.assign(pen, { globalAlpha: 0.5, globalCompositeOperation: "destination-out" }).fillRect(0, 0, ...size);
  Object.assign(pen, { globalAlpha: 1, globalCompositeOperation: "source-over" });
  Object.assign(pen, { strokeStyle: look.style.ink[look.theme], lineWidth: 1.2 });
  for (const spot of read) {
    // A token that stays in its slot would be hidden by the one that replaces it.
    if (spot.layer.ring && made.some((other) => !other.radius && apart(spot, other) < 4))
      spot.at = [spot.x, (spot.y += 2 * spot.layer.sizes[spot.item] + 5)];
    if (id < 0 || !made.length) continue;
    pen.beginPath();
    trace(pen, [spot.x, spot.y, made[0].x, made[0].y], 0, 4);
    pen.stroke();
  }
  for (const spot of [...read, ...made]) {
    const { layer, item, at, x, y, radius } = spot;
    withPainter(pen, layer, fitted, look, [1 / layer.opacity, 1.45], (draw) => draw(at, 0, item));
    const text = layer.sizes?.[item] ?? 0;
    const tall = text ? 0.85 * text + 2 : 9;
    const wide = Math.max(tall, text * (0.3 * (layer.texts?.[item].length ?? 0) + 0.4) + 2);
    pen.lineWidth = made.includes(spot) ? 2.5 : 1.2;
    pen.beginPath();
    radius ? trace(pen, [...at, at[0], at[1]], 0, at.length + 2) : pen.roundRect(x - wide, y - tall, 2 * wide, 2 * tall, tall);
    pen.stroke();
  }
  pen.restore();
}
