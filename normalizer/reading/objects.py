"""An SDK's objects as plain dicts and lists."""

from enum import Enum
from typing import Any

from normalizer.errors import InputError
from normalizer.reading.values import ELIDED, MAX_DEPTH, TOO_DEEP

SCALARS = (str, int, float)


def to_plain(value: Any, depth: int = 0) -> Any:
    """Pydantic models, dataclasses, protobuf messages and plain objects, all the way down."""
    if depth > MAX_DEPTH:
        raise InputError(f"{TOO_DEEP}, or holds itself.")
    if isinstance(value, Enum):
        return value.value if isinstance(value.value, str) else value.name
    if value is None or value is ELIDED or isinstance(value, SCALARS):
        return value
    value = getattr(value, "proto", value)  # xai-sdk wraps its protobuf messages
    if hasattr(value, "model_dump"):
        value = value.model_dump()
    elif hasattr(value, "ListFields"):
        value = {field.name: inner for field, inner in value.ListFields()}
    elif hasattr(value, "__dataclass_fields__"):
        value = {name: getattr(value, name) for name in value.__dataclass_fields__}
    elif hasattr(type(value), "to_dict"):
        value = type(value).to_dict(value)
    if hasattr(value, "items"):
        return {str(key): to_plain(inner, depth + 1) for key, inner in value.items()}
    if hasattr(value, "__iter__") and not isinstance(value, bytes):
        return [to_plain(inner, depth + 1) for inner in value]
    if hasattr(value, "__dict__"):
        public = {key: inner for key, inner in vars(value).items() if not key.startswith("_")}
        return to_plain(public, depth + 1)
    return str(value)
