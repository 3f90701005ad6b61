"""The page's Python: a JSON message in, a JSON reply out. It runs in the worker."""

import json
from functools import cache
from importlib import import_module

import msgspec

from normalizer.errors import InputError
from normalizer.views.page.messages import Ask, Reply


def handle(message: str) -> str:
    """An action such as `logs.show` names a module of `normalizer.views.page` and what to do."""
    # Not msgspec's decoder: a browser's text can hold half of a surrogate pair, which it refuses.
    ask = msgspec.convert(json.loads(message), Ask)
    module, _, action = ask.action.partition(".")
    try:
        reply = getattr(_actions(module), action)(ask)
    except InputError as error:
        reply = Reply(say=str(error))
    except ModuleNotFoundError as error:
        if error.name not in ("dateutil", "chardet", "tzdata"):
            raise
        reply = Reply(needs_extras=True)  # for a paste whose date is in words, say
    return json.dumps(msgspec.to_builtins(reply))


@cache
def _actions(name: str) -> object:
    """Loaded on first use. A module that keeps anything between asks has a `Session` for it."""
    module = import_module(f"normalizer.views.page.{name}")
    return module.Session() if hasattr(module, "Session") else module
