"""Forms that the grammar does not have, rewritten as one that it has."""

import json
import re
from collections.abc import Iterator

from normalizer.reading.values import scalar

# var_dump, print_r, var_export and Symfony's dump.
_PHP_SIGN = (
    r'(?m)^\s*+\["\w++[^]\n]*+\]=>$|^\s*+\[[\w:\\]++\] => |\{#\d|array:\d++ \[|^\s*+array \($'
)
_PHP = (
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
_NAME = (
    r"(?:(?:cached? )?(?:input|prompt)|output|completion|reasoning|thinking|total|cached"
    r"|cache[ _](?:reads?|writes?|creation)|in|out)"
)
_COUNT_THEN_NAME = (
    rf"(?i)(?<![\w.,:=])(\d[\d,.]*+[km]?) (?:tokens )?({_NAME})\b(?: tokens?)?(?![ \t]*+[:=_])"
)
_OF_A_COUNT = re.compile(r"token|input|output|prompt|completion|cache|reason|total", re.IGNORECASE)
_TABLE = r"(?m)(?:^[^\n|\t]*+[|\t][^\n]*+(?:\n|\Z)){2,}+"


def rewritten(text: str) -> tuple[str, list[str]]:
    """The text, and the names of the forms that were found."""
    forms = []
    for form, rewrite in (("a PHP dump", _php), ("a table", _tables), ("a sentence", _sentences)):
        if (new := rewrite(text)) != text:
            text = new
            forms.append(form)
    return text, forms


def _php(text: str) -> str:
    for pattern, plain in _PHP if re.search(_PHP_SIGN, text) else ():
        text = re.sub(pattern, plain, text)
    return text


def _cell(text: str) -> str:
    return text if text == "{" else json.dumps(scalar(text) if text else None)


def _tables(text: str) -> str:
    return re.sub(_TABLE, lambda found: "".join(_objects(found[0])) or found[0], text)


def _objects(table: str) -> Iterator[str]:
    """One for each row, or for each column if the counts' names run down the side."""
    lines = [line for line in table.splitlines() if not re.fullmatch(r"[-|:+= \t]*+", line)]
    rows = [re.split(r"[|\t]", line.strip(" ").strip("|")) for line in lines]
    rows = [[cell.strip(" *`") for cell in row] for row in rows]
    if len({*map(len, rows)}) != 1 or not rows[1:] or re.search(r"[{}]", table):
        return
    across, down = (sum(map(_names_a_count, cells)) for cells in (rows[0], [r[0] for r in rows]))
    if down > across and rows[0][2:]:
        rows = [list(column) for column in zip(*rows, strict=True)]
    elif across < 2:
        return
    for row in rows[1:]:
        cells = {
            name: scalar(cell) for name, cell in zip(rows[0], row, strict=True) if cell.strip("-–—")
        }
        is_a_sum = rows[2:] and re.fullmatch(r"(?i)(grand )?total|sum", row[0])
        if any(isinstance(cell, int | float) for cell in cells.values()):
            yield json.dumps({"total_usage": cells} if is_a_sum else cells) + "\n"


def _names_a_count(cell: str) -> bool:
    return bool(_OF_A_COUNT.search(cell)) and not re.search(r"[:=]", cell)


def _sentences(text: str) -> str:
    """Such as `264 input, 104 output`. A line with a quote before it may be a prompt's."""
    return re.sub(r"""(?m)^[^\n"'“{]{1,400}+""", _counts_in, text)


def _counts_in(line: re.Match[str]) -> str:
    found = list(re.finditer(_COUNT_THEN_NAME, line[0]))
    names = [{"in": "input", "out": "output"}.get(one[2].lower(), one[2].lower()) for one in found]
    if {"input", "prompt"}.isdisjoint(names) or {"output", "completion"}.isdisjoint(names):
        return line[0]
    pairs = [
        f"{name.replace(' ', '_')}_tokens={one[1].rstrip(',.')}"
        for name, one in zip(names, found, strict=True)
    ]
    if whole := re.search(r"(?i)tokens: (\d[\d,]*+) \($", line[0][: found[0].start()]):
        pairs.append(f"total_tokens={whole[1]}")
    # An object right after them holds their details.
    has_details = line.string[line.end() :].startswith("{") and line[0].rstrip().endswith(",")
    return " ".join(pairs) + " additional_counts=" * has_details
