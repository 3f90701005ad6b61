// What this browser keeps between visits: the user's own rate rows, and public price files.

export const RATES_KEY = "llm-usage-rates-v1";
export const TERMS_KEY = "llm-usage-terms-v1"; // the aliases and discounts
// The files are too large for local storage. This key changes with them, which tells other tabs.
export const FILES_KEY = "llm-usage-price-files-v1";

/** A browser can refuse storage altogether. The page then works without it. */
export function stored(use) {
  try {
    return use(localStorage);
  } catch {
    return undefined;
  }
}

const addressOf = (name) => `/${FILES_KEY}/${encodeURIComponent(name)}`;

export async function keptFiles() {
  const cache = await caches.open(FILES_KEY);
  const read = async (request) => {
    const path = decodeURIComponent(request.url.split("/").pop());
    return { path, file: new File([await (await cache.match(request)).blob()], path) };
  };
  return Promise.all((await cache.keys()).map(read));
}

/** Resolves to the new value under FILES_KEY, or to nothing if the browser refuses. */
export async function keep(added, forgotten) {
  try {
    const cache = await caches.open(FILES_KEY);
    if (forgotten) await cache.delete(addressOf(forgotten));
    for (const { name, text } of added) await cache.put(addressOf(name), new Response(text));
    const mark = (await cache.keys()).length ? `${Date.now()}` : "";
    localStorage.setItem(FILES_KEY, mark);
    return mark;
  } catch {
    return undefined;
  }
}
