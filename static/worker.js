// Runs app.py in Pyodide. The build defines BUILD = {lock, package, wheels, sizes} above.

const WASM = "pyodide.asm.wasm";
const LIBRARY = "library.pack";
const EXTRAS = "extras.pack";
const WORKBOOKS = "workbooks.pack";
const LIBRARY_FOLDER = "/lib/python3.14";
const EMPTY_ZIP = Uint8Array.of(0x50, 0x4b, 5, 6, ...new Uint8Array(18));
const EIO = 29;
const READ_AHEAD = 16 << 20;

const address = (name) => new URL(name, import.meta.url).href;
const fetchFromHost = fetch;

let pyodide, handle, extrasLoaded, workbooksLoaded;
let mounts = 0;
let lastRead = {};
let queue = boot().catch((error) => fail(`Python could not start: ${error.message}`));

export function receive(ask) {
  queue = queue
    .then(() => answer(ask))
    .catch((error) => fail(`Python stopped unexpectedly: ${causeOf(error)}`));
}

/** JSON that nests over a thousand deep fills the browser's stack before Python can refuse it. */
function causeOf({ message }) {
  if (!/call stack|too much recursion/.test(message)) return message;
  return "the input nests too deeply for a browser. The llm-usage command names the line, and reads the rest.";
}

/** The page ends this worker when it hears of a failure, so nothing runs after one. */
function fail(failure) {
  postMessage({ failure });
  return new Promise(() => {});
}

async function answer({ id, message, files, extras }) {
  if (extras) await (extrasLoaded ??= loadExtras());
  if (files) message.folder = mount(files);
  try {
    postMessage({ id, reply: JSON.parse(handle(JSON.stringify(message))) });
  } catch (error) {
    if (error.name !== "PythonError") throw error;
    if (!workbooksLoaded && error.message.includes("No module named 'openpyxl'")) {
      await (workbooksLoaded = loadPack(downloader("Loading the workbook reader", [WORKBOOKS])(WORKBOOKS)));
      return answer({ id, message });
    }
    console.error(error.message);
    postMessage({ id, error: pyodide.pyimport("sys").last_exc.toString() || error.type });
  }
}

async function boot() {
  const download = downloader("Loading Python", [WASM, LIBRARY, BUILD.package]);
  const wasm = download(WASM);
  const library = download(LIBRARY).then(inflate);
  const wheel = download(BUILD.package).then(bytesOf);
  const [{ loadPyodide }, { default: createPyodideModule }] = await Promise.all(
    ["pyodide.js", "pyodide.asm.js"].map((name) => import(address(name)).catch(lost(name))),
  );

  // Pyodide fetches these two itself, and waits for ever if either fails. It gets the download
  // that is under way, and no zipped library: plain files are quicker to import.
  self.fetch = async (url) => (`${url}` === address(WASM) ? wasm : new Response(EMPTY_ZIP));
  const { instantiateStreaming } = WebAssembly;
  WebAssembly.instantiateStreaming = (...args) =>
    instantiateStreaming(...args).catch((error) =>
      fail(`This browser could not run Python's WebAssembly: ${error.message}`),
    );
  pyodide = await loadPyodide({
    indexURL: address("."),
    lockFileContents: BUILD.lock,
    env: { PYTHONPATH: `${LIBRARY_FOLDER}:/${BUILD.package}` },
    createPyodideModule,
    // The wheel is imported from as it is: installing it would delay the first answer.
    async fsInit(FS) {
      unpack(FS, await library);
      FS.writeFile(`/${BUILD.package}`, await wheel, { canOwn: true });
    },
  });
  self.fetch = fetchFromHost;
  handle = pyodide.pyimport("app").handle;

  const gc = pyodide.pyimport("gc");
  gc.freeze();
  gc.set_threshold(50_000); // reading a log makes many objects and almost no cycles
  gc.enable();
}

async function loadExtras() {
  const download = downloader("Loading the file readers", [EXTRAS, ...BUILD.wheels]);
  const wheels = BUILD.wheels.map((name) => download(name).then(bytesOf));
  await loadPack(download(EXTRAS));
  const paths = BUILD.wheels.map((name) => `/tmp/${name}`);
  for (const [index, path] of paths.entries()) pyodide.FS.writeFile(path, await wheels[index]);
  const requirements = pyodide.toPy(paths.map((path) => `emfs:${path}`));
  await pyodide.pyimport("micropip").install.callKwargs(requirements, { deps: false });
}

