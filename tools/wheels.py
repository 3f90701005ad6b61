"""The wheels of the page."""

from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

from flit_core.buildapi import build_wheel

from normalizer.views import html
from tools import ROOT, Files
from tools.archives import read_folder, read_zip, zipped
from tools.bytecode import compiled


def package_wheel() -> Files:
    """The checkout's wheel, with app.py added and the templates compiled."""
    with TemporaryDirectory() as scratch, chdir(ROOT):
        name = build_wheel(scratch)
        files = read_zip(Path(scratch, name))
    sources = f"{html.TEMPLATES.relative_to(ROOT).as_posix()}/"
    unused = (
        sources,
        *(f"normalizer/{folder}/" for folder in ("stand_in", "recording", "views/terminal")),
    )
    files = {path: data for path, data in files.items() if not path.startswith(unused)}
    files |= _compiled_templates() | {"app.py": (ROOT / "app.py").read_bytes()}
    return {name: repacked(files, docstrings=False)}


def _compiled_templates() -> Files:
    folder = html.COMPILED_TEMPLATES.relative_to(ROOT).as_posix()
    with TemporaryDirectory() as scratch:
        html.environment().compile_templates(scratch, zip=None, ignore_errors=False)
        return {f"{folder}/{name}": data for name, data in read_folder(Path(scratch)).items()}


def repacked(files: Files, *, docstrings: bool = True) -> bytes:
    """A wheel of these files, with bytecode in place of source."""
    files = {name: data for name, data in files.items() if not name.endswith((".pyi", ".typed"))}
    files = compiled(files, docstrings=docstrings)
    [record] = (name for name in files if name.endswith(".dist-info/RECORD"))
    files[record] = "".join(f"{name},,\n" for name in sorted(files)).encode()
    return zipped(files)
