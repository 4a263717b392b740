import { locate } from "./files.js";

/** The page's end of the line to Python. Requests are answered in order, and may be sent before it has loaded. */
export class Kernel {
  #worker = new Worker(locate("worker.js"), { type: "module" });
  #waiting = new Map();
  #count = 0;
  #inbox = Promise.resolve();

  /** Called with each widget message. The next one waits for the promise that this returns. */
  onComm = async () => {};

  /** Resolves, with the reason, if Python cannot load or dies. */
  crashed = new Promise((crash) => {
    this.#worker.onerror = (event) => crash(event.message ?? "its files are missing");
    this.#worker.onmessage = ({ data }) => {
      if ("crash" in data) return crash(data.crash);
      const message = { ...JSON.parse(data.text), buffers: data.buffers };
      this.#inbox = this.#inbox.then(() => this.#deliver(message)).catch(reportError);
    };
  });

  /** Send a request. `done` resolves with `{states, error}` once all its effects have reached the page. */
  request(content, buffers = []) {
    const id = `request-${this.#count++}`;
    this.#worker.postMessage({ text: JSON.stringify({ ...content, id }), buffers });
    return { id, done: new Promise((resolve) => this.#waiting.set(id, resolve)) };
  }

  stop() {
    this.#worker.terminate();
  }

  async #deliver(message) {
    if (message.type !== "done") return this.onComm(message);
    this.#waiting.get(message.request)(message);
    this.#waiting.delete(message.request);
  }
}
