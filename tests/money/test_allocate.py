from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from normalizer.counts import Counts
from normalizer.errors import InputError
from normalizer.money.allocate import allocate
from normalizer.money.period import Period
from tests.money.cells import cell, table

RATES = table("model,input,output,currency", "m,1,1,USD", "n,9,9,USD")
CELLS = [
    cell("m", Counts(3000), requests=1, tags=(("team", "a"),)),
    cell("n", Counts(1000), requests=1, tags=(("team", "b"),)),
    cell("m", Counts(0), requests=1),
]


def shares(cells, amount, basis, rates=RATES):
    result = allocate(cells, Decimal(amount), ["team"], basis, rates, Period())
    return {row.keys[0]: str(row.amount) for row in result.rows}


@pytest.mark.parametrize(
    ("basis", "expected"),
    [
        ("requests", {"a": "33.34", "b": "33.33", None: "33.33"}),
        ("tokens", {"a": "75.00", "b": "25.00", None: "0.00"}),
        ("cost", {"a": "25.00", "b": "75.00", None: "0.00"}),
    ],
)
def test_each_basis_whatever_the_order(basis, expected):
    assert shares(CELLS, 100, basis) == shares(CELLS[::-1], 100, basis) == expected


@settings(derandomize=True, deadline=None)
@given(st.lists(st.integers(1, 10**9), min_size=1, max_size=20), st.integers(-(10**12), 10**12))
def test_shares_add_up_and_each_is_within_a_cent(weights, cents):
    cells = [cell(requests=n, tags=(("team", f"{i:02}"),)) for i, n in enumerate(weights)]
    amount = Decimal(cents) / 100
    found = [*map(Decimal, shares(cells, amount, "requests").values())]
    assert sum(found) == amount
    for share, weight in zip(found, weights, strict=True):
        assert abs(share - amount * weight / sum(weights)) < Decimal("0.01")


def test_the_policy_is_stated():
    policy = allocate(CELLS, Decimal(1200), ["team"], "requests", RATES, Period()).policy
    assert policy.startswith("$1,200.00 is shared by team in proportion to requests;")


@pytest.mark.parametrize(
    ("cells", "amount", "basis", "rates", "message"),
    [
        ([*CELLS, cell("x")], 1, "cost", RATES, r"1 unpriced request go free \(x: no rate"),
        (CELLS, 1, "cost", None, "needs rates"),
        (CELLS, "0.001", "tokens", None, "whole cents"),
        (CELLS, "NaN", "tokens", None, "whole cents"),
        ([], 1, "tokens", None, "no tokens to share"),
    ],
)
def test_refusals(cells, amount, basis, rates, message):
    with pytest.raises(InputError, match=message):
        shares(cells, amount, basis, rates)
