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
  for (const element of document.querySelector("article").querySelectorAll(scrollers)) observer.observe(element);
});
