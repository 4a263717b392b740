// Release 0.1.0 kept two states of the playground: the last, at `draft:PATH#EXPLORER`, and the last with the
// reader's own text, at the same key and `:own`. A tab of that release may still be open, so every visit looks.

/** What a state calls its kernel when its text is the reader's. */
export const OWN = "your own";

function read(key) {
  try {
    const draft = JSON.parse(localStorage.getItem(key));
    return typeof draft.text === "string" ? draft : null;
  } catch {
    return null;
  }
}

/**
 * Move the drafts of the page at `path` into `store`. Each is removed only once its document is saved.
 * Returns the kernel that was on show, if one was, as `{kernel, details}`.
 */
export function migrateDrafts(store, path, explorer, examples) {
  let shown = null;
  for (const key of [".html", ""].flatMap((end) => [":own", ""].map((slot) => `draft:${path}${end}#${explorer}${slot}`))) {
    const draft = read(key);
    if (!draft) continue;
    const { kernel, text, ...details } = draft;
    if (examples.has(kernel)) shown = { kernel, details };
    // A text under a kernel's name came from an earlier edition or from a link. It is kept, but as never edited.
    const origin = kernel === OWN ? { name: "Your own" } : { name: `${kernel}, as you last saw it`, edited: 0 };
    const kept = text === examples.get(kernel) || (store.list().find((other) => other.text === text) ?? store.create({ ...origin, text, details }));
    if (!kept.unsaved) localStorage.removeItem(key);
  }
  return shown;
}
