from dataclasses import replace
from datetime import date, timedelta, timezone
from decimal import Decimal

import pytest

from normalizer.counts import Counts
from normalizer.errors import InputError
from normalizer.ledger.totals import Share, Totals
from normalizer.money.period import Period
from normalizer.money.reconcile.run import reconcile
from normalizer.money.statements.load import load_statement
from tests.money.cells import MILLION, cell, table
from tests.money.months import Log, month, plain, plain_tokens, rates_for, sums, total

REQUESTS = month(days=6)
LOG = Log(REQUESTS)
OPENAI = [request for request in REQUESTS if request.provider == "openai"]
RATES = table("model,input,output,web_search_per_1k", "m,100.4,1,10", "n,2,1,")


def check(cells, text, **period):
    statement = load_statement([("bill.csv", text.encode())])
    kinds = [one.kind for one in cells]
    return reconcile(lambda grain: Totals(cells), kinds, statement, RATES, Period(**period))


@pytest.mark.parametrize("by", [("date", "provider"), ("date", "model")])
def test_only_the_statements_period_and_providers_are_compared(by):
    billed = [request for request in OPENAI if "2026-09-02" <= request.date() <= "2026-09-04"]
    result = LOG.against(plain(sums(billed, by), by))
    assert all(row.agrees for row in result.rows)
    assert (result.first_day, result.last_day) == (date(2026, 9, 2), date(2026, 9, 4))
    assert {part.provider for part in result.outside} == {"openai", "anthropic", "google"}
    assert sum(part.requests for part in result.outside) == len(REQUESTS) - len(billed)
    assert sum(part.cost for part in result.outside) == total(REQUESTS) - total(billed)


def test_each_file_has_its_own_period_and_grain():
    by = ("month", "provider")
    google = [request for request in REQUESTS if request.provider == "google"]
    early = [request for request in OPENAI if request.date() < "2026-09-03"]
    result = LOG.against(plain(sums(google, by), by), plain(sums(early)))
    assert all(row.agrees for row in result.rows)
    assert result.total.ours == total(google + early)
    assert {row.date for row in result.rows} == {"2026-09", "2026-09-01", "2026-09-02"}


def test_a_date_range_narrows_both_sides_but_cannot_cut_a_row():
    period = Period(since=date(2026, 9, 3), until=date(2026, 9, 4))
    result = LOG.against(plain(sums(REQUESTS)), period=period)
    assert result.agrees
    assert result.total.ours == total(r for r in REQUESTS if r.date() == "2026-09-03")
    with pytest.raises(InputError, match="cuts through the statement's row for 2026-09"):
        LOG.against("date,amount\n2026-09,1", period=period)


def test_plain_days_are_in_the_users_zone():
    billed = [replace(request, time=request.time - 7 * 3600) for request in REQUESTS]
    period = Period(timezone(timedelta(hours=-7)))
    assert LOG.against(plain(sums(billed)), period=period).agrees


@pytest.mark.parametrize("rates", [None, rates_for(["gemini-a"])])
def test_ours_is_unknown_when_nothing_can_be_priced(rates):
    result = LOG.against(plain(sums(OPENAI)), rates=rates)
    assert (result.total.ours, result.total.gap, result.total.unexplained) == (None, None, None)
    assert {row.ours for row in result.rows} == {None}
    assert not result.agrees
    assert "cannot be checked" in result.verdict


def test_ours_is_unknown_when_the_periods_do_not_meet():
    result = LOG.against("date,amount\n2026-10,5.00")
    assert (result.total.ours, result.agrees) == (None, False)


def test_without_rates_tokens_are_compared_and_amounts_are_not():
    result = LOG.against(plain_tokens(REQUESTS, amount=sums(REQUESTS)), rates=None)
    assert (result.agrees, result.total.unit, result.tokens) == (True, "tokens", None)
    assert any("amounts are not compared" in warning for warning in result.warnings)


def test_another_currency_is_refused():
    with pytest.raises(InputError, match="statement is in EUR and the rates are in USD"):
        LOG.against("date,amount\n2026-09,€5.00")


def test_a_log_without_providers_is_matched_by_model():
    result = Log(REQUESTS, provider=None).against(plain(sums(OPENAI)))
    assert (result.agrees, result.total.ours) == (True, total(OPENAI))


def test_a_cloud_bills_a_model_under_its_own_name():
    assert LOG.against(plain(sums(OPENAI)).replace("openai", "Azure OpenAI")).agrees


def test_the_same_model_from_another_provider_is_outside():
    cells = [cell("n", provider="openai"), cell("n", provider="azure")]
    result = check(cells, "date,provider,model,amount\n2026-09,OpenAI,n,2.00")
    assert result.agrees
    assert [part.provider for part in result.outside] == ["azure"]


@pytest.mark.parametrize(
    ("amounts", "agrees"),
    [
        (["100"], False),  # one amount cannot show that the column is in whole units
        (["100.4"], True),
        (["100.41"], False),
        (["100", "201", "301"], True),
        (["100", "200.8", "301.2"], False),
        (["100.40000000000001", "200.8", "301.2"], True),
        (["100.401", "200.8", "301.2"], False),
    ],
)
def test_the_tolerance_is_the_columns_precision(amounts, agrees):
    days = range(1, len(amounts) + 1)
    cells = [cell("m", Counts(day * MILLION), at=f"2026-09-1{day}T00:00") for day in days]
    rows = [f"2026-09-1{day},{amount}" for day, amount in zip(days, amounts, strict=True)]
    assert check(cells, "\n".join(["date,amount", *rows])).agrees == agrees


def test_records_without_a_time_need_the_users_date():
    cells, text = [cell("n", at=None)], "date,amount\n2026-09,2.00"
    assert "no time" in check(cells, text).outside[0].reason
    assert check(cells, text, date=date(2026, 9, 9)).agrees


def test_each_part_of_a_request_goes_to_its_own_model():
    both = cell("m")
    both.shares.append(Share("n", 0, Counts(MILLION)))
    assert check([both], "date,model,amount\n2026-09,m,100.40\n2026-09,n,2.00").agrees


def test_search_calls_are_compared_where_the_statement_puts_them():
    cells = [cell("m", Counts(MILLION, details={"web_searches": 500}))]
    assert check(cells, "date,model,amount\n2026-09,m,105.40").agrees
    assert check(cells, "date,model,amount\n2026-09,m,100.40\n2026-09,Web search,5.00").agrees


def test_unpriced_requests_that_the_statement_lacks_are_not_agreement():
    result = check([cell("n"), cell("x")], "date,model,amount\n2026-09,n,2.00")
    assert not result.agrees
    assert [(row.model, row.ours) for row in result.rows] == [("n", Decimal(2)), ("x", None)]
