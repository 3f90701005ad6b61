"""How many tokens the rates in a table are for. What it says of that is obeyed or refused."""

import io
import re

from normalizer.errors import InputError
from normalizer.money.amounts import listed
from normalizer.money.rates import FEES, RATE_COLUMNS
from normalizer.reading.sheets import Row, Sheet

MILLION = 1_000_000
_UNITS = (0, MILLION, 1_000, 1)  # by the group that fits
_PER = r"(?:\b(?:per|pro|par|por|je)[\s-]?|(?<![\w/])/|(?<=usd)/|(?<=price)/|(?<=put)/)\s*"
_UNIT = re.compile(
    _PER + r"(?:(1\s?m(?:tok)?|mtok|m|(?:1 |one )?mill?i[oó]n\w*|1[,. ]?000[,. ]?000)"
    r"|(1\s?k(?:tok)?|k|(?:1 |one )?thousand|tausend|mille|1[,. ]?000)|((?:1 )?token))\b",
    re.IGNORECASE,
)
_OF_A_FEE = re.compile(
    rf"{_UNIT.pattern}[\s-]*(?:web |file )?(?:req|call|search|quer|im)"
    r"|(?:search|request)[\w :]*[$€£]\s?[\d.,]+\s*" + _UNIT.pattern + r"(?!\s*tok)",
    re.IGNORECASE,
)
_QUOTED_PRICE = re.compile(r"[$€£]\s?\d[\d.,]*\s*" + _UNIT.pattern, re.IGNORECASE)
_A_FEE = re.compile(r"search|request|fee", re.IGNORECASE)
# What may be a unit, in a wording that `_UNIT` does not know.
_HINT = re.compile(
    r"(?<![\w.,$€£])(?:1\s?k|1[,. ]000(?![,. ]?\d))|\bper \d|thousand|\bcents?\b|¢|characters",
    re.IGNORECASE,
)


def is_unit(text: str) -> bool:
    return bool(_UNIT.search(text.replace("_", " ")))


def without_unit(column: str) -> str:
    """As in "Input ($ per 1K tokens)"."""
    bare = re.split(r"_*[(\[$€£/]|_(?:price|cost|rate|usd|per)(?![a-z])", column)[0]
    return bare if bare in RATE_COLUMNS and bare not in FEES and is_unit(column) else column


def tokens_per_rate(text: str, sheet: Sheet, rows: list[Row]) -> int:
    """A title, a footer or every rate's heading can state it. The fees' is in their names."""
    priced = [row for row in rows if any(map(row.cells.get, RATE_COLUMNS))]
    lines = dict(enumerate(io.StringIO(text, newline=""), 1))
    # A row whose model is one word is no footer, even if it is blank.
    blank = [row for row in rows if len(row.cells["model"].split()) == 1]
    remarks = [lines.pop(row.line, "") for row in priced + blank]
    around = [line for line in lines.values() if not all(h in line for h in sheet.headings)]
    titled = _stated(around, sheet.name)
    units = dict(titled)
    for heading, column in zip(sheet.headings, sheet.columns, strict=True):
        if column in RATE_COLUMNS and column not in FEES:
            own = _stated([heading], sheet.name)
            if not own and not titled and any(row.cells[column] for row in priced):
                own = {MILLION: f"no unit for {column}"}
            units = own | units
    if len(units) > 1:
        raise InputError(f"{sheet.name} says {listed(map(repr, units.values()))}. Use one unit.")
    per = next(iter(units), MILLION)
    for remark in (_QUOTED_PRICE.sub("", _OF_A_FEE.sub("", line)) for line in remarks):
        for match in _UNIT.finditer(remark):
            if _UNITS[match.lastindex or 0] != per:
                raise _unclear(sheet.name, match[0])
    return per


def _stated(lines: list[str], name: str) -> dict[int, str]:
    units: dict[int, str] = {}
    for line in lines:
        phrase = _OF_A_FEE.sub("", line.replace("_", " "))
        if "token" in phrase.lower() or not _A_FEE.search(phrase):
            units |= {_UNITS[m.lastindex or 0]: m[0].strip() for m in _UNIT.finditer(phrase)}
            phrase = _UNIT.sub("", phrase)
        if _HINT.search(phrase):
            raise _unclear(name, line.strip(",;\t|\r\n"))
    return units


def _unclear(name: str, words: str) -> InputError:
    return InputError(
        f"{name} says {words!r}, which may be the unit of its rates. Remove that, or state the "
        "unit in a title line, such as: Prices per 1K tokens"
    )
