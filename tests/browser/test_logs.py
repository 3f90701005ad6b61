"""Dropped logs and statements, sound and unsound."""

import gzip
import re
import shutil
import sqlite3
from contextlib import closing

import pytest
from playwright.sync_api import expect

from normalizer import read
from normalizer.counts import summed
from tests.browser.using import (
    KEPT_FOR_OFFLINE,
    LOG,
    PRICED,
    RATES,
    STATEMENT,
    UNPRICED,
    USAGE,
    box,
    buckets,
    choose,
    drop,
    line,
    paste,
    press,
    saved,
    settled,
    verdict,
)
from tools.lab import FIXTURES

ONE = line(3, "search", "other", 50, 0, 5)
OF_ONE = "1 request: 50 tokens in, 5 out."
# Lets the test do something between two steps of reading, however quick the machine is.
HOLD_STEPS = """() => {
    const post = Worker.prototype.postMessage, held = [];
    Worker.prototype.postMessage = function (ask) {
        if (ask.message.action === "logs.step") held.push(() => post.call(this, ask));
        else post.call(this, ask);
    };
    window.release = () => {
        Worker.prototype.postMessage = post;
        for (const send of held) send();
    };
}"""


@pytest.fixture
def opened(shared):
    press(shared, "Cache dropped")
    drop(shared, {"log.jsonl": LOG, "rates.csv": RATES})
    verdict(shared).to_have_text(PRICED)
    return shared


@pytest.fixture
def reading(opened):
    """The page, in the middle of reading a second log."""
    opened.evaluate(HOLD_STEPS)
    drop(opened, {"one.jsonl": ONE})
    expect(opened.get_by_role("progressbar")).to_be_visible()
    return opened


def test_a_log_is_regrouped_ranged_and_saved(opened):
    buckets(opened).to_have_text(["7,000,000", "3,000,000", "0", "3,000,000", "0"])
    opened.get_by_role("combobox", name="Group by").select_option("day")
    expect(opened.locator("#log-report [data-label=day]").first).to_have_text("2026-09-01")
    assert saved(opened, "report.csv").splitlines()[1:] == [
        "2026-09-01,1,1000000,3000000,0,1000000,0,13.5,0,USD",
        "2026-09-02,2,6000000,0,0,2000000,0,24,0,USD",
    ]
    opened.get_by_label("From", exact=True).fill("2026-09-02")
    verdict(opened).to_have_text("2 requests: 6,000,000 tokens in, 2,000,000 out, costing $24.00.")


def test_statements_are_reconciled(opened):
    drop(opened, {"bill.csv": STATEMENT})
    verdict(opened, "reconcile").to_contain_text("agrees")
    rate = opened.get_by_label("output of gpt-b")
    rate.fill("5")
    verdict(opened, "reconcile").to_contain_text("$1.00 less")
    rate.fill("4")
    drop(opened, {"bill.csv": STATEMENT.replace("13.50", "19.50").replace("amount", "cost")})
    verdict(opened, "reconcile").to_contain_text("cache counted twice")
    verdict(opened, "reconcile").to_contain_text("$6.00")
    choose(opened, "Load a statement", {"bill.csv": "colour,size\nred,3\n"})
    expect(opened.locator("#log-reconcile")).to_contain_text("Columns found: colour, size")
    verdict(opened).to_have_text(PRICED)


def test_a_statement_of_token_counts_is_not_added_to_the_log(opened):
    counts = "date,input_fresh,input_cache_read,output_visible\n2026-09,7000000,3000000,3000000\n"
    drop(opened, {"log.jsonl": LOG, "tokens.csv": counts})
    verdict(opened, "reconcile").to_contain_text("agrees")
    verdict(opened).to_have_text(PRICED)


def test_periods_and_logs_are_compared_and_a_cost_is_shared(opened):
    opened.get_by_label("Before and after").fill("2026-09-02")
    verdict(opened, "compare").to_contain_text("rose by $10.50 (77.8%), from $13.50 to $24.00")
    choose(opened, "later log", {"log.jsonl": LOG * 2 + "{cut\n"})
    verdict(opened, "compare").to_contain_text("from $37.50 to $75.00")
    opened.get_by_label("Amount").fill("130")
    expect(opened.locator("#log-allocate [data-label=Amount]")).to_have_text(
        ["$100.00", "$30.00", "$130.00"]
    )
    press(opened, "later/log.jsonl:7")
    expect(box(opened)).to_have_value("{cut")


