// A page's cells as a whole: what runs and in what order, what is out of date, and the download.
// A cell's text comes only from the book or from this browser's storage, and runs only when the reader asks.
import { Cell, offer } from "./cell.js";
import { Edits } from "./edits.js";
import { OutputArea, button, make } from "./outputs.js";
import { showProgress } from "./progress.js";

const STOPPED = "Stopped. Your edits are kept.";

export class Notebook {
  #page;
  #kernel;
  #python;
  #cells;
  #shown;
  #book; // the basis of every stored output
  #needs;
  #jobs = []; // the lists of cells that the reader has asked for; the first is in hand
  #running = null;
  #owners = new Map(); // the request that made some widgets → its cell
  #orphans = [];
  #bar;

  /**
   * `saved` has each cell's `code`, its `index` in the notebook, and the places of the cells that it `needs`.
   * `python()` resolves once Python has started, or has failed with an `error`; `widgets()` with the manager.
   */
  constructor(page, saved, kernel, python, widgets) {
    [this.#page, this.#kernel, this.#python, this.widgets] = [page, kernel, python, widgets];
    this.#needs = saved.map(({ needs }) => needs);
    this.#book = { texts: saved.map(({ code }) => code), needs: this.#needs };
    this.#cells = saved.map(({ index, code }, place) => new Cell(this, place, code, document.querySelector(`.cell-at-${index}`)));
    this.#shown = this.#cells.filter(({ input }) => input);
    this.edits = new Edits(this.#shown, () => this.reread());
    this.#buildBar();
    this.reread();
    // An edit may need other cells than the book's text did. Asking runs nothing.
    if (this.#shown.some(({ document }) => document)) python().then(({ error }) => error || this.#jobs.length || this.run([]));
  }

  #buildBar() {
    const parts = (this.#bar = {
      run: button("Run all", () => this.run(this.#shown), "cell-run"),
      stop: button("Stop", () => this.stop(), "cell-stop"),
      download: button("Download with my edits", () => this.#download().catch((error) => this.#say(`The download failed: ${error.message}`))),
      status: make("span", { role: "status", className: "cell-state" }, "You can edit and run every code cell on this page."),
      orphans: make("div", { className: "cell-notes" }),
    });
    parts.root = make("div", { className: "cell-bar notebook-bar mathjax_ignore" }, ...Object.values(parts));
    document.querySelector("article h1").after(parts.root);
  }

  #say(...status) {
    this.#bar.status.replaceChildren(...status);
  }

  /** Take the edits from storage. */
  reread() {
    const sorted = this.edits.sort();
    for (const cell of this.#shown) cell.adopt(sorted.get(cell));
    this.#orphans = sorted.get(null).others;
    const summary = ({ details }) => `Your edit of a cell that the book no longer has${details.heading ? `, from “${details.heading}”` : ""}`;
    this.#bar.orphans.replaceChildren(...this.#orphans.map((orphan) => offer(summary(orphan), orphan, this.deleter(orphan))));
    this.refresh();
  }

  /** A button that deletes a saved text which is not on show. */
  deleter(document) {
    return button("Delete", () => {
      if (confirm("Delete this text? This cannot be undone.")) this.edits.remove(document);
      this.reread();
    });
  }

  /** The cells that have changed since a cell's output was made, among itself and those that it needs or needed. */
  #changedFor({ place, basis }) {
    const { texts, needs } = basis ?? this.#book;
    const places = new Set([...needs[place], ...this.#needs[place], place]);
    return this.#cells.filter((cell) => places.has(cell.place) && cell.text !== texts[cell.place]);
  }

  refresh() {
    for (const cell of this.#shown) cell.render(this.#changedFor(cell));
    this.#bar.stop.hidden = !this.#jobs.some(({ length }) => length);
    this.#bar.root.hidden = !this.#shown.length && !this.#orphans.length;
    if (this.#kernel.progress) showProgress(this.#kernel.progress);
  }

  /** A link is to the book's own explorer, so put that back if a run has replaced it. */
  showExplorer(element) {
    this.#shown.find((cell) => cell.element === element && cell !== this.#running)?.showStored();
    this.refresh();
  }

  /** Take a change in a widget that a cell made to Python. */
  send(owner, comm_id, data, buffers) {
    const [cell, request] = [this.#owners.get(owner), this.#kernel.request({ type: "comm", explorer: owner, comm_id, data }, buffers)];
    cell?.element.toggleAttribute("data-busy", true);
    request.done.then(({ error }) => {
      cell?.element.removeAttribute("data-busy");
      if (error) cell?.say(`That change failed: ${error}`);
    });
    return request;
  }

  /** Run cells, each after whatever it needs. */
  async run(cells) {
    const job = cells.filter((cell) => !this.#jobs.slice(1).flat().includes(cell));
    for (const cell of job) if (cell !== this.#running) cell.state = "queued";
    const inHand = this.#jobs.push(job) > 1;
    this.refresh();
    if (inHand) return;
    for (const jobs = this.#jobs; jobs.length; jobs.shift()) await this.#carryOut(jobs[0]);
    this.refresh();
  }

  stop() {
    const running = this.#running;
    this.#abandon("idle");
    this.#say("Stopped.");
    if (running) this.#kernel.restart(STOPPED);
  }

  /** Drop every job. */
  #abandon(state, ...message) {
    this.#jobs.length = 0;
    this.#jobs = [];
    for (const cell of this.#shown) if (cell.state === "queued") cell.end(state, ...message);
    this.refresh();
  }

  #ask(content, onOutput) {
    const { id, done } = this.#kernel.request(content, [], onOutput);
    return { id, done: Promise.race([done, this.#kernel.crashed.then((error) => ({ error }))]) };
  }

  async #carryOut(job) {
    const abandoned = () => this.#jobs[0] !== job;
    const started = await this.#python();
    const texts = this.#cells.map(({ text }) => text);
    const plan = { type: "plan", codes: texts, originals: this.#book.texts, targets: job.map(({ place }) => place) };
    if (abandoned()) return;
    const { order, needs, error } = started.error ? started : await this.#ask(plan).done;
    if (abandoned()) return;
    if (!order) return this.#abandon("error", `Python is not running (${error}). Reload the page to try again; your edits are kept.`);
    this.#needs = needs;
    const [cells, failed] = [order.map((place) => this.#cells[place]), []];
    for (const cell of cells) cell.state = "queued";
    for (const [count, cell] of cells.entries()) {
      this.#say(`Running ${count + 1} of ${cells.length}…`);
      const cause = failed.find(({ place }) => needs[cell.place].includes(place));
      if (cause) cell.end("error", `Not run, because it needs ${cause.name}, which failed.`, ...this.#wayTo(cause));
      else if (!(await this.#execute(cell, { texts, needs }))) failed.push(cell);
      if (abandoned()) return;
    }
    if (failed.length) this.#say(`${failed.length === 1 ? "One cell" : `${failed.length} cells`} failed. `, ...this.#wayTo(failed[0]));
    else if (cells.length) this.#say(`Ran ${cells.length === 1 ? "one cell" : `${cells.length} cells`}.`);
  }

  #wayTo(cell) {
    return cell.input ? [button(`Go to ${cell.name}`, () => cell.reveal())] : [];
  }

  /** Resolves with whether the cell ran to its end. */
  async #execute(cell, basis) {
    const asInBook = [cell.place, ...basis.needs[cell.place]].every((place) => basis.texts[place] === this.#book.texts[place]);
    // The page's own explorer has the reader's settings and can be linked to, so a copy of it would be a loss.
    const keepsExplorer = asInBook && cell.element?.classList.contains("live-shown");
    let madeWidgets = false;
    cell.begin(basis, keepsExplorer);
    this.#running = cell;
    const { id, done } = this.#ask({ type: "run", cell: cell.place }, (output) => {
      madeWidgets ||= OutputArea.isWidget(output) && !keepsExplorer;
      return cell.receive(output);
    });
    if (cell.input) this.#owners.set(id, cell);
    this.refresh();
    const { finished, stopped, error } = await done;
    this.#running = null;
    if (!madeWidgets) this.#owners.delete(id);
    if (stopped) this.#forgetRuns(cell, stopped);
    else cell.end(finished ? "done" : "error", ...(error ? [error] : []));
    this.refresh();
    return finished;
  }

  /** Python has started again, without the values and the widgets that cells had made. */
  #forgetRuns(interrupted, why) {
    if (why !== STOPPED) this.#abandon("idle");
    this.#say("Stopped.");
    for (const cell of new Set(this.#owners.values())) {
      if (!cell.output.element.querySelector(".live-host")) continue;
      cell.output.element.querySelectorAll(".live-host").forEach((host) => (host.inert = true));
      cell.end("idle", "Python was stopped. Run this cell again to use its controls.");
    }
    this.#owners.clear();
    interrupted.end("error", why);
  }

  /** The chapter's notebook with the reader's texts. Those that are not on show go at its end, as raw cells. */
  async #download() {
    const response = await fetch(`${document.documentElement.dataset.content_root}_sources/${this.#page}.ipynb`).catch(() => null);
    const notebook = response?.ok ? await response.json() : { cells: [], metadata: {}, nbformat: 4, nbformat_minor: 5 };
    let code = notebook.cells.filter(({ cell_type }) => cell_type === "code");
    // With no network, or after a redeploy, the page still has all the code.
    const whole = JSON.stringify(code.map(({ source }) => [source].flat().join(""))) === JSON.stringify(this.#book.texts);
    if (!whole) notebook.cells = code = this.#cells.map(({ place }) => ({ cell_type: "code", id: `cell-${place}`, metadata: {} }));
    for (const cell of this.#cells) {
      code[cell.place].source = cell.text;
      if (!whole || this.#changedFor({ place: cell.place }).length) Object.assign(code[cell.place], { outputs: [], execution_count: null });
    }
    const kept = [...this.#shown.flatMap(({ others }) => others), ...this.#orphans];
    notebook.cells.push(...kept.map(({ text }, k) => ({ cell_type: "raw", id: `kept-${k}`, metadata: {}, source: text })));
    const href = URL.createObjectURL(new Blob([JSON.stringify(notebook, null, 1)], { type: "application/x-ipynb+json" }));
    make("a", { href, download: `${this.#page.split("/").pop()}.ipynb` }).click();
    URL.revokeObjectURL(href);
    if (!whole) this.#say("The chapter’s text could not be fetched, so the download holds only its code.");
  }
}
