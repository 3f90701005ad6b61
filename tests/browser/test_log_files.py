"""Dropped files of each kind, sound and unsound."""

import gzip
import os
import re
import shutil
import sqlite3
from contextlib import closing

import pytest
from playwright.sync_api import expect

from normalizer import read
from normalizer.counts import summed
from tests.browser.using import (
    LOG,
    OF_ONE,
    ONE,
    PRICED,
    RATES,
    STATEMENT,
    buckets,
    choose,
    drop,
    go_to,
    listed,
    narrow,
    press,
    verdict,
)
from tests.reading import test_workbooks as books
from tests.reading.test_archives import PACKED
from tools.lab import FIXTURES


def figures_of(records):
    return [f"{count:,}" for count in summed(records).buckets]


def test_a_folder_and_utf_16_files(empty, tmp_path):
    (tmp_path / "deep").mkdir()
    for name, text in {"deep/log.jsonl": LOG, "rates.csv": RATES, "bill.csv": STATEMENT}.items():
        (tmp_path / name).write_text(text, "utf-16")
    empty.get_by_label("Folder…", exact=True).set_input_files(tmp_path)
    verdict(empty).to_have_text(PRICED)
    listed(empty).to_contain_text([f"{tmp_path.name}/"])
    verdict(empty, "reconcile").to_contain_text("agrees")


@pytest.mark.parametrize("form", PACKED)
def test_a_packed_log(empty, form):
    choose(empty, "Files…", {"download": PACKED[form]})
    verdict(empty).to_contain_text("4 requests")


def test_the_workbook_reader_loads_with_the_first_workbook(open_page, host):
    page = open_page(service_workers="block")
    drop(page, {"log.jsonl": ONE})
    verdict(page).to_have_text(OF_ONE)
    assert not any(path.endswith("workbooks.pack") for path in host.requests)
    sheets = {"Log": books.LOG, "Rates": books.RATES, "Notes": [["Coût"]]}
    choose(page, "Add files…", {"all.xlsx": books.workbook(**sheets)})
    verdict(page).to_contain_text("1.13 plus unpriced")


def test_a_line_of_a_file_that_has_grown_asks_for_the_file_again(empty, tmp_path):
    (path := tmp_path / "log.jsonl").write_text(ONE + "{cut\n")
    empty.locator("input[type=file]").first.set_input_files(path)
    go_to(empty, "findings")
    path.write_text(ONE + "{cut\n" + LOG)
    os.utime(path, (0, path.stat().st_mtime + 5))
    press(empty, "log.jsonl:2")
    expect(empty.locator("#status")).to_contain_text("Drop the file again")
    empty.locator("input[type=file]").first.set_input_files(path)
    verdict(empty).to_contain_text("4 requests")


def test_times_without_an_offset_are_read_again_in_their_zone(opened):
    drop(opened, {"bare.jsonl": ONE.replace("12:00:00Z", "23:00:00")})
    verdict(opened).to_contain_text("to Sep 3")
    for zone, day in (("UTC-5", "to Sep 4"), ("", "to Sep 3")):
        narrow(opened, "Zone of bare times", zone)
        opened.keyboard.press("Enter")
        verdict(opened).to_contain_text(day)


def test_a_request_that_needs_its_neighbours_opens_as_it_was_counted(empty):
    folder = FIXTURES / "codex/sessions"
    empty.locator("input[webkitdirectory]").first.set_input_files(folder)
    go_to(empty, "requests").get_by_role("button").first.click()
    largest = max(read(folder), key=lambda record: record.total)
    buckets(empty).to_have_text(figures_of([largest]))
    expect(empty.locator("#answer .reading")).to_contain_text(largest.model)


@pytest.mark.parametrize(
    ("make", "section", "cause"),
    [
        (lambda: gzip.compress(ONE.encode() + b"\n" * 20_000)[:-8], "findings", "cut or damaged"),
        (lambda: gzip.compress(ONE.encode() + b" " * 50_000_000), "findings", "expands more than"),
        (lambda: (ONE + '{"text": "' + "x" * 100_000_000 + '"}').encode(), "report", "1 not usage"),
    ],
    ids=["cut gzip", "huge gzip", "long line"],
)
def test_a_fault_is_named_beside_what_could_be_read(empty, tmp_path, make, section, cause):
    (path := tmp_path / "log.jsonl").write_bytes(make())
    empty.locator("input[type=file]").first.set_input_files(path)
    verdict(empty).to_have_text(OF_ONE)
    expect(go_to(empty, section)).to_contain_text(cause)
    path.unlink()


@pytest.mark.parametrize(
    ("data", "cause"),
    [(b"%PDF" + bytes(range(256)) * 99, "binary"), (b"", "No request")],
    ids=["binary", "empty"],
)
def test_a_file_that_is_no_log_does_not_close_the_open_one(opened, data, cause):
    choose(opened, "Add files…", {"invoice.pdf": data})
    expect(opened.locator("#files-problem")).to_contain_text(cause)
    listed(opened).to_have_text(["log.jsonl", "Your own rows"])
    verdict(opened).to_have_text(PRICED)


def test_a_line_that_nests_too_deeply_does_not_stop_the_run(page):
    drop(page, {"log.jsonl": ONE + '{"a":' * 100_000 + "1" + "}" * 100_000})
    expect(page.locator("#log-headline")).to_contain_text("1 line unreadable")
    verdict(page).to_have_text(OF_ONE)


def test_an_array_that_nests_too_deeply_gets_a_message_and_no_total(page):
    drop(page, {"log.json": "[" + '{"a":' * 100_000 + "1" + "}" * 100_000 + "]"})
    expect(
        page.locator("#status, #files-problem").filter(has_text=re.compile("deeply|JSON"))
    ).to_be_visible()
    expect(page.locator("#workspace")).to_be_hidden()


def test_a_real_claude_code_folder_gives_what_was_billed(empty):
    empty.locator("input[webkitdirectory]").first.set_input_files(FIXTURES / "claude-code/projects")
    billed = list(read(FIXTURES / "claude-code/billed.jsonl"))
    verdict(empty).to_contain_text(f"{len(billed)} requests")
    buckets(empty).to_have_text(figures_of(billed))
    expect(empty.locator("#log-headline")).not_to_contain_text("warning")
    expect(empty.locator("#log-files")).to_contain_text("Claude Code")


def test_a_database_is_read_with_its_write_ahead_log(empty, tmp_path):
    path = shutil.copy(FIXTURES / "opencode/opencode.db", tmp_path)
    expected = figures_of(read(path))
    with closing(sqlite3.connect(path, isolation_level=None)) as program:
        program.executescript("""
            ALTER TABLE message RENAME TO later; PRAGMA journal_mode = WAL;
            ALTER TABLE later RENAME TO message;""")
        files = {file.name: file.read_bytes() for file in tmp_path.iterdir()}
    empty.locator("input[type=file]").first.set_input_files(
        [{"name": name, "mimeType": "", "buffer": data} for name, data in files.items()]
    )
    verdict(empty).to_contain_text("9 requests")
    buckets(empty).to_have_text(expected)
