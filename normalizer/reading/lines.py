"""One entry of a log as plain values: strict JSON, or else whatever a paste may be."""

import json
import re
from contextlib import suppress
from typing import Any

import msgspec

from normalizer.errors import InputError
from normalizer.reading.paste import MAX_CHARACTERS, read_text

NOT_JSON = "The line is not whole JSON. It may be cut."
TOO_DEEP = "The line nests too deeply."
MENTIONS_USAGE = re.compile(rb"token|usage|eval_count|^data:", re.IGNORECASE)
_FRAMING = re.compile(rb"\s*(event:|id:|retry:|: [\w -]*$|data: ?\[DONE\]|# |// |```)")
_STRINGS = re.compile(r"""(?<!\w)(?:"(?:[^"\\]++|\\.)*+"|'(?:[^'\\]++|\\.)*+')""")


def values_in(entry: bytes) -> list[Any]:
    try:
        with suppress(ValueError):
            if not isinstance(value := msgspec.json.decode(entry), str):
                return [value]
        if _FRAMING.match(entry):
            return []
        text = entry.decode(errors="replace")
        with suppress(ValueError):
            # NaN, a stray byte or half of an emoji in a reply's text takes nothing from its counts.
            value = json.loads(text, parse_constant=lambda _: None)
            if not isinstance(value, str):
                return [json.loads(json.dumps(value, ensure_ascii=False).encode(errors="replace"))]
    except RecursionError:
        raise InputError(TOO_DEEP) from None
    could_be_read = MENTIONS_USAGE.search(entry) or entry.rstrip().endswith(b"}")
    if could_be_read and len(text) < MAX_CHARACTERS and _is_whole(text):
        # The reader's own messages quote the text, which may be a prompt.
        with suppress(InputError):
            values = read_text(text).values
            if not any(value.fault for value in values):
                return [value.data for value in values]
    raise InputError(NOT_JSON)


def _is_whole(text: str) -> bool:
    """The tail of a cut line can look like a fragment that holds usage, but has lost its id."""
    for view in (text, _STRINGS.sub("", text)):
        braces = re.findall("[{}]", view)
        if braces[:1] != ["}"] and braces.count("}") <= braces.count("{"):
            return bool(braces) or view is text
    return False
