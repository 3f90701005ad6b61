"""The third-party distributions that the page bundles, each as its files."""

import json
import subprocess
import sys
from importlib.metadata import distribution
from pathlib import Path

from tools import CACHE, PYODIDE, Files
from tools.archives import read_zip

LOCK_INFO = json.loads((PYODIDE / "pyodide-lock.json").read_bytes())["info"]


def installed(name: str) -> Files:
    """The pinned copy that the tests run on, without its optional native speed-ups."""
    return {
        file.as_posix(): file.read_binary()
        for file in distribution(name).files or ()
        if file.suffix not in (".c", ".pyc", ".pyd", ".so") and file.parts[0] != ".."
    }


def downloaded(name: str, version: str) -> tuple[str, Files]:
    """The file name and contents of the wheel that suits this Pyodide."""
    wheel = _download(f"{name}=={version}")
    return wheel.name, read_zip(wheel)


def _download(pin: str) -> Path:
    platform = f"pyemscripten_{LOCK_INFO['abi_version']}_wasm32"
    folder = CACHE / "wheels" / platform / pin
    if not any(folder.glob("*.whl")):
        target = ["--platform", platform, "--python-version", LOCK_INFO["python"]]
        download = ["pip", "download", "--quiet", "--no-deps", "--only-binary=:all:", *target]
        subprocess.run([sys.executable, "-m", *download, "--dest", folder, pin], check=True)
    [wheel] = folder.glob("*.whl")
    return wheel
