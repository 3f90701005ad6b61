"""A program in any language as an adapter: a line of JSON in, a line of JSON out."""

import json
import os
import signal
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from normalizer.adapters.cases import cases, spellings
from normalizer.adapters.check import Adapter, AdapterError
from normalizer.errors import InputError
from normalizer.formats.dialects.table import Dialect


def program_adapter(command: Sequence[str], dialect: Dialect, seconds: float) -> Adapter:
    """It gets whole inputs, so it need not flush. If one run fails, each line gets its own."""
    lines = [json.dumps(spell(case)) for spell in spellings(dialect) for case in cases(dialect)]
    answers: dict[str, Any] = {}
    with suppress(AdapterError):
        answers = dict(zip(lines, _run(command, lines, seconds), strict=True))

    def adapter(usage: dict[str, Any]) -> Any:
        line = json.dumps(usage)
        return answers[line] if line in answers else _run(command, [line], seconds)[0]

    return adapter


def _run(command: Sequence[str], lines: list[str], seconds: float) -> list[Any]:
    pipes: dict[str, Any] = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    try:
        process = subprocess.Popen(
            command, encoding="utf-8", errors="replace", start_new_session=True, **pipes
        )
    except OSError as error:
        raise InputError(f"Cannot run {command[0]}: {error.strerror}.") from None
    with process:
        try:
            output, errors = process.communicate("".join(f"{x}\n" for x in lines), seconds)
        except subprocess.TimeoutExpired:
            raise InputError(f"{command[0]} did not end within --timeout {seconds:g}.") from None
        finally:
            if process.returncode is None:  # with its children, where there are groups
                os.killpg(process.pid, signal.SIGKILL) if hasattr(os, "killpg") else process.kill()
    if process.returncode:
        said = " ".join(errors.split())[-300:]
        raise AdapterError(f"exits with status {process.returncode}" + f": {said}" * bool(said))
    answers = [line for line in output.splitlines() if line.strip()]
    try:
        if len(answers) == len(lines):
            return list(map(json.loads, answers))
    except (ValueError, RecursionError):
        pass
    raise AdapterError(f"prints {output!r:.100}, and not one line of JSON for each line")
