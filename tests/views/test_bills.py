"""Reconciling, comparing and allocating, as the command and the page give them."""

import csv
import json

import pytest

from normalizer.errors import InputError
from normalizer.reading.spellings import read_amount
from normalizer.views.page.logs import Session
from normalizer.views.page.messages import Ask

RATES = "model,input,output,currency\ngpt-a,1,1,USD\n"
AZURE = "Date,MeterName,CostInBillingCurrency,BillingCurrency\n"
AZURE += "09/15/2026,a Inp,1.01,USD\n09/16/2026,a Inp,3.01,USD\n"


def line(day, squad, tokens, **tags):
    usage = {"prompt_tokens": tokens, "completion_tokens": 0}
    about = {"timestamp": f"2026-09-{day}T12:00:00Z", "provider": "azure", "model": "gpt-a"}
    return about | {"squad": squad, "currency": "coins", "zone": "b", "usage": usage} | tags


@pytest.fixture
def files(write_log):
    """The agents' requests triple, and nothing else changes."""
    calls = [(15, "chat", 1_000)] * 10 + [(15, "agents", 500_000)] * 2
    calls += [(16, "chat", 1_000)] * 10 + [(16, "agents", 500_000)] * 6
    write_log(*(line(*call, ticket=f"t{n}") for n, call in enumerate(calls)))
    write_log(RATES, name="rates.csv")
    write_log(AZURE, name="azure.csv")
    return "log.jsonl", "--rates", "rates.csv"


def on_the_invoice(session):
    while session.step(Ask("logs.step")).then:
        pass
    return session.show(Ask("logs.show", form={"tab": "reconcile"}))


@pytest.fixture
def page(files, tmp_path):
    session = Session()
    session.drop(Ask("logs.drop", folder=str(tmp_path)))
    reply = on_the_invoice(session)
    return session, reply


def saved(session, name, **form):
    text = session.save(Ask("logs.save", name, form)).download.text
    return list(csv.DictReader(text.splitlines()))


def test_without_a_grouping_a_tag_that_tells_another_story_is_named(run, files, page):
    found = json.loads(run("compare", *files, "--split", "2026-09-16", "--format", "json").stdout)
    story = "By squad, the main reason is more requests in squad agents (+$2.00)."
    assert found["headline"].endswith(story)
    assert ["Group by squad" in warning for warning in found["warnings"]] == [True]
    assert saved(page[0], "compare.csv", split="2026-09-16")[0]["verdict"] == found["headline"]


def test_a_tag_that_tells_the_same_story_or_does_not_last_is_not(run, files, write_log):
    sizes = {15: 1_000_000, 16: 2_000_000}
    write_log(*(line(d, s, sizes[d], release=f"v{d}") for d in sizes for s in "aabb"))
    found = json.loads(run("compare", *files, "--split", "2026-09-16", "--format", "json").stdout)
    assert (found["headline"].endswith("longer prompts (+$4.00)."), found["warnings"]) == (True, [])


def test_the_command_writes_a_sku_mapping_to_fill_in(run, files, tmp_path):
    command = "reconcile", *files, "--statement", "azure.csv"
    assert "--write-skus" in run(*command).stderr
    assert [run(*command, "--write-skus", "skus.csv").returncode for _ in range(2)] == [0, 2]
    assert run(*command, "--skus", "skus.csv").returncode == 2
    mapping = tmp_path / "skus.csv"
    mapping.write_text(mapping.read_text().replace("?", "gpt-a"))
    assert run(*command, "--skus", "skus.csv").returncode == 0


def test_the_page_offers_it_too(page, write_log):
    session, reply = page
    assert 'value="skus.csv"' in reply.regions["log-reconcile"]
    assert saved(session, "skus.csv") == [{"sku": "a Inp", "model": "?", "provider": ""}]
    path = write_log("sku,model,provider\na Inp,gpt-a,\n", name="later/skus.csv")
    session.drop(Ask("logs.drop", folder=str(path.parent)))
    html = on_the_invoice(session).regions["log-reconcile"]
    assert ("agrees" in html, 'value="skus.csv"' in html) == (True, False)


@pytest.mark.parametrize(
    ("text", "usual", "expected"),
    [
        ("€1000", "USD", (1000, "EUR")),
        ("1,000", "USD", (1000, "USD")),
        ("1.000 €", None, (1000, "EUR")),
        ("-1,234 GBP", "EUR", (-1234, "GBP")),
        ("$12,50", "CAD", (12.5, "CAD")),
        ("$5", "EUR", (5, "USD")),
        ("1000", None, (1000, None)),
    ],
)
def test_an_amount_keeps_its_currency(text, usual, expected):
    assert read_amount(text, usual) == expected


