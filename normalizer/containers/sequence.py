"""Objects in the order that they were written, for the formats in which order carries meaning."""

from typing import Any

from normalizer.containers.codex import Rollout, needs_context
from normalizer.containers.locate import locate
from normalizer.containers.request import Node, Request, View, at
from normalizer.findings import finding
from normalizer.formats.dialects.anthropic import MESSAGES

_ANTHROPIC_EVENTS = ("message_start", "message_delta", "message_stop")
_SIDES = (
    ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens", "cache_creation"),
    ("output_tokens",),
)


class Sequence:
    def __init__(self) -> None:
        self.context_uses = 0  # how many objects so far could not be read alone
        self._rollout = Rollout()
        self._streams: dict[Any, Request] = {}

    def read(self, value: Any, line: int = 0) -> list[Request]:
        """The requests that this object completes."""
        in_rollout = isinstance(value, dict) and needs_context(value)
        self.context_uses += in_rollout
        done = []
        for request in self._rollout.read(value) if in_rollout else locate(value):
            request.line = line
            if event := _event_of(request):
                self.context_uses += 1
                done += self._stream(request, event)
            else:
                request.provisional = (
                    request.provisional or is_unfinished(request) or is_chunk(request)
                )
                done.append(request)
        return done

    def finish(self) -> list[Request]:
        """The streams that are still open."""
        return [self._close(key) for key in list(self._streams)]

    def _stream(self, request: Request, event: str) -> list[Request]:
        """Anthropic's events restate counts that can rise or fall: overwrite, never sum."""
        wrapper = request.envelopes[-1][0]
        key = str(wrapper.get("request_id") or wrapper.get("requestId"))
        if event == "message_start":
            done = [self._close(key)] if key in self._streams else []
            self._streams[key] = request
            return done
        if key not in self._streams:
            return [request]
        stream = self._streams[key]
        for view in request.views:
            if view.dialect.name == "bedrock-metrics":
                stream.views.append(view)
            else:
                stream.earlier += [view] if stream.earlier else [stream.views[0], view]
                stream.views[0] = View(MESSAGES, _overlay(stream, view.usage))
        return []

    def _close(self, key: str) -> Request:
        stream = self._streams.pop(key)
        if not stream.earlier and len(stream.views) == 1:
            stream.provisional = True
            message = "The stream ends before its closing usage, so these counts are only a floor."
            stream.problems.append(finding("cut-off", message))
        elif stream.views[0].usage.get("input_tokens") == 0 and not any(
            map(stream.views[0].usage.get, _SIDES[0][:3])
        ):
            message = (
                "The stream gives its input as 0, which a gateway sends when it does not know."
            )
            stream.problems.append(finding("missing-count", message))
        return stream


def _event_of(request: Request) -> str | None:
    for node, _ in request.envelopes[:2]:
        if (kind := node.get("type")) in _ANTHROPIC_EVENTS:
            return str(kind)
    return None


def _overlay(stream: Request, update: Node) -> Node:
    before = stream.views[0].usage
    # Gateways send 0 for "no news". No reply's whole input, or its output, falls to nothing.
    zeroed = [
        side for side in _SIDES if update.get(side[0]) == 0 and not any(map(update.get, side))
    ]
    silent = [key for side in zeroed for key in side]
    news = {key: value for key, value in update.items() if value is not None and key not in silent}
    after = before | news
    write = "cache_creation_input_tokens"
    if after.get(write) != before.get(write) and "cache_creation" not in news:
        split = after.pop("cache_creation", None)
        if split and after.get(write) and not after.get("iterations"):
            message = (
                "The write count changed after the stream had split it by lifetime, so the "
                "lifetimes are unknown. All writes are taken as short-lived."
            )
            stream.problems.append(finding("stale-write-split", message))
    return after


def is_chunk(request: Request) -> bool:
    return any(
        layout.is_reply and node.get("object") == "chat.completion.chunk"
        for node, layout in request.envelopes
    )


def closes_a_stream(chunk: Node) -> bool:
    choices = chunk.get("choices")
    return not isinstance(choices, list) or not choices or bool(at(choices[0], "finish_reason"))


def is_unfinished(request: Request) -> bool:
    """Whether the reply itself says that more is to come."""
    for node, layout in request.envelopes[:1] if request.views else ():
        if "candidates" in layout.keys and isinstance(candidates := node["candidates"], list):
            first = candidates[0] if candidates else {"finishReason": "none were made"}
            reason = at(first, "finishReason") or at(first, "finish_reason")
            return reason in (None, "FINISH_REASON_UNSPECIFIED")
        if layout.is_reply and "status" in layout.keys:
            return node["status"] in ("queued", "in_progress")
        if request.views[0].dialect.name == "bedrock-metrics" and len(request.views) == 1:
            return node.get("stop_reason", node.get("completionReason", "")) is None
    return False