def test_the_example_month_tells_the_whole_story(shared):
    press(shared, "A month with a migration")
    verdict(shared).to_contain_text("2,466 requests")
    verdict(shared, "reconcile").to_contain_text("$65.27 more than the log's $311.71")
    verdict(shared, "compare").to_contain_text("from $106.87 to $204.85")
    report = saved(shared, "reconcile.html")
    assert "the rates are invented" in report
    assert "<script" not in report
    expect(shared.get_by_label("later log")).to_be_hidden()


def test_a_folder_and_utf_16_files(shared, tmp_path):
    (tmp_path / "deep").mkdir()
    for name, text in {"deep/log.jsonl": LOG, "rates.csv": RATES, "bill.csv": STATEMENT}.items():
        (tmp_path / name).write_text(text, "utf-16")
    shared.get_by_label("Folder…").set_input_files(tmp_path)
    expect(shared.locator("#log-source")).to_contain_text("deep/log.jsonl")
    verdict(shared).to_have_text(PRICED)
    verdict(shared, "reconcile").to_contain_text("agrees")


def test_a_flagged_line_opens_and_the_keyboard_finds_the_way_back(shared):
    flagged = line(3, "search", "other", 50, 70, 5)
    drop(shared, {"a:b.jsonl": ONE + flagged})
    shared.get_by_role("button", name="a:b.jsonl:2").press("Enter")
    buckets(shared).to_have_text(["0", "70", "0", "5", "0"])
    expect(box(shared)).to_have_value(flagged.strip())
    shared.keyboard.press("Enter")
    verdict(shared).to_have_text("2 requests: 120 tokens in, 10 out.")
    buckets(shared).to_have_count(5)
    expect(shared.get_by_role("combobox", name="Group by")).to_be_focused()


def test_a_paste_while_a_log_is_read_keeps_its_answer(reading):
    paste(reading, USAGE)
    buckets(reading).to_have_text(["731", "9", "0", "7", "0"])
    reading.evaluate("release()")
    settled(reading)
    buckets(reading).to_have_text(["731", "9", "0", "7", "0"])
    press(reading, "← Back to the log")
    verdict(reading).to_have_text(OF_ONE)


def test_cancelling_leaves_the_open_log(reading):
    press(reading, "Cancel")
    expect(reading.locator("#status")).to_contain_text("Cancelled")
    reading.evaluate("release()")
    reading.get_by_role("combobox", name="Group by").select_option("model")
    settled(reading)
    verdict(reading).to_have_text(PRICED)


def test_a_second_drop_takes_the_place_of_the_first(reading):
    drop(reading, {"two.jsonl": ONE * 2})
    reading.evaluate("release()")
    verdict(reading).to_have_text("2 requests: 100 tokens in, 10 out.")


def test_a_statement_dropped_while_a_log_is_read_goes_with_that_log(reading):
    drop(reading, {"bill.csv": "date,input_fresh,output_visible\n2026-09-03,50,5\n"})
    reading.evaluate("release()")
    verdict(reading).to_have_text(OF_ONE)
    verdict(reading, "reconcile").to_contain_text("agrees")


def test_a_tag_with_a_value_for_every_line_is_set_aside(shared):
    lines = (line(3, f"t{n % 2}", "other", 50, 0, 5, ticket=f"x{n}") for n in range(24_000))
    drop(shared, {"log.jsonl": "".join(lines)})
    verdict(shared).to_have_text("24,000 requests: 1,200,000 tokens in, 120,000 out.")
    expect(shared.locator("#log-source")).to_contain_text("the command can: ticket.")
    expect(shared.locator("#log-report [data-label=team]")).to_have_text(["t0", "t1", "Total"])