def test_an_amount_that_may_be_a_thousand_times_less_is_refused():
    with pytest.raises(InputError, match="ambiguous"):
        read_amount("$1.000")


def test_euros_are_shared_by_a_cost_in_dollars(run, files):
    text = run("allocate", *files, "--amount", "€1,000", "--by", "squad", "--basis", "cost").stdout
    assert text.splitlines()[-1].split() == ["Total", "$4.02", "100.00%", "€1,000.00"]


@pytest.mark.parametrize(
    ("command", "first", "totals"),
    [
        (
            ["reconcile", "--statement", "bill.csv"],
            "date,provider,model,measure,ours,theirs,gap,tolerance,agrees,cause,unpriced_requests,",
            {"total_ours": "4.02", "total_theirs": "5.55", "statement_files": "bill.csv"},
        ),
        (
            ["compare", "--split", "2026-09-16", "--by", "squad"],
            "squad,before,after,requests_before,requests_after,unpriced_requests,request volume,",
            {"total_before": "1.01", "total_after": "3.01", "later_first_day": "2026-09-16"},
        ),
        (
            ["allocate", "--amount", "9", "--by", "squad"],
            "squad,weight,share,amount,policy,",
            {"total_amount": "9"},
        ),
    ],
)
def test_a_saved_result_says_what_it_is_of(run, files, write_log, command, first, totals):
    write_log("date,amount\n2026-09-15,1.01\n2026-09-16,4.54\n", name="bill.csv")
    forms = ("csv", "json", "html")
    sheet, data, html = (
        run(*command, *files, "--zone=+02:00", "--format", f).stdout for f in forms
    )
    data = json.loads(data)
    facts = {"first_day": "2026-09-15", "last_day": "2026-09-16", "zone": "UTC+02:00"}
    facts |= {"currency": "USD", "verdict": data["verdict"]}
    assert sheet.startswith(first)
    for row in csv.DictReader(sheet.splitlines()):
        names = {"log_files": "log.jsonl", "rates_files": "rates.csv"}
        assert row.items() >= (facts | totals | names).items()
    assert data.items() >= facts.items()
    assert (data["inputs"]["log"], data["inputs"]["rates"]) == (["log.jsonl"], ["rates.csv"])
    assert "2026-09-15 to 2026-09-16, UTC+02:00. Log: log.jsonl. Rates: rates.csv." in html


def test_the_pages_example_finds_its_log_at_fault():
    session = Session()
    session.example(Ask("logs.example"))
    html = on_the_invoice(session).regions["log-reconcile"]
    assert ("$65.27 more than" in html, "The log is probably wrong" in html) == (True, True)


def test_a_tag_and_a_column_of_one_name_are_both_kept(page):
    form = {"amount": "9", "basis": "tokens", "split": "2026-09-16"}
    for name in ("allocate", "compare"):
        [row] = saved(page[0], f"{name}.csv", **form, **{f"{name}_by": "currency"})
        assert (row["tag_currency"], row["currency"]) == ("coins", "USD")
        [row] = saved(page[0], f"{name}.csv", **form, **{f"{name}_by": "zone"})
        assert (row["zone"], row["result_zone"]) == ("b", "UTC")


DAYS = "2026-09-15,gpt-a,,1.01\n2026-09-16,gpt-a,,3.01\n"


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        (DAYS.replace("3.01", "1.01\n2026-09-16,gpt-a-2026-01-01,,2.00"), "agrees"),
        ("2026-09-01 - 2026-09-30,gpt-a,,4.02\n", "agrees"),
        ("2026-09-01 - 2026-09-15,gpt-a,,4.02\n", "a range that is not one whole month"),
        (DAYS + "2026-09-16,,Overage,500.00\n", "unexplained"),
    ],
)
def test_a_statement_gets_no_invented_cause(run, files, write_log, rows, words):
    write_log("date,model,description,amount\n" + rows, name="bill.csv")
    done = run("reconcile", *files, "--statement", "bill.csv")
    assert words in (done.stdout + done.stderr).lower()


def test_a_vendors_own_bill_is_not_blamed_for_a_day_that_it_lacks(run, files, write_log):
    rows = "invoice,date,amount\nA,2026-09-14,0.00\nA,2026-09-16,3.01\n"
    done = run("reconcile", *files, "--statement", write_log(rows, name="bill.csv"))
    assert "The log is probably wrong" in done.stdout
