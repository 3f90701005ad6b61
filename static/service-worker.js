// Keeps one whole build for use offline. The build defines BUILD = {assets, files, page} above.
// The page travels inside this script, so it cannot be cached beside another build's files.

const SCOPE = registration.scope;
const ASSETS = `${SCOPE}${BUILD.assets}/`;
const PATIENCE_MS = 4000;

addEventListener("install", (event) => event.waitUntil(store().then(() => skipWaiting())));
addEventListener("activate", (event) => event.waitUntil(dropOldBuilds().then(() => clients.claim())));

addEventListener("fetch", (event) => {
  const address = event.request.url.split(/[?#]/)[0];
  if (address === SCOPE || address === `${SCOPE}index.html`) {
    event.respondWith(newestPage(event.request));
  } else if (isAsset(address)) {
    event.respondWith(caches.match(address).then((kept) => kept ?? fetch(event.request)));
  }
});

function isAsset(address) {
  return address.startsWith(SCOPE) && /^assets-[0-9a-f]+\//.test(address.slice(SCOPE.length));
}

async function store() {
  const cache = await caches.open(ASSETS);
  await cache.addAll(BUILD.files.map((name) => ASSETS + name));
}

async function dropOldBuilds() {
  // Each open tab holds a lock named after the build that it runs.
  const { held } = await navigator.locks.query();
  const needed = [ASSETS, ...held.map((lock) => lock.name)];
  const old = (await caches.keys()).filter((name) => isAsset(name) && !needed.includes(name));
  await Promise.all(old.map((name) => caches.delete(name)));
}

async function newestPage(request) {
  const response = await Promise.race([
    fetch(request, { cache: "no-cache" }).catch(() => null),
    new Promise((giveUp) => setTimeout(giveUp, PATIENCE_MS)),
  ]);
  if (response && response.status < 500) return response;
  return new Response(BUILD.page, { headers: { "Content-Type": "text/html; charset=utf-8" } });
}
