from decimal import Decimal

import pytest

from normalizer.money.amounts import format_money, listed


@pytest.mark.parametrize(
    ("amount", "currency", "text"),
    [
        ("1234567.895", "USD", "$1,234,567.90"),
        ("-5", "EUR", "−€5.00"),
        ("0.000123", "USD", "$0.00012"),
        ("0.005", "USD", "$0.005"),
        ("-0", "CHF", "0.00 CHF"),
        ("1E+30", None, "1" + ",000" * 10 + ".00"),
    ],
)
def test_format_money(amount, currency, text):
    assert format_money(Decimal(amount), currency) == text


def test_listed():
    assert [listed(names) for names in ("", "aa", "abc", "abcdefg")] == [
        "",
        "a",
        "a, b and c",
        "a, b, c, d and 3 more",
    ]
