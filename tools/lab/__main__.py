"""`python -m tools.lab [NAME…] [--save]`, which `python3 build.py lab` runs."""

import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from tools import ROOT, SetupError
from tools.lab import RUNS
from tools.lab.compare import differences
from tools.lab.install import install
from tools.lab.isolation import require_isolation, run_isolated
from tools.lab.manifest import Manifest, manifests
from tools.lab.save import save


def check(name: str, manifest: Manifest, saving: bool) -> bool:
    """Run one program, and print a line for each of its outputs."""
    title = f"{manifest.program} {manifest.version}"
    try:
        install(name, manifest)
    except (subprocess.CalledProcessError, OSError):
        print(f"FAILED   {title} could not be installed")
        return False
    # Outside the checkout, since the agents look for a repository and settings above their folder.
    with TemporaryDirectory(prefix="lab-") as scratch:
        root = Path(scratch).resolve() / "run"
        if not run_isolated(name, root):
            print(f"FAILED   {title} did not run")
            return False
        shutil.rmtree(RUNS / name, ignore_errors=True)
        shutil.copytree(root / "out", RUNS / name)
        if saving:
            save(name, manifest, root)
    holds = True
    for output in manifest.outputs:
        found = differences(RUNS / name, output)
        holds &= not found
        line = f"{title}, {output.title}"
        more = f" (and {len(found) - 1} more)" if len(found) > 1 else ""
        print(f"DIFFERS  {line}: {found[0]}{more}" if found else f"ok       {line}", flush=True)
    return holds


def main(arguments: list[str]) -> bool:
    known = manifests()
    names = [name for name in arguments if name != "--save"] or list(known)
    if unknown := [name for name in names if name not in known]:
        raise SetupError(f"No program named {unknown[0]}. There are: {', '.join(known)}.")
    require_isolation()
    held = [check(name, known[name], "--save" in arguments) for name in names]
    print(f"The outputs are in {RUNS.relative_to(ROOT)}.")
    return all(held)


if __name__ == "__main__":
    try:
        sys.exit(not main(sys.argv[1:]))
    except SetupError as error:
        sys.exit(str(error))
