"""Files that a release wrote open whole. Those in tests/released/ are never edited."""

import json
from pathlib import Path

import pytest

from normalizer import InputError, parse, read

RELEASED = Path(__file__).with_name("released")


@pytest.mark.parametrize("name", ["records-v1.jsonl", "records-v1.csv"])
def test_version_1(name):
    claude, gpt = read(RELEASED / name)
    assert (claude.buckets, claude.details) == ((530, 700, 200, 32, 0), {"cache_write_1h": 150})
    assert [(part.model, part.total) for part in claude.parts] == [
        ("claude-small", 942),
        ("claude-big", 520),
    ]
    assert (claude.request_id, claude.service_tier, claude.region) == (
        "msg_released",
        "priority",
        "us",
    )
    assert (claude.tags, claude.timestamp.hour, claude.raw["input_tokens"]) == (
        {"team": "search"},
        10,
        30,
    )
    assert (gpt.buckets, gpt.date_only, gpt.provider) == ((100, 0, 0, 30, 20), True, "openai")
    assert [found.code for found in gpt.findings][:2] == ["total-gap", "reasoning-counted-twice"]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"llm_usage_record": 2}, "Upgrade"),
        ({"input_fresh": -1}, "damaged"),
        ({"tags": 7}, "damaged"),
    ],
)
def test_a_later_or_damaged_record_is_refused(change, words):
    record = json.loads((RELEASED / "records-v1.jsonl").read_text().splitlines()[0])
    with pytest.raises(InputError, match=words):
        parse(json.dumps(record | change))
