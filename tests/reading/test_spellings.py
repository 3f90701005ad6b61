import pytest

from normalizer.errors import InputError
from normalizer.reading.spellings import (
    currency_mark,
    read_currency,
    read_moment,
    read_moments,
    read_number,
    read_numbers,
)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2.50", "2.50"),
        ("2,50 €", "2.50"),
        ("0,125", "0.125"),
        ("$1,234.50", "1234.50"),
        ("EUR 1.234,50", "1234.50"),
        ("1\u202f234,5", "1234.5"),
        ("1'234.5", "1234.5"),
        ("12,34,567", "1234567"),
        ("($12.30)", "-12.30"),
        ("−$3", "-3"),
        ("3-", "-3"),
        (".5", "0.5"),
        ("0E-6176", "0E-6176"),
        ("1,234E-06", "0.000001234"),
        ("$ -", "0"),
    ],
)
def test_numbers_keep_their_precision(text, expected):
    assert str(read_number(text)) == expected


@pytest.mark.parametrize(
    "text", ["", " ", "-", "NaN", "inf", "2 mil", "5%", "1,2,3", "1_000", "1e99", "1.234", "1,234"]
)
def test_what_is_not_one_number_is_refused(text):
    with pytest.raises(InputError):
        read_number(text)


@pytest.mark.parametrize(
    ("texts", "options", "expected"),
    [
        (["1.234", "0.5"], {}, "1.234"),
        (["1.234", "0,5"], {"delimiter": ","}, "1234"),
        (["1,234", "0,5"], {}, "1.234"),
        (["1.234", "7"], {"delimiter": ","}, "1.234"),
        (["200.000"], {"whole": True}, "200000"),
        (["1,234"], {"whole": True}, "1234"),
    ],
)
def test_the_other_values_settle_a_number(texts, options, expected):
    assert str(read_numbers(enumerate(texts), "t", **options)[texts[0]]) == expected


@pytest.mark.parametrize(
    ("texts", "options", "message"),
    [
        (["7", "1.234"], {"delimiter": ";"}, r"t, line 3: '1.234' .* 1.234 or 1234\. Write"),
        (["1,234"], {"delimiter": ","}, "ambiguous"),
        (["1.234", "0,5", "0.5"], {}, "ambiguous"),
        (["2.5"], {"whole": True}, "not a whole number"),
    ],
)
def test_an_unsettled_number_is_named(texts, options, message):
    with pytest.raises(InputError, match=message):
        read_numbers(enumerate(texts, 2), "t", **options)


@pytest.mark.parametrize(
    ("text", "expected", "unit"),
    [
        *(
            (text, "2026-09-21T00:00:00+00:00", "day")
            for text in ("2026-09-21", "21/09/2026", "9/21/26", "2026/9/21", "21-Sep-26")
        ),
        ("Sep 21, 2026", "2026-09-21T00:00:00+00:00", "day"),
        ("01.02.2026", "2026-02-01T00:00:00+00:00", "day"),
        ("2026-09", "2026-09-01T00:00:00+00:00", "month"),
        ("September 2026", "2026-09-01T00:00:00+00:00", "month"),
        ("1790000000", "2026-09-21T14:13:20+00:00", "time"),
        ("1790000000250", "2026-09-21T14:13:20.250000+00:00", "time"),
        ("9/21/2026 2:30 PM", "2026-09-21T14:30:00+00:00", "time"),
        ("2026-09-21 14:30:00 UTC", "2026-09-21T14:30:00+00:00", "time"),
        ("2026-09-21T14:30:00-07:00", "2026-09-21T14:30:00-07:00", "time"),
        ("Sep 21 2026 14:30 GMT+0200", "2026-09-21T14:30:00+02:00", "time"),
    ],
)
def test_moments(text, expected, unit):
    assert read_moment(text).isoformat() == expected
    assert read_moments([(1, text)], "t")[text].unit == unit


@pytest.mark.parametrize(
    "text",
    [
        "",
        "01/02/2026",
        "Sep-26",
        "2026",
        "46286",
        "2026-13-01",
        "31/02/2026",
        "2026-09-21 9:00 CST",
    ],
)
def test_what_is_not_one_moment_is_refused(text):
    with pytest.raises(InputError):
        read_moment(text)


@pytest.mark.parametrize(("other", "month"), [("21/09/2026", 2), ("09/21/2026", 1)])
def test_the_other_dates_settle_the_order(other, month):
    assert read_moments([(2, "01/02/2026"), (3, other)], "t")["01/02/2026"].start.month == month


def test_an_unsettled_date_is_named():
    with pytest.raises(InputError, match=r"t, line 2: .* 2026-02-01 or 2026-01-02. Write"):
        read_moments([(2, "01/02/2026"), (3, "2026-09-21")], "t")


def test_currencies():
    assert [currency_mark(text) for text in ("$2", "2 eur", "2")] == ["$", "EUR", ""]
    assert read_currency([(2, "$"), (3, "")], "t") == "USD"
    assert read_currency([(2, "$"), (3, "cad")], "t") == "CAD"
    assert read_currency([], "t") is None
    with pytest.raises(InputError, match="EUR on line 2 and USD on line 4"):
        read_currency([(2, "€"), (3, "EUR"), (4, "USD")], "t")


def test_full_width_digits():
    assert str(read_number("\uff11\uff0e\uff12\uff15")) == "1.25"
