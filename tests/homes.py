"""A made-up home with the folders that the coding agents wrote in the lab."""

import shutil

from tools import ROOT

PROGRAMS = ROOT / "tests" / "programs"
FOLDERS = {
    "claude-code": ("projects", ".claude"),
    "codex": ("sessions", ".codex"),
    "gemini-cli": ("tmp", ".gemini"),
    "opencode": ("opencode.db", ".local/share/opencode"),
}


def settle_agents(home):
    for agent, (name, place) in FOLDERS.items():
        (home / place).mkdir(parents=True)
        source = PROGRAMS / agent / name
        (shutil.copytree if source.is_dir() else shutil.copy)(source, home / place / name)
