"""The parts of build.py."""

from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CACHE = ROOT / ".cache"
NODE_MODULES = ROOT / "node_modules"
PYODIDE = NODE_MODULES / "pyodide"

# Contents by relative path, with forward slashes.
Files = dict[str, bytes]


class SetupError(Exception):
    """Something that the build needs is missing. The message says what to do."""
