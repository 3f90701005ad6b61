"""The workspace: what a user does with open logs and statements."""

import csv
import json
import re

import pytest
from playwright.sync_api import expect

from tests.browser.using import (
    KEPT_FOR_OFFLINE,
    LOG,
    OF_ONE,
    ONE,
    PRICED,
    RATES,
    STATEMENT,
    UNPRICED,
    USAGE,
    box,
    buckets,
    choose,
    drop,
    go_to,
    line,
    listed,
    narrow,
    paste,
    press,
    saved,
    verdict,
)

WITH_ONE = "$37.50 plus unpriced from Sep 1 to Sep 3, 2026."
# Lets the test do something between two steps of reading, however quick the machine is.
HOLD_STEPS = """() => {
    const post = Worker.prototype.postMessage, held = [];
    Worker.prototype.postMessage = function (ask) {
        if (ask.message.action === "logs.step") held.push(() => post.call(this, ask));
        else post.call(this, ask);
    };
    window.release = (steps = Infinity) => {
        if (steps === Infinity) Worker.prototype.postMessage = post;
        for (const send of held.splice(0, steps)) send();
    };
}"""


@pytest.fixture
def reading(opened):
    """The page, in the middle of reading a second log."""
    opened.evaluate(HOLD_STEPS)
    drop(opened, {"one.jsonl": ONE})
    expect(opened.get_by_role("progressbar")).to_be_visible()
    return opened


def groups(page):
    return expect(page.locator(".groups tbody td:first-child"))


def test_a_log_is_regrouped_ranged_and_saved(opened):
    buckets(opened).to_have_text(["7,000,000", "3,000,000", "0", "3,000,000", "0"])
    opened.get_by_role("combobox", name="Group by").select_option("day")
    groups(opened).to_have_text(["2026-09-01", "2026-09-02"])
    rows = csv.DictReader(saved(opened, "report.csv").splitlines())
    assert [(row["day"], row["cost"]) for row in rows] == [
        ("2026-09-01", "13.5"),
        ("2026-09-02", "24"),
    ]
    records = csv.DictReader(saved(opened, "records.csv").splitlines())
    assert [row["cost"] for row in records] == ["13.5", "18", "6"]
    assert "Generative AI" in (chargeback := saved(opened, "report.focus.csv"))
    assert saved(opened, "report.focus.csv") == chargeback
    assert json.loads(saved(opened, "report.json"))["total"]["cost"] == "37.5"
    narrow(opened, "From", "2026-09-02")
    verdict(opened).to_have_text("$24.00 on Sep 2, 2026.")
    narrow(opened, "Days in zone", "UTC+13")
    verdict(opened).to_have_text("$37.50 from Sep 2 to Sep 3, 2026.")
    narrow(opened, "Only where", "team!=search")
    verdict(opened).to_have_text("$6.00 on Sep 3, 2026.")
    expect(opened.locator("#scope summary")).to_contain_text("UTC+13, team!=search")
    narrow(opened, "Days in zone", "UTC")


def test_clicks_filter_sort_and_drill_down_and_back_undoes_each(opened):
    day = opened.get_by_role("button", name="2026-09-02: $24.00, support $6.00, search $18.00")
    day.focus()
    expect(opened.locator(".tip:visible")).to_contain_text("$18.00")
    expect(opened.locator(".levels span")).to_have_text(["$30", "$20", "$10", "$0"])
    day.press("Enter")
    verdict(opened).to_have_text("$24.00 on Sep 2, 2026, and search took 75% of it.")
    press(opened, "support")
    verdict(opened).to_have_text("$6.00 on Sep 2, 2026.")
    expect(go_to(opened, "requests").locator("[data-label=Cost]")).to_have_text(["$6.00"])
    press(opened, "Open log.jsonl:3")
    buckets(opened).to_have_text(["2,000,000", "0", "0", "1,000,000", "0"])
    opened.go_back()
    press(opened, "Remove the filter team = support")
    expect(opened.locator("#log-requests [data-label=Cost]")).to_have_text(["$18.00", "$6.00"])
    for _ in range(4):
        opened.go_back()
    verdict(opened).to_have_text(PRICED)
    opened.get_by_label("Then by").select_option("model")
    groups(opened).to_have_text(["search", "gpt-a", "support", "gpt-b"])
    press(opened, "Show tokens")
    expect(opened.locator(".chart b").first).to_have_text("Tokens per day")


