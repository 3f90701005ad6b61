"""The page's check of a pasted adapter. It runs in a Python of its own, which can be stopped."""

import ast
import textwrap
from typing import Any

from normalizer.adapters.check import Adapter, Trial
from normalizer.counting.writing import dialect_named
from normalizer.errors import InputError
from normalizer.views.adapter import adapter_document
from normalizer.views.html import render
from normalizer.views.page.messages import Ask, Reply


def check(ask: Ask) -> Reply:
    try:
        name, adapter = _defined(ask.form["code"])
        trial = Trial(adapter, dialect_named(ask.form["dialect"]))
        html = render(
            "adapter_result.html", document=adapter_document(trial, trial.mistakes(), name)
        )
    except InputError as error:
        html = render("refusal.html", message=str(error))
    return Reply({"adapter-result": html})


def _defined(code: str) -> tuple[str, Adapter]:
    """The function named `adapter`, or else the last."""
    names: dict[str, Any] = {"__name__": "pasted"}
    try:
        tree = ast.parse(code := textwrap.dedent(code))
        exec(code, names)
    except SyntaxError as error:
        raise InputError(f"Line {error.lineno} is not Python: {error.msg}.") from None
    except ImportError as error:
        raise InputError(f"{error}. The page has only Python's standard library.") from None
    except (Exception, SystemExit) as error:
        raise InputError(f"The code raises {error!r:.300} before any function is called.") from None
    functions = [node.name for node in tree.body if isinstance(node, ast.FunctionDef)]
    for name in ("adapter", *functions[::-1]):
        if callable(names.get(name)):
            return name, names[name]
    raise InputError("Define a function that takes a usage dict, as in `def adapter(usage):`.")
