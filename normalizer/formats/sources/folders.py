"""The coding agents' own folders, and which of the files in them are logs."""

import os
from fnmatch import fnmatch
from pathlib import Path

from normalizer.errors import InputError
from normalizer.formats.sources.registry import SOURCES
from normalizer.formats.sources.source import Folder

_FOLDERS = [(source.agent, folder) for source in SOURCES.values() for folder in source.folders]


def _places(folder: Folder) -> list[Path]:
    bases = filter(None, map(str.strip, os.environ.get(folder.setting, "").split(",")))
    moved = [Path(base).expanduser() / folder.name for base in bases]
    return moved or [Path.home() / folder.base / folder.name]


def agent_folders() -> dict[Path, str]:
    """Those on this machine, each with its agent."""
    places = {place: agent for agent, folder in _FOLDERS for place in _places(folder)}
    if not (found := {place: agent for place, agent in places.items() if place.is_dir()}):
        raise InputError(
            f"No coding agent's folder was found. Looked for: {', '.join(map(str, places))}."
        )
    return found


def are_logs(files: list[str]) -> list[bool]:
    """False for what else an agent keeps there, such as notes, settings and credentials."""
    owned = [
        (f"{place}/".replace(os.sep, "/"), folder.logs)
        for _, folder in _FOLDERS
        for place in (*map(os.path.realpath, _places(folder)), Path("/", folder.base, folder.name))
    ]
    paths = (file.replace(os.sep, "/") for file in files)
    return [
        all(
            any(fnmatch(path.rpartition(place)[2], pattern) for pattern in logs)
            for place, logs in owned
            if place in path
        )
        for path in paths
    ]
