// Paints still figures from their scenes: those saved by the build, and those that a cell makes.
import { Drawing } from "./drawing.js";
import { get } from "./files.js";

export const bytesOf = (base64) => Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));

/** As in print, a scene stays at its own step, and one with none is shown whole. */
function hold(panel) {
  const { scene } = panel;
  const [step, upright, paint] = [scene.step ?? -Infinity, scene.upright, panel.paint.bind(panel)];
  for (const layer of scene.layers) {
    if (scene.step === null) layer.fires = null;
    // What shows only at other steps needs no room.
    layer.first?.forEach((first, item) => {
      if (first <= step && step <= layer.last[item]) return;
      for (const points of [layer.points, layer.to]) points?.fill(NaN, 3 * layer.vertices * item, 3 * layer.vertices * (item + 1));
    });
  }
  // A caption speaks of left and right, so a picture stands on end only to save its numbers.
  scene.upright = 0;
  panel.paint = (_, look) => {
    paint(step, look);
    if (panel.fitted?.crowded && scene.upright !== upright) panel.resize((scene.upright = upright));
  };
}

/** Add a picture to `parent`. */
export function paintStill(parent, picture) {
  const frame = Object.assign(document.createElement("div"), { className: "still mathjax_ignore" });
  if (picture.heading) frame.append(Object.assign(document.createElement("p"), { textContent: picture.heading }));
  const drawing = new Drawing(parent.appendChild(frame));
  drawing.show({ ...picture, arrays: bytesOf(picture.arrays) });
  drawing.player.hidden = true;
  drawing.panels.forEach(hold);
  return drawing;
}

/** Put each saved figure of a page beside its stored image, which stays for print. It needs no Python. */
export async function paintStills(page, ready) {
  const stills = await (await get(`pages/${page}.stills.json`)).json();
  await ready;
  for (const [index, pictures] of Object.entries(stills))
    document.querySelectorAll(`.cell-at-${index} .cell_output:not(.cell-result) img`).forEach((image, k) => {
      const { root } = paintStill(image.parentElement, pictures[k]);
      image.after(Object.assign(root.parentElement, { role: "group", ariaLabel: image.alt }));
      image.classList.add("painted");
    });
}
