"""An SQLite database as objects: first the names of its tables, then every row."""

import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any
from urllib.parse import quote

from normalizer.errors import InputError

SIDECARS = ("-wal", "-shm", "-journal")


def is_sidecar(path: Path) -> bool:
    """Whether it is part of a database beside it, and is read with that."""
    return path.name.endswith(SIDECARS) and path.with_name(path.name.rpartition("-")[0]).is_file()


def _plain(cell: Any) -> Any:
    if type(cell) is not bytes:
        return cell
    return cell.decode(errors="replace") if cell.startswith((b"{", b"[")) else None


def objects_in(path: str) -> Iterator[dict[str, Any]]:
    import sqlite3

    def rows(file: Path, mode: str) -> Iterator[dict[str, Any]]:
        uri = f"file:{quote(file.as_posix(), errors='surrogateescape')}?mode={mode}"
        with closing(sqlite3.connect(uri, uri=True, timeout=30)) as database:
            database.text_factory = lambda data: data.decode(errors="replace")
            if sys.platform == "emscripten":  # which has no shared memory for a WAL's index
                database.execute("PRAGMA locking_mode = EXCLUSIVE")
            database.execute("BEGIN")  # one state of all tables, while their program writes on
            listed = (
                "SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage ORDER BY name"
            )
            tables = [name for (name,) in database.execute(listed)]
            yield {"tables": dict.fromkeys(tables, True)}
            for table in tables:
                cursor = database.execute('SELECT * FROM "{}"'.format(table.replace('"', '""')))
                columns = [column[0] for column in cursor.description]
                for row in cursor:
                    cells = zip(columns, row, strict=True)
                    yield {key: _plain(cell) for key, cell in cells} | {"table": table}

    try:
        if Path(f"{path}-shm").exists() and sys.platform != "emscripten":
            yield from rows(Path(path), "ro")
            return
        # Even a reader leaves files beside a database in WAL mode, so it gets a copy.
        with tempfile.TemporaryDirectory() as folder:
            for ending in ("", "-wal", "-journal"):
                if Path(path + ending).exists():
                    shutil.copyfile(path + ending, Path(folder, f"copy{ending}"))
            yield from rows(Path(folder, "copy"), "rw")
    except (sqlite3.Error, OSError) as error:
        raise InputError(f"The database cannot be read: {error}.") from None
