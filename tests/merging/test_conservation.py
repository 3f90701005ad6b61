"""Plant calls among copies, snapshots, totals and parents. The planted total must be read."""

import gzip
import json
import random
from datetime import UTC, datetime

import pytest

from normalizer import read
from normalizer.counts import summed
from tests.emitters import Call, anthropic, chat, dotted, responses
from tests.ledger.test_log import buckets, totals

START = 1_790_000_000
KEYS = ("payload", "llm", "data", "result", "step_7", "x", "call", "détail", "a.b", "judge")


def stamp(seconds, digits=6):
    spec = {0: "seconds", 3: "milliseconds", 6: "microseconds"}[digits]
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec=spec)


def plus(calls):
    return Call(*map(sum, zip(*calls, strict=True)))


class Garden:
    """Each `plant_` method returns groups of lines. A group stays together, in one file."""

    def __init__(self, seed):
        self.rng, self.planted = random.Random(seed), []

    def call(self):
        rng = self.rng
        self.planted.append(Call(*(rng.randint(20, 90_000) for _ in range(5))))
        return self.planted[-1]

    def name(self):
        return f"{self.rng.getrandbits(96):024x}"

    def reply(self, call, name):
        prefix, usage, sign = [
            ("chatcmpl-", chat, {"object": "chat.completion"}),
            ("resp_", responses, {"object": "response"}),
            ("msg_", anthropic, {"role": "assistant"}),
        ][int(name, 16) % 3]
        return {"id": prefix + name, "model": "m", "usage": usage(call)} | sign

    def wrap(self, value, time=None):
        rng = self.rng
        for _ in range(rng.randrange(4)):
            key = rng.choice(KEYS)
            value = rng.choice([{key: value}, {key: [value]}, {key: value, "attempt": 2}])
        value = {"body": json.dumps(value)} if rng.random() < 0.15 else value
        return {"timestamp": stamp(time or START + rng.random() * 1e6), rng.choice(KEYS): value}

    def plant_copies(self):
        reply = self.reply(self.call(), self.name())
        return [[self.wrap(reply)] for _ in range(self.rng.randint(1, 4))]

    def plant_anonymous(self):
        return [[self.wrap({"model": "m", "usage": chat(self.call())})]]

    def plant_snapshots(self):
        call, name = self.call(), self.name()
        sizes = (1, call.visible // 2, call.visible)
        return [[self.wrap(self.reply(call._replace(visible=n), name))] for n in sizes]

    def plant_chunks(self):
        call = self.call()
        return [
            [
                {"object": "chat.completion.chunk", "choices": [{"finish_reason": reason}]}
                | {"usage": chat(call._replace(visible=size))}
                for size, reason in ((1, None), (9, None), (call.visible, "stop"))
            ]
        ]

    def plant_neighbours(self):
        keys = self.rng.sample(KEYS, self.rng.randint(2, 4))
        return [[self.wrap({key: self.reply(self.call(), self.name()) for key in keys})]]

    def plant_parent(self):
        calls = [self.call() for _ in range(self.rng.randint(2, 4))]
        steps = [self.reply(call, self.name()) for call in calls]
        own = self.rng.choice([{"usage": chat(plus(calls))}, {"z": {"usage": chat(plus(calls))}}])
        return [[self.wrap({self.rng.choice(KEYS): steps} | own)]]

    def plant_running_totals(self):
        calls = [self.call() for _ in range(3)]
        key = self.rng.choice(["total_usage", "cumulativeUsage", "session_usage"])
        lines = ({"usage": chat(c), key: chat(plus(calls[: n + 1]))} for n, c in enumerate(calls))
        return [[self.wrap(line) for line in lines]]

    def plant_spans(self):
        trace, calls = self.name(), [self.call() for _ in range(self.rng.randint(1, 3))]

        def span(name, parent, call=None):
            counts = call and {
                "input_tokens": call.sent,
                "cache_read.input_tokens": call.read,
                "cache_creation.input_tokens": call.write,
                "output_tokens": call.made,
                "reasoning.output_tokens": call.reasoning,
            }
            about = {"trace_id": trace, "span_id": name, "parent_span_id": parent}
            return about | {"attributes": dotted("gen_ai.usage.", counts or {})}

        spans = [span("root", None, plus(calls)), span("between", "root")]
        spans += [span(f"call{n}", "between", call) for n, call in enumerate(calls)]
        return [[one] for one in spans + self.rng.sample(spans, 1)]

    def plant_summary(self):
        call, job, time = self.call(), self.name(), START + self.rng.random() * 1e6
        reply = {"request_id": job, "response": self.reply(call, self.name())}
        summary = {"request_id": job, "prompt_tokens": call.sent, "completion_tokens": call.made}
        return [[self.wrap(reply, time)], [self.wrap(summary, time + 1)]]

    def plant_retries(self):
        call, job, time = self.call(), self.name(), START + self.rng.random() * 1e6
        self.planted += [call, call]
        line = {"request_id": job, "usage": chat(call)}
        return [[self.wrap(line, time + 60 * n)] for n in range(3)]

    def grow(self, count):
        plants = [getattr(self, name) for name in dir(self) if name.startswith("plant_")]
        return [group for _ in range(count) for group in self.rng.choice(plants)()]


def scatter(groups, rng, write_log, folder):
    rng.shuffle(groups)
    files = [[] for _ in range(rng.randint(1, 5))]
    for group in groups:
        rng.choice(files).extend(group)
    return [write_log(*lines, name=f"{folder}/{n}.jsonl") for n, lines in enumerate(files)]


@pytest.mark.parametrize("seed", range(25))
def test_the_total_is_the_planted_one_in_any_files_and_order(write_log, seed):
    garden = Garden(seed)
    groups = garden.grow(60)
    for folder in "ab":
        files = scatter(groups, garden.rng, write_log, folder)
        found = totals(*files)
        assert (buckets(found), found.lines.requests) == (plus(garden.planted), len(garden.planted))
        assert found.flags == []
    assert sorted(record.buckets for record in read(*files)) == sorted(garden.planted)


@pytest.mark.parametrize("seed", range(25))
def test_what_cannot_be_told_apart_is_covered_by_a_warning(write_log, seed):
    garden = Garden(seed)
    rng, groups = garden.rng, garden.grow(10)
    one, two, time = garden.call(), garden.call(), START + 2e6
    line, other = {"usage": chat(one)}, {"usage": chat(two)}
    groups += [
        [[garden.wrap(line, time), garden.wrap(line, time), other]],
        [
            [garden.wrap(garden.reply(one, garden.name()), time)],
            [garden.wrap(line, time + 1), other],
        ],
        [[{"usage": chat(one._replace(visible=1))}, line, other]],
        [[line, other, {"total_usage": chat(plus([one, two]))}]],
        [[{"usage": chat(plus([one, two, one])), rng.choice(KEYS): [line, other]}]],
    ][seed % 5]
    found = totals(*scatter(groups, rng, write_log, "a"))
    difference = abs(sum(buckets(found)) - plus(garden.planted).total)
    assert difference <= sum(flag.tokens for flag in found.flags)


@pytest.mark.parametrize("digits", [0, 3, 6])
@pytest.mark.parametrize("ids", ["none", "ollama", "job", "rows"])
def test_a_busy_log_loses_no_call(write_log, tmp_path, digits, ids):
    rng = random.Random(digits)
    for host in "abc":
        times = sorted(START + rng.random() * 30 for _ in range(1_500))
        names = {
            "none": lambda n: {},
            "ollama": lambda n: {"id": f"chatcmpl-{rng.randrange(999)}"},
            "job": lambda n: {"request_id": "nightly-embedding-job"},
            "rows": lambda n: {"id": n + 1},
        }[ids]
        usage = {"prompt_tokens": 512, "completion_tokens": 0, "total_tokens": 512}
        lines = ({"ts": stamp(t, digits), "usage": usage} | names(n) for n, t in enumerate(times))
        write_log(*lines, name=f"{host}.jsonl")
    assert totals(tmp_path).lines.requests == 4_500


@pytest.mark.parametrize("size", [lambda n: 512, lambda n: 100 + 7 * n])
@pytest.mark.parametrize("digits", [3, 6])
def test_a_rotated_copy_counts_once(write_log, tmp_path, size, digits):
    lines = [
        {"ts": stamp(START + 7.123_457 * n, digits), "usage": chat(Call(size(n), 0, 0, 9, 0))}
        for n in range(1, 200)
    ]
    write_log(gzip.compress(write_log(*lines[:150]).read_bytes()), name="log.jsonl.1.gz")
    write_log(*lines[50:])
    found = totals(tmp_path)
    assert (found.lines.requests, found.lines.duplicates, found.flags) == (199, 100, [])


def test_a_copy_that_is_equal_only_to_the_second_is_counted_and_sized(write_log, tmp_path):
    lines = [{"ts": START + 9 * n, "usage": chat(Call(100 + n, 0, 0, 9, 0))} for n in range(20)]
    write_log(*lines)
    write_log(*lines, name="copy.jsonl")
    found = totals(tmp_path)
    assert [(flag.code, flag.count, flag.tokens) for flag in found.flags] == [
        ("maybe-repeated", 20, sum(buckets(found)) // 2)
    ]


def test_saved_records_give_the_same_total_alone_and_twice(write_log, run, tmp_path):
    garden = Garden(99)
    files = scatter(garden.grow(80), garden.rng, write_log, "logs")
    assert run("records", *files, "-o", "saved.jsonl").returncode == 0
    saved = tmp_path / "saved.jsonl"
    assert summed(read(saved)).buckets == plus(garden.planted)
    named = [line for line in saved.read_text().splitlines(True) if json.loads(line)["request_id"]]
    assert summed(read(saved, write_log(*named))).buckets == plus(garden.planted)
