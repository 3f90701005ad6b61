"""Replace Python source with Pyodide's bytecode: compiling is most of a plain Pyodide's start."""

import hashlib
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from tools import CACHE, PYODIDE, Files
from tools.archives import write_folder

COMPILER = Path(__file__).with_name("compile.mjs")
COMPILED = CACHE / "bytecode"


def compiled(files: Files, *, docstrings: bool) -> Files:
    """`files`, with each .py as a .pyc. Only what has changed is compiled again."""
    optimize = "0" if docstrings else "2"
    compiler = (PYODIDE / "package.json").read_bytes() + COMPILER.read_bytes()
    cached = {
        name: COMPILED / hashlib.sha256(compiler + f"{optimize}{name}".encode() + data).hexdigest()
        for name, data in files.items()
        if name.endswith(".py")
    }
    if missing := {name: files[name] for name, path in cached.items() if not path.exists()}:
        COMPILED.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=CACHE) as folder:
            write_folder(Path(folder), missing)
            subprocess.run(["node", COMPILER, folder, optimize], check=True)
            for name in missing:
                Path(folder, f"{name}c").replace(cached[name])
    others = {name: data for name, data in files.items() if name not in cached}
    return others | {f"{name}c": path.read_bytes() for name, path in cached.items()}
