// Every page has this inline. A cached page may name files that a redeploy has since removed.
async function reloadIfReplaced() {
  const { content } = document.querySelector("meta[name=edition]");
  const page = await fetch(location.href, { cache: "reload" }).catch(() => null);
  if (page?.ok && !(await page.text()).includes(content)) location.reload();
}
addEventListener("error", ({ target }) => target.matches?.("script, link, img") && location.host && reloadIfReplaced(), true);
