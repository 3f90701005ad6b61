// Compile Python files with Pyodide itself, because bytecode belongs to one Python version.
// Usage: node compile.mjs FOLDER OPTIMIZE. Each x.py under FOLDER gets an x.pyc beside it.

import { loadPyodide } from "pyodide";

const [folder, optimize] = process.argv.slice(2);
// Column numbers for tracebacks would be a large share of the download.
const pyodide = await loadPyodide({ env: { PYTHONNODEBUGRANGES: "1" } });
pyodide.mountNodeFS("/source", folder);
const compiled = pyodide.pyimport("compileall").compile_dir.callKwargs("/source", {
  stripdir: "/source",
  legacy: true,
  quiet: 1,
  optimize: Number(optimize),
  invalidation_mode: pyodide.pyimport("py_compile").PycInvalidationMode.UNCHECKED_HASH,
});
process.exit(compiled ? 0 : 1);
