"""The page's Python: a JSON message in, a JSON reply out. It runs in the worker."""

import json
from importlib import import_module

import msgspec

from normalizer.errors import InputError
from normalizer.views.page.messages import Ask, Reply


def handle(message: str) -> str:
    """An action names a module of `normalizer.views.page` and a function in it.

    The module loads on first use, so a visit that only pastes never loads the code for logs.
    """
    # Not msgspec's decoder: a browser's text can hold half of a surrogate pair, which it refuses.
    ask = msgspec.convert(json.loads(message), Ask)
    module, _, function = ask.action.partition(".")
    try:
        reply = getattr(import_module(f"normalizer.views.page.{module}"), function)(ask)
    except InputError as error:
        reply = Reply(say=str(error))
    except ModuleNotFoundError as error:
        if error.name != "dateutil":
            raise
        reply = Reply(needs_extras=True)  # a paste that spells its date in words
    return msgspec.json.encode(reply).decode()
