"""Tell dropped logs, rates and statements apart, from the start of each file."""

import io
import re
from collections.abc import Collection
from datetime import tzinfo
from pathlib import Path

from msgspec.structs import replace

from normalizer.errors import InputError
from normalizer.formats.statements.clouds import cloud_of
from normalizer.formats.statements.vendors import is_anthropic, is_openai
from normalizer.jobs import log_files
from normalizer.money.rate_sheet import REQUIRED
from normalizer.money.statements.load import LARGEST, is_statement
from normalizer.money.statements.names import squash
from normalizer.money.statements.skus import is_skus
from normalizer.reading.files import Chunks, Span
from normalizer.reading.sheets import read_sheet

Dropped = dict[str, list[Span]]  # by purpose: "log", "later", "rates", "statement" or "skus"

_HEAD = 8_192
_PRICE_KEY = re.compile(r'"(input_cost_per_token|api_pattern|npm)"\s*:')
_LOG_SIGN = re.compile(r'"(usage|usageMetadata|prompt_tokens)"\s*:|\}\s*\n\{')
_REPORT_PAGE = re.compile(r'"data"\s*:\s*\[\s*\{[^\[\]]*"(starting_at"\s*:|bucket")')
_OF_ONE_REQUEST = re.compile(r"(request|response|trace)?id|timestamp|(start)?time|created(at)?")
_OF_A_SUM = re.compile(r"date|day|month|period|provider|vendor|model|amount|cost|currency")
_A_COUNT = re.compile(r"input|output|token")


def sort_out(
    folder: str, purpose: str, *, beside_a_log: bool, zone: tzinfo | None = None
) -> Dropped:
    """Without a `purpose`, each file is taken for what it looks like."""
    found: Dropped = {}
    for file in log_files([folder], zone):
        path = Path(file.name).relative_to(folder)
        file = replace(file, name=str(path), named=len(path.parts) == 1)
        found.setdefault(purpose or _purpose_of(file), []).append(file)
    if sums := found.pop("sums", None):
        is_a_statement = beside_a_log or "log" in found
        found.setdefault("statement" if is_a_statement else "log", []).extend(sums)
    if not found:
        raise InputError("There is no file in what was dropped.")
    return found


def contents(file: Span, most: int = LARGEST + 1) -> tuple[str, bytes]:
    """Its name and bytes: by default, no more than it takes to refuse a huge statement."""
    if file.member and file.member.fault and most > LARGEST:  # a log tells it among its findings
        raise InputError(f"{file.name}: {file.member.fault}")
    try:
        with file.stored.open("rb") as opened:
            return file.name, opened.read(min(file.size, most))
    except OSError:
        # A browser will not read a file that has changed since it was chosen.
        raise InputError(f"{file.name} has changed or moved. Drop the file again.") from None


def require_unchanged(files: list[Span]) -> None:
    for file in files:
        contents(file, 1)


def _purpose_of(file: Span) -> str:
    try:
        start = next(iter(Chunks(replace(file, size=min(file.size, _HEAD)))), b"")
        head = start[:_HEAD].decode(errors="replace")
        if head.lstrip().startswith(("{", "[")):
            if _PRICE_KEY.search(head) and not _LOG_SIGN.search(head):
                return "rates"
            return "statement" if _REPORT_PAGE.search(head) else "log"
        sheet = read_sheet(io.StringIO(head, newline=""), "", lambda row: bool(_table_of(row)))
    except InputError:
        return "log"
    return _table_of(sheet.columns) or "log"


def _table_of(headings: Collection[str]) -> str | None:
    """What a header row belongs to. Token counts by day ("sums") can be a log or a statement."""
    columns = [*map(squash, headings)]
    if any(fits(columns) for fits in (cloud_of, is_anthropic, is_openai)):
        return "statement"
    counts = [*filter(_A_COUNT.search, columns)]
    if counts and any(map(_OF_ONE_REQUEST.fullmatch, columns)):
        return "log"
    if set(REQUIRED) <= set(columns):
        return "rates" if {"total", "date", "day"}.isdisjoint(columns) else "log"
    if not is_statement(columns):
        return "skus" if is_skus(columns) else None
    if not counts or "amount" in columns:
        return "statement"
    return "sums" if all(c in counts or _OF_A_SUM.search(c) for c in columns) else "log"
