"""PHP's dumps, rewritten in a form that the grammar has."""

import json
import re

from normalizer.reading.values import scalar

# var_dump, print_r, var_export and Symfony's dump.
_PHP_SIGN = (
    r'(?m)^\s*+\["\w++[^]\n]*+\]=>$|^\s*+\[[\w:\\]++\] => |\{#\d|array:\d++ \[|^\s*+array \($'
)
_PHP = (
    (r"array:\d++ \[▶\]|(?:[\w\\]++ )?\{#\d++ ▶\}", "[...]"),
    (r"(?m)(?:array\(\d++\)|object\([^)\n]*+\)#\d++ \(\d++\)) \{$", "{"),
    (r'(?m)^([ \t]*+)\[("[^"\n]*+"|\d++)[^]\n]*+\]=>\n[ \t]*+', r"\1\2: "),
    (r"(?m): (?:int|float|bool)\(([^)\n]*+)\)$", r": \1"),
    (r'(?m): string\(\d++\) (".*+)$', lambda found: f": {json.dumps(found[1][1:-1])}"),
    (r"(?m)(?:Array|[\w\\]++ Object)\n[ \t]*+\($", "{"),
    (r"(?m)^([ \t]*+)\[([\w.]++)[^]\n]*+\] => ?(.*+)$", lambda m: f'{m[1]}"{m[2]}": {_cell(m[3])}'),
    (r"(?m)(?:[\w\\]++ )?\{#\d++[^\n]*+$|array:\d++ \[[^\n]*+$|array \($", "{"),
    (r"(?m)^([ \t]*+)[-+#](\"?\w++\"?:)", r"\1\2"),
    (r"(?m)^([ \t]*+)[])],?$", r"\1}"),
    (r"(?m) NULL(,?)$", r" null\1"),
)


def without_php(text: str) -> str:
    for pattern, plain in _PHP if re.search(_PHP_SIGN, text) else ():
        text = re.sub(pattern, plain, text)
    return text


def _cell(text: str) -> str:
    return text if text == "{" else json.dumps(scalar(text) if text else None)
