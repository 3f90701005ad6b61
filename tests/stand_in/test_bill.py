"""A wrong number leads back to one mistake, from the file that the stand-in wrote."""

import json
from collections import defaultdict
from itertools import product

import pytest

from normalizer import normalize
from normalizer.counting.mistakes import MISTAKES
from normalizer.counting.wrong_sums import wrong_sums
from normalizer.counts import BUCKETS, Counts
from normalizer.stand_in.apis import APIS
from normalizer.stand_in.bill import counts_for, early, usage_object

DIALECTS = [api.dialect for api in APIS]
PATHS = "/v1/messages", "/v1/chat/completions", "/v1/responses", "/v1beta/models/m:generateContent"
REQUEST = {"model": "m", "max_tokens": 9, "messages": [{}], "input": "hi", "contents": [{}]}
RATES = (
    "model,input,cache_read,cache_write,cache_write_1h,cache_write_12h,output\nm,3,0.3,4,6,6,15\n"
)


def alike(counts, dialect):
    """The figures that a dashboard could show, right and wrong, grouped by their number."""
    usage = normalize(usage_object(counts, dialect, "standard"))
    usage.snapshots = early(counts), counts
    wrongs = wrong_sums(usage, likely_only=False)
    assert all(min(wrong.counts.buckets) >= 0 for wrong in wrongs)
    figures = {(wrong.code, wrong.figure): sum(wrong.wrong) for wrong in wrongs}
    figures |= dict(zip(BUCKETS, counts.buckets, strict=True))
    made = {wrong.code: wrong.counts for wrong in wrongs} | {"none": counts}
    for one, other in product(made, made):
        figures["in", one], figures["out", other] = made[one].total_input, made[other].total_output
        figures["total", one, other] = made[one].total_input + made[other].total_output
    groups = defaultdict(set)
    for name, number in figures.items():
        groups[number].add(name)
    return set(map(frozenset, groups.values()))


@pytest.mark.parametrize("dialect", DIALECTS)
def test_each_mistake_and_each_pair_gives_its_own_number(dialect):
    """Some agree on any counts, as dropping the cache and subtracting it do. No others may."""
    first = counts_for(1, dialect)
    write = 10**8 if first.input_cache_write else 0
    far_apart = Counts(10**11, 10**10, write, 10**4, 10**2, dict.fromkeys(first.details, 10**6))
    inevitable = alike(far_apart, dialect)
    assert len(inevitable) > 40
    for number in range(1, 1_001):
        assert alike(counts_for(number, dialect), dialect) == inevitable, number


def test_every_mistake_shows_in_some_api():
    for mistake in MISTAKES:
        assert any(mistake.miscount(c) != c for c in (counts_for(1, d) for d in DIALECTS))


def test_calls_differ():
    calls = [counts_for(number, "anthropic").buckets for number in range(1, 100_001)]
    assert len(set(calls)) == len(calls)
    assert all(a != b for a, b in zip(*calls[:2], strict=True))


@pytest.mark.parametrize("path", PATHS)
def test_a_line_says_what_the_reader_makes_of_its_reply(server, billed, path):
    usage = normalize(server.answer("POST", path, REQUEST))
    [line] = billed()
    for name in (*BUCKETS, "details", "raw", "dialect", "model", "request_id", "service_tier"):
        assert line[name] == getattr(usage, name)
    assert set(line["beside"]) == set(usage.beside)


@pytest.mark.parametrize(
    ("path", "shown", "code"),
    [
        (PATHS[0], lambda u: u["input_tokens"], "cache-dropped"),
        (
            PATHS[1],
            lambda u: u["prompt_tokens"] + u["prompt_tokens_details"]["cached_tokens"],
            "cache-reads-counted-twice",
        ),
        (
            PATHS[2],
            lambda u: u["total_tokens"] + u["output_tokens_details"]["reasoning_tokens"],
            "reasoning-counted-twice",
        ),
        (PATHS[3], lambda u: u["promptTokenCount"], "tool-use-dropped"),
        (PATHS[3], lambda u: u["candidatesTokenCount"], "reasoning-dropped"),
        (PATHS[3], lambda u: u["totalTokenCount"] - u["promptTokenCount"], "output-from-total"),
    ],
)
@pytest.mark.parametrize("calls", [1, 3])
def test_explain_names_a_dashboards_mistake(server, billed, run, path, shown, code, calls):
    for _ in range(calls):
        server.answer("POST", path, REQUEST)
    number = sum(shown(line["raw"]) for line in billed())
    done = run("explain", "billed.jsonl", "--shown", number, "--format", "json")
    assert json.loads(done.stdout)["explanations"][0]["code"] == code


def test_reconcile_names_a_dashboards_mistake(server, billed, run, write_log):
    cost = 0
    for _ in range(5):
        usage = server.answer("POST", PATHS[1], REQUEST)["usage"]
        cache = usage["prompt_tokens_details"]
        cost += 3 * usage["prompt_tokens"] + 15 * usage["completion_tokens"]
        cost += 0.3 * cache["cached_tokens"] + 4 * cache["cache_write_tokens"]
    day = billed()[0]["timestamp"][:10]
    statement = write_log(f"date,model,amount\n{day},m,{cost / 1e6:.6f}\n", name="statement.csv")
    rates = write_log(RATES, name="rates.csv")
    done = run("reconcile", "billed.jsonl", "--rates", rates, "--statement", statement)
    assert "fits, on too few rows to be sure: cache counted twice" in " ".join(done.stdout.split())
