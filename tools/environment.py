"""Install the pinned Python and npm packages in the checkout. Needs only the standard library."""

import hashlib
import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from tools import NODE_MODULES, ROOT, SetupError

VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
PIP_INSTALL = ("-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--no-deps")


def prepare(purpose: str) -> None:
    """Install what "build", "test" or "bench" needs, unless that is already done."""
    npm = shutil.which("npm")
    if not npm:
        raise SetupError("Node.js and npm are needed, and npm is not on PATH.")
    if not (PYTHON.exists() and PYTHON.with_stem("pip").exists()):
        subprocess.run([sys.executable, "-m", "venv", VENV], check=True)
    pins = ROOT / "requirements" / f"{purpose}.txt"
    _when_changed(pins, VENV, lambda: run_python(*PIP_INSTALL, "-r", pins))
    _when_changed(
        ROOT / "pyproject.toml",
        VENV,
        lambda: run_python(*PIP_INSTALL, "--no-build-isolation", "--editable", ROOT),
    )
    _when_changed(
        ROOT / "package-lock.json",
        NODE_MODULES,
        lambda: subprocess.run([npm, "ci", "--ignore-scripts"], cwd=ROOT, check=True),
    )


def run_python(*arguments: str | Path) -> None:
    """Run the local environment's Python as if that environment were activated."""
    path = f"{PYTHON.parent}{os.pathsep}{os.environ['PATH']}"
    subprocess.run([PYTHON, *arguments], cwd=ROOT, env=os.environ | {"PATH": path}, check=True)


def _when_changed(source: Path, folder: Path, install: Callable[[], object]) -> None:
    stamp = folder / f".installed-{source.name}"
    digest = hashlib.sha256(bytes(ROOT) + source.read_bytes()).hexdigest()
    if not stamp.exists() or stamp.read_text() != digest:
        print(f"Installing from {source.relative_to(ROOT)}", file=sys.stderr)
        install()
        stamp.write_text(digest)
