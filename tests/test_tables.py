"""Flat records in the real dataframe libraries, rows read back, and FOCUS."""

import csv
import json
import sqlite3
from contextlib import closing
from decimal import Decimal

import duckdb
import pandas as pd
import polars as pl
import pytest

import normalizer
from tests.emitters import Call, anthropic, chat

TABLE = "model,input,cache_read,cache_write,output,currency\nm,2,1,3,10,EUR\n"
CALL = Call(1_000, 2_000, 0, 100, 0)  # 0.002 + 0.002 + 0.001
LOADERS = {
    "parquet": (pd.read_parquet, pl.read_parquet),
    "csv": (pd.read_csv, pl.read_csv),
    "jsonl": (lambda file: pd.read_json(file, lines=True), pl.read_ndjson),
}


@pytest.fixture
def log(write_log):
    """What only the last lines have comes after the rows that types are guessed from."""
    write_log(TABLE, name="rates.csv")
    early = [{"id": f"chatcmpl-{n:024}", "usage": chat(CALL), "team": "a"} for n in range(300)]
    late = {"usage": anthropic(CALL), "team": "b", "feature": "x", "cost": 0.25}
    late |= {"metadata": {"currency": "y"}, "service_tier": "standard"}
    lines = [*early, late, late | {"model": "other", "timestamp": "2026-09-03T10:00:00Z"}]
    return write_log(*({"model": "m", "timestamp": "2026-09-02T10:00:00Z"} | x for x in lines))


@pytest.mark.parametrize("ending", LOADERS)
def test_flat_records_load_with_no_glue_and_read_back(run, log, ending):
    file = log.with_name(f"flat.{ending}")
    done = run("records", log, "--flat", "--rates", "rates.csv", "-o", file)
    assert "No cost for 1 record" in done.stderr
    in_pandas, in_polars = (load(file) for load in LOADERS[ending])
    in_duckdb = duckdb.sql(f"select sum(cost), count(cost), sum(input_fresh) from '{file}'")
    assert in_duckdb.fetchall() == [(pytest.approx(1.505), 301, 302_000)]
    for frame in (in_pandas, in_polars):
        assert frame["cost"].sum() == pytest.approx(1.505)
        assert [list(frame[name])[-1] for name in ("team", "tag_currency")] == ["b", "y"]
    saved = [usage.to_dict() for usage in normalizer.read(log)]
    for source in (in_pandas, in_polars, duckdb.sql(f"from '{file}'")):
        assert [usage.to_dict() for usage in normalizer.read(source)] == saved


def test_rows_of_a_cursor_a_dataframe_and_a_list_give_one_report(write_log):
    rates = normalizer.load_rates(write_log(TABLE, name="rates.csv"))
    columns = ["CREATED_AT", "MODEL", "TEAM", "PROMPT_TOKENS", "CACHED_TOKENS", "COMPLETION_TOKENS"]
    rows = [
        ("2026-09-01 10:00:00", "m", "a", 3_000, 2_000, 100),
        ("2026-09-02 10:00:00", "m", "b", 500, None, 50),
    ]
    frame = pd.DataFrame(rows, columns=columns).astype({"CREATED_AT": "datetime64[ns]"})
    dicts = [dict(zip(map(str.lower, columns), row, strict=True)) for row in rows]
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute(f"create table calls ({','.join(columns)})")
        database.executemany("insert into calls values (?,?,?,?,?,?)", rows)
        cursor = database.execute("select * from calls")
        for source in (cursor, frame, frame.set_index("TEAM"), pl.DataFrame(dicts), dicts):
            found = normalizer.report(source, by=["day", "team"], rates=rates).rows
            assert [(row["day"], row["team"], row["cost"]) for row in found] == [
                ("2026-09-01", "a", Decimal("0.005")),
                ("2026-09-02", "b", Decimal("0.0015")),
            ]
    with pytest.raises(normalizer.InputError, match="no path, cursor"):
        normalizer.report(dicts[0])


def test_a_chargeback_as_focus(run, log):
    asked = "report", log, "--rates", "rates.csv", "--by", "team,day", "--format", "focus"
    assert "FOCUS needs every cost" in run(*asked).stderr
    done = run(*asked, "--where", "model=m", "--zone", "Europe/Berlin")
    rows = list(csv.DictReader(done.stdout.splitlines()))
    assert [(row["BilledCost"], json.loads(row["Tags"])) for row in rows] == [
        ("1.5", {"team": "a"}),
        ("0.005", {"team": "b"}),
    ]
    names = "BillingCurrency", "ChargePeriodStart", "ChargePeriodEnd", "BillingPeriodEnd"
    assert [rows[0][name] for name in names] == [
        *("EUR", "2026-09-01T22:00:00Z", "2026-09-02T22:00:00Z", "2026-09-30T22:00:00Z")
    ]
    shared = run("allocate", log, "--amount", "$302", "--by", "team", "--format", "focus").stdout
    assert [row["BilledCost"] for row in csv.DictReader(shared.splitlines())] == ["300", "2"]


def test_a_frame_of_two_vendors_replies_keeps_each_ones_counts(write_log):
    replies = [{"model": "m", "usage": usage(CALL)} for usage in (chat, anthropic)]
    flat = pd.DataFrame([reply["usage"] for reply in replies])
    for frame in (pl.read_ndjson(write_log(*replies)), pd.json_normalize(replies), flat):
        assert [usage.buckets for usage in normalizer.read(frame)] == [CALL, CALL]


def test_a_join_with_one_name_twice_is_refused():
    with closing(sqlite3.connect(":memory:")) as database:
        cursor = database.execute("select 'a' model, 5 input_tokens, 1 output_tokens, 'b' model")
        with pytest.raises(normalizer.InputError, match="Two columns are named model"):
            normalizer.report(cursor)


def test_an_index_gives_the_time_and_a_range_names_what_has_none():
    rows = {"input_tokens": [5, 7], "output_tokens": [1, 1]}
    frame = pd.DataFrame(rows, pd.to_datetime(["2026-09-01", "2026-09-03"]))
    assert normalizer.report(frame, since="2026-09-02").total["input_fresh"] == 7
    with pytest.warns(normalizer.LogWarning, match="leaves out 2 requests"):
        normalizer.report(pd.DataFrame(rows).itertuples(), since="2026-09-02")


def test_an_edited_or_added_column_of_flat_records_is_a_tag(run, log):
    run("records", log, "-o", file := log.with_name("flat.parquet"))
    frame = pd.read_parquet(file).assign(team="both", floor="3rd")
    [row] = normalizer.report(frame, by="team,floor").rows
    assert (row["team"], row["floor"], row["requests"]) == ("both", "3rd", 302)
