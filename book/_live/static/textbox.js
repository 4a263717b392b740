// Where the playground's text is typed: a plain textarea at once, and CodeMirror when and if that has loaded.
import { mountEditor } from "./code.js";

const MARKUP = `
<textarea rows="17" aria-label="system" spellcheck="false" autocapitalize="off" autocomplete="off"></textarea>
<button type="button" class="live-fault" title="Go to the fault" hidden></button>`;

export class TextBox {
  #plain;
  #code;
  #pointer; // names the fault, for a screen too small to show the verdict beside the text
  #fault = null;

  /** `onChange(text)` follows each of the reader's edits. */
  constructor(parent, onChange) {
    parent.innerHTML = MARKUP;
    [this.#plain, this.#pointer] = parent.children;
    this.#plain.oninput = () => onChange(this.#plain.value);
    this.#pointer.onclick = () => (this.#code ?? this.#plain).focus(this.#fault);
    mountEditor(parent, { standIn: this.#plain, language: "sure", label: "system", onChange }).then(
      (code) => (this.#code = code).showFault(this.#fault),
      (error) => console.warn(`The editor stays plain: ${error.message}`),
    );
  }

  /** Show another text. Undo must not bring back the last, or that would be saved over this one. */
  open(text) {
    this.#plain.value = text;
    this.#code?.setText(text);
  }

  /** Change the text, as one step that can be undone. */
  replace(text) {
    this.#plain.value = text;
    this.#code?.setText(text, { undoable: true });
  }

  /** `fault` is `{line, column, message}`, or null. */
  showFault(fault) {
    if (fault || this.#fault) this.#code?.showFault(fault);
    this.#fault = fault;
    this.#pointer.hidden = !fault;
    this.#pointer.textContent = fault ? `Line ${fault.line}: ${fault.message}` : "";
  }
}
