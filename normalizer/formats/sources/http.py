"""Recorded HTTP traffic."""

import base64
import re
from urllib.parse import unquote

from normalizer.errors import InputError
from normalizer.formats.endpoints import model_in
from normalizer.formats.paths import Node, at, path_of
from normalizer.formats.providers import provider_at
from normalizer.formats.sources.source import Line, Source


def _exchange(node: Node) -> list[Node]:
    """The body, with what the address says. Headers hold keys, and are left behind."""
    host, _, path = str(at(node, path_of("request/url"))).partition("://")[2].partition("/")
    path = unquote(path.partition("?")[0])
    text = at(node, path_of("response/content/text"))
    if not isinstance(text, str) or re.search(r"count.?tokens|input_tokens$", path, re.I):
        return []
    if at(node, path_of("response/content/encoding")) == "base64":
        try:
            text = base64.b64decode(text).decode(errors="replace")
        except ValueError:
            raise InputError("A body that is marked as base64 is not.") from None
    if not (text := text.lstrip()).startswith(("{", "[", "data:", "event:")):
        return []
    about = {"provider": provider_at(host), "model": model_in(path)}
    return [{"timestamp": node["startedDateTime"], "body": text} | about]


HAR = Source(
    name="har",
    title="HAR",
    checked="HAR 1.2",
    signs=("startedDateTime request/url response/content",),
    owns_files=False,
    unpack=_exchange,
)

# Beside a status code, `text` and `content` are a whole reply, not generated text.
RESPONSES = Source(
    name="http-response",
    title="An HTTP client's response",
    checked="httpx and requests",
    owns_files=False,
    lines=tuple(
        Line("call", f"{status}=200 {body} !usage", within=body)
        for status in ("status_code", "status")
        for body in ("text", "content")
    ),
)
