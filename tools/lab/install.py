"""Install a program from its registry, in a folder of its own."""

import shutil
import subprocess
import sys

from tools.lab import INSTALLED
from tools.lab.manifest import Manifest


def install(name: str, manifest: Manifest) -> None:
    folder, is_npm = INSTALLED / name, manifest.registry == "npm"
    pins = [("@" if is_npm else "==").join(pin) for pin in manifest.packages.items()]
    stamp, wanted = folder / ".installed", "\n".join([str(folder), *pins])
    if stamp.exists() and stamp.read_text() == wanted:
        return
    print(f"Installing {manifest.program} {manifest.version}", file=sys.stderr)
    shutil.rmtree(folder, ignore_errors=True)
    if is_npm:
        # Their install scripts would run outside the isolation, so none is run.
        options = ["--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"]
        command = ["npm", "install", "--prefix", str(folder), *options]
    else:
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        command = [str(folder / "bin" / "pip"), "install", "--quiet", "--only-binary=:all:"]
    subprocess.run([*command, *pins], check=True, stdout=sys.stderr)
    stamp.write_text(wanted)
