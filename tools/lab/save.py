"""Save a run's outputs and its bill as a program's fixtures."""

import json
import re
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from tools import ROOT
from tools.lab import BILLED, FIXTURES, INSTALLED
from tools.lab.manifest import Manifest
from tools.lab.scrub import Scrubber, written_like
from tools.lab.thin import thinned

_NOT_SPACE = re.compile(r"\S")


def save(name: str, manifest: Manifest, root: Path) -> None:
    places = {root / "home": "/home/user", root: "/tmp/lab", INSTALLED: "/opt", ROOT: "/opt/lab"}
    scrubber = Scrubber({str(old): new for old, new in places.items()})
    out, folder = root / "out", FIXTURES / name
    for old in folder.iterdir():
        if old.is_dir():
            shutil.rmtree(old)
        elif old.name != "manifest.toml":
            old.unlink()
    shutil.copy(out / BILLED, folder)
    for top in (out / output.path for output in manifest.outputs):
        for source in filter(Path.is_file, [top, *top.rglob("*")]):
            target = folder / scrubber.renamed(str(source.relative_to(out)))
            target.parent.mkdir(parents=True, exist_ok=True)
            if source.suffix == ".db":
                _save_database(source, target, scrubber)
            else:
                target.write_text(_scrubbed(source.read_text("utf-8"), scrubber), "utf-8")


def _scrubbed(text: str, scrubber: Scrubber) -> str:
    if not text.startswith(("{", "[")):
        return str(scrubber.value(text))
    originals, values = zip(*_values(text), strict=True)
    kept = list(values)
    if {"resourceSpans", "resourceLogs"} & set(map(str, kept[0])):
        kept = thinned(kept)
    return "".join(written_like(originals[0], scrubber.value(value)) + "\n" for value in kept)


def _values(text: str) -> Iterator[tuple[str, Any]]:
    end = 0
    while start := _NOT_SPACE.search(text, end):
        value, end = json.JSONDecoder().raw_decode(text, start.start())
        yield text[start.start() : end], value


def _save_database(source: Path, target: Path, scrubber: Scrubber) -> None:
    with closing(sqlite3.connect(target)) as copy, closing(sqlite3.connect(source)) as store:
        store.backup(copy)
        copy.create_function("scrubbed", 2, scrubber.value)
        tables = (
            "SELECT name FROM pragma_table_list WHERE type = 'table' AND name NOT LIKE 'sqlite%'"
        )
        for (table,) in copy.execute(tables).fetchall():
            for (column,) in copy.execute(
                "SELECT name FROM pragma_table_info(?)", [table]
            ).fetchall():
                copy.execute(f'UPDATE "{table}" SET "{column}" = scrubbed("{column}", ?)', [column])
        indexes = "SELECT name FROM sqlite_master WHERE sql LIKE 'CREATE VIRTUAL TABLE%FTS%'"
        for (index,) in copy.execute(indexes).fetchall():
            copy.execute(f"INSERT INTO {index}({index}) VALUES ('rebuild')")
        copy.commit()
        # One small file, with none of the old text in its free pages.
        copy.executescript("PRAGMA journal_mode = DELETE; PRAGMA page_size = 1024; VACUUM")
