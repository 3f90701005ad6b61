"""The four APIs: where each is served, what it requires, and how it refuses."""

import re
from collections.abc import Callable
from datetime import UTC, datetime

from msgspec import Struct

from normalizer.stand_in import replies
from normalizer.stand_in.bill import Json, counts_for
from normalizer.stand_in.replies import Events, Served, new_id


class RequestError(Exception):
    def __init__(self, message: str, status: int = 400) -> None:
        super().__init__(message)
        self.status = status


class Api(Struct, frozen=True):
    dialect: str
    provider: str
    path: str  # a pattern for the end of the path
    id_prefix: str
    required: dict[str, type | tuple[type, ...]]
    tiers: dict[str, str]  # what may be asked for, and what it is billed as
    body: Callable[[Served], Json]
    events: Callable[[Served], Events]
    beside: tuple[str, ...] = ()

    def call(self, path: str, request: Json, number: int) -> Served:
        if named := re.search(r"/models/(.+):(stream)?", path):  # Gemini says these in the path
            request = request | {"model": named[1], "stream": bool(named[2])}
        for key, kind in ({"model": str} | self.required).items():
            if not (request.get(key) and isinstance(request[key], kind)):
                raise RequestError(f"{key} is missing, empty or of the wrong type.")
        for key, kind in {"stream": bool, "stream_options": dict, "thinking": dict}.items():
            if not isinstance(request.get(key), kind | None):
                raise RequestError(f"{key} is of the wrong type.")
        asked = request.get("service_tier") or request.get("serviceTier")
        if not (tier := self.tiers.get(str(asked).lower()) if asked else "standard"):
            raise RequestError(f"The service tier must be one of: {', '.join(self.tiers)}.")
        if self.provider == "anthropic" and request.get("speed") == "fast":
            tier = "fast"
        model, streamed = request["model"], bool(request.get("stream"))
        counts, now = counts_for(number, self.dialect), datetime.now(UTC)
        return Served(
            request, self.dialect, new_id(self.id_prefix), now, model, tier, streamed, counts
        )


_TIERS = {"flex": "flex", "priority": "priority"}
_OPENAI_TIERS = _TIERS | {
    "auto": "standard",
    "default": "standard",
    "fast": "priority",
    "scale": "provisioned",
}
APIS = (
    Api(
        "anthropic",
        "anthropic",
        r"/messages$",
        "msg_",
        {"messages": list, "max_tokens": int},
        {"auto": "priority", "standard_only": "standard"},  # as with priority capacity to spare
        replies.message,
        replies.message_events,
        beside=("read", "write"),
    ),
    Api(
        "openai-chat",
        "openai",
        r"/chat/completions$",
        "chatcmpl-",
        {"messages": list},
        _OPENAI_TIERS,
        replies.completion,
        replies.completion_events,
    ),
    Api(
        "openai-responses",
        "openai",
        r"/responses$",
        "resp_",
        {"input": (str, list)},
        _OPENAI_TIERS | {"ultrafast": "ultrafast"},
        replies.response,
        replies.response_events,
    ),
    Api(
        "gemini",
        "google",
        r"/models/.+:(generate|streamGenerate)Content$",
        "",
        {"contents": (list, dict)},
        _TIERS | {"standard": "standard", "unspecified": "standard"},
        replies.content,
        replies.content_events,
        beside=("reasoning", "tool_use"),
    ),
)

# All three vendors list their models at one path, so this has the keys of each.
_MODEL = {"id": "stand-in", "name": "models/stand-in", "type": "model", "object": "model"}
# Requests that cost nothing, by their method and the end of their path.
FREE: dict[tuple[str, str], Json] = {
    ("POST", "/messages/count_tokens"): {"input_tokens": 1_000},
    ("POST", "/responses/input_tokens"): {"object": "response.input_tokens", "input_tokens": 1_000},
    ("POST", ":countTokens"): {"totalTokens": 1_000},
    ("GET", "/models"): {"object": "list", "data": [_MODEL], "models": [_MODEL], "has_more": False},
}


def error_body(provider: str, error: RequestError) -> Json:
    anthropic, openai, google = {
        400: ("invalid_request_error", "invalid_request_error", "INVALID_ARGUMENT"),
        404: ("not_found_error", "invalid_request_error", "NOT_FOUND"),
        500: ("api_error", "server_error", "INTERNAL"),
    }[error.status]
    if provider == "anthropic":
        return {"type": "error", "error": {"type": anthropic, "message": str(error)}}
    if provider == "google":
        return {"error": {"code": error.status, "message": str(error), "status": google}}
    return {"error": {"message": str(error), "type": openai, "param": None, "code": None}}
