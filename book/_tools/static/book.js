// Two libraries write markup that misleads a screen reader.
addEventListener("DOMContentLoaded", () => {
  for (const fold of document.querySelectorAll("summary[aria-label]")) fold.removeAttribute("aria-label");
  for (const entry of document.querySelectorAll(".citation-list > *")) entry.role = "listitem";
});

// Whatever scrolls sideways must be reachable by keyboard. What scrolls changes with the window and as folds open.
addEventListener("load", async () => {
  await window.MathJax?.startup?.promise;
  const observer = new ResizeObserver((entries) => {
    for (const { target } of entries) {
      if (target.scrollWidth > target.clientWidth) target.tabIndex = 0;
      else target.removeAttribute("tabindex");
    }
  });
  const scrollers = "pre, div.math, div.math mjx-container, span.math, .output, .pst-scrollable-table-container, .sig";
  for (const element of document.querySelectorAll(`article :is(${scrollers})`)) observer.observe(element);
});
