"""Users' own wrappers, which must not be mistaken for a vendor's, nor lose or merge requests."""

import cProfile
import json
import os
import pstats

import pytest

from normalizer import LogWarning, read
from normalizer.ledger.totals import Lines
from normalizer.money.period import Period, read_zone
from normalizer.money.report import report
from tests.emitters import Call, anthropic, chat
from tests.ledger.test_log import totals

CALL = Call(100, 0, 0, 10, 0)


def reply(name="a", **more):
    message = {"object": "chat.completion", "id": f"chatcmpl-{name}", "model": "gpt-x"}
    return message | {"usage": chat(CALL)} | more


@pytest.mark.parametrize(
    "wrap",
    [
        lambda r: {"custom_id": "x", "response": r},
        lambda r: {"key": "x", "response": r},
        lambda r: {"processed_time": 1_790_000_000, "response": r},
        lambda r: {"startedDateTime": "2026-09-21T10:00:00Z", "response": r},
        lambda r: {"trace_id": "t", "type": "AGENT", "usage": r["usage"]},
        lambda r: {"session_id": "s", "num_turns": 2, "response": r | {"usage": anthropic(CALL)}},
        lambda r: {"trace_id": "t", "type": "LLM_CALL", "response": r},
        lambda r: {"event_type": "content.generated", "response": r},
        lambda r: {"trace_id": "t", "span_id": "s", "attributes": {"env": "p"}, "response": r},
        lambda r: {"trace_id": "t", "span_id": "s", "attributes": {"response": r}},
        lambda r: {"type": "result", "session_id": "s", "response": r | {"usage": anthropic(CALL)}},
        lambda r: {"request_id": "web-1", "tier": "gold", "response": r},
        lambda r: {"response_json": json.dumps(r)},
        lambda r: {"message": f"LLM response: {json.dumps(r)}"},
        lambda r: {"response": {"status": 200, "text": json.dumps(r)}},
        lambda r: {"model": "m", "tokens_in": 100, "tokens_out": 10},
        lambda r: (
            json.dumps({"score": float("nan"), "prompt": "smile :} \ud83d", "response": r}) + "\n"
        ),
    ],
)
def test_each_line_is_one_standard_request(write_log, wrap):
    path = write_log(wrap(reply("a")), "\n", wrap(reply("b")))
    assert [(r.buckets, r.service_tier, r.problems) for r in read(path)] == [(CALL, None, [])] * 2
    assert totals(path).lines == Lines(2, 0, 0, 0)


def test_a_list_of_further_calls_beside_the_reply(write_log):
    assert totals(write_log({"response": reply("a"), "retries": [reply("b")]})).lines.requests == 2


@pytest.mark.parametrize(
    "line",
    [reply(usage=None), {"model": "m", "usage": {"units": 9}}, {"model": "m", "n_tokens": 9}],
)
def test_a_call_whose_counts_are_unknown_is_flagged_and_not_free(write_log, line):
    found = totals(write_log(line))
    assert [(flag.code, flag.count) for flag in found.flags] == [("no-counts", 1)]
    assert report(found, [], None, Period()).total.unpriced_requests == 1


@pytest.mark.parametrize(
    ("identity", "second", "requests", "flags"),
    [
        ("web-abc", CALL._replace(fresh=101), 2, []),
        ("web-abc", CALL._replace(visible=70), 2, ["maybe-repeated"]),
        ("web-abc", CALL, 1, []),
        ("unknown", CALL, 2, []),
    ],
)
def test_a_wrappers_id_may_name_more_than_one_call(write_log, identity, second, requests, flags):
    found = totals(write_log(*({"request_id": identity, "usage": chat(c)} for c in (CALL, second))))
    assert (found.lines.requests, [flag.code for flag in found.flags]) == (requests, flags)


def test_the_copy_that_tells_more_is_kept(write_log):
    bare, tagged = (
        reply(created=1_790_000_000),
        {"ts": 1_790_000_003, "team": "a", "response": reply()},
    )
    batch = {"custom_id": "c", "response": {"status_code": 200, "body": reply()}}
    assert [record.tags for record in read(write_log(bare, tagged))] == [{"team": "a"}]
    assert [record.service_tier for record in read(write_log(bare, batch))] == ["batch"]


@pytest.mark.parametrize("zone", ["America/New_York", "Pacific/Auckland"])
def test_a_date_without_a_time_is_that_day_in_every_zone(write_log, zone):
    found = totals(
        write_log("date,model,input_tokens,output_tokens,Cost (€)\n2026-09-01,m,3,1,9\n")
    )
    assert report(found, ["day"], None, Period(read_zone(zone))).rows[0].keys == ("2026-09-01",)


