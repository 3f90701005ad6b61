"""Recorded HTTP traffic."""

import base64
import re
import zlib
from contextlib import suppress
from urllib.parse import unquote

from normalizer.errors import InputError
from normalizer.formats.endpoints import model_in
from normalizer.formats.paths import Node, at, opened, path_of
from normalizer.formats.providers import provider_at
from normalizer.formats.sources.source import Line, Source
from normalizer.reading.files import MOST_EXPANSION

_GZIP_OR_DEFLATE = zlib.MAX_WBITS + 32


def _decoded(text: str, may_be_a_call: bool) -> str:
    """Polly.js keeps a compressed body as it arrived, in a list of pieces."""
    pieces = opened(text)
    try:
        if not isinstance(pieces, list):
            return base64.b64decode(text).decode(errors="replace")
        packed = b"".join(map(base64.b64decode, pieces))
    except (ValueError, TypeError):
        raise InputError("A body that is marked as base64 is not.") from None
    unpacker = zlib.decompressobj(_GZIP_OR_DEFLATE)
    with suppress(zlib.error):
        body = unpacker.decompress(packed, MOST_EXPANSION * max(len(packed), 4_096))
        if unpacker.eof:
            return body.decode(errors="replace")
    if may_be_a_call:
        raise InputError("A body is cut, too large, or compressed by neither gzip nor deflate.")
    return ""


def _exchange(node: Node) -> list[Node]:
    """The body, with what the address says. Headers hold keys, and are left behind."""
    host, _, path = str(at(node, path_of("request/url"))).partition("://")[2].partition("/")
    path = unquote(path.partition("?")[0])
    text = at(node, path_of("response/content/text"))
    if not isinstance(text, str) or re.search(r"count.?tokens|input_tokens$", path, re.I):
        return []
    if at(node, path_of("response/content/encoding")) == "base64":
        is_posted = at(node, path_of("request/method")) == "POST"
        text = _decoded(text, may_be_a_call=is_posted or bool(provider_at(host)))
    if not (text := text.lstrip()).startswith(("{", "[", "data:", "event:")):
        return []
    about = {"provider": provider_at(host), "model": model_in(path)}
    return [{"timestamp": node["startedDateTime"], "body": text} | about]


HAR = Source(
    name="har",
    title="HAR",
    checked="HAR 1.2, and Polly.js 6.0.6",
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
