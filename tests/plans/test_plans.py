"""The fast path gives just what the ordinary reader gives, for every dialect and every source."""

import copy
import itertools
import json
import random
import warnings

import pytest
from msgspec.structs import asdict

from normalizer import read
from normalizer.calls.tables import read_table
from normalizer.formats.dialects.registry import DIALECTS
from normalizer.jobs import read_log
from normalizer.ledger import scan
from normalizer.ledger.runners import Runner
from normalizer.ledger.totals import Grain
from normalizer.plans import planner, projection
from normalizer.reading.batches import read_batches
from normalizer.reading.files import Chunks, find_files
from tests import logs
from tests.emitters import EMITTERS, Call, chat, emit
from tests.mutations import mutated
from tests.outputs import WRITERS
from tests.test_programs import OUTPUTS

TAGS = ["team", "session", "project", "agent", "status", "region", "ctx.env"]


@pytest.fixture
def both_ways(monkeypatch):
    """Holds the two paths equal on some files, and returns the share that took the fast one."""

    def read_with(path, patience):
        monkeypatch.setattr(planner, "PATIENCE", patience)
        vars(scan._learnt).clear()
        log = read_log(find_files([path]), TAGS, Runner())
        with warnings.catch_warnings(action="ignore"):
            return log.summary, log.totals(Grain(1)), list(read(path))

    def compare(path):
        _, *ordinary = read_with(path, 10**9)
        summary, *fast = read_with(path, 0)
        for one, other in zip(fast[1], ordinary[1], strict=True):
            assert asdict(one) == asdict(other)
        assert asdict(fast[0]) == asdict(ordinary[0])
        lines = fast[0].lines
        return summary.planned / (lines.requests + lines.duplicates + lines.not_usage)

    yield compare
    vars(scan._learnt).clear()


def wrappers(rng, usage, number):
    reply = {"id": f"call-{rng.getrandbits(60)}", "model": rng.choice(["gpt-x", "gemini-x"])}
    reply["usage"] = usage
    about = {"ts": logs.START + 99.5 * number, "team": rng.choice("ab"), "ctx": {"env": "p"}}
    return rng.choice(
        [
            usage,
            reply,
            about | usage,
            about | {"response": reply},
            about | {"body": json.dumps(reply)},
        ]
    )


@pytest.mark.parametrize("dialect", EMITTERS)
def test_every_dialect(write_log, both_ways, dialect):
    rng = random.Random(dialect)
    calls = (
        Call(*(rng.choice((0, rng.randint(1, 900))) + (n in (0, 3)) for n in range(5)))
        for _ in range(500)
    )
    lines = [wrappers(rng, emit(dialect, call)[1], n) for n, call in enumerate(calls)]
    share = both_ways(write_log(*lines[:250], *(mutated(rng, line) for line in lines[250:])))
    assert share > 0.1 or DIALECTS[dialect].summed or DIALECTS[dialect].passes


@pytest.mark.parametrize(("folder", "output"), OUTPUTS)
def test_every_source(write_log, tmp_path, both_ways, folder, output):
    rng = random.Random(output.path)
    for number, file in enumerate(find_files([folder / output.path])):
        if file.expected or file.name.endswith(".db"):
            batches = read_batches(Chunks(file), read_table)
            lines = [json.loads(text) for batch in batches for text in batch.texts]
            changed = [mutated(rng, copy.deepcopy(line)) for line in lines * 3]
            write_log(*lines * 2, *changed, name=f"{number}.jsonl")
    both_ways(tmp_path)


@pytest.mark.parametrize("writer", WRITERS)
def test_every_source_outside_the_lab(write_log, both_ways, writer):
    rng = random.Random(writer.__name__)
    lines = [writer(Call(*(rng.randint(0, 900) for _ in range(5))), n) for n in range(400)]
    both_ways(write_log(*lines[:150], *(mutated(rng, line) for line in lines[150:])))


@pytest.mark.parametrize(
    "path",
    [
        "claude-code/projects",
        "codex/sessions",
        "litellm/spend-logs.jsonl",
        "kimi/sessions",
        "pi/sessions",
    ],
)
def test_an_agents_routine_lines_take_the_fast_path(write_log, tmp_path, both_ways, path):
    for number, file in enumerate(find_files([OUTPUTS[0].values[0].parent / path])):
        with open(file.path, "rb") as opened:  # noqa: PTH123
            write_log(opened.read() * 20, name=f"{number}.jsonl")
    assert both_ways(tmp_path) > 0.7


def test_a_mixed_log_takes_the_fast_path(tmp_path, both_ways):
    logs.write_mixed(tmp_path / "log.jsonl", 2_000)
    assert both_ways(tmp_path) > 0.98


def test_common_words_and_a_time_in_a_list_stay_on_the_fast_path(write_log, both_ways):
    usage = {"gen_ai.usage.input_tokens": 90, "gen_ai.usage.output_tokens": 7}
    spans = [
        {"traceId": f"t{n}", "spanId": "s", "startTime": [logs.START + n, 5], "attributes": usage}
        for n in range(300)
    ]
    assert both_ways(write_log(*spans)) > 0.9
    about = {"ctx": {"session": "s", "success": True}, "messages": [{"role": "user"}]}
    reply = {"usage": chat(Call(90, 0, 0, 7, 0))}
    assert both_ways(write_log(*(about | {"id": n, "response": reply} for n in range(300)))) > 0.9


def test_optional_tags_and_a_new_field_stay_on_the_fast_path(write_log, both_ways):
    usage = chat(Call(100, 0, 0, 10, 0), novel_tokens=2)
    lines = [
        {f"flag{i}": "on" for i in range(11) if has[i]}
        | {"metadata": {"team": "ab"[n % 2], f"doc{n}": 1}}
        | {"response": {"id": f"chatcmpl-x{n}", "usage": usage}}
        for n, has in enumerate(itertools.product((0, 1), repeat=11))
    ]
    assert both_ways(write_log(*lines)) > 0.9


def test_a_tag_does_not_change_the_provider(write_log, both_ways):
    lines = [
        {"team": "a", "provider": "OpenAI", "usage": chat(Call(n + 1, 0, 0, 9, 0))}
        | ({"results": 3} if n % 2 else {})
        for n in range(1_000)
    ]
    assert both_ways(path := write_log(*lines)) > 0.9
    assert {record.provider for record in read(path)} == {"openai"}


def test_a_second_call_is_seen_wherever_it_turns_up(write_log, both_ways):
    def line(n, **more):
        call = {"id": f"chatcmpl-x{n}", "usage": chat(Call(n + 1, 0, 0, 9, 0))}
        return {"response": call, "note": "none", "extra": {"a": 1}} | more

    late = [line(300, note=json.dumps(line(301))), line(302, extra={"a": line(303)})]
    both_ways(path := write_log(*map(line, range(300)), *late))
    assert len(list(read(path))) == 304


def test_keys_that_are_data_do_not_grow_the_decoder_without_end():
    found = projection.Projection(is_closed=True)
    for number in range(2 * projection.MOST_KEYS):
        found.admit({f"doc{number}": 1})
    assert len(found.keys_at(())) == projection.MOST_KEYS
