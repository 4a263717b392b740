// An explorer's state as a link: PAGE#explorer=NAME&v=1&state=JSON
// Readers keep these, so every later release must still read version 1. A fragment is never sent to the host.

const VERSION = "1";

export function writeLink(explorer, state) {
  const fields = new URLSearchParams({ explorer, v: VERSION, state: JSON.stringify(state) });
  return `${location.origin}${location.pathname}#${fields}`;
}

/** The explorer that the page's address names, or null. */
export const linkedExplorer = () => new URLSearchParams(location.hash.slice(1)).get("explorer");

/** The state in the page's address. Python checks the values; this checks only the wrapping. */
export function linkedState() {
  const fields = new URLSearchParams(location.hash.slice(1));
  if (fields.get("v") !== VERSION) throw new Error("it is from a later edition of the book, or is cut short");
  try {
    const state = JSON.parse(fields.get("state"));
    if (state.constructor === Object) return state;
  } catch {
    // reported below
  }
  throw new Error("it is damaged or cut short");
}

/** Take the state out of the address, once it no longer describes the page. `note` outlasts a reload. */
export const forgetLink = (note = null) => history.replaceState(note, "", location.pathname + location.search);
