// Shows a page's explorers as they were saved at build time, and makes them live when Python has loaded.
import { get } from "./files.js";
import { Kernel } from "./kernel.js";
import { linkedExplorer, linkedState } from "./links.js";
import { Panel } from "./panel.js";
import { loadWidgets } from "./widgets.js";

function followLink(panels) {
  const name = linkedExplorer();
  if (name === null) return;
  const panel = panels.get(name) ?? [...panels.values()][0];
  try {
    if (panel.name !== name) throw new Error("this page has no explorer of that name");
    panel.restore(linkedState(), "The link");
  } catch (error) {
    panel.complain(`The link could not be restored: ${error.message}.`);
  }
  panel.cell.scrollIntoView({ behavior: "instant" });
}

export async function goLive(page, ready) {
  const kernel = new Kernel();
  const saved = await (await get(`pages/${page}.json`)).json();
  const started = kernel.request({ type: "start", cells: saved.cells, roots: saved.roots }).done;

  await ready;
  const panels = new Map(Object.keys(saved.roots).map((name) => [name, new Panel(name, saved.states[name], kernel)]));
  function announce(state, status) {
    for (const cell of document.querySelectorAll(".cell.tag_live")) cell.dataset.live = state;
    for (const panel of panels.values()) {
      panel.say(status);
      panel.watch();
    }
  }

  const panelOf = (commId) => panels.get(commId.slice(0, commId.lastIndexOf("/")));
  const widgets = await loadWidgets(saved.widgets, (id, data, buffers) => panelOf(id).send(id, data, buffers));
  kernel.onComm = widgets.receive;
  for (const panel of panels.values()) {
    await widgets.show(saved.roots[panel.name], panel.host);
    panel.cell.classList.add("live-shown");
    if (panel.cell.dataset.live === "loading") panel.say("Loading Python… You can already play the picture.");
    if (linkedExplorer() !== panel.name) panel.restoreDraft();
  }
  followLink(panels);
  addEventListener("hashchange", () => followLink(panels));

  async function fail(why) {
    await widgets.disableControls();
    announce("failed", `Python is not running (${why}). You can still play the picture.`);
  }
  const { error } = await Promise.race([started, kernel.crashed.then((error) => ({ error }))]);
  if (error) return fail(error);
  announce("live");
  performance.mark("live");
  kernel.crashed.then(fail);
}