def test_markup_in_names_stays_text(shared):
    mark = "\"'><img src=x onerror=alert(1)>"
    drop(shared, {f"{mark}.jsonl": line(3, mark, mark, 50, 70, 5, **{mark: "=1+1"})})
    expect(shared.locator("#log-source")).to_contain_text(mark)
    expect(shared.locator("#rates input.model")).to_have_value(mark)
    shared.get_by_label("Then by").select_option(mark)
    expect(shared.locator("#log-report tbody td").nth(1)).to_have_text("=1+1")
    expect(shared.locator("img")).to_have_count(0)
    assert "<img" not in saved(shared, "report.html")
    assert ",'=1+1," in saved(shared, "report.csv")


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: gzip.compress(ONE.encode() + b"\n" * 20_000)[:-8], "cut or damaged"),
        (lambda: gzip.compress(ONE.encode() + b" " * 50_000_000), "expands more than"),
        (lambda: (ONE + '{"text": "' + "x" * 100_000_000 + '"}').encode(), "1 not usage"),
    ],
    ids=["cut gzip", "huge gzip", "long line"],
)
def test_a_fault_is_named_beside_what_could_be_read(opened, tmp_path, make, cause):
    (path := tmp_path / "log.jsonl").write_bytes(make())
    opened.get_by_label("Files…").set_input_files(path)
    verdict(opened).to_have_text(OF_ONE)
    expect(opened.locator("#log-report")).to_contain_text(cause)
    path.unlink()


@pytest.mark.parametrize(
    ("data", "cause"),
    [(b"%PDF" + bytes(range(256)) * 99, "binary"), (b"", "No request")],
    ids=["binary", "empty"],
)
def test_a_file_that_is_no_log_does_not_close_the_open_one(opened, data, cause):
    choose(opened, "Files…", {"invoice.pdf": data})
    expect(opened.locator("#files-problem")).to_contain_text(cause)
    expect(opened.locator("#log-source")).to_have_text("Log: log.jsonl.")
    verdict(opened).to_have_text(PRICED)


def test_after_a_crash_no_figure_stays_and_the_page_works_again(page):
    drop(page, {"log.jsonl": LOG})
    verdict(page).to_have_text(UNPRICED)
    page.workers[0].evaluate("setTimeout(() => { throw new Error('out of memory') })")
    expect(page.locator("#status")).to_contain_text("Python stopped unexpectedly")
    buckets(page).to_have_count(0)
    expect(page.locator("#log")).to_be_hidden()
    drop(page, {"one.jsonl": ONE})
    verdict(page).to_have_text(OF_ONE)
    expect(page.locator("#status")).to_be_empty()


def test_a_line_that_nests_too_deeply_does_not_stop_the_run(page):
    drop(page, {"log.jsonl": ONE + '{"a":' * 100_000 + "1" + "}" * 100_000})
    expect(page.locator("#log-report")).to_contain_text("1 unreadable, and missing from the totals")
    verdict(page).to_have_text(OF_ONE)


def test_an_array_that_nests_too_deeply_gets_a_message_and_no_total(page):
    drop(page, {"log.json": "[" + '{"a":' * 100_000 + "1" + "}" * 100_000 + "]"})
    expect(
        page.locator("#status, #answer").filter(has_text=re.compile("deeply|JSON"))
    ).to_be_visible()
    expect(page.locator("#log")).to_be_hidden()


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
    verdict(page, "reconcile").to_contain_text("agrees")
    page.get_by_label("Days in zone").fill("Pacific/Auckland")
    page.get_by_label("Before and after").fill("2026-09-03")
    verdict(page, "compare").to_contain_text("from $13.50 to $24.00")
    assert PRICED in saved(page, "report.html")


def figures_of(records):
    return [f"{count:,}" for count in summed(records).buckets]


def test_a_real_claude_code_folder_gives_what_was_billed(shared):
    shared.locator("input[webkitdirectory]").set_input_files(FIXTURES / "claude-code/projects")
    billed = list(read(FIXTURES / "claude-code/billed.jsonl"))
    verdict(shared).to_contain_text(f"{len(billed)} requests")
    buckets(shared).to_have_text(figures_of(billed))
    expect(shared.locator("#log-report .warning")).to_have_count(0)


def test_a_database_is_read_with_its_write_ahead_log(shared, tmp_path):
    path = shutil.copy(FIXTURES / "opencode/opencode.db", tmp_path)
    expected = figures_of(read(path))
    with closing(sqlite3.connect(path, isolation_level=None)) as program:
        program.executescript("""
            ALTER TABLE message RENAME TO later; PRAGMA journal_mode = WAL;
            ALTER TABLE later RENAME TO message;""")
        files = {file.name: file.read_bytes() for file in tmp_path.iterdir()}
    shared.locator("input[type=file]").first.set_input_files(
        [{"name": name, "mimeType": "", "buffer": data} for name, data in files.items()]
    )
    verdict(shared).to_contain_text("9 requests")
    buckets(shared).to_have_text(expected)
