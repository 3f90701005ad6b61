import json
import subprocess
import sys

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture
def write_log(tmp_path):
    """Writes objects as JSON Lines, or text or bytes as they are. Returns the file."""

    def write(*entries, name="log.jsonl"):
        lines = (e if isinstance(e, (str, bytes)) else json.dumps(e) + "\n" for e in entries)
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(
            b"".join(line if isinstance(line, bytes) else line.encode() for line in lines)
        )
        return path

    return write


@pytest.fixture
def run(tmp_path):
    """Runs the command in a process of its own. No run may end in a traceback."""

    def command(*arguments, **options):
        options = {"stdout": subprocess.PIPE, "input": "", "cwd": tmp_path} | options
        done = subprocess.run(
            [sys.executable, "-m", "normalizer", *map(str, arguments)],
            stderr=subprocess.PIPE,
            encoding="utf-8",
            timeout=120,
            **options,
        )
        assert "Traceback" not in done.stderr
        return done

    return command
