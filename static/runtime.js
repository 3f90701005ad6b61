// The page's side of the Python worker: starts it, pairs asks with replies, and restarts it.

const ASSETS = new URL(".", import.meta.url).href;

// A Content-Security-Policy in a meta tag binds a worker only if it starts from a blob. The import
// is dynamic because Firefox sends a blob's static imports past the service worker.
const BOOTSTRAP_SOURCE = `
  const worker = import(${JSON.stringify(`${ASSETS}worker.js`)});
  const failure = "Could not download worker.js. Check the connection and try again.";
  worker.catch(() => postMessage({ failure }));
  onmessage = ({ data }) => worker.then(({ receive }) => receive(data), () => {});`;
const BOOTSTRAP = URL.createObjectURL(new Blob([BOOTSTRAP_SOURCE], { type: "text/javascript" }));

/**
 * Start Python. `ask(message, {files, extras})` resolves to app.handle's reply, in the order asked.
 * After onFailure, which `stop(reason)` also brings about, the next ask starts a fresh Python,
 * which remembers nothing.
 */
export function start({ onProgress, onFailure }) {
  const pending = new Map();
  let lastId = 0;
  let worker = null;
  let offline = null;

  function spawn() {
    worker = new Worker(BOOTSTRAP, { type: "module" });
    worker.onmessage = ({ data }) => receive(data);
    worker.onerror = (event) => {
      event.preventDefault();
      fail(`Python stopped unexpectedly: ${event.message || "its worker could not start"}`);
    };
  }

  function receive({ id, reply, error, progress, failure }) {
    if (progress) return onProgress(progress.text, progress.fraction);
    if (failure) return fail(failure);
    const { resolve, reject } = pending.get(id);
    pending.delete(id);
    if (error) reject(new Error(error));
    else resolve(reply);
    // Only after the first answer, so that its downloads never delay it.
    offline ??= keepForOffline();
  }

  function fail(reason) {
    worker.onmessage = worker.onerror = null;
    worker.terminate();
    worker = null;
    for (const { reject } of pending.values()) reject(new Error(reason));
    pending.clear();
    onFailure(reason);
  }

  function ask(message, { files, extras } = {}) {
    return new Promise((resolve, reject) => {
      if (!worker) spawn();
      worker.postMessage({ id: ++lastId, message, files, extras });
      pending.set(lastId, { resolve, reject });
    });
  }

  spawn();
  return { ask, stop: (reason) => worker && fail(reason) };
}

async function keepForOffline() {
  try {
    // Held until this tab closes: a newer build's service worker leaves our files in place.
    navigator.locks.request(ASSETS, { mode: "shared" }, () => new Promise(() => {})).catch(() => {});
    await navigator.serviceWorker.register(new URL("../service-worker.js", ASSETS));
  } catch (error) {
    console.info("This page will need the network on the next visit.", error);
  }
}
