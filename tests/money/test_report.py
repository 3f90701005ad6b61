from datetime import date
from decimal import Decimal

from normalizer.counts import Counts
from normalizer.ledger.totals import Share, Totals
from normalizer.money.period import Period
from normalizer.money.report import LeftOut, Omission, report
from tests.money.cells import MILLION, cell, table

RATES = table("model,input,cache_read,cache_write,output,currency", "m,2,0.5,3,10,EUR", "n,7,,,9,")
SEARCH = (("team", "search"),)
LOG = Totals(
    [
        cell("m", Counts(MILLION, 2 * MILLION, MILLION, MILLION), requests=4, tags=SEARCH),
        cell("n", Counts(MILLION, MILLION), at="2026-09-22T00:00", requests=2, tags=SEARCH),
        cell("n", at="2026-09-22T00:00", requests=3),
        cell("x", at=None),
    ]
)


def figures(row):
    return row.keys, row.requests, row.counts.total, row.cost, row.unpriced_requests


def test_rows_and_total():
    result = report(LOG, ["day", "team"], RATES, Period())
    assert [figures(row) for row in result.rows] == [
        (("2026-09-21", "search"), 4, 5 * MILLION, 16, 0),
        (("2026-09-22", "search"), 2, 2 * MILLION, 7, 2),
        (("2026-09-22", None), 3, MILLION, 7, 0),
        ((None, None), 1, MILLION, None, 1),
    ]
    assert figures(result.total) == ((), 10, 9 * MILLION, 30, 3)
    assert (result.total.cost_by_bucket["input_fresh"], result.currency) == (16, "EUR")
    assert result.unpriced == [
        Omission("n", "no cache_read rate", 2, MILLION),
        Omission("x", "no rate for this model", 1, MILLION),
    ]


def test_the_cache_figures_say_what_they_leave_out():
    result = report(LOG, [], RATES, Period())
    assert result.cache_hit_rate == Decimal("0.375")
    assert (result.cache_saving, result.cache_saving_omits) == (2, 2)
    assert report(LOG, [], None, Period()).cache_saving is None


def test_what_a_range_leaves_out_is_counted():
    result = report(LOG, ["month"], RATES, Period(since=date(2026, 9, 22)))
    assert [figures(row) for row in result.rows] == [(("2026-09",), 5, 3 * MILLION, 14, 2)]
    assert (result.outside, result.undated) == (LeftOut(4, 5 * MILLION), LeftOut(1, MILLION))


def test_a_request_on_several_models_counts_once():
    shared = cell()
    shared.shares += [Share("n", 0, Counts(MILLION)), Share("x", 0, Counts(5))]
    rows = report(Totals([shared]), ["model"], RATES, Period()).rows
    assert [(*figures(row), row.complete) for row in rows] == [
        (("m",), 1, MILLION, 2, 1, True),
        (("n",), 0, MILLION, 7, 0, True),
        (("x",), 0, 5, None, 0, False),
    ]


def test_an_empty_log():
    result = report(Totals([]), ["team"], RATES, Period())
    assert (result.rows, result.total.cost, result.cache_hit_rate) == ([], None, None)
