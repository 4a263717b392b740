import { forgetLink, linkedExplorer, writeLink } from "./links.js";

const SLOW_MS = 3000;
// The reader's last edit is kept apart from the last state, so that looking at a kernel cannot erase it.
const [OWN, DRAFTS] = ["your own", [":own", ""]];
const LIVE = "Live: Python is running in your browser.";

/** The frame round one explorer: its status, its errors, its buttons, and the draft of its text. */
export class Panel {
  #kernel;
  #state;
  #pending = 0;
  #settled = Promise.resolve();
  #slowTimer;
  #stop;

  /** `state` is what a link stores, or undefined for a widget that cannot be linked to. */
  constructor(name, state, kernel) {
    this.name = name;
    this.#state = state;
    this.#kernel = kernel;
    this.cell = document.getElementById(`explorer-${name}`);
    this.host = this.cell.querySelector(".live-host");
    this.#stop = this.#button("Stop and reload", () => {
      forgetLink();
      location.reload();
    });
    this.#stop.hidden = true;
    if (this.#hasText) this.#button("Download the text", () => this.#download());
    if (state) this.#button("Copy link", () => this.#copyLink());
  }

  say(status = LIVE) {
    const element = this.cell.querySelector(".live-status");
    if (element.textContent !== status) element.textContent = status;
  }

  complain(text) {
    this.cell.querySelector(".live-error").textContent = text;
  }

  /** Take a widget's change to Python. */
  send(comm_id, data, buffers) {
    const before = JSON.stringify(this.#state);
    return this.#request({ type: "comm", comm_id, data }, buffers, "That change failed", (slow) => {
      if (JSON.stringify(this.#state) === before) return;
      if (linkedExplorer() === this.name) forgetLink();
      // A draft that takes long to compute would hold up every later visit.
      if (!this.#hasText || slow) return;
      for (const slot of this.#state.kernel === OWN ? DRAFTS : DRAFTS.slice(1))
        this.#draft((storage, key) => storage.setItem(key + slot, JSON.stringify(this.#state)));
    });
  }

  restore(state, what) {
    this.#request({ type: "restore", state }, [], `${what} could not be restored`);
  }

  restoreDraft() {
    for (const slot of this.#hasText ? DRAFTS : []) {
      const draft = this.#draft((storage, key) => JSON.parse(storage.getItem(key + slot)));
      if (draft) this.restore(draft, "Your saved text");
    }
  }

  /** Time Python from now on. Waiting for it to load does not count as being slow. */
  watch() {
    clearTimeout(this.#slowTimer);
    this.#stop.hidden = true;
    this.cell.toggleAttribute("data-busy", this.#pending > 0);
    if (this.cell.dataset.live !== "live") return;
    this.say();
    if (!this.#pending) return;
    this.#slowTimer = setTimeout(() => {
      this.say("Still computing…");
      this.#stop.hidden = false;
    }, SLOW_MS);
  }

  get #hasText() {
    return typeof this.#state?.text === "string";
  }

  #request(content, buffers, failure, then = () => {}) {
    const request = this.#kernel.request({ ...content, explorer: this.name }, buffers);
    if (++this.#pending === 1) {
      this.complain("");
      this.watch();
    }
    this.#settled = request.done.then(({ states, error }) => {
      this.#state = states[this.name];
      if (error) this.complain(`${failure}: ${error}`);
      else then(!this.#stop.hidden);
      this.#pending--;
      this.watch();
    });
    return request;
  }

  #draft(use) {
    try {
      return use(localStorage, `draft:${location.pathname}#${this.name}`);
    } catch {
      return null; // storage is full or switched off; the page works without it
    }
  }

  #button(textContent, onclick) {
    const button = Object.assign(document.createElement("button"), { type: "button", textContent, onclick });
    return this.cell.querySelector(".live-bar").appendChild(button);
  }

  async #latestState() {
    while (this.#pending) await this.#settled;
    return this.#state;
  }

  async #copyLink() {
    const link = writeLink(this.name, await this.#latestState());
    history.replaceState(null, "", link);
    try {
      await navigator.clipboard.writeText(link);
      this.say("Link copied.");
    } catch {
      this.say("The link is in the address bar: copy it from there.");
    }
  }

  async #download() {
    const href = URL.createObjectURL(new Blob([(await this.#latestState()).text], { type: "text/plain" }));
    Object.assign(document.createElement("a"), { href, download: "recurrence.sure" }).click();
    URL.revokeObjectURL(href);
  }
}
