"""A wrapper's other fields, as tags. Prompts, replies and secrets are kept out, by key or look."""

import re
import unicodedata
from collections.abc import Iterable
from typing import Any
from zlib import crc32

from normalizer.containers.layout import TAG_HOLDERS, count_keys, fold, may_be_tag
from normalizer.containers.request import Node, Request
from normalizer.reading.objects import SCALARS

LONGEST_TAG = 120
MOST_WORDS = 8
_DEEPEST = 3
# A sentence in any script, a key, a web token, or an address with a query.
_NOT_A_LABEL = re.compile(
    r"\n| .*\w[?!]$| .* .* .*\w\.$|[。？！，]|[^\x00-\u024f]{25}"  # noqa: RUF001
    r"|^(sk|xai|gsk)[-_]\S{12}|^AIza|^Bearer |^eyJ|\?\w+="
)


def tags_of(request: Request) -> Node:
    """Values as they stand in the input. An outer wrapper's win."""
    tags: Node = {}
    around = [id(node) for node, _ in request.envelopes]
    for node, layout in reversed(request.envelopes):
        is_flat = request.views and layout.dialects
        counts = count_keys(tuple(node), request.views[0].dialect)[0] if is_flat else ()
        for key, value in node.items() if layout.tag_keys else ():
            if key not in layout.tag_keys or key in counts:
                continue
            if fold(key) in TAG_HOLDERS:
                _collect(value, key, "", tags, _DEEPEST)
            elif isinstance(value, SCALARS) or not (layout.is_reply or id(value) in around):
                _collect(value, key, f"{key}.", tags, _DEEPEST)
    return tags


def _collect(value: Any, name: str, prefix: str, tags: Node, depth: int) -> None:
    if isinstance(value, SCALARS):
        tags.setdefault(name, value)
    elif isinstance(value, dict) and depth:
        for key, inner in value.items():
            if may_be_tag(key):
                _collect(inner, f"{prefix}{key}", f"{prefix}{key}.", tags, depth - 1)
    elif isinstance(value, list) and not prefix:
        # Items such as "team:search" name their own tag. Bare ones make up one tag together.
        pairs = [re.split("[:=]", item, maxsplit=1) for item in value if isinstance(item, str)]
        for key, *text in pairs:
            if text and may_be_tag(key):
                tags.setdefault(key.strip(), text[0])
        tags.setdefault(name, ",".join(sorted(key for key, *text in pairs if not text)))


def clean_tags(tags: Iterable[tuple[str, Any]]) -> dict[str, str]:
    return {str(name): text for name, value in tags if (text := _label(value, name))}


def _label(value: Any, name: str) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        if value.is_integer():
            return str(int(value))
        return str(value) if "version" in str(name).lower() else ""  # else a measurement
    text = unicodedata.normalize("NFC", str(value).strip())
    if len(text) <= LONGEST_TAG and text.count(" ") < MOST_WORDS and not _NOT_A_LABEL.search(text):
        return text
    return f"(text {crc32(text.encode(errors='replace')):08x})"  # still tells its group apart
