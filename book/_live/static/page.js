// Shows a page's explorers as they were saved at build time, and makes them live when Python has loaded.
import { get } from "./files.js";
import { Kernel } from "./kernel.js";
import { linkedExplorer, linkedState } from "./links.js";
import { Panel } from "./panel.js";
import { loadWidgets } from "./widgets.js";

const PATIENCE_MS = 90_000;

// The theme's deferred scripts must run before RequireJS appears, or they would register with it.
const themeReady = () =>
  new Promise((resolve) => {
    if (performance.getEntriesByType("navigation")[0].domContentLoadedEventStart) resolve();
    else document.addEventListener("DOMContentLoaded", resolve);
  });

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

export async function goLive(page, parsed) {
  const kernel = new Kernel();
  const saved = await (await get(`pages/${page}.json`)).json();
  const started = kernel.request({ type: "start", cells: saved.cells, roots: saved.roots }).done;

  await parsed;
  const panels = new Map(Object.keys(saved.roots).map((name) => [name, new Panel(name, saved.states[name], kernel)]));
  function announce(state, status) {
    for (const cell of document.querySelectorAll(".cell.tag_live")) cell.dataset.live = state;
    for (const panel of panels.values()) {
      for (const control of panel.host.querySelectorAll(".sure-control")) control.inert = state === "failed";
      panel.say(status);
      panel.watch();
    }
  }
  const fail = (why) => announce("failed", `Python is not running (${why}). You can still play and turn the picture.`);
  announce("loading", "Loading Python… You can already play and turn the picture.");
  const patience = setTimeout(fail, PATIENCE_MS, "it is taking too long to load");

  await themeReady();
  const panelOf = (commId) => panels.get(commId.slice(0, commId.lastIndexOf("/")));
  const widgets = await loadWidgets(saved.widgets, (id, data, buffers) => panelOf(id).send(id, data, buffers));
  kernel.onComm = widgets.receive;
  for (const panel of panels.values()) {
    await widgets.show(saved.roots[panel.name], panel.host);
    if (linkedExplorer() !== panel.name) panel.restoreDraft();
  }
  followLink(panels);
  addEventListener("hashchange", () => followLink(panels));

  const { error } = await Promise.race([started, kernel.crashed.then((error) => ({ error }))]);
  clearTimeout(patience);
  if (error) return fail(error);
  announce("live");
  performance.mark("live");
  kernel.crashed.then(fail);
}