def test_files_are_added_listed_and_removed(opened):
    drop(opened, {"one.jsonl": ONE})
    verdict(opened).to_have_text(WITH_ONE)
    drop(opened, {"one.jsonl": line(4, "search", "gpt-b", 1_000_000, 0, 0)})
    listed(opened).to_have_text(["log.jsonl", "one.jsonl", "(2) one.jsonl", "Your own rows"])
    verdict(opened).to_contain_text("$38.50 plus unpriced")
    expect(opened.locator("#files-problem")).to_contain_text("both count")
    drop(opened, {"log.jsonl": line(5, "search", "gpt-b", 2_000_000, 0, 0) + LOG})
    verdict(opened).to_contain_text("$40.50 plus unpriced")
    expect(opened.locator("#status")).to_contain_text("takes its place")
    expect(opened.locator("#log-files")).to_contain_text("Your own format · 4 requests")
    press(opened, "Remove log.jsonl")
    press(opened, "Remove one.jsonl")
    verdict(opened).to_have_text("$1.00 on Sep 4, 2026.")


def test_statements_are_added_and_a_wrong_one_can_be_removed(opened):
    head, first, second = STATEMENT.splitlines(keepends=True)
    drop(opened, {"page-1.csv": head + first})
    drop(opened, {"page-2.csv": head + second})
    expect(opened.locator("#to-reconcile")).to_have_text("Invoice agrees")
    press(opened, "search")
    verdict(opened, "reconcile").to_contain_text("agrees")
    choose(opened, "SKU mapping", {"skus.csv": "colour,size\nred,3\n"})
    expect(opened.locator("#log-reconcile")).to_contain_text("Cannot use this")
    press(opened, "Remove skus.csv")
    press(opened, "Remove page-1.csv")
    drop(opened, {"page-1.csv": head + first.replace("13.50", "19.50")})
    expect(opened.locator("#to-reconcile")).to_have_text("Invoice +$6.00")
    verdict(opened, "reconcile").to_contain_text("cache counted twice")
    choose(opened, "Add a statement", {"bill.csv": "colour,size\nred,3\n"})
    expect(opened.locator("#log-reconcile")).to_contain_text("Columns found: colour, size")


def test_a_statement_of_token_counts_is_not_added_to_the_log(opened):
    counts = "date,input_fresh,input_cache_read,output_visible\n2026-09,7000000,3000000,3000000\n"
    drop(opened, {"tokens.csv": counts})
    verdict(opened, "reconcile").to_contain_text("agrees")
    verdict(opened).to_have_text(PRICED)


def test_periods_logs_and_models_are_compared_and_a_cost_is_shared(opened):
    go_to(opened, "compare")
    opened.get_by_label("Before and after").fill("2026-09-02")
    verdict(opened, "compare").to_contain_text("rose by $10.50 (77.8%), from $13.50 to $24.00")
    choose(opened, "later log", {"log.jsonl": LOG * 2 + "{cut\n"})
    verdict(opened, "compare").to_contain_text("from $37.50 to $75.00")
    press(opened, "(2) log.jsonl:7")
    expect(box(opened)).to_have_value("{cut")
    opened.go_back()
    press(opened, "Remove (2) log.jsonl")
    expect(opened.locator("#log-compare")).to_be_empty()
    go_to(opened, "migrate")
    opened.get_by_label("The same traffic on").fill("gpt-b")
    verdict(opened, "migrate").to_contain_text("$37.50 would be $19.30")
    shares = go_to(opened, "allocate").locator("[data-label=Amount]")
    opened.get_by_label("Amount").fill("130")
    expect(shares).to_have_text(["$100.00", "$30.00", "$130.00"])


def test_the_example_tells_its_story_and_keeps_apart_from_the_users_files(opened):
    for leave in (
        lambda: press(opened, "Back to my own files"),
        lambda: drop(opened, {"b.csv": STATEMENT}),
    ):
        press(opened, "One request")
        press(opened, "A month with a migration")
        verdict(opened).to_contain_text("$311.71")
        verdict(opened, "compare").to_contain_text("from $106.87 to $204.85")
        expect(opened.get_by_label("later log")).to_be_hidden()
        verdict(opened, "reconcile").to_contain_text("$65.27 more than the log's $311.71")
        report = saved(opened, "reconcile.html")
        assert "the rates are invented" in report
        assert "<script" not in report
        leave()
        verdict(opened).to_have_text(PRICED)
    listed(opened).to_have_text(["log.jsonl", "Your own rows", "b.csv"])


def test_every_flagged_line_opens_and_the_keyboard_finds_the_way_back(empty):
    flagged = [line(3, "search", "other", 50, 70, n) for n in range(1, 100)]
    drop(empty, {"a:b.jsonl": ONE + "".join(flagged)})
    empty.get_by_role("button", name=re.compile("warning")).press("Enter")
    empty.get_by_role("button", name="Last").press("Enter")
    empty.get_by_role("button", name="a:b.jsonl:100").press("Enter")
    buckets(empty).to_have_text(["0", "70", "0", "99", "0"])
    expect(box(empty)).to_have_value(flagged[-1].strip())
    empty.keyboard.press("Enter")
    expect(empty.get_by_role("button", name="a:b.jsonl:100")).to_be_visible()
    buckets(empty).to_have_count(0)
    expect(empty.locator("#to-findings")).to_be_focused()
    drop(empty, {"b.jsonl": ONE + "{cut\n"})
    expect(empty.get_by_role("button", name="b.jsonl:2", exact=True)).to_be_visible()


