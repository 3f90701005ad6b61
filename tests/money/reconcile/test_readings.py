"""Statements as people keep them: their totals, labels and dates, and what is said of a gap."""

from dataclasses import replace
from datetime import date
from decimal import Decimal

import pytest

from normalizer.errors import InputError
from normalizer.money.period import Period
from normalizer.money.statements.names import names_charge
from tests.money.months import START, Log, Request, causes, month, plain, planted, sums


def log_of(*costs):
    """Each is a day of September 2026, or a later or earlier one, and its cost in dollars."""
    return Log([Request(START + (day - 1) * 86_400, "gpt-a", n * 400_000) for day, n in costs])


LOG = log_of((14, 10), (15, 20), (16, 30))
HEADER = "Date,Provider,Description,Amount\n"
BILL = HEADER + "".join(f"2026-09-{14 + n},OpenAI,API,{10 + 10 * n}.00\n" for n in range(3))


def test_a_total_is_skipped_and_named_and_a_charge_that_says_total_is_not():
    result = LOG.against(BILL + ",,Grand total,60.00\n")
    assert (result.agrees, result.warnings) == (True, [])
    assert result.notes == ["file0, line 5 (Grand total): left out as the sum of other rows."]
    result = LOG.against(BILL + "2026-09-16,OpenAI,Total overage charge,500.00\n")
    assert (result.agrees, result.total.theirs, result.notes) == (False, 560, [])


def test_a_dated_total_that_is_no_sum_counts_with_a_warning():
    result = LOG.against(BILL + "2026-09-16,OpenAI,Total,61.00\n")
    assert result.total.theirs == 121
    assert "line 5 (Total): counted, because it is not the sum" in result.warnings[0]


@pytest.mark.parametrize("label", ["Support bot", "Credit Risk", "Tax helper 2", "Storage team"])
def test_a_teams_name_is_not_a_charge(label):
    assert not names_charge(label)
    result = LOG.against(BILL.replace("API,20.00", f"{label},27.77"))
    assert (result.total.causes, result.total.unexplained) == ([], Decimal("7.77"))


@pytest.mark.parametrize(
    "label",
    [
        "Sales tax (CA)",
        "VAT 20%",
        "Credit for outage",
        "Support plan",
        "Support",
        "Storage Sept 2026",
    ],
)
def test_a_charge_is_still_one(label):
    result = LOG.against(BILL + f"2026-09-16,OpenAI,{label},4.00\n")
    assert causes(result.total) == {("non-token-lines", "openai"): 4}


@pytest.mark.parametrize(
    "rows",
    [
        ["Customer Support,30.00"],
        ["Tax,30.00"],
        ["Tax,12.00", "Credit,18.00"],
        ["API,5.00", "Support,25.00"],
    ],
)
def test_the_log_shows_that_a_charges_name_is_a_teams(rows):
    text = BILL.rpartition("2026-09-16")[0] + "".join(f"2026-09-16,OpenAI,{r}\n" for r in rows)
    result = LOG.against(text)
    assert (result.agrees, result.total.theirs) == (True, 60)
    assert "is read as usage" in result.notes[0]


def test_a_team_called_support_beside_a_real_gap_and_real_tax():
    result = LOG.against(BILL.replace("API,20.00", "Support,21.37") + "2026-09-15,OpenAI,Tax,6\n")
    assert causes(result.total) == {("non-token-lines", "openai"): 6}
    assert result.total.unexplained == Decimal("1.37")


@pytest.mark.parametrize("lost", ["2026-09-14", "2026-09-16"])
def test_a_missing_first_or_last_day_is_not_agreement(lost):
    result = LOG.against("".join(row for row in BILL.splitlines(True) if lost not in row))
    assert (result.agrees, result.total.agrees, "agrees" in result.verdict) == (False,) * 3
    [left] = result.outside
    assert (left.left_over, left.cost) == (True, 60 - result.total.theirs)
    assert f"1 more request (${left.cost:.2f})" in result.verdict


def test_other_months_and_days_outside_the_users_range_are_not_left_over():
    assert log_of((0, 5), (14, 10), (15, 20), (16, 30), (31, 5)).against(BILL).agrees
    short = BILL.rpartition("2026-09-16")[0]
    assert LOG.against(short, period=Period(until=date(2026, 9, 16))).agrees


def test_token_counts_that_stop_short_of_the_amounts_are_not_agreement():
    result = LOG.against(BILL, "date,provider,input_fresh\n2026-09-14,openai,4000000")
    assert (result.agrees, result.total.agrees, result.tokens.agrees) == (False, True, False)
    assert "2 more requests" in result.verdict


