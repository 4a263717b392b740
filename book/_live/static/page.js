// Shows a page's explorers as they were saved at build time, and makes them live when Python has loaded.
import { get } from "./files.js";
import { Kernel } from "./kernel.js";
import { linkedExplorer, linkedState } from "./links.js";
import { Panel } from "./panel.js";
import { loadWidgets } from "./widgets.js";

/** Returns the panel that took the link in the address, if any did. */
function followLink(panels) {
  const name = linkedExplorer();
  if (name === null) return null;
  const panel = panels.get(name);
  try {
    if (!panel) throw new Error("this page has no explorer of that name");
    panel.follow(linkedState());
    return panel;
  } catch (error) {
    for (const each of panel ? [panel] : panels.values())
      each.complain(`The link could not be restored: ${error.message}. Ask for the whole link, or set the controls yourself.`);
    return null;
  }
}

function scrollToLink(panels) {
  if (linkedExplorer() !== null) (panels.get(linkedExplorer()) ?? [...panels.values()][0]).cell.scrollIntoView({ behavior: "instant" });
}

export async function goLive(page, ready) {
  const kernel = new Kernel();
  const saved = await (await get(`pages/${page}.json`)).json();
  const started = kernel.request({ type: "start", cells: saved.cells, roots: saved.roots }).done;

  await ready;
  const panels = new Map(Object.keys(saved.roots).map((name) => [name, new Panel(name, saved.states[name], saved.examples[name], kernel)]));
  function announce(state, tell) {
    for (const cell of document.querySelectorAll(".cell.tag_live")) cell.dataset.live = state;
    panels.forEach(tell);
  }
  function fail(why) {
    announce("failed", (panel) => panel.crashed(why));
    reloadIfReplaced();
  }

  const panelOf = (commId) => panels.get(commId.slice(0, commId.lastIndexOf("/")));
  const loading = loadWidgets(saved.widgets, (id, data, buffers) => panelOf(id).send(id, data, buffers));
  kernel.onComm = async (message) => (await loading).receive(message);
  const linked = followLink(panels);
  for (const panel of panels.values()) if (panel !== linked) panel.editor?.resume();
  if (history.state?.stopped) history.replaceState(null, "");
  addEventListener("hashchange", () => {
    followLink(panels);
    scrollToLink(panels);
  });

  const widgets = await loading.catch((error) => fail(`The controls could not load (${error.message}).`));
  if (!widgets) return kernel.stop();
  for (const panel of panels.values()) {
    await widgets.show(saved.roots[panel.name], panel.host);
    panel.shown();
  }
  scrollToLink(panels);

  async function crash(why) {
    await widgets.disableControls();
    fail(`Python is not running (${why}).`);
  }
  const { error } = await Promise.race([started, kernel.crashed.then((error) => ({ error }))]);
  if (error) {
    kernel.stop();
    return crash(error);
  }
  announce("live", (panel) => panel.started());
  performance.mark("live");
  kernel.crashed.then(crash);
}
