"""The licences of everything that dist/ bundles, as one text."""

import re
from pathlib import Path

from tools import Files, SetupError

# Pyodide's npm package holds no licence texts, so those for the runtime are kept here.
RUNTIME = Path(__file__).with_name("runtime_licenses")
LICENSE_FILE = re.compile(r"/(LICEN[CS]E|COPYING|NOTICE)[^/]*$")


def licenses(distributions: list[Files]) -> str:
    sections = {path.stem: path.read_text("utf-8") for path in sorted(RUNTIME.glob("*.txt"))}
    for files in distributions:
        [title] = {name.split(".dist-info/")[0] for name in files if ".dist-info/" in name}
        texts = [files[name].decode() for name in sorted(files) if LICENSE_FILE.search(name)]
        if not texts:
            raise SetupError(f"{title} has no licence file to ship.")
        sections[title] = "\n\n".join(texts)
    rule = "=" * 80
    return "\n".join(f"{rule}\n{title}\n{rule}\n\n{text}\n" for title, text in sections.items())
