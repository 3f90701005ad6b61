"""Numbers, currencies and dates as people and spreadsheets spell them.

The plural readers take `(line, text)` pairs and settle a convention from all of them together.
They return what each distinct text means; empty texts are left out.
"""

import re
from collections.abc import Callable, Iterable
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from typing import Literal, TypeVar

from msgspec import Struct

from normalizer.errors import InputError

T = TypeVar("T")
Written = Iterable[tuple[int, str]]
DAY_ORDERS = ("day first", "month first")

_MARK = re.compile(r"(?:US|CA|AU|NZ|HK|[ACRS])?\$|[€£¥₹₩]|(?<![A-Z])[A-Z]{3}(?![A-Z])", re.I)
_SIGNS = {"US$": "USD", "€": "EUR", "£": "GBP", "₹": "INR", "₩": "KRW", "R$": "BRL", "S$": "SGD"}
_SIGNS |= {"C$": "CAD", "CA$": "CAD", "A$": "AUD", "AU$": "AUD", "NZ$": "NZD", "HK$": "HKD"}
_SHARED_SIGNS = {
    "$": ("USD", "CAD", "AUD", "NZD", "SGD", "HKD", "TWD", "MXN"),
    "¥": ("JPY", "CNY"),
}
# Any three letters would let "2 mil" pass as 2.
_CODES = {*_SIGNS.values(), *_SHARED_SIGNS["$"], *_SHARED_SIGNS["¥"]}
_CODES |= {"CHF", "SEK", "NOK", "DKK", "PLN", "CZK", "HUF", "RON", "TRY", "ILS", "AED", "ZAR"}
_CODES |= {"SAR", "IDR", "THB", "MYR", "PHP", "VND", "RUB", "UAH", "ARS", "CLP", "COP", "NGN"}
_SHAPES = {
    mark: re.compile(
        rf"([0-9]*|[1-9][0-9]{{0,2}}(?:[{group}][0-9]{{2,3}})*[{group}][0-9]{{3}})"
        rf"(?:[{mark}]([0-9]*))?([eE][-+]?[0-9]{{1,4}})?"
    )
    for mark, group in ((".", r",\s'’"), (",", r".\s'’"))
}
_PLAIN = {0xFEE0 + code: code for code in b"0123456789.,+-"} | {ord("−"): ord("-")}  # full-width
_LONGEST = 80  # characters in a number or a date
_LARGEST = Decimal("1e30")


class AmbiguousError(InputError):
    """A value has two readings, and nothing beside it chooses one."""


class Moment(Struct, frozen=True):
    start: datetime  # aware; UTC where no offset is written
    unit: Literal["month", "day", "time"]  # the finest thing that is written
    zoned: bool = False  # an offset is written, or it is Unix time


def read_numbers(
    values: Written, name: str, *, delimiter: str = "", whole: bool = False
) -> dict[str, Decimal]:
    """Numbers at their written precision. `whole` is for counts, where 1,234 is in thousands.

    In a sheet whose `delimiter` is a comma, 1.234 has a decimal point unless other values differ.
    """

    values = list(values)
    # Counts that all end in .000 were printed as floats. Any other separator in one groups digits.
    are_floats = delimiter == "," and all(text.endswith(".000") for _, text in values if text)

    def usual(text: str) -> str | None:
        if whole and not are_floats:
            return "," if "." in text else "."
        return "." if delimiter == "," and "," not in text else None

    fix = "Write it without a thousands separator, or with one more decimal place"
    numbers = _settle(values, name, _number_readings, usual, fix)
    for line, text in values if whole else ():
        if text and numbers[text] != numbers[text].to_integral_value():
            raise InputError(f"{_place(name, line, text)} is not a whole number.")
    return numbers


def read_number(text: str) -> Decimal:
    return read_numbers([(0, text or " ")], "")[text]