def test_a_loggers_prefix_gives_the_time(write_log):
    path = write_log(
        "2026-09-21 10:00:00,123 INFO started\n",
        f"2026-09-21 10:00:01,5 INFO {json.dumps(reply())}\n",
    )
    assert [record.timestamp.isoformat() for record in read(path)] == ["2026-09-21T10:00:01+00:00"]
    assert totals(path).lines == Lines(1, 0, 1, 0)


def test_a_cut_array_is_not_whole(write_log):
    with pytest.warns(LogWarning, match="never closes"):
        assert len(list(read(write_log(f"[{json.dumps(reply())},")))) == 1


def test_one_bad_entry_does_not_spoil_its_list(write_log):
    entries = [{"response": reply()}, {"response": json.dumps(reply("b"))[:-9]}]
    assert totals(write_log({"data": entries})).lines == Lines(1, 0, 0, 1)


def test_an_id_on_other_models_or_days_names_a_job(write_log):
    call = {"request_id": "job-7", "usage": chat(CALL)}
    models = totals(write_log(call | {"model": "a"}, call | {"model": "b"}))
    days = totals(write_log(call | {"date": "2026-09-01"}, call | {"date": "2026-09-02"}))
    assert (models.lines.requests, days.lines.requests) == (2, 2)
    assert models.flags + days.flags == []


@pytest.mark.parametrize(
    "text",
    [
        "{}\nINFO 2026-10-01 23:30:00 -0700 reply REPLY took 3 ms\n",
        "Date,Time,input_tokens,output_tokens\n2026-10-02,06:30:00,1,1\n",
    ],
)
def test_a_time_in_pieces(write_log, text):
    [record] = read(write_log(text.replace("REPLY", json.dumps(reply()))))
    assert record.timestamp.isoformat() == "2026-10-02T06:30:00+00:00"


def test_a_spreadsheets_sums_are_not_requests(write_log):
    rows = "ads,m,100,1", "Total,m,300,1", "ads Total,,400,2", ",,400,2"
    path = write_log("\n".join(("team,model,input_tokens,output_tokens", *rows)))
    assert totals(path).lines == Lines(2, 0, 2, 0)


@pytest.mark.parametrize("result", [reply, lambda name: {"model": "m", "usage": chat(CALL)}])
def test_results_keyed_by_question_take_linear_work(write_log, result):
    def work(count):
        path = write_log({f"question {n}": result(f"x{n}") for n in range(count)})
        with cProfile.Profile() as profile:
            assert totals(path).lines.requests == count
        return pstats.Stats(profile).total_calls

    assert work(2_000) < 4.4 * work(500)


def test_a_time_without_an_offset_is_in_doubt_once_a_zone_is_named(write_log, run):
    path = write_log(
        reply("a", ts="2026-09-30 23:30:00"),
        reply("b", ts="2026-09-30T23:30:00Z"),
        reply("c", ts="2026-09-30 12:00:00"),
    )
    for zone, flags in (("UTC", []), ("Europe/Berlin", [("time-without-offset", 1)])):
        found = json.loads(run("report", path, "--zone", zone, "--format", "json").stdout)
        assert [(flag["code"], flag["count"]) for flag in found["findings"]] == flags


@pytest.mark.parametrize("jobs", [1, 2])
def test_the_logs_zone_places_times_without_an_offset(write_log, run, jobs):
    times = ["2026-09-30 01:30:00", "2026-12-01 00:30:00", "2026-09-30T01:30:00Z", "2026-09-30"] * 9
    lines = write_log(*(reply(f"r{n}", ts=time) for n, time in enumerate(times)))
    table = write_log("time,input_tokens,output_tokens\n30/09/2026 01:30,5,1\n", name="t.csv")
    asked = "report", lines, table, "--by", "day", "--format", "json", "--jobs", jobs
    for zones, days in (
        (["--log-zone", "Europe/Berlin"], {"2026-09-29": 10, "2026-09-30": 18, "2026-11-30": 9}),
        (["--log-zone", "local", "--zone", "Asia/Tokyo"], {"2026-09-30": 28, "2026-12-01": 9}),
    ):
        found = json.loads(run(*asked, *zones, env=os.environ | {"TZ": "Asia/Tokyo"}).stdout)
        assert {row["day"]: row["requests"] for row in found["rows"]} == days
        assert "time-without-offset" not in [flag["code"] for flag in found["findings"]]
    hours = [record.timestamp.hour for record in read(lines, log_zone="Europe/Berlin")]
    assert hours == [23, 23, 1, 0] * 9
