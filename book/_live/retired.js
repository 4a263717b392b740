// Served at the fixed addresses that cached pages of release 0.1.0 ask for. It brings in the present page.
fetch(location.href, { cache: "reload" })
  .then((page) => page.text())
  .then((text) => text.includes('name="edition"') && location.reload());
