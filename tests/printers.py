"""Prints a dict in each of the forms that people paste.

Every form reads back as the dict it was given, provided that the dict is not empty and its keys
are lower-case or camelCase identifiers. Those in `LOSSY` also need it to hold no empty dict, and
only lists of two or more dicts with the same keys.
"""

import json
import pprint
import re


def _nested(value, *, pair, brackets, leaf, between=", "):
    def show(item):
        if isinstance(item, dict):
            members = between.join(pair.format(key, show(inner)) for key, inner in item.items())
            return brackets[0] + members + brackets[1]
        if isinstance(item, list):
            return "[" + between.join(map(show, item)) + "]"
        return leaf(item)

    return show(value)


def python_repr(data):
    return _nested(data, pair="{}={}", brackets=("Model(", ")"), leaf=repr)


def pydantic_str(data):
    return " ".join(f"{key}={python_repr(value)}" for key, value in data.items())


def node(data):
    def leaf(item):
        if isinstance(item, str):
            return f"\x1b[32m{item!r}\x1b[39m"
        return "undefined" if item is None else json.dumps(item)

    return _nested(data, pair="{}: {}", brackets=("{\n  ", "\n}"), leaf=leaf, between=",\n  ")


def ruby(data):
    def leaf(item):
        return "nil" if item is None else json.dumps(item)

    return _nested(data, pair=":{}=>{}", brackets="{}", leaf=leaf)


def curly_quotes(data):
    def leaf(item):
        return f"“{json.dumps(item)[1:-1]}”" if isinstance(item, str) else json.dumps(item)

    return _nested(data, pair="“{}”:\u00a0{}", brackets="{}", leaf=leaf)


def _with_thousands(item):
    return f"{item:,}" if type(item) is int else json.dumps(item)


def protobuf(data, indent=""):
    lines = []
    for key, value in data.items():
        for item in value if isinstance(value, list) else [value]:
            if isinstance(item, dict):
                lines.append(f"{indent}{key} {{\n{protobuf(item, indent + '  ')}\n{indent}}}")
            else:
                lines.append(f"{indent}{key}: {json.dumps(item)}")
    return "\n".join(lines)


def key_value_lines(data, indent=""):
    lines = []
    for key, value in data.items():
        if isinstance(value, dict | list):
            lines.append(f"{indent}{key}:")
            for item in value if isinstance(value, list) else [value]:
                block = key_value_lines(item, indent + "  ")
                lines.append(f"{indent}- {block.lstrip()}" if isinstance(value, list) else block)
        else:
            lines.append(f"{indent}{key}: {_with_thousands(value)}")
    return "\n".join(lines)


def _pretty(data):
    return json.dumps(data, indent=2)


def prefixed_lines(data):
    lines = enumerate(_pretty(data).split("\n"))
    return "\n".join(f"2026-03-09 08:15:{n % 60:02},120 INFO shop.llm - {s}" for n, s in lines)


def commented(data):
    return "// first try\n" + re.sub(r"([^[{,])(\n *[]}])", r"\1,  # why?\2", _pretty(data))


FORMS = {
    "JSON": json.dumps,
    "indented JSON": _pretty,
    "server-sent events": lambda data: f"event: done\ndata: {json.dumps(data)}\n\ndata: [DONE]\n",
    "JSON in a string": lambda data: json.dumps(json.dumps(data)),
    "escaped JSON in a log": lambda data: f"WARN sent {json.dumps(json.dumps(data))[1:-1]}",
    "Python dict": repr,
    "pprint": lambda data: pprint.pformat(data, width=30),
    "Python repr": python_repr,
    "pydantic str": pydantic_str,
    "Node console": node,
    "Ruby hash": ruby,
    "protobuf text": protobuf,
    "key: value lines": key_value_lines,
    "fragment": lambda data: _pretty(data)[1:] + ",\n",
    "Markdown fence": lambda data: f"Here's mine\n```json\n{_pretty(data)}\n```\nIsn't it odd?",
    "log prefix": lambda data: f"08:15:02 [INFO] [pool-2] {{try 1}} got {json.dumps(data)}",
    "prefix on every line": prefixed_lines,
    "comments and trailing commas": commented,
    "curly quotes": curly_quotes,
}
LOSSY = {"protobuf text", "key: value lines"}
