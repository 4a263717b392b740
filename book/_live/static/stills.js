// Paints still figures from their scenes: those saved by the build, and those that a cell makes.
import { Drawing } from "./drawing.js";
import { get } from "./files.js";

export const bytesOf = (base64) => Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));

/** Add a picture to `parent`. As in print, each scene stays at its own step, and one with none is shown whole. */
export function paintStill(parent, picture) {
  const frame = Object.assign(document.createElement("div"), { className: "still mathjax_ignore" });
  if (picture.heading) frame.append(Object.assign(document.createElement("p"), { textContent: picture.heading }));
  const drawing = new Drawing(parent.appendChild(frame));
  drawing.show({ ...picture, arrays: bytesOf(picture.arrays) });
  drawing.player.hidden = true;
  for (const panel of drawing.panels) {
    const { step, layers } = panel.scene;
    if (step === null) for (const layer of layers) layer.fires = null;
    const paint = panel.paint.bind(panel);
    panel.paint = (_, look) => paint(step ?? -Infinity, look);
  }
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
