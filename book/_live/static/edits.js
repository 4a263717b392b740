// The reader's edits to a page's cells: one document each, which remembers the book's text that it replaced.
// Nothing else names a cell for good, since a new edition may add, move or reword any of them.
import { DocumentStore } from "./documents.js";

export class Edits {
  #store = new DocumentStore(`${location.pathname.replace(/\.html$/, "")}#cells`);
  #cells;

  /** Each cell has a `key`, `{original, section, nth}`: its text in the book, and its place in its section. */
  constructor(cells, changedElsewhere) {
    this.#cells = cells;
    this.#store.watch(changedElsewhere);
  }

  /**
   * For each cell, the document to show as its text, and the `others` to offer beside it: a second tab's, or an
   * edit of what stood there in another edition. Those that belong nowhere are under `null`.
   */
  sort() {
    const sorted = new Map([null, ...this.#cells].map((cell) => [cell, { shown: null, others: [] }]));
    const homes = this.#store.list().map((document) => ({ document, ...this.#homeOf(document.details) }));
    for (const { document, cell, same } of homes) {
      const home = sorted.get(cell ?? null);
      if (same && !home.shown && !document.details.aside) home.shown = document;
      else home.others.push(document);
    }
    return sorted;
  }

  /** Save a cell's text over `document`, if it has one. The book's own text needs none. */
  save({ key }, document, text) {
    if (text === key.original) return void (document && this.remove(document));
    return document ? this.#store.edit(document, text) : this.#store.create({ name: key.section || "cell", text, details: key });
  }

  /** Keep a document on offer, but never as its cell's text. */
  setAside(document) {
    this.#store.amend(document, { details: { ...document.details, aside: true } });
  }

  /** Delete a document, unless another tab has changed it since it was read. */
  remove({ id, text }) {
    if (this.#store.get(id)?.text === text) this.#store.remove(id);
  }

  #homeOf({ original, section, nth }) {
    const twins = this.#cells.filter(({ key }) => key.original === original);
    const near = twins.filter(({ key }) => key.section === section);
    const inPlace = this.#cells.find(({ key }) => key.section === section && key.nth === nth);
    // Several exercises may start from one text, so a twin elsewhere counts only if nothing stands in the old place.
    const [cell] = [twins.filter((twin) => twin === inPlace), near, inPlace ? [] : twins].find(({ length }) => length === 1) ?? [];
    return cell ? { cell, same: true } : { cell: twins.length === 1 ? twins[0] : inPlace, same: false };
  }
}
