"""Logs, rate tables and statements in workbooks."""

import io
import json
import re
import zipfile
from datetime import date, datetime

import pytest
from openpyxl import Workbook

from normalizer import InputError, LogWarning, load_rates, read
from normalizer.views.page.dropped import contents, sort_out
from tests.reading.test_archives import zipped

HEADER = ["Time", "Model", "Prompt Tokens", "Completion Tokens"]
NOON = datetime.fromisoformat("2026-09-02T12:00")
LOG = [["Usage"], [], HEADER, [NOON, "m", 1_000_000, 10], [NOON.replace(hour=0), "m", 950.0, 20]]
RATES = [["model", "input", "output"], ["m", 1.125, 2]]


def workbook(**sheets):
    """A cell is a value, or a value and its format."""
    book = Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for down, row in enumerate(rows, 1):
            for across, cell in enumerate(row, 1):
                value, *shown = cell if isinstance(cell, tuple) else [cell]
                written = sheet.cell(down, across, value)
                written.number_format = shown[0] if shown else written.number_format
    book.save(data := io.BytesIO())
    return data.getvalue()


def edited(data, old, new):
    with zipfile.ZipFile(io.BytesIO(data)) as book:
        return zipped({name: re.sub(old, new, book.read(name)) for name in book.namelist()})


def test_every_sheet_of_usage_is_read(write_log):
    later = [HEADER, [date(2026, 10, 1), "m", 5, 6], ["Total", None, 5, 6]]
    data = workbook(Notes=[["Exported by finance"]], Sep=LOG, Oct=later)
    data = edited(data, rb'<dimension ref="[^"]*"', b'<dimension ref="A1"')
    assert [(r.timestamp.hour, r.date_only, r.total) for r in read(write_log(data))] == [
        (12, False, 1_000_010),
        (0, False, 970),
        (0, True, 11),
    ]


def test_a_formula_gives_its_saved_result_and_none_is_made_up(write_log):
    data = workbook(Sep=[*LOG, [NOON, "two\nlines", 1, 1], [NOON, "m", "=3+4", 1]])
    assert [*read(write_log(edited(data, rb"<v ?/>|<v></v>", b"<v>7</v>")))][-1].total == 8
    with pytest.warns(LogWarning, match="/Sep:7"):
        assert len([*read(write_log(data))]) == 3
    with pytest.raises(InputError, match="line 2: '#UNCALCULATED'"):
        load_rates(write_log(workbook(R=[[*RATES[0], "cache_read"], ["m", 1, 2, "=B2/10"]])))


def test_a_date_that_has_lost_its_format(write_log):
    [record] = read(write_log(workbook(Sep=[["Date", *HEADER[1:]], [46_267.5, "m", 46_267, 1]])))
    assert (record.timestamp.replace(tzinfo=None), record.total_input) == (NOON, 46_267)


def test_a_sheet_that_may_sum_up_another_is_in_doubt(write_log):
    with pytest.warns(LogWarning, match="sum up a larger sheet.*/Pivot:1"):
        list(read(write_log(workbook(Sep=LOG, Pivot=[HEADER[1:], ["m", 1_000_950, 30]]))))


@pytest.mark.parametrize(
    ("shown", "currency"),
    [
        ("#,##0.00\\ [$€-407]", "EUR"),
        ('"£"0.00', "GBP"),
        ("[$CHF] 0.00", "CHF"),
        ("[$-409]0", None),
    ],
)
def test_a_rates_format_gives_its_currency(write_log, shown, currency):
    data = workbook(Notes=[["Ours"]], Rates=[RATES[0], ["m", (1.125, shown), (2, shown)]])
    [layer] = load_rates(write_log(data)).layers
    assert (layer.currency, layer.table[0]["input"]) == (currency, "1.125")


def test_two_rate_tables_are_not_chosen_between(write_log):
    with pytest.raises(InputError, match=r"/Old and .*/New each have"):
        load_rates(write_log(workbook(Old=RATES, New=RATES)))


def test_one_workbook_holds_all_three(write_log, run, tmp_path):
    bill = [["Month", "Amount"], [(date(2026, 9, 1), "mmm-yy"), (1.13, "0.00")]]
    dropped = write_log(workbook(Log=LOG, Rates=RATES, Bill=bill), name="drop/all.xlsx")
    found = sort_out(str(dropped.parent), "", beside_a_log=False)
    assert {purpose: [file.name for file in files] for purpose, files in found.items()} == {
        "log": ["all.xlsx/Log"],
        "rates": ["all.xlsx/Rates"],
        "statement": ["all.xlsx/Bill"],
    }
    assert b"2026-09,1.13" in contents(found["statement"][0])[1]
    for name, rows in (("log", LOG), ("rates", RATES), ("bill", bill)):
        write_log(workbook(Notes=[["Ours"]], Data=rows), name=f"{name}.xlsx")
    given = "--rates", "rates.xlsx", "--statement", "bill.xlsx", "--format", "json"
    done = run("reconcile", "log.xlsx", *given)
    assert (done.returncode, "agrees" in json.loads(done.stdout)["verdict"]) == (0, True)


def test_a_damaged_workbook_and_another_document_are_named(write_log):
    with pytest.warns(LogWarning, match="cut or damaged"):
        list(read(write_log(edited(workbook(Sep=LOG), b"</sheetData>", b""))))
    with pytest.warns(LogWarning, match="Save a table as xlsx or CSV"):
        list(read(write_log(zipped({"mimetype": b"", "content.xml": b"<a/>"}))))
