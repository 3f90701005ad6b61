"""Find the browsers that the tests drive, and install them where there are none."""

import os
import shutil
import subprocess

from tools import CACHE, SetupError
from tools.environment import run_python

GECKODRIVER_PREFIX = CACHE / "geckodriver"
CANDIDATES = {
    "chromium": (
        "chromium",
        "chromium-browser",
        "google-chrome",
        "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    ),
    "firefox": ("firefox-esr", "firefox", "/Applications/Firefox.app/Contents/MacOS/firefox"),
    "geckodriver": ("geckodriver", str(GECKODRIVER_PREFIX / "bin" / "geckodriver")),
}


def find(program: str) -> str | None:
    """The path in $CHROMIUM, $FIREFOX or $GECKODRIVER, or else one on PATH.

    Given None, Playwright and Selenium use a download of their own.
    """
    if setting := os.environ.get(program.upper()):
        if path := shutil.which(setting):
            return path
        raise SetupError(f"{program.upper()} is set to {setting}, which is not a program.")
    return next(filter(None, map(shutil.which, CANDIDATES[program])), None)


def provide_chromium() -> None:
    """The machine's own, else Playwright's, which needs no root, else Debian's."""
    if find("chromium"):
        return
    try:
        run_python("-m", "playwright", "install", "chromium")
    except subprocess.CalledProcessError as error:
        if not _can_use_apt():
            raise SetupError(
                "The tests need Chromium, and Playwright could not download it. Install it "
                "(on Debian: sudo apt-get install chromium), or set CHROMIUM to its path."
            ) from error
        _apt_install("chromium")


def provide_firefox() -> None:
    """Use a package manager where there is one. Selenium downloads whatever is still missing."""
    if not find("firefox") and _can_use_apt():
        _apt_install("firefox-esr", check=False)
    if not find("geckodriver") and shutil.which("micromamba"):
        create = ["micromamba", "create", "--yes", "--quiet", "--channel", "conda-forge"]
        subprocess.run([*create, "--prefix", GECKODRIVER_PREFIX, "geckodriver"], check=False)


def _can_use_apt() -> bool:
    return bool(shutil.which("apt-get")) and os.geteuid() == 0


def _apt_install(package: str, *, check: bool = True) -> None:
    unattended = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
    subprocess.run(["apt-get", "-qq", "update"], check=False)
    install = ["apt-get", "-qq", "install", "--no-install-recommends", package]
    subprocess.run(install, env=unattended, check=check)
