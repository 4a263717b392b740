// An explorer's state as a link: PAGE#explorer=NAME&v=1&state=JSON&view=JSON
// `state` is for the controls, and `view`, which may be missing, for the drawing.
// Readers keep these, so every later release must still read version 1. A fragment is never sent to the host.

const VERSION = "1";

export function writeLink(explorer, state, view) {
  const fields = new URLSearchParams({ explorer, v: VERSION, state: JSON.stringify(state) });
  const short = (_, value) => (typeof value === "number" ? Number(value.toFixed(3)) : value);
  if (view) fields.set("view", JSON.stringify(view, short));
  return `${location.origin}${location.pathname}#${fields}`;
}

/** The explorer that the page's address names, or null. */
export const linkedExplorer = () => new URLSearchParams(location.hash.slice(1)).get("explorer");

/** The state or the view in the page's address. Python and the drawing check the values; this checks the wrapping. */
export function linked(part) {
  const fields = new URLSearchParams(location.hash.slice(1));
  if (fields.get("v") !== VERSION) throw new Error("it is from a later edition of the book, or is cut short");
  if (part === "view" && !fields.has(part)) return null;
  try {
    const value = JSON.parse(fields.get(part));
    if (value.constructor === Object) return value;
  } catch {
    // reported below
  }
  throw new Error("it is damaged or cut short");
}

/** Take the state out of the address, once it no longer describes the page. `note` outlasts a reload. */
export const forgetLink = (note = null) => history.replaceState(note, "", location.pathname + location.search);
