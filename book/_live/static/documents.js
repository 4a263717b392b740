// A reader's named texts, in local storage. docs/publishing.md gives the format.
// Each document has a key of its own, so no tab ever writes a list that another tab has changed.

const VERSION = 1;

function parse(record) {
  try {
    const { version, name, text, edited, details } = JSON.parse(record);
    const sound = typeof name === "string" && typeof text === "string" && Number.isFinite(edited);
    return version === VERSION && sound ? { name, text, edited, details: { ...details } } : null;
  } catch {
    return null;
  }
}

/**
 * The documents of one scope. Each is `{id, name, text, edited, details}`, where `details` is the caller's own.
 * One that the browser refuses is held in memory and has `unsaved`: "full" or "off".
 */
export class DocumentStore {
  #prefix;
  #held = new Map(); // id → the document, and `base`, its text in storage

  constructor(scope) {
    this.#prefix = `document:${scope}:`;
    addEventListener("beforeunload", (event) => this.#held.size && event.preventDefault());
  }

  /** Call `changed` whenever another tab changes a document. */
  watch(changed) {
    addEventListener("storage", ({ key }) => (key === null || key.startsWith(this.#prefix)) && changed());
  }

  /** The last edited comes first. A record that is damaged, or of a later version, is left alone. */
  list() {
    const keys = this.#read((storage) => Object.keys(storage)) ?? [];
    const stored = keys.filter((key) => key.startsWith(this.#prefix)).map((key) => key.slice(this.#prefix.length));
    const documents = [...new Set([...stored, ...this.#held.keys()])].map((id) => this.get(id));
    return documents.filter(Boolean).sort((a, b) => b.edited - a.edited || b.id.localeCompare(a.id));
  }

  get(id) {
    return this.#held.get(id)?.document ?? this.#stored(id);
  }

  /** A new document. `edited` is 0 for a text that the reader has not touched. */
  create({ name, text, details = {}, edited = Date.now() }) {
    const id = `${Date.now().toString(36)}-${Math.random().toString(36).slice(2)}`;
    return this.#write({ id, name: this.#freeName(name), text, edited, details });
  }

  /** Replace the text. If another tab has done so since `document` was read, this makes a copy instead. */
  edit(document, text, edited = Date.now()) {
    if (!this.#conflicts(document)) return this.#write({ ...document, ...this.get(document.id), text, edited });
    this.#held.delete(document.id);
    return this.create({ ...document, name: `${document.name} (copy)`, text, edited });
  }

  /** Change the name or the details. The stored text stays, even if it is newer than `document`'s. */
  amend(document, { name, details }) {
    const latest = this.get(document.id);
    const changes = { name: name ? this.#freeName(name, document.id) : (latest ?? document).name };
    if (details) changes.details = details;
    if (!latest || (this.#held.has(document.id) && this.#conflicts(document))) return { ...document, ...changes };
    // Details belong with the text that they were chosen for.
    const { unsaved } = this.#write({ ...latest, ...(latest.text === document.text ? changes : { name: changes.name }) });
    return { ...document, ...changes, unsaved };
  }

  /** Delete a document, and use the room for any that are not saved. */
  remove(id) {
    this.#held.delete(id);
    this.#read((storage) => storage.removeItem(this.#prefix + id));
    for (const { document } of [...this.#held.values()]) this.edit(document, document.text, document.edited);
  }

  #read(use) {
    try {
      return use(localStorage);
    } catch {
      return null; // storage is switched off, which the next write reports
    }
  }

  #record(id) {
    return this.#read((storage) => storage.getItem(this.#prefix + id));
  }

  #stored(id) {
    const fields = parse(this.#record(id));
    return fields && { id, ...fields };
  }

  #conflicts({ id, text }) {
    const [record, base] = [this.#record(id), this.#held.has(id) ? this.#held.get(id).base : text];
    return record !== null && parse(record)?.text !== base;
  }

  #freeName(wanted, id) {
    const taken = new Set(this.list().flatMap((other) => (other.id === id ? [] : [other.name])));
    let name = wanted;
    for (let n = 2; taken.has(name); n++) name = `${wanted} ${n}`;
    return name;
  }

  #write({ id, name, text, edited, details }) {
    const fields = { name, text, edited, details };
    try {
      localStorage.setItem(this.#prefix + id, JSON.stringify({ version: VERSION, ...fields }));
      this.#held.delete(id);
      return { id, ...fields };
    } catch (error) {
      const document = { id, ...fields, unsaved: error.name === "QuotaExceededError" ? "full" : "off" };
      this.#held.set(id, { document, base: this.#stored(id)?.text });
      return document;
    }
  }
}
