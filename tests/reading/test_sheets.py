import io

import pytest

from normalizer.errors import InputError
from normalizer.reading.sheets import read_sheet
from normalizer.reading.texts import decode


def sheet(text):
    return read_sheet(io.StringIO(text, newline=""), "t.csv", lambda columns: "model" in columns)


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("model,cache_read\na,1\n", 2),
        ("\ufeffModel;Cache Read\r\na;1\r\n", 2),
        ("MODEL\t cache-read \r a \t1\r", 2),
        ("model|cache_read\na|1", 2),
        ("sep=;\nmodel;cache_read\na;1\n", 3),
        ('"Rates, 2026";;\n\n;model;;cache_read;\n;;;;\n;a;;1;\n', 5),
        ("model,cache_read\n\ufeffmodel,cache_read\na,1\n", 3),
        ('model,"cache\nread"\n"a" , "1"\n', 3),
    ],
)
def test_every_layout_gives_the_same_row(text, line):
    (row,) = sheet(text)
    assert (row.line, row.cells, row.fault) == (line, {"model": "a", "cache_read": "1"}, None)


def test_headings_are_kept_as_written():
    read = sheet("Model;Usage.Input Tokens\n")
    assert read.headings == ["Model", "Usage.Input Tokens"]
    assert (read.columns, read.delimiter) == (["model", "usage.input_tokens"], ";")


def test_only_an_apostrophe_that_guards_a_formula_is_dropped():
    assert [row.cells["model"] for row in sheet("model\n'=a\n'tis\n")] == ["=a", "'tis"]


def test_a_long_row_is_faulty_and_a_short_one_is_padded():
    long, short = sheet("model,input,\na,2,5\nb\n")
    assert "more cells" in long.fault
    assert (short.cells, short.fault) == ({"model": "b", "input": ""}, None)


def test_a_cut_line_does_not_swallow_the_next():
    rows = sheet('model,json\na,"{""x\nb,plain\nc,"{""y"": 1}"\nd,"cut')
    assert [(row.line, row.cells["model"], bool(row.fault)) for row in rows] == [
        (2, "a", True),
        (3, "b", False),
        (4, "c", False),
        (5, "d", True),
    ]


def test_a_huge_cell_is_read():
    (row,) = sheet(f'model,json\na,"{"x" * 500_000}"\n')
    assert len(row.cells["json"]) == 500_000


def test_rows_are_read_only_when_asked_for():
    lines = iter(["model\n"] + ["a\n"] * 10_000)
    next(iter(read_sheet(lines, "t.csv", lambda columns: True)))
    assert len(list(lines)) > 8_000


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("model,Input,input\n", "line 1: the column 'input' appears twice"),
        ("Title\nname;price\na;1\n", "Columns found: name, price"),
        ("\n\n", "t.csv is empty"),
    ],
)
def test_refusals(text, message):
    with pytest.raises(InputError, match=message):
        sheet(text)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("text", ["model;input\nbéta;2,50 €\n", "m,1,USD\nn,€1,", "€€£", ""])
def test_decode(text, encoding):
    assert decode(text.encode(encoding)) == text
