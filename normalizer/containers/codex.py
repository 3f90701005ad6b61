"""Codex CLI's rollouts, where a line means nothing without the ones before it."""

from typing import Any

from msgspec.structs import replace

from normalizer.containers.locate import locate
from normalizer.containers.request import Kin, Node, Request, at

_CONTEXT = ("session_meta", "turn_context", "thread.started")
_COUNTED = ("token_usage_record", "turn.completed")


def needs_context(node: Node) -> bool:
    kind = node.get("type")
    if kind == "event_msg":
        return bool(at(node, "payload", "type") == "token_count")
    return kind in _CONTEXT or kind in _COUNTED


class Rollout:
    def __init__(self) -> None:
        self._start(None, None)

    def _start(self, session: Any, parent: Any) -> None:
        self.session = session
        self.parent = parent
        self.about: Node = {"provider": "openai"}
        self.total: Node = {}
        self.last: tuple[Any, Node, Request] | None = None  # the last call's line type and usage

    def read(self, node: Node) -> list[Request]:
        kind, payload = node["type"], node.get("payload")
        if kind == "thread.started":
            self._start(node.get("thread_id"), None)
        elif kind == "session_meta":
            # A fork goes on to copy its parent's opening line.
            if not self.parent or at(payload, "id") != self.parent:
                spawner = at(payload, "source", "subagent", "thread_spawn", "parent_thread_id")
                self._start(at(payload, "id"), at(payload, "forked_from_id") or spawner)
                self.about |= {"session": self.session, "cwd": at(payload, "cwd")}
                self.about["provider"] = at(payload, "model_provider") or "openai"
        elif kind == "turn_context":
            self.about["model"] = at(payload, "model") or self.about.get("model")
        elif kind == "turn.completed":
            return self._running_total(node)
        elif kind == "token_usage_record":
            return self._call(node, at(payload, "usage"), at(payload, "response_id"))
        elif isinstance(info := at(payload, "info"), dict):
            return self._token_count(node, info)
        return []

    def _running_total(self, node: Node) -> list[Request]:
        requests = locate(node)
        for request in requests:
            request.summed = request.provisional = True
            request.facts = {"id": self.session, "provider": "openai"}
        return requests

    def _token_count(self, node: Node, info: Node) -> list[Request]:
        total, usage = info.get("total_token_usage"), info.get("last_token_usage")
        if not isinstance(total, dict):
            return self._call(node, usage, None)
        if total == self.total and self.last:
            return [replace(self.last[2], provisional=True)]  # sent again, with a new time
        if not usage:
            counts = {key: count for key, count in total.items() if isinstance(count, int)}
            usage = {key: count - self.total.get(key, 0) for key, count in counts.items()}
        self.total = total
        self.session = self.session or node.get("timestamp")
        # A fork's copy of a call has its parent's running total, and so gets its parent's id.
        mark = f"{total.get('input_tokens')}+{total.get('output_tokens')}"
        requests = self._call(node, usage, f"{self.parent or self.session}:{mark}")
        for request in requests:
            if self.parent:
                request.kin = Kin("fork", mark, str(self.session), str(self.parent))
        return requests

    def _call(self, node: Node, usage: Any, identity: Any) -> list[Request]:
        requests = locate({**self.about, "timestamp": node.get("timestamp"), "usage": usage})
        for request in requests:
            request.facts["id"] = identity
            request.provisional = bool(self.parent)
            # Newer versions write each call twice, as an event and as a record.
            if self.last and self.last[0] != node["type"] and _same(self.last[1], usage):
                request.facts["id"] = self.last[2].facts["id"]
                request.provisional |= node["type"] == "event_msg"
                self.last = node["type"], {}, request
            else:
                self.last = node["type"], usage, request
        return requests


def _same(one: Node, other: Node) -> bool:
    return all(one.get(key) == other.get(key) for key in ("input_tokens", "output_tokens"))
