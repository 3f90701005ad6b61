import json
import random
import warnings
from collections import Counter

import pytest

from normalizer import InputError, normalize, read
from normalizer.counts import BUCKETS, summed
from normalizer.jobs import read_log
from normalizer.ledger.runners import local_runner
from normalizer.ledger.totals import Grain, Lines, Place
from normalizer.money.period import Period
from normalizer.money.report import report
from normalizer.reading.files import find_files
from tests import logs
from tests.emitters import Call, anthropic, chat
from tests.money.cells import rates_in
from tests.mutations import mutated, replies

CALL = Call(10, 800, 200, 60, 30)


def totals(*paths, workers=1, size=1 << 24, grain=Grain()):  # noqa: B008
    with local_runner(workers) as runner:
        return read_log(find_files(paths), ["team"], runner, size=size).totals(grain)


def buckets(found):
    return summed(share.counts for cell in found.cells for share in cell.shares).buckets


def reply(identity, call=CALL, **more):
    return {"id": identity, "model": "claude-x", "usage": anthropic(call), **more}


@pytest.mark.parametrize("writer", ["mixed", "transcripts"])
def test_a_generated_log_comes_to_its_generators_totals(tmp_path, writer):
    if writer == "mixed":
        truth = logs.write_mixed(tmp_path / "log.jsonl", 3_000)
    else:
        truth = logs.write_transcripts(tmp_path, 3)
    total = report(totals(tmp_path), [], rates_in(logs.RATE_TABLE, "rates"), Period()).total
    assert dict(zip(BUCKETS, total.counts.buckets, strict=True)) == {b: truth[b] for b in BUCKETS}
    assert (total.requests, total.cost, total.unpriced_requests) == (
        truth["requests"],
        truth["cost"],
        0,
    )


@pytest.mark.parametrize("seed", range(4))
def test_a_report_is_the_sum_of_normalize_over_the_same_lines(write_log, seed):
    rng = random.Random(seed)
    makers = rng.sample(replies(), 4)
    lines = [rng.choice(makers)(rng, number) for number in range(2_500)]
    lines = [mutated(rng, line) if rng.random() < 0.4 else line for line in lines]
    expected, kept, ids = Counter(), [], set()
    for line in lines:
        try:
            with warnings.catch_warnings(action="ignore"):
                record = normalize(json.dumps(line))
        except InputError:
            continue
        if record.request_id is None or record.request_id not in ids:
            ids.add(record.request_id)
            kept.append(line)
            time = record.timestamp and int(record.timestamp.timestamp())
            key = record.provider, record.model, record.service_tier, record.tags.get("team"), time
            counts = {"requests": 1, **dict(enumerate(record.buckets)), **record.details}
            expected.update({(key, name): count for name, count in counts.items()})
    got = Counter()
    for cell in totals(write_log(*kept), grain=Grain(1)).cells:
        kind, [share] = cell.kind, cell.shares
        key = kind.provider, share.model, kind.tier, dict(kind.tags).get("team"), cell.time
        counts = {
            "requests": cell.requests,
            **dict(enumerate(share.counts.buckets)),
            **share.counts.details,
        }
        got.update({(key, name): count for name, count in counts.items()})
    assert got == expected


def test_each_request_counts_once_at_its_final_value_in_any_order(write_log):
    early, final = reply("msg_a", CALL._replace(visible=1, reasoning=0)), reply("msg_a")
    one, two = write_log(early, final, name="1.jsonl"), write_log(early, name="2.jsonl")
    for order in ([one, two], [two, one], [one, two, one]):
        found = totals(*order)
        assert (buckets(found), found.lines) == (CALL, Lines(1, 2, 0, 0))
        assert [record.buckets for record in read(*order)] == [CALL]


def test_requests_without_an_id_are_never_merged(write_log):
    assert totals(write_log(*[chat(CALL)] * 500)).lines == Lines(500, 0, 0, 0)


@pytest.mark.parametrize("identity", ["chatcmpl-417", "12", 12])
def test_an_id_that_is_not_unique_does_not_merge_other_requests(write_log, identity):
    other = reply(identity, CALL._replace(fresh=11))
    assert totals(write_log(reply(identity), other, other)).lines == Lines(2, 1, 0, 0)


def test_copies_that_disagree_are_flagged(write_log):
    found = totals(write_log(reply("msg_a"), reply("msg_a", CALL._replace(fresh=99))))
    assert [(flag.code, flag.count) for flag in found.flags] == [("copies-differ", 1)]


def test_every_line_is_accounted_for(write_log):
    whole = json.dumps(reply("msg_b"))
    path = write_log(
        reply("msg_a"),
        "\n",
        whole[:-20] + "\n",
        {"event": "login"},
        reply("msg_a"),
        whole[12:] + "\n",
        {"usage": {"input_tokens": True, "output_tokens": 1}},
        b"\xff\xfe junk\n",
        f"12:00:01 INFO reply: {whole}",
    )
    found = totals(path)
    assert found.lines == Lines(requests=2, duplicates=1, not_usage=1, unreadable=4)
    assert sorted(place.line for flag in found.flags for place in flag.places) == [3, 6, 7, 8]


def test_a_field_that_appears_mid_month_shows_once_with_its_tokens(write_log):
    lines = [reply(f"msg_{n}") for n in range(900)]
    for line in lines[600:]:
        line["usage"]["novel_tokens"] = 5
    path = write_log(*lines, lines[-1])
    [flag] = totals(path).flags
    assert (flag.code, flag.count, flag.tokens) == ("unknown-field", 300, 1_500)
    assert flag.places == [Place(str(path), line) for line in (601, 602, 603)]


def test_parts_and_processes_change_nothing(tmp_path):
    path = tmp_path / "log.jsonl"
    logs.write_mixed(path, 1_500)
    lines = path.read_text().splitlines(keepends=True)
    path.write_text("".join([*lines[:1_200], "{cut\n", *lines[1_200:], *lines[:40]]))
    whole = totals(path)
    assert (whole.lines, whole.flags[0].places[0].line) == (Lines(1_500, 40, 0, 1), 1_201)
    assert totals(path, size=100_000) == whole
    assert totals(path, size=100_000, workers=2) == whole


def test_a_file_whose_lines_depend_on_each_other_is_not_split(write_log):
    lines = []
    for number in range(300):
        lines.append({"type": "message_start", "message": reply(f"msg_{number}")})
        lines.append({"type": "message_delta", "usage": {"output_tokens": 130}})
    found = totals(write_log(*lines), size=5_000)
    assert (found.lines, found.flags) == (Lines(300, 0, 300, 0), [])
    assert buckets(found) == (3_000, 240_000, 60_000, 30_000, 9_000)


def test_a_threshold_and_an_unpriced_bucket_are_judged_for_each_request(write_log):
    table = "model,above_tokens,input,cache_read,output\nclaude-x,,1,0.5,2\nclaude-x,1000,10,5,20"
    rates = rates_in(table, "rates")
    calls = Call(600, 400, 0, 100, 0), Call(601, 400, 0, 100, 0), Call(100, 0, 7, 0, 0)
    found = totals(write_log(*(reply(None, call) for call in calls)), grain=Grain(sizes=(1_000,)))
    total = report(found, [], rates, Period()).total
    assert (str(total.cost.normalize()), total.unpriced_requests) == ("0.01111", 1)