def test_a_paste_while_a_log_is_read_keeps_its_answer(reading):
    press(reading, "One request")
    paste(reading, USAGE)
    buckets(reading).to_have_text(["731", "9", "0", "7", "0"])
    reading.evaluate("release()")
    listed(reading).to_have_count(3)
    buckets(reading).to_have_text(["731", "9", "0", "7", "0"])
    press(reading, "Logs")
    verdict(reading).to_have_text(WITH_ONE)


@pytest.mark.parametrize("steps", [0, 1], ids=["at once", "during the last sums"])
def test_cancelling_leaves_the_open_log(reading, steps):
    reading.evaluate(f"release({steps}); document.querySelector('#reading button').click()")
    expect(reading.locator("#status")).to_contain_text("Cancelled")
    reading.evaluate("release()")
    reading.get_by_label("Then by").select_option("model")
    groups(reading).to_have_count(4)
    verdict(reading).to_have_text(PRICED)


def test_files_dropped_while_a_log_is_read_go_with_it(reading):
    bill = "date,input_fresh,output_visible\n2026-09,7000057,3000006\n"
    drop(reading, {"two.jsonl": line(4, "search", "other", 7, 0, 1), "bill.csv": bill})
    reading.evaluate("release()")
    listed(reading).to_have_count(5)
    verdict(reading, "reconcile").to_contain_text("agrees")


def test_only_a_tag_with_a_value_for_every_line_is_set_aside(empty):
    lines = (
        line(
            3, f"t{n % 30}", "m", 50, 0, 5, customer=n // 30 % 40, feature=n // 1200, ticket=f"x{n}"
        )
        for n in range(30_000)
    )
    drop(empty, {"log.jsonl": "".join(lines)})
    verdict(empty).to_have_text("30,000 requests: 1,500,000 tokens in, 150,000 out.")
    expect(empty.locator("#log-files")).to_contain_text("the command can: ticket")
    for tag, count in (("team", 30), ("customer", 40), ("feature", 25)):
        empty.get_by_label("Group by").select_option(tag)
        groups(empty).to_have_count(count)


def test_markup_in_names_stays_text(empty):
    mark = "\"'><img src=x onerror=alert(1)>"
    drop(empty, {f"{mark}.jsonl": line(3, mark, mark, 50, 70, 5, **{mark: "=1+1"})})
    listed(empty).to_have_text([f"{mark}.jsonl"])
    expect(empty.locator("#rates input.model")).to_have_value(mark)
    empty.get_by_label("Then by").select_option(mark)
    press(empty, "=1+1")
    expect(empty.locator(".chip")).to_have_text([f"team = {mark} ✕", f"{mark} = =1+1 ✕"])
    assert "<img" not in saved(empty, "report.html")
    assert ",'=1+1," in saved(empty, "report.csv")
    for section in ("requests", "findings"):
        expect(go_to(empty, section)).to_contain_text(mark)
        expect(empty.locator("img")).to_have_count(0)


def test_after_a_crash_no_figure_stays_and_the_page_works_again(page):
    drop(page, {"log.jsonl": LOG})
    verdict(page).to_have_text(UNPRICED)
    page.workers[0].evaluate("setTimeout(() => { throw new Error('out of memory') })")
    expect(page.locator("#status")).to_contain_text("Python stopped unexpectedly")
    buckets(page).to_have_count(0)
    listed(page).to_have_count(0)
    drop(page, {"one.jsonl": ONE})
    verdict(page).to_have_text(OF_ONE)
    expect(page.locator("#status")).to_be_empty()


def test_every_feature_works_offline_after_one_visit(page, host):
    page.evaluate(KEPT_FOR_OFFLINE)
    host.stop()
    page.reload()
    expect(page.locator("html")).to_have_attribute("data-self-test", "pass")
    paste(page, USAGE)
    page.get_by_label("another number").fill("740")
    expect(page.locator("#shown-reply")).to_contain_text("740 is right")
    press(page, "A month with a migration")
    verdict(page, "allocate").to_have_text("$1,000.00, shared among 3 groups.")
    drop(page, {"log.jsonl": LOG, "rates.csv": RATES, "bill.csv": STATEMENT})
    verdict(page).to_have_text(PRICED)
    verdict(page, "reconcile").to_contain_text("agrees")
    narrow(page, "Days in zone", "Pacific/Auckland")
    go_to(page, "compare")
    page.get_by_label("Before and after").fill("2026-09-03")
    verdict(page, "compare").to_contain_text("from $13.50 to $24.00")
    assert "$24.00" in saved(page, "compare.html")
