"""A link's fragment. It carries counts alone: no text, model, id or tag."""

import re
from functools import cache, reduce
from typing import Any
from urllib.parse import urlencode

from msgspec import to_builtins

from normalizer.counting.gather import is_token_field
from normalizer.counting.placing import Choice
from normalizer.counting.wrong_sums import wrong_sums
from normalizer.counts import BUCKETS
from normalizer.errors import InputError
from normalizer.findings import CATALOGUE, finding
from normalizer.formats.dialects.registry import DIALECTS, SIGN_KEYS
from normalizer.formats.dialects.words import is_plain_name
from normalizer.formats.providers import PROVIDERS
from normalizer.pastes.paste import Paste, read_paste
from normalizer.record import Usage
from normalizer.stored import to_stored
from normalizer.views.text import to_json

MOST_SHARED = 100
_COUNT = re.compile(r"[0-9]{1,12}")
_SUMS = re.compile(r"^[\d, +−=≠<>≈]+(?:tokens?)?$")
_SHOWN = re.compile(r"[-−$€£]?[\d., ]{1,20}[kKmM]?( tokens)?")
# The only words that a link carries: those that say what a count is.
_WORDS = frozenset(
    {"TEXT", "AUDIO", "IMAGE", "VIDEO", "DOCUMENT", "5m", "1h"}
    | {"message", "compaction", "advisor_message", "fallback_message"}
)


def fragment(paste: Paste, choice: Choice, shown: str = "") -> tuple[str, bool]:
    """And whether it gives the whole answer.

    Version 1: `usage` is text for the paste box; `cache` and `reasoning` are the choice; `shown`
    is the dashboard's number.
    """
    if len(paste.records) > MOST_SHARED:
        raise InputError(f"A link can carry {MOST_SHARED} requests at most.")
    usage = "\n".join(_counts_only(record, choice) for record in paste.records)
    if _outline(again := _read(usage, choice)) != _outline(paste.records):
        usage = "\n".join(_result(record, n) for n, record in enumerate(paste.records, 1))
        again = _read(usage, choice)
    more = {name: place for name in ("cache", "reasoning") if (place := getattr(choice, name))}
    more |= {"shown": shown.strip()} if _SHOWN.fullmatch(shown.strip()) else {}
    is_whole = _wrong_sums(again) == _wrong_sums(paste.records) and not paste.echoes
    return urlencode({"v": 1, "usage": usage, **more}, safe=":,"), is_whole


def _counts_only(record: Usage, choice: Choice) -> str:
    """The usage object, as nearly as it was pasted."""
    usage, dialect = _numbers(record.raw), DIALECTS.get(record.dialect)
    about: dict[str, Any] = {"provider": record.provider} if record.provider in PROVIDERS else {}
    for path, value in (_numbers(record.siblings) or {}).items():
        *holders, key = path.split(".")
        reduce(lambda node, step: node.setdefault(step, {}), holders, about)[key] = value
    # Some formats are told by a cost's or a timing's name, or by the keys around their counts.
    keys = dialect.neighbours if dialect else ()
    wrapped = [
        {"usage": usage},
        {"usage": {key: 0 for key in record.raw if key in SIGN_KEYS} | (usage or {})},
        *({key: usage} for key in keys),
        *({"usage": usage, key: []} for key in keys),
    ]
    texts = [to_json(shared | about, 0) for shared in wrapped]
    for text in texts:
        again = _read(text, choice)
        if _outline(again) == _outline([record]) and again[0].dialect == record.dialect:
            return text
    return ""


def _result(record: Usage, number: int) -> str:
    """A saved record, where the counts or a warning rest on what a link must not carry."""
    kept = Usage(
        *record.buckets,
        record.details,
        dialect=record.dialect if record.dialect in DIALECTS else "",
        provider=record.provider if record.provider in PROVIDERS else None,
        request_id=f"request-{number}",
        raw=_numbers(record.raw) or {},
        siblings=_numbers(record.siblings) or {},
        beside=record.beside,
        summed=record.summed,
    )
    # A finding's own words can quote the text, but its sums cannot.
    findings = [
        finding(
            one.code, CATALOGUE[one.code][1], "".join(_SUMS.findall(one.arithmetic)), one.tokens
        )
        for one in record.problems
    ]
    stored = to_builtins(to_stored(kept, findings)) | {"snapshots": to_builtins(record.snapshots)}
    return to_json({key: value for key, value in stored.items() if value or key in BUCKETS}, 0)


def _read(text: str, choice: Choice) -> list[Usage]:
    try:
        return read_paste(text, None, choice).records
    except InputError:
        return []


def _outline(records: list[Usage]) -> list[object]:
    return [
        (
            one.buckets,
            one.snapshots,
            {found.code for found in one.problems if found.level != "note"},
        )
        for one in records
    ]


def _wrong_sums(records: list[Usage]) -> list[set[tuple[str, int]]]:
    return [{(wrong.code, wrong.error) for wrong in wrong_sums(record)} for record in records]


@cache
def _names_of_counts() -> set[str]:
    paths = [
        prefix + field.path
        for dialect in DIALECTS.values()
        for field in dialect.fields
        for prefix in ("", *dialect.prefixes)
        if field.role != "other"
    ]
    names = {_folded(name) for path in paths for name in (path, *re.split(r"[.<>\[\]]", path))}
    return names | {"modality", "ttl", "type", "tokencount", "tokens"}


def _folded(key: str) -> str:
    return re.sub("[-_ ]", "", key.lower())


def _numbers(value: Any) -> Any:
    """Only the tables' own names pass: a key of the user's is text like any other."""
    if isinstance(value, list):
        return [kept for entry in value if (kept := _numbers(entry)) is not None] or None
    if isinstance(value, dict):
        found = {}
        for key, inner in value.items():
            if _folded(key) in _names_of_counts() or is_plain_name(key):
                found[key] = _numbers(inner)
            elif is_token_field(key) and type(inner) is int and inner:
                found[f"unknown_tokens_{len(found)}"] = inner  # so that its warning stays
        return {key: inner for key, inner in found.items() if inner is not None} or None
    if isinstance(value, str):
        return value if value in _WORDS else int(value) if _COUNT.fullmatch(value) else None
    return value if isinstance(value, (int, float)) else None
