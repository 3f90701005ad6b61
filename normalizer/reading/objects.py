"""An SDK's objects as plain dicts and lists. A stream that the caller owns is never read."""

from enum import Enum
from types import GeneratorType
from typing import Any

from normalizer.errors import InputError
from normalizer.formats.endpoints import CLIENT_PACKAGES
from normalizer.reading.values import ELIDED, MAX_DEPTH, TOO_DEEP

SCALARS = (str, int, float)
_LIVE = (
    "This is a live stream, and reading it would use it up. Pass a list of its events, or its "
    "final message, or attach a Recorder to the client."
)


def to_plain(value: Any, depth: int = 0) -> Any:
    """Pydantic models, dataclasses, protobuf messages and plain objects, all the way down."""
    if depth > MAX_DEPTH:
        raise InputError(f"{TOO_DEEP}, or holds itself.")
    if isinstance(value, Enum):
        return value.value if isinstance(value.value, str) else value.name
    if value is None or value is ELIDED or isinstance(value, SCALARS):
        return value
    if (body := body_of(value)) is not None:
        return {"body": body}
    value = getattr(value, "proto", value)  # xai-sdk wraps its protobuf messages
    if hasattr(value, "__pydantic_extra__"):
        # Not model_dump, which drops the fields that a subclass adds to the declared type.
        hidden = {name for name, field in type(value).model_fields.items() if field.exclude}
        fields = vars(value) | (value.__pydantic_extra__ or {})
        value = {key: inner for key, inner in fields.items() if key not in hidden}
    elif hasattr(value, "model_dump"):
        value = value.model_dump()
    elif hasattr(value, "ListFields"):
        value = {field.name: inner for field, inner in value.ListFields()}
    elif hasattr(value, "__dataclass_fields__"):
        value = {name: getattr(value, name) for name in value.__dataclass_fields__}
    elif hasattr(type(value), "to_dict"):
        value = type(value).to_dict(value)
    if hasattr(value, "items"):
        return {str(key): to_plain(inner, depth + 1) for key, inner in value.items()}
    if hasattr(value, "__await__") and not depth:
        raise InputError("This call has not been awaited. Pass what it returns.")
    if _is_live(value, depth):
        raise InputError(_LIVE)
    if hasattr(value, "__iter__") and not isinstance(value, bytes):
        return [to_plain(inner, depth + 1) for inner in value]
    if hasattr(value, "__dict__"):
        public = {key: inner for key, inner in vars(value).items() if not key.startswith("_")}
        return to_plain(public, depth + 1)
    return str(value)


def _is_live(value: Any, depth: int) -> bool:
    """An iterator that the caller wrote is a way to list events. A client's reads a socket."""
    kind = type(value)
    if isinstance(value, GeneratorType):
        module = value.gi_frame.f_globals.get("__name__", "") if value.gi_frame else ""
        return bool(CLIENT_PACKAGES.match(module))
    if hasattr(kind, "__aiter__") or (
        hasattr(kind, "__next__") and CLIENT_PACKAGES.match(kind.__module__)
    ):
        return True
    is_open = any(hasattr(kind, name) for name in ("__enter__", "__aenter__", "close"))
    return is_open and (hasattr(kind, "__iter__") or not depth)


def body_of(value: Any) -> str | None:
    """The text of an HTTP response or of an SDK's raw one, which stays readable. Else None."""
    response = getattr(value, "http_response", value)
    if not (hasattr(response, "iter_lines") and hasattr(response, "status_code")):
        return None
    if response.status_code >= 300:
        raise InputError(f"This response has status {response.status_code}, and so no usage.")
    # httpx and requests both keep there what they have read.
    if not isinstance(getattr(response, "_content", None), bytes):
        if "json" not in response.headers.get("content-type", ""):
            raise InputError(_LIVE)
        try:
            getattr(response, "read", lambda: None)()
        except RuntimeError:  # it is async, or was closed or iterated
            raise InputError(
                "This response's body has not been read. Read it first, awaiting that if it is "
                "async, or pass what its parse() returns."
            ) from None
    return str(response.content.decode(errors="replace"))
