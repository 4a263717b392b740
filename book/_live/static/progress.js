// Shows what Python is waiting for, wherever the reader is waiting for Python.
import { make } from "./outputs.js";

const WAITING = "[data-live=loading] .live-bar, :is([data-cell=running], [data-cell=queued]) .cell-bar, .notebook-bar:has(> .cell-stop:not([hidden]))";

/** `progress` is `{text, share}`, where the share that has arrived may be unknown, or null when the wait is over. */
export function showProgress(progress) {
  const bars = progress ? [...document.querySelectorAll(WAITING)] : [];
  for (const meter of document.querySelectorAll(".live-progress")) if (!bars.includes(meter.parentElement)) meter.remove();
  for (const bar of bars) {
    const meter = bar.querySelector(".live-progress") ?? bar.appendChild(make("label", { className: "live-progress" }, make("progress"), make("span")));
    progress.share === undefined ? meter.firstChild.removeAttribute("value") : (meter.firstChild.value = progress.share);
    meter.lastChild.textContent = progress.text;
  }
}
