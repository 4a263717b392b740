/** The address of a file of the live site, wherever the site is hosted. */
export const locate = (path) => new URL(path, import.meta.url).href;

/** Fetch a file of the live site. It is revalidated, so that the parts of two releases are never mixed. */
export async function get(path, options = {}) {
  const response = await fetch(locate(path), { cache: "no-cache", ...options });
  if (!response.ok) throw new Error(`${path}: ${response.status}`);
  return response;
}