@pytest.mark.parametrize(
    "text",
    [
        "Invoice Date,Vendor,Total\nSep-26,OpenAI,$60.00",
        "Month,Total (USD)\nSept '26,60",
        "Month,Total\n26-Sep,60",
        "date,amount\n2026-09-30,60",
        "date,amount\n2026-09-01,60",
        "date,amount\n01/09/2026,60",
        "date,amount\n09/01/2026,60",
        "Invoice date,Supplier,Amount due\n2026-10-03,OpenAI,60",
        "date,amount\n14-Sep,10\n15-Sep,20\n16-Sep,30",
        "date,amount\nSep-14,10\nSep-15,20\nSep-16,30",
    ],
)
def test_dates_and_headings_as_spreadsheets_have_them(text):
    result = LOG.against(text)
    assert (result.agrees, result.total.ours, result.warnings) == (True, 60, [])
    assert "is read as" in result.notes[0]


def test_months_dated_on_their_last_day_or_invoiced_in_the_next():
    log = log_of((-5, 7), (14, 10), (30, 20), (33, 1))
    for text in ("date,amount\n2026-08-31,7\n2026-09-30,30", "Invoice date,Total\n1 Oct 2026,30"):
        assert log.against(text).agrees


def test_one_day_stays_a_day_where_the_log_says_so():
    log, text = log_of((14, 10), (30, 20)), "date,amount\n2026-09-30,20"
    assert [(row.date, row.agrees) for row in log.against(text).rows] == [("2026-09-30", True)]
    assert log.against(text, period=Period(since=date(2026, 9, 30))).agrees


def test_an_invoices_tax_column_is_taken_out_of_its_total():
    result = LOG.against("Invoice Date,Subtotal,VAT,Total\nSep-26,60.00,12.00,72.00")
    assert (causes(result.total), result.total.unexplained) == ({("non-token-lines", None): 12}, 0)


def test_day_order_is_settled_by_the_log_or_refused():
    for text in ("02/09/2026,5\n03/09/2026,6", "9/2/26,5\n9/3/26,6"):
        assert log_of((2, 5), (3, 6)).against(f"date,amount\n{text}").agrees
    for log in (log_of((10, 5), (39, 5)), log_of((100, 5))):
        with pytest.raises(InputError, match="'09/10/2026' is ambiguous: it could be 2026-10-09"):
            log.against("date,amount\n09/10/2026,5")


@pytest.mark.parametrize(("days", "only_fits"), [(1, True), (3, True), (4, False)])
def test_a_cause_on_three_rows_or_fewer_only_fits(days, only_fits):
    requests, by = month(days=days, each_day=200), ("date", "provider")
    billed, _ = planted(requests, "reasoning-dropped", "google")
    result = Log(requests).against(plain(sums(billed, by), by))
    assert [cause.only_fits for cause in result.total.causes] == [only_fits]
    assert ("gap fits" in result.verdict, "explained" in result.verdict) == (
        only_fits,
        not only_fits,
    )


@pytest.mark.parametrize(
    ("amount", "hints"), [("51.00", ["15% less"]), ("72.00", ["20% more"]), ("51.13", [])]
)
def test_one_line_that_is_a_round_percentage_off(amount, hints):
    result = LOG.against(f"date,amount\n2026-09,{amount}")
    assert result.total.causes == []
    assert [warning[17:25] for warning in result.warnings] == hints


REQUESTS = [request for request in month(days=8) if request.provider == "openai"]


def vendors_own(billed):
    days = sums(billed, ["date"])
    return "start_time,amount_value\n" + "".join(f"{day},{n:.4f}\n" for (day,), n in days.items())


@pytest.mark.parametrize(
    ("code", "suspect"),
    [
        ("cache-counted-twice", "log"),
        ("duplicates-counted", "log"),
        ("tier-ignored", "log"),
        ("cache-priced-as-input", "rates"),
    ],
)
def test_a_vendors_own_bill_is_never_the_one_to_mend(code, suspect):
    billed, amount = planted(REQUESTS, code, "openai")
    result = Log(REQUESTS).against(vendors_own(billed))
    [cause] = result.total.causes
    assert (cause.code, cause.side, cause.amount) == (code, "log", amount)
    assert result.probably_wrong == cause.probably_wrong == suspect
    [typed] = Log(REQUESTS).against(plain(sums(billed))).total.causes
    assert typed.probably_wrong == "statement"
    assert typed.fix.endswith(f"If it is the vendor's own bill, it is right: {cause.fix}")


def test_against_a_vendors_bill_a_log_that_counts_twice_is_named():
    logged, amount = planted(REQUESTS, "reasoning-counted-twice", "openai")
    result = Log(logged).against(vendors_own(REQUESTS))
    assert causes(result.total) == {("reasoning-counted-twice", "openai"): -amount}


def test_an_unexplained_gap_says_where_to_look():
    billed = [*REQUESTS, replace(REQUESTS[0], fresh=7_654_321)]
    result = Log(REQUESTS).against(vendors_own(billed))
    assert (result.total.causes, result.probably_wrong) == ([], "log")
    assert "look in the log for calls that it lacks" in result.advice
    assert Log(REQUESTS).against(plain(sums(billed))).probably_wrong is None