def read_amount(text: str, usual: str | None = None) -> tuple[Decimal, str | None]:
    """An amount in whole cents and its currency, which is `usual` unless the text names another."""
    mark = currency_mark(text)
    currency = usual if not mark or usual in _SHARED_SIGNS.get(mark, ()) else None
    currency = currency or read_currency([(0, mark)], "")
    try:
        return read_number(text), currency
    except AmbiguousError:
        # Cents have two places, so the three in 1,000 are thousands. Only euros are written 1.000.
        if "," not in text and currency != "EUR":
            raise
        return read_numbers([(0, text)], "", whole=True)[text], currency


def read_moments(values: Written, name: str, order: str | None = None) -> dict[str, Moment]:
    """`order` is one of DAY_ORDERS, for when no date shows it."""
    return _settle(
        values,
        name,
        _moment_readings,
        lambda text: "day first" if re.match(r"\d+\.", text) else order,
        "Write dates as YYYY-MM-DD",
    )


def read_moment(text: str) -> datetime:
    return read_moments([(0, text or " ")], "")[text].start


def currency_mark(text: str) -> str:
    """The currency sign or code in a written amount, or nothing."""
    marks = (mark.upper() for mark in _MARK.findall(text))
    return max(
        (mark for mark in marks if mark in _CODES or not mark.isalpha()), key=len, default=""
    )


def read_currency(marks: Written, name: str) -> str | None:
    """The one currency that the signs and codes name. A lone $ is taken as USD."""
    lines: dict[str, int] = {}
    for line, mark in marks:
        if mark:
            lines.setdefault(_SIGNS.get(mark.upper(), mark.upper()), line)
    for sign, codes in _SHARED_SIGNS.items():
        if any(code in lines for code in codes):
            lines.pop(sign, None)
    if len(lines) > 1:
        found = " and ".join(f"{mark} on line {line}" for mark, line in lines.items())
        raise InputError(f"{name} mixes currencies: {found}. Convert them to one.")
    return "USD" if "$" in lines else next(iter(lines), None)


def _settle(
    values: Written,
    name: str,
    readings: Callable[[str], dict[str, T]],
    usual: Callable[[str], str | None],
    fix: str,
) -> dict[str, T]:
    """Read each text by the one convention that the unambiguous texts show, else its usual one."""
    found: dict[str, tuple[str, dict[str, T]]] = {}
    for line, text in values:
        if text and text not in found:
            place = _place(name, line, text)
            try:
                if len(text) > _LONGEST:
                    raise ValueError("is too long for a number or a date")
                found[text] = place, readings(text.strip())
            except ValueError as error:
                raise InputError(f"{place} {error}.") from None
    shown = {next(iter(options)) for _, options in found.values() if len(options) == 1}
    settled = {}
    for text, (place, options) in found.items():
        if len(set(options.values())) == 1:
            settled[text] = next(iter(options.values()))
        elif len(shown) == 1:
            settled[text] = options[next(iter(shown))]
        elif not shown and (convention := usual(text)):
            settled[text] = options[convention]
        else:
            either = " or ".join(
                str(option.start.date() if isinstance(option, Moment) else option)
                for option in options.values()
            )
            raise AmbiguousError(f"{place} is ambiguous: it could be {either}. {fix}.")
    return settled


def _place(name: str, line: int, text: str) -> str:
    return (f"{name}, line {line}: " if name else "") + repr(text[:_LONGEST])


def _number_readings(text: str) -> dict[str, Decimal]:
    """What the text means under each decimal mark that fits it."""
    bare = _MARK.sub(lambda mark: "" if currency_mark(mark[0]) else mark[0], text)
    bare = bare.translate(_PLAIN).strip()
    if bare == "-" and currency_mark(text):  # zero, in a spreadsheet's accounting format
        return dict.fromkeys(_SHAPES, Decimal(0))
    negative = re.fullmatch(r"\((.*)\)|-(.*)|(.*)-", bare)
    bare = "".join(negative.groups("")) if negative else bare.removeprefix("+")
    found = {}
    for mark, shape in _SHAPES.items():
        if (match := shape.fullmatch(bare.strip())) and (match[1] or match[2]):
            if match[3] and not re.fullmatch("[0-9]*", match[1]):
                continue
            digits = re.sub(r"\D", "", match[1])
            number = Decimal(f"{digits}.{match[2] or ''}{match[3] or ''}")
            if number >= _LARGEST:
                raise ValueError("is too large")
            found[mark] = number.copy_negate() if negative and number else number
    if not found:
        raise ValueError("is not a number. Write one such as 1234.50")
    return found


