// One code cell on the page: its text, its buttons, and the output on show.
import { mountEditor } from "./code.js";
import { OutputArea, button, make } from "./outputs.js";

const UNSAVED = {
  full: "Not saved: this browser’s storage is full. Download the notebook to keep this edit.",
  off: "Not saved: this browser does not let the page store anything. Download the notebook to keep this edit.",
};
const STATES = { idle: "", queued: "Waiting…", running: "Running…", done: "Done", error: "Failed" };

function write(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/** A saved text that is not on show, with the buttons that act on it. */
export function offer(summary, { text }, ...buttons) {
  return make("details", { className: "cell-offer" }, make("summary", {}, summary), make("pre", { tabIndex: 0 }, text), ...buttons);
}

export class Cell {
  document = null; // the saved edit, if the text is not the book's
  others = [];
  basis; // the page's texts, and this cell's needs, when the output on show was made
  #notebook;
  #editor;
  #standIn; // a plain field, to type in until the editor has loaded
  #undone = null; // the text that Reset took away
  #message = [];
  #offered;
  #parts;

  /** `element` is null, or has no input, for a cell that runs but is not shown. */
  constructor(notebook, place, original, element) {
    Object.assign(this, { place, original, text: original, element, input: element?.querySelector(".cell_input") });
    this.#notebook = notebook;
    if (!this.input) return;
    const section = element.closest("section");
    const heading = section?.querySelector("h1, h2, h3, h4")?.cloneNode(true);
    heading?.querySelectorAll(".section-number, .headerlink").forEach((extra) => extra.remove());
    const siblings = [...(section?.querySelectorAll(".cell") ?? [])].filter((other) => other.closest("section") === section);
    this.key = { original, section: section?.id ?? "", nth: siblings.indexOf(element), heading: heading?.textContent ?? "" };
    this.output = new OutputArea(notebook.widgets);
    this.#build();
    this.state = "idle";
  }

  get name() {
    return `cell ${this.place + 1}`;
  }

  get state() {
    return this.element?.dataset.cell;
  }

  set state(state) {
    if (!this.input) return;
    this.element.dataset.cell = state;
    this.#parts.stop.hidden = state !== "queued" && state !== "running";
    write(this.#parts.state, STATES[state]);
  }

  #build() {
    const notebook = this.#notebook;
    const parts = (this.#parts = {
      run: Object.assign(button("Run", () => notebook.run([this]), "cell-run"), { title: "Run (Shift-Enter in the editor)" }),
      stop: button("Stop", () => notebook.stop()),
      edit: button("Edit", () => this.#edit()),
      reset: button("Reset", () => this.#reset()),
      undo: button("Undo reset", () => this.#replace(this.#undone)),
      state: make("span", { className: "cell-state" }),
      number: make("span", { className: "cell-number" }),
    });
    this.input.append(make("div", { className: "cell-bar", role: "group", ariaLabel: this.name }, ...Object.values(parts)));
    parts.listing = this.input.firstElementChild;
    parts.listing.onclick = (event) => event.target.closest("pre") && getSelection().isCollapsed && this.#edit(this.#offsetOfClick());
    parts.offers = make("div");
    parts.note = make("p", { className: "cell-note", role: "status" });
    // The notes go outside a folded input, since they are about the output.
    (this.input.closest("details.hide") ?? this.input).after(make("div", { className: "cell-notes mathjax_ignore" }, parts.offers, parts.note));
    const stored = this.element.querySelector(".cell_output");
    stored ? stored.after(this.output.element) : this.element.append(this.output.element);
  }

  #offsetOfClick() {
    const [{ anchorNode, anchorOffset }, range, listing] = [getSelection(), new Range(), this.#parts.listing.querySelector("pre")];
    if (!listing.contains(anchorNode)) return 0;
    range.setStart(listing, 0);
    range.setEnd(anchorNode, anchorOffset);
    return range.toString().length;
  }

  #edit(offset = 0) {
    this.#mount();
    this.#standIn.setSelectionRange(offset, offset);
    this.#standIn.focus({ preventScroll: true });
  }

  async #mount() {
    const { text } = this;
    const [label, onChange, onRun] = [`Code of ${this.name}`, (text) => this.#changed(text), () => this.#notebook.run([this])];
    const standIn = (this.#standIn = make("textarea", { value: text, rows: text.split("\n").length, ariaLabel: label, spellcheck: false, autocapitalize: "off" }));
    const holder = make("div", { className: "cell-editor" }, standIn);
    standIn.oninput = () => onChange(standIn.value);
    this.#parts.listing.replaceWith(holder);
    this.#parts.edit.hidden = true;
    const language = text.trimStart().startsWith("%%sure") ? "sure" : "python";
    this.#editor = await mountEditor(holder, { language, label, onChange, onRun, standIn }).catch(() => null);
  }

  /** The reader has changed the text. It is saved before anything else happens. */
  #changed(text) {
    this.document = this.#notebook.edits.save(this, this.document, text) ?? null;
    [this.text, this.#undone, this.#message] = [text, null, []];
    this.#editor?.showFault(null);
    if (this.state === "done" || this.state === "error") this.state = "idle";
    // With this text gone, another tab's must not take its place unasked.
    if (!this.document) for (const other of this.others) this.#notebook.edits.setAside(other);
    this.#notebook.refresh();
  }

  #show(text) {
    this.text = text;
    if (this.#editor) this.#editor.setText(text, { undoable: true });
    else if (this.#standIn) this.#standIn.value = text;
    else this.#mount();
  }

  #replace(text) {
    this.#show(text);
    this.#changed(text);
    this.#parts.run.focus({ preventScroll: true }); // the button that was pressed has gone
  }

  #reset() {
    const undone = this.text === this.original ? null : this.text;
    if (undone !== null) this.#replace(this.original);
    else this.#parts.run.focus({ preventScroll: true });
    [this.#undone, this.#message] = [undone, []];
    if (this.#parts.stop.hidden) this.showStored();
    this.#notebook.refresh();
  }

  /** Take what storage has for this cell, as the page opens or when another tab has changed it. */
  adopt({ shown, others }) {
    const text = shown?.text ?? this.original;
    if (this.document && !shown) this.#undone = this.text;
    [this.document, this.others] = [shown, others];
    if (text !== this.text) this.#show(text);
  }

  /** Put back the output that the book has. */
  showStored() {
    this.output.clear();
    this.element.classList.remove("cell-ran");
    [this.basis, this.state] = [null, "idle"];
  }

  /** Clear the output for a run's. With `keepsExplorer`, the page's own explorer is the run's result. */
  begin(basis, keepsExplorer) {
    this.state = "running";
    if (!this.input) return;
    [this.basis, this.#message] = [basis, []];
    this.element.style.minHeight = `${this.element.offsetHeight}px`; // or the page would jump
    this.output.clear();
    this.element.classList.toggle("cell-ran", !keepsExplorer);
    this.#editor?.showFault(null);
  }

  async receive(output) {
    if (!this.input) return;
    if (output.output_type === "error") {
      this.element.classList.add("cell-ran");
      if (output.line && this.basis.texts[this.place] === this.text) this.#editor?.showFault({ line: output.line, message: output.evalue });
    }
    if (this.element.classList.contains("cell-ran"))
      await this.output.add(output).catch((error) => this.say(`An output could not be shown: ${error.message}`));
  }

  end(state, ...message) {
    this.state = state;
    if (!this.input) return;
    this.element.style.minHeight = "";
    if (message.length) this.say(...message);
  }

  /** Tell the reader something, in texts and buttons, until the next edit or run. */
  say(...message) {
    this.#message = message;
    this.#notebook.refresh();
  }

  /** Unfold the cell and go to it. */
  reveal() {
    for (let fold = this.input; (fold = fold.parentElement.closest("details")); ) fold.open = true;
    this.#parts.run.focus({ preventScroll: true });
    this.element.scrollIntoView({ block: "center" });
  }

  /** `changed` has the cells whose texts are not those that the output on show came from. */
  render(changed) {
    const parts = this.#parts;
    const ran = this.element.classList.contains("cell-ran");
    const hasOutput = ran ? this.output.element.hasChildNodes() : this.element.querySelector(".cell_output:not(.cell-result)");
    const outdated = Boolean(changed.length && hasOutput);
    const cause = changed.includes(this) ? "this cell" : changed[0]?.name;
    const unsaved = UNSAVED[this.document?.unsaved];
    const notes = [unsaved, ...this.#message, outdated && `Out of date: ${cause} has changed. Run this cell again.`].filter(Boolean);
    this.element.toggleAttribute("data-outdated", outdated);
    parts.reset.hidden = !this.document && !ran;
    parts.undo.hidden = this.#undone === null;
    write(parts.number, `${this.document ? (unsaved ? "edited · " : "edit saved · ") : ""}${this.name}`);
    const spaced = notes.flatMap((note) => [note, " "]);
    if (parts.note.textContent !== spaced.map((note) => note.textContent ?? note).join("")) parts.note.replaceChildren(...spaced);
    if (this.#offered !== (this.#offered = JSON.stringify(this.others))) parts.offers.replaceChildren(...this.others.map((other) => this.#offer(other)));
  }

  #offer(other) {
    const { edits } = this.#notebook;
    const use = () => {
      if (this.document) edits.setAside(this.document);
      this.document = null;
      this.#replace(other.text);
      if (!this.document?.unsaved) edits.remove(other);
      this.#notebook.reread();
    };
    const summary = other.details.original === this.original ? "You have another version of this cell" : "The book has changed here since you edited it. Your text is kept";
    return offer(summary, other, button("Use this text", use), this.#notebook.deleter(other));
  }
}
