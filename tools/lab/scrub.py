"""Take the prose, paths and host details out of an output, and leave its shape and its counts."""

import ast
import json
import re
from contextlib import suppress
from typing import Any

TEXT = "(text)"
_HOST = re.compile(
    r"^(host|process)\.|^os[._]|^(user|installation|service\.instance)\.id$|^mlflow\.(user|source)"
    r"|^(osVersion|platform|hostname|shell|timezone|user_agent)$",
    re.IGNORECASE,
)
_TOOL_LISTS = re.compile(r"tools(added)?$|declarations$|tool\.definitions$", re.IGNORECASE)
_SCHEMAS = ("input_schema", "inputSchema", "parametersJsonSchema", "schema")


class Scrubber:
    def __init__(self, paths: dict[str, str]) -> None:
        """Each path is also replaced in the forms that programs make of it."""
        self.names = {
            form(old): form(new)
            for old, new in sorted(paths.items(), key=lambda pair: -len(pair[0]))
            for form in (lambda p: p.lstrip("/"), lambda p: re.sub(r"[\W_]", "-", p))
        }

    def renamed(self, text: str) -> str:
        for old, new in self.names.items():
            text = text.replace(old, new)
        return text

    def value(self, value: Any, key: str = "") -> Any:
        if isinstance(value, dict):
            if value.keys() == {"key", "value"} and isinstance(value["value"], dict):  # OTLP's
                inner = {k: self.value(v, value["key"]) for k, v in value["value"].items()}
                return value | {"value": inner}
            if key in _SCHEMAS:
                return {}
            if key == "model_map_value":  # hundreds of prices, nearly all null, on every line
                value = {k: v for k, v in value.items() if v is not None}
            return {
                self.renamed(k): self.value(v, key if _HOST.search(key) else k)
                for k, v in value.items()
            }
        if isinstance(value, list):
            if key == "_rawAttributes":
                return [[name, self.value(inner, name)] for name, inner in value]
            return [self.value(v, key) for v in (value[:1] if _TOOL_LISTS.search(key) else value)]
        if isinstance(value, str):
            return "x" if value and _HOST.search(key) else self._text(value, key)
        return value

    def _text(self, text: str, key: str) -> str:
        if text.startswith(("{", "[", '"')):
            with suppress(ValueError):
                return written_like(text, self.value(json.loads(text), key))
            with suppress(ValueError, SyntaxError):
                return repr(self.value(ast.literal_eval(text), key))
        text = self.renamed(text)
        is_prose = (
            len(text.split()) > 3 or len(text) > 200 or re.search(r"\n|\w[.?!](</\w+>)?$", text)
        )
        return TEXT if is_prose else text


def written_like(original: str, value: Any) -> str:
    """JSON with the spacing that the program used."""
    if "\n" in original:
        return json.dumps(value, ensure_ascii=False, indent=2)
    is_spaced = re.match(r'[^:]*": ', original)
    return json.dumps(value, ensure_ascii=False, separators=None if is_spaced else (",", ":"))