def _moment_readings(text: str) -> dict[str, Moment]:
    """What the text means with the day first and with the month first."""
    if ends := re.fullmatch(r"(.*20\d\d.*?)(?: - | to | ?[–—] ?)(.*20\d\d.*)", text):
        return _whole_month(*map(_moment_readings, ends.groups()))
    spellings = dict.fromkeys(DAY_ORDERS, text)
    if parts := re.fullmatch(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?!\d)(.*)", text):
        one, _, two, year, rest = parts.groups()
        year = f"20{year}" if len(year) == 2 else year
        spellings = {
            "day first": f"{year}-{two:0>2}-{one:0>2}{rest}",
            "month first": f"{year}-{one:0>2}-{two:0>2}{rest}",
        }
    found = {order: moment for order, iso in spellings.items() if (moment := _moment(iso))}
    if not found:
        raise ValueError("is not a full date. Write it as 2026-09-21 or 2026-09-21T14:30:00+02:00")
    return found


def _whole_month(firsts: dict[str, Moment], lasts: dict[str, Moment]) -> dict[str, Moment]:
    found = {}
    for order in firsts.keys() & lasts.keys():
        first, after = firsts[order].start, lasts[order].start + timedelta(1)
        if first.day == 1 and after.day <= 2 and 28 <= (after - first).days <= 32:
            found[order] = Moment(first, "month")
    if not found:
        raise ValueError("is a range that is not one whole month. Give each row a day or a month")
    return found


def _moment(text: str) -> Moment | None:
    if unix := re.fullmatch(r"(\d{10})(?:\d{3}){0,3}(?:\.\d+)?", text):  # s, ms, µs or ns
        micros = int(text.replace(".", "")[10:16].ljust(6, "0"))
        start = datetime(1970, 1, 1, tzinfo=UTC) + timedelta(0, int(unix[1]), micros)
        return Moment(start, "time", zoned=True)
    try:
        if month := re.fullmatch(r"(\d{4})[-/](\d\d?)|(\d\d?)[-/.](\d{4})", text):
            year, number = month[1] or month[4], month[2] or month[3]
            return Moment(datetime(int(year), int(number), 1, tzinfo=UTC), "month")
        try:
            start, has_day = datetime.fromisoformat(text), True
        except ValueError:
            start, has_day = _in_words(text)
        start.utcoffset()  # dateutil lets an impossible one pass
    except (ValueError, OverflowError):
        return None
    if not 1970 <= start.year < 9999:
        return None
    timed = re.search(r":|\dT\d|\d ?[AP]M", text, re.I) or start.hour
    zoned = start.tzinfo is not None
    unit: Literal["month", "day", "time"] = "month" if not has_day else "time" if timed else "day"
    return Moment(start if zoned else start.replace(tzinfo=UTC), unit, zoned)


def _in_words(text: str) -> tuple[datetime, bool]:
    """A date that is not strict ISO, and whether it names a day."""
    from dateutil.parser import parse

    def offset(zone: str | None, seconds: int | None) -> int | None:
        if zone and seconds is None:  # CST and IST each name several zones
            raise ValueError(zone)
        return seconds

    numeric = re.match(r"\d{4}([-/.])(\d\d?)\1\d", text)
    if int(numeric[2]) > 12 if numeric else not re.search(r"[A-Za-z]{3}", text):
        raise ValueError(text)  # dateutil would swap the day and the month to make it fit
    text = re.sub(r"(?:GMT|UTC)(?=[-+]\d)", "", text)  # dateutil reads GMT+2 as behind GMT
    one, two = (
        parse(text, default=datetime(*default), tzinfos=offset)  # noqa: DTZ001
        for default in ((2000, 1, 1), (2004, 3, 2))
    )
    if (one.year, one.month) != (two.year, two.month):
        raise ValueError(text)
    return one, one.day == two.day
