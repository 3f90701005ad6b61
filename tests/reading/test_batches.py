"""A log gives the same records however it is saved."""

import csv
import gzip
import io
import json
import tracemalloc

import pytest

from normalizer import LogWarning, read
from normalizer.calls.tables import read_table
from normalizer.reading.batches import read_batches
from normalizer.reading.files import Chunks, find_files

ROWS = [
    {"id": f"call-{n}", "time": f"2026-09-{12 + n}T10:00:00Z", "team": "Zürich", "model": "gpt-x"}
    | {
        "usage": {
            "prompt_tokens": 1_200 + n,
            "completion_tokens": 30,
            "prompt_tokens_details": {"cached_tokens": 1_000},
        }
    }
    for n in range(2)
]
LINES = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS)
FLAT = "id,time,team,model,prompt_tokens,completion_tokens,prompt_tokens_details.cached_tokens\n"
FLAT += "".join(
    f"call-{n},2026-09-{12 + n}T10:00:00Z,Zürich,gpt-x,{1_200 + n},30,1000\n" for n in range(2)
)
EUROPEAN = (
    "Usage export\r\n\r\nID;Time;Team;Model;Prompt Tokens;Completion Tokens;Cached Tokens\r\n"
    "call-0;12/09/2026 10:00;Zürich;gpt-x;1.200;30;1.000\r\n;;;;;;\r\n"
    "call-1;13/09/2026 10:00;Zürich;gpt-x;1.201;30,0;1.000\r\nTotal;;;;2.401;60;2.000\r\n"
)


def with_json_column():
    text = io.StringIO()
    writer = csv.DictWriter(text, ROWS[0])
    writer.writeheader()
    writer.writerows(row | {"usage": json.dumps(row["usage"], indent=1)} for row in ROWS)
    return text.getvalue()


SAVED = {
    "lines": LINES.encode(),
    "crlf and a bom": LINES.replace("\n", "\r\n\r\n").encode("utf-8-sig"),
    "powershell": LINES.encode("utf-16"),
    "utf-16 without a mark": LINES.encode("utf-16-be"),
    "after a truncation": bytes(700_000) + LINES.encode(),
    "after a crash": LINES.replace("\n", "\n" + "\0" * 900).encode(),
    "a logger's": "".join(f"INFO:root:{line}\n" for line in LINES.splitlines()).encode(),
    "gzip": gzip.compress(LINES.encode()),
    "gzipped utf-16": gzip.compress(LINES.encode("utf-16")),
    "array": json.dumps(ROWS).encode(),
    "indented array": json.dumps(ROWS, indent=2).encode(),
    "indented objects": "\n".join(json.dumps(row, indent=2) for row in ROWS).encode(),
    "under a key": json.dumps({"data": ROWS}, indent=2).encode(),
    "python dicts": "\n".join(map(repr, ROWS)).encode(),
    "csv": FLAT.encode(),
    "padded csv": FLAT.replace("Zürich", "Zürich\0\0").encode(),
    "tabs in utf-16": FLAT.replace(",", "\t").encode("utf-16"),
    "european csv": EUROPEAN.encode("cp1252"),
    "json column": with_json_column().encode(),
}


@pytest.mark.parametrize("form", SAVED)
def test_the_same_records(write_log, form):
    records = read(write_log(SAVED[form], name="log"))
    assert [
        (r.request_id, r.timestamp.isoformat(), r.tags, r.model, r.buckets) for r in records
    ] == [
        (
            "call-0",
            "2026-09-12T10:00:00+00:00",
            {"team": "Zürich"},
            "gpt-x",
            (200, 1_000, 0, 30, 0),
        ),
        (
            "call-1",
            "2026-09-13T10:00:00+00:00",
            {"team": "Zürich"},
            "gpt-x",
            (201, 1_000, 0, 30, 0),
        ),
    ]


def test_an_array_far_larger_than_a_chunk_with_one_bad_entry(write_log):
    rows = [ROWS[0] | {"id": f"call-{n}"} for n in range(4_000)]
    text = json.dumps(rows, indent=1).replace('"call-3000"', "call-3000")
    with pytest.warns(LogWarning, match=r"\(1: .*:39002\)"):
        assert len(list(read(write_log(text)))) == 3_999


def test_a_folder_is_read_whole_and_what_is_no_log_is_left_alone(write_log, tmp_path):
    write_log(ROWS[0], name="a/b/app.jsonl.1")
    write_log(ROWS[1], name="c.jsonl")
    write_log("# Notes on usage\n", name="README.md")
    write_log(b"\0\0\0\1Bud1", name=".DS_Store")
    (tmp_path / "a" / "loop").symlink_to(tmp_path)
    assert [record.request_id for record in read(tmp_path)] == ["call-0", "call-1"]


@pytest.mark.parametrize("form", SAVED)
def test_in_a_folder_the_content_decides(write_log, tmp_path, form):
    write_log(SAVED[form], name="000000")
    assert [record.request_id for record in read(tmp_path)] == ["call-0", "call-1"]


@pytest.mark.parametrize(
    "text",
    [
        'import os\ndef f():\n  pass\n  return {"prompt_tokens": 5, "completion_tokens": 1}\n',
        "def f(\n    prompt_tokens, completion_tokens\n):\n    prompt_tokens = 5\n",
    ],
)
def test_code_in_a_folder_is_not_counted(write_log, tmp_path, text):
    write_log(text, name="usage.py")
    with pytest.warns(LogWarning, match="If it is a log, give it by name"):
        assert list(read(tmp_path)) == []


def page(before, after, indent=None, count=3_000):
    rows = [ROWS[0] | {"id": f"call-{n}"} for n in range(count)]
    return json.dumps(before | {"data": rows} | after, indent=indent)


@pytest.mark.parametrize("indent", [None, 1])
def test_a_long_page_streams(write_log, indent):
    text = page({"object": "list"}, {"has_more": False, "errors": []}, indent, 30_000)
    [file] = find_files([write_log(text, "\n", page({}, {}, indent, 2))])
    tracemalloc.start()
    sizes = [len(batch.texts) for batch in read_batches(Chunks(file), read_table)]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (sum(sizes), peak < len(text) / 1.5) == (30_002, True)


def test_a_cut_page_keeps_what_came_before(write_log):
    with pytest.warns(LogWarning, match="cut"):
        assert len(list(read(write_log(page({}, {})[:-9])))) == 2_999


@pytest.mark.parametrize("side", [0, 1])
def test_what_stands_around_a_long_list_still_applies_to_it(write_log, side):
    total = {"prompt_tokens": 3_600_000, "completion_tokens": 90_000}
    around = [{"org": "acme", "total_usage": total}, {}][:: 1 - 2 * side]
    assert [record.tags["org"] for record in read(write_log(page(*around)))] == ["acme"] * 3_000
