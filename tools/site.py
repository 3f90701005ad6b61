"""Assemble the static site: `python -m tools.site FOLDER`."""

import hashlib
import json
import shutil
import sys
from importlib.metadata import version
from pathlib import Path

from markupsafe import Markup

from normalizer.views.html import environment, render
from normalizer.views.page.first_page import first_page
from tools import PYODIDE, ROOT, Files
from tools.archives import packed, read_folder, write_folder
from tools.distributions import LOCK_INFO, downloaded, installed
from tools.libraries import libraries
from tools.licenses import licenses
from tools.wheels import package_wheel, repacked

AT_START = ("jinja2", "markupsafe")
# Only logs and statements need these. micropip installs them on first use.
EXTRAS = ("chardet", "python-dateutil")
# Only workbooks need these. The worker loads them when Python misses one.
FOR_WORKBOOKS = ("openpyxl", "et-xmlfile")
# Pinned here, not in requirements/: it does not install on every Python that can run the build.
MICROPIP_VERSION = "0.11.1"

STATIC = ROOT / "static"
SERVICE_WORKER = "service-worker.js"
# Not every host serves .mjs as JavaScript.
RUNTIME_FILES = {
    "pyodide.js": "pyodide.mjs",
    "pyodide.asm.js": "pyodide.asm.mjs",
    "pyodide.asm.wasm": "pyodide.asm.wasm",
}


def assets() -> Files:
    """Everything but the page and the service worker."""
    _, micropip = downloaded("micropip", MICROPIP_VERSION)
    _, msgspec = downloaded("msgspec", version("msgspec"))
    at_start, later = [msgspec, *map(installed, AT_START)], [micropip, installed("tzdata")]
    for_workbooks = [*map(installed, FOR_WORKBOOKS)]
    packs = libraries(at_start, later, for_workbooks)
    wheels = {f"{n.replace('-', '_')}-{version(n)}-py3-none-any.whl": installed(n) for n in EXTRAS}
    package = package_wheel()
    files = read_folder(STATIC) | package | {name: repacked(one) for name, one in wheels.items()}
    del files[SERVICE_WORKER]
    files["results.css"] = render("results.css").encode()
    files |= {name: (PYODIDE / source).read_bytes() for name, source in RUNTIME_FILES.items()}
    files |= {f"{name}.pack": packed(pack) for name, pack in packs.items()}
    # The signature makes browsers read it as UTF-8 whatever the host says.
    bundled = [*at_start, *later, *for_workbooks, *wheels.values()]
    files["licenses.txt"] = licenses(bundled).encode("utf-8-sig")
    files["worker.js"] = _configured(
        "worker.js",
        lock={"info": LOCK_INFO, "packages": {}},
        package=next(iter(package)),
        wheels=list(wheels),
        sizes={name: len(data) for name, data in files.items()},
    )
    return files


def write_site(target: Path, files: Files) -> None:
    """Replace `target`. The assets' folder is named after its contents, so builds never mix."""
    digest = hashlib.sha256()
    for name in sorted(files):
        digest.update(name.encode() + hashlib.sha256(files[name]).digest())
    folder = f"assets-{digest.hexdigest()[:12]}"
    parts = {name: Markup(html) for name, html in first_page().items()}
    template = environment().from_string((ROOT / "index.html").read_text("utf-8"))
    page = template.render(parts, assets=folder)
    offline = _configured(SERVICE_WORKER, assets=folder, files=sorted(files), page=page)
    for old in target.glob("assets-*"):
        shutil.rmtree(old)
    write_folder(target / folder, files)
    write_folder(target, {"index.html": page.encode(), SERVICE_WORKER: offline})


def _configured(script: str, **build: object) -> bytes:
    settings = f"const BUILD = {json.dumps(build, sort_keys=True)};\n"
    return settings.encode() + (STATIC / script).read_bytes()


if __name__ == "__main__":
    write_site(Path(sys.argv[1]), assets())
    print(f"Built {sys.argv[1]}")
