"""Run a program where it can reach nothing but the stand-in, and finds none of your settings."""

import fcntl
import os
import shutil
import socket
import struct
import subprocess
import sys
from importlib import import_module
from pathlib import Path

from tools import ROOT, SetupError
from tools.lab.manifest import manifests
from tools.lab.scene import Scene

_UNSHARE = ("unshare", "--map-root-user", "--net", "--pid", "--kill-child", "--mount-proc")
_GET_FLAGS, _SET_FLAGS, _UP = 0x8913, 0x8914, 1  # from linux/sockios.h and linux/if.h
_INTERFACE = struct.Struct("16sH22x")
_ATTEMPTS = 8


def require_isolation() -> None:
    if not shutil.which("unshare") or subprocess.run([*_UNSHARE, "true"]).returncode:
        raise SetupError(
            "The lab runs programs only where they cannot reach the network. That needs Linux, "
            f"and leave to run `{' '.join(_UNSHARE)}`."
        )


def run_isolated(name: str, root: Path) -> bool:
    """Whether the program's runs succeeded. Whatever they left running ends with them."""
    command = [*_UNSHARE, sys.executable, "-m", "tools.lab.isolation", name, str(root)]
    for _ in range(_ATTEMPTS):
        shutil.rmtree(root, ignore_errors=True)
        code = subprocess.run(command, cwd=ROOT, env={"PATH": os.environ["PATH"]}).returncode
        if code != os.EX_TEMPFAIL:  # how a script says that its program lost a known race
            break
    return not code


def only_loopback() -> None:
    with socket.socket() as control:
        for _, name in socket.if_nameindex():
            state = fcntl.ioctl(control, _GET_FLAGS, _INTERFACE.pack(name.encode(), 0))
            if _INTERFACE.unpack(state)[1] & _UP:
                raise SetupError(f"This is not a new network namespace: {name} is up.")
        fcntl.ioctl(control, _SET_FLAGS, _INTERFACE.pack(b"lo", _UP))


def _inside(name: str, root: str) -> None:
    only_loopback()
    module = name.replace("-", "_")
    with Scene(name, Path(root)) as scene:
        if manifests()[name].registry == "npm":
            import_module(f"tools.lab.agents.{module}").run(scene)
        else:
            scene.run_app(f"tools.lab.apps.{module}")


if __name__ == "__main__":
    try:
        _inside(*sys.argv[1:])
    except SetupError as error:
        sys.exit(str(error))