async function loadPack(response) {
  unpack(pyodide.FS, await response.then(inflate));
  pyodide.pyimport("importlib").invalidate_caches();
}

/** A function that downloads one of `names`, and reports progress through all of them. */
function downloader(text, names) {
  const total = names.reduce((sum, name) => sum + BUILD.sizes[name], 0);
  let received = 0;
  let percent = 0;
  postMessage({ progress: { text, fraction: 0 } });

  async function count(reader) {
    for (let chunk; !(chunk = await reader.read()).done; ) {
      received += chunk.value.length;
      const now = Math.min(100, Math.floor((100 * received) / total));
      if (now > percent) postMessage({ progress: { text, fraction: (percent = now) / 100 } });
    }
  }

  return async (name) => {
    const response = await fetchFromHost(address(name)).catch(lost(name));
    if (!response.ok) return fail(`Could not download ${name}: the host said ${response.status}.`);
    count(response.clone().body.getReader()).catch(lost(name));
    // WebAssembly insists on its type, which not every host knows.
    if (name !== WASM || response.headers.get("Content-Type") === "application/wasm") return response;
    return new Response(response.body, { headers: { "Content-Type": "application/wasm" } });
  };
}

function lost(name) {
  return () => fail(`Could not download ${name}. Check the connection and try again.`);
}

async function bytesOf(response) {
  return new Uint8Array(await response.arrayBuffer());
}

function inflate(response) {
  const body = response.body.pipeThrough(new DecompressionStream("gzip"));
  return bytesOf(new Response(body)).catch(lost(response.url.split("/").pop()));
}

/** A pack is one line of JSON, [[path, size], …], followed by the files' bytes. */
function unpack(FS, pack) {
  let offset = pack.indexOf(10) + 1;
  for (const [name, size] of JSON.parse(new TextDecoder().decode(pack.subarray(0, offset)))) {
    const path = `${LIBRARY_FOLDER}/${name}`;
    FS.mkdirTree(path.slice(0, path.lastIndexOf("/")));
    FS.writeFile(path, pack.subarray(offset, (offset += size)), { canOwn: true });
  }
}

/** Show the user's files to Python, unread and read-only, in a new folder. */
function mount(files) {
  const { FS } = pyodide;
  const { WORKERFS } = FS.filesystems;
  const folder = `/dropped/${++mounts}`;
  FS.mkdirTree(folder);
  // WORKERFS's own file list loses a file whose name is taken, or is one such as "constructor".
  const root = FS.mount(WORKERFS, {}, folder);
  root.contents = Object.create(null);

  function create(parent, wanted, file) {
    let name = wanted;
    for (let copy = 2; name in parent.contents; copy++) {
      if (!file && FS.isDir(parent.contents[name].mode)) return parent.contents[name];
      name = `(${copy}) ${wanted}`;
    }
    const mode = file ? WORKERFS.FILE_MODE : WORKERFS.DIR_MODE;
    const node = WORKERFS.createNode(parent, name, mode, 0, file);
    if (file) node.stream_ops = { ...node.stream_ops, read };
    else node.contents = Object.create(null);
    return node;
  }

  for (const { path, file } of files) {
    const parts = path.split("/").filter((part) => !["", ".", ".."].includes(part));
    const name = parts.pop() ?? "unnamed";
    const parent = parts.reduce((above, part) => create(above, part), root);
    create(parent, name, file);
  }
  return folder;
}

/** Each trip to the browser for bytes is slow, so a file that is read in order is read ahead. */
function read({ node: { contents: file } }, buffer, offset, length, position) {
  if (position >= file.size) return 0;
  const { start, end, ahead } = lastRead.file === file ? lastRead : {};
  if (!(ahead && start <= position && position < end)) {
    const ahead = position === end;
    const bytes = bytesAt(file, position, ahead ? READ_AHEAD : length);
    lastRead = { file, bytes, ahead, start: position, end: position + bytes.length };
  }
  const bytes = lastRead.bytes.subarray(position - lastRead.start).subarray(0, length);
  buffer.set(bytes, offset);
  return bytes.length;
}

function bytesAt(file, start, length) {
  try {
    return new Uint8Array(new FileReaderSync().readAsArrayBuffer(file.slice(start, start + length)));
  } catch {
    // The browser refuses a file that changed after it was chosen. That is an OSError, not a crash.
    throw new pyodide.FS.ErrnoError(EIO);
  }
}
