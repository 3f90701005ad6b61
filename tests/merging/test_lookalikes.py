"""Ids, totals and wrappers that look like something that they are not."""

import json
import sqlite3
from contextlib import closing

import pytest

from tests.emitters import Call, chat
from tests.ledger.test_log import buckets, totals

START = 1_790_000_000
LONG = "8f14e45fceea167a5a36dedd"


def call(sent=100, made=10, at=0, model="m", **more):
    return {"ts": START + at, "model": model, "usage": chat(Call(sent, 0, 0, made, 0))} | more


def reply(name, sent=100, made=10, **more):
    return call(sent, made, id=f"chatcmpl-{LONG}{name}", object="chat.completion", **more)


def span(name, parent, sent):
    usage = {"gen_ai.usage.input_tokens": sent, "gen_ai.usage.output_tokens": sent // 10}
    return {
        "traceId": "t",
        "spanId": name,
        "parentSpanId": parent,
        "attributes": usage if sent else {},
    }


CASES = {
    "a row's id beside choices": (
        [
            call(at=86_400 * n, model=m, id="anatomy-question-1", choices=["A"])
            for n, m in enumerate("ab")
        ],
        (2, 200, []),
    ),
    "an app's message id": ([call(model=m, message_id=LONG) for m in "ab"], (2, 200, [])),
    "a counter in a provider's form": (
        [call(at=86_400 * n, request_id="req_1") for n in range(3)],
        (3, 300, []),
    ),
    "one id for every reply": (
        [reply("", at=3_600 * n) | {"id": "chatcmpl-abc"} for n in range(3)],
        (3, 300, []),
    ),
    "samples under a job's id": (
        [call(made=made, at=made, request_id=f"req_{LONG}") for made in (7, 9)],
        (1, 100, ["maybe-distinct"]),
    ),
    "two attempts within seconds": (
        [call(at=n, request_id=LONG, attempt=n) for n in (1, 2)],
        (1, 100, ["maybe-distinct"]),
    ),
    "a job's rows, one with a value where the other has none": (
        [call(request_id="job-1234-abcd", note=note) for note in (None, "x")],
        (1, 100, ["maybe-distinct"]),
    ),
    "an app's own turns": (
        [call(100 + n, at=60 * n, type="turn.completed") for n in range(3)],
        (3, 303, []),
    ),
    "an app's own spend": ([call(spend=0.1, cache_hit=True)], (1, 100, [])),
    "an app's own runs": ([call(id="a", trace_id="t", run_type="eval")], (1, 100, [])),
    "an estimate beside the reply": (
        [{"estimate": call(90), "response": reply("a")}],
        (1, 100, []),
    ),
    "prices beside the reply": (
        [{"price_per_million": {"input_tokens": 3, "output_tokens": 9}, "response": reply("a")}],
        (1, 100, []),
    ),
    "replies under the keys of content": (
        [
            {
                "embedding": call(500, 0),
                "tool_calls": [{"response": reply("a")}],
                "content": reply("b", 7),
            }
        ],
        (3, 607, []),
    ),
    "a summary after each job": (
        [
            reply("a", 10, 1),
            reply("b", 20, 2),
            call(30, 3),
            reply("c", 50, 5),
            reply("d", 7, 1),
            call(57, 6),
        ],
        (6, 174, ["maybe-repeated"]),
    ),
    "a trace that lost a span": (
        [span("a", None, 300), span("c", "b", 100), span("d", "b", 200)],
        (2, 300, []),
    ),
    "an agent that sums only its own calls": (
        [
            span("a", None, 300),
            span("b", "a", 100),
            span("c", "a", 200),
            span("d", "a", 0),
            span("e", "d", 50),
        ],
        (3, 350, []),
    ),
    "spans without attributes": (
        [
            call(sent, sent // 10, trace_id="t", span_id=name, parent_id=above)
            for name, above, sent in (("a", None, 300), ("b", "a", 100), ("c", "a", 200))
        ],
        (2, 300, []),
    ),
    "hosts that call at one moment": ([call(at=0.125, host=host) for host in "ab"], (2, 200, [])),
}


@pytest.mark.parametrize(("lines", "expected"), CASES.values(), ids=CASES)
def test_requests_input_and_warnings(write_log, lines, expected):
    found = totals(write_log(*lines))
    assert (
        found.lines.requests,
        sum(buckets(found)[:3]),
        [f.code for f in found.flags],
    ) == expected


def test_copies_that_disagree_on_a_tag_say_so_where_it_matters(write_log, run):
    path = write_log(*({"team": team, "response": reply("a")} for team in ("ads", "search")))
    for by, codes in (("team", ["tags-differ"]), ("model", [])):
        found = json.loads(run("report", path, "--by", by, "--format", "json").stdout)
        assert [flag["code"] for flag in found["findings"]] == codes


def test_a_databases_blobs_and_nulls(tmp_path):
    with closing(sqlite3.connect(tmp_path / "log.db", isolation_level=None)) as database:
        database.execute("CREATE TABLE calls (model, input_tokens, output_tokens, body)")
        rows = ("m", None, None, None), (None, None, None, json.dumps(reply("a")).encode())
        database.executemany("INSERT INTO calls VALUES (?, ?, ?, ?)", rows)
    found = totals(tmp_path)
    assert (found.lines.requests, sum(buckets(found)), found.flags[0].code) == (2, 110, "no-counts")
