"""A Parquet file gives the records that its rows would as JSON."""

import json
import sys

import pyarrow as pa
import pytest
from pyarrow.parquet import write_table

from normalizer import LogWarning, read
from tests import logs
from tests.reading.test_archives import zipped

OPENAI = {
    "prompt_tokens": 90,
    "completion_tokens": 7,
    "prompt_tokens_details": {"cached_tokens": 50},
}
ANTHROPIC = {"input_tokens": 40, "output_tokens": 7, "cache_read_input_tokens": 50}
TIMES = pa.array([1_790_000_000_000_000_001] * 2, pa.timestamp("ns", "UTC"))
TEAMS = pa.array([[("team", "a")]] * 2, pa.map_(pa.string(), pa.string()))
TABLES = {
    "structs": {"response": [{"model": "m", "usage": one} for one in (OPENAI, ANTHROPIC)]},
    "json": {"model": ["m"] * 2, "usage": [json.dumps(OPENAI), json.dumps(ANTHROPIC)]},
    "flat": {
        "MODEL": pa.array(["m"] * 2).dictionary_encode(),
        "Prompt Tokens": [90.0] * 2,
        "completion_tokens": pa.array([7] * 2).cast(pa.decimal128(38, 0)),
        "cached_tokens": [50] * 2,
    },
    "dotted": {
        "response.model": ["m"] * 2,
        "response.usage.prompt_tokens": [90, None],
        "response.usage.completion_tokens": [7, None],
        "response.usage.prompt_tokens_details.cached_tokens": [50, float("nan")],
        **{f"response.usage.{name}": [None, count] for name, count in ANTHROPIC.items()},
    },
}


@pytest.fixture
def path(tmp_path):
    write_table(pa.table(TABLES["flat"]), tmp_path / "part-0")
    return tmp_path / "part-0"


@pytest.mark.parametrize("form", TABLES)
def test_a_users_table(path, form):
    write_table(pa.table(TABLES[form] | {"time": TIMES, "tags": TEAMS}), path, row_group_size=1)
    assert [(r.model, r.buckets, r.tags, r.timestamp.timestamp()) for r in read(path.parent)] == [
        ("m", (40, 50, 0, 7, 0), {"team": "a"}, 1_790_000_000)
    ] * 2


def test_our_own_records_give_the_same_report(run, tmp_path):
    logs.write_mixed(tmp_path / "log.jsonl", 300)
    (tmp_path / "rates.csv").write_text(logs.RATE_TABLE)
    run("records", "log.jsonl", "--rates", "rates.csv", "-o", "out.parquet")
    asked = "--rates", "rates.csv", "--by", "day,team,model,tier", "--format", "csv"
    first, again = (run("report", name, *asked).stdout for name in ("log.jsonl", "out.parquet"))
    assert (again.replace("out.parquet", "log.jsonl"), len(first.splitlines()) > 9) == (first, True)


def test_in_a_zip_and_cut(path, write_log):
    assert len(list(read(write_log(zipped({"a": path.read_bytes()}))))) == 2
    with pytest.warns(LogWarning, match="Parquet file is cut"):
        assert list(read(write_log(path.read_bytes()[:-9]))) == []


def test_without_the_extra(path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.warns(LogWarning, match=r"\[parquet\]"):
        assert list(read(path.parent)) == []


def test_a_partitions_folders_are_columns(tmp_path):
    (folder := tmp_path / "model=m" / "team=a%20b").mkdir(parents=True)
    write_table(pa.table({"prompt_tokens": [9], "completion_tokens": [1]}), folder / "0.parquet")
    assert [(one.model, one.tags) for one in read(tmp_path)] == [("m", {"team": "a b"})]
