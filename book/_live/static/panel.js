import { Editor } from "./editor.js";
import { forgetLink, linkedExplorer, writeLink } from "./links.js";

// An answer that comes within LAG_MS needs no notice, which would only flicker under a moving slider.
const [LAG_MS, SLOW_MS] = [200, 3000];
const LIVE = "Live: Python is running in your browser.";
const WAITS = {
  loading: "Waiting for Python to load. What you asked for has not been applied yet.",
  computing: "Computing…",
  slow: "Still computing…",
  stopped: "Stopped, so this text has not been run. Edit it, or change a control, to run it.",
};

/**
 * The frame round one explorer. Python's verdict is shown only while it is about what the reader has asked for;
 * otherwise the cell has `data-stale`, and the wait or the failure takes the verdict's place.
 */
export class Panel {
  #kernel;
  #pending = 0;
  #settled = Promise.resolve();
  #timers = [];
  #running = false;
  #lagged = false;
  #moved = false; // by the reader, since Python last caught up
  #stopped = Boolean(history.state?.stopped);
  #failure = ""; // of the last thing asked for
  #crash = "";
  #stop;
  #asked = null; // a state that Python has yet to restore
  #wanted = null; // a view that the drawing has yet to take

  /** `state` is what a link stores, if the widget can be linked to. With `examples`, the page edits its text. */
  constructor(name, state, examples, kernel) {
    this.name = name;
    this.state = state;
    this.#kernel = kernel;
    this.cell = document.getElementById(`explorer-${name}`);
    this.host = this.cell.querySelector(".live-host");
    this.editor = examples && new Editor(this, examples);
    this.#stopped &&= Boolean(this.editor);
    this.#stop = this.#button(".live-verdict", "Stop and reload", () => {
      forgetLink({ stopped: true }); // or the saved text would hold Python up again
      location.reload();
    });
    this.#stop.hidden = true;
    if (state) this.#button(".live-bar", "Copy link", () => this.#copyLink());
  }

  /** The widgets are on show. */
  shown() {
    this.cell.classList.add("live-shown");
    this.host.querySelector(".sure-readout")?.append(this.cell.querySelector(".live-verdict"));
    if (this.cell.dataset.live === "loading") this.#say("Loading Python… You can already play the picture.");
  }

  started() {
    this.#running = true;
    this.#say(LIVE);
    this.#watch();
  }

  /** Python will never answer. */
  crashed(why) {
    this.#running = false;
    this.#crash = `${why} Reload the page to try again.`;
    this.#say(why);
    this.#watch();
  }

  /** What was asked for is not what is on show. This stands until the reader asks for something else. */
  complain(text) {
    this.#failure = text;
    this.#watch();
  }

  /** The reader has asked for something. Returns whether the text had been kept from Python until now. */
  touched() {
    const stopped = this.#stopped;
    [this.#stopped, this.#failure] = [false, ""];
    if (linkedExplorer() === this.name) forgetLink();
    return stopped;
  }

  /** The editor has opened a text. */
  opened() {
    if (!this.#stopped) this.editor.run();
    this.#watch();
  }

  /** Whether Python's last answer was about this state, with no other to come. */
  shows(state) {
    return !this.#pending && Object.keys(state).every((name) => state[name] === this.state[name]);
  }

  /** Take a widget's change to Python. */
  send(comm_id, data, buffers) {
    if (this.touched()) this.editor.run();
    this.#moved = true;
    return this.#request({ type: "comm", comm_id, data }, buffers, "That change failed");
  }

  /** Show the state in a link, and its view if it has one. */
  follow(state, view) {
    [this.#stopped, this.#failure] = [false, ""];
    if (this.editor) this.editor.follow(state, history.state?.copied);
    else this.restore(state, "The link");
    this.#look(view);
  }

  /** Go on from where the reader left off, if they have come back. A link that was `followed` has set the controls. */
  resume(followed) {
    const { state, view } = remember(this.name, () => this.#memento()) ?? {};
    if (!followed && this.editor) this.editor.resume();
    else if (!followed && state && !history.state?.stopped && !this.shows(state)) this.restore(state, "Your earlier setting");
    if (view) this.#look(view);
  }

  /** Set several controls. Resolves with whether Python accepted them. */
  async restore(state, what) {
    this.#asked = state;
    const { error } = await this.#request({ type: "restore", state }, [], `${what} could not be restored`).done;
    if (this.#asked === state) this.#asked = null;
    return !error;
  }

  get #drawing() {
    return this.host.querySelector(".sure-drawing")?.drawing;
  }

  #memento() {
    const drawing = this.#drawing;
    const view = this.#wanted ?? (drawing && { ...drawing.view, ...(drawing.playing && { step: null }) });
    return { state: this.editor ? null : (this.#asked ?? this.state), view };
  }

  /** Set the drawing's view, once it shows the picture that the view is of. */
  async #look(view) {
    this.#wanted = view;
    do {
      await this.#settled;
      await new Promise((resolve) => setTimeout(resolve, 30));
    } while (this.#wanted && (this.#pending || !this.#drawing) && !this.#crash);
    if (this.#wanted !== view) return;
    if (view && !this.#failure && this.#drawing) this.#drawing.view = view;
    this.#wanted = null;
  }

  #write(selector, text) {
    const element = this.cell.querySelector(selector);
    if (element.textContent !== text) element.textContent = text;
  }

  #say(status) {
    this.#write(".live-status", status);
  }

  #showVerdict(wait) {
    this.#write(".live-wait", this.#crash ? "" : (WAITS[wait] ?? ""));
    this.#write(".live-error", [this.#failure, this.#crash].filter(Boolean).join("\n"));
    this.cell.toggleAttribute("data-stale", Boolean(wait || this.#failure));
    this.#stop.hidden = wait !== "slow";
  }

  /** Time Python from now on. Waiting for it to load does not count as being slow. */
  #watch() {
    this.#timers.splice(0).forEach(clearTimeout);
    this.cell.toggleAttribute("data-busy", this.#pending > 0);
    if (!this.#pending) return this.#showVerdict(this.#stopped && "stopped");
    if (!this.#running) return this.#showVerdict("loading");
    this.#showVerdict((this.#lagged || this.cell.hasAttribute("data-stale")) && "computing");
    this.#timers = [setTimeout(() => this.#showVerdict("computing"), LAG_MS), setTimeout(() => this.#showVerdict("slow"), SLOW_MS)];
  }

  #request(content, buffers, failure) {
    const [request, began] = [this.#kernel.request({ ...content, explorer: this.name }, buffers), performance.now()];
    if (++this.#pending === 1) this.#watch();
    this.#settled = request.done.then(({ states, error }) => {
      this.state = states[this.name];
      this.#lagged = performance.now() - began > LAG_MS;
      if (error) this.#failure = `${failure}: ${error}`;
      if (!--this.#pending && this.#moved) {
        this.#moved = false;
        this.editor?.keep(this.state);
      }
      if (this.#running) this.#say(LIVE);
      this.#watch();
    });
    return request;
  }

  #button(parent, textContent, onclick) {
    const button = Object.assign(document.createElement("button"), { type: "button", textContent, onclick });
    return this.cell.querySelector(parent).appendChild(button);
  }

  async #copyLink() {
    while (this.#pending) await this.#settled;
    const link = writeLink(this.name, { ...this.state, ...this.editor?.content }, this.#wanted ?? this.#drawing?.view);
    history.replaceState({ copied: true }, "", link);
    try {
      await navigator.clipboard.writeText(link);
      this.#say("Link copied.");
    } catch {
      this.#say("The link is in the address bar: copy it from there.");
    }
  }
}
