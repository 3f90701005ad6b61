import copy
import json
import random
import subprocess
import sys
import warnings
from datetime import UTC, datetime

import pytest

from normalizer import ContradictionError, ContradictionWarning, InputError, normalize, parse
from normalizer.plans import replies as planning
from normalizer.plans.plan import Plan
from tests.emitters import Call, anthropic, chat, gemini
from tests.mutations import mutated, replies

CALL = Call(10, 800, 200, 60, 30)


def test_the_record():
    usage = anthropic(CALL) | {"service_tier": "batch", "inference_geo": "us"}
    usage["cache_creation"] = {"ephemeral_5m_input_tokens": 50, "ephemeral_1h_input_tokens": 150}
    line = {"timestamp": "2026-09-21T12:00:00+02:00", "team": "search"}
    line["response"] = {"id": "msg_a", "model": "claude-x-20260101", "usage": usage}
    before = copy.deepcopy(line)
    record = normalize(line)
    assert (record.provider, record.model, record.request_id) == (
        "anthropic",
        "claude-x-20260101",
        "msg_a",
    )
    assert (record.service_tier, record.region, record.tags) == ("batch", "us", {"team": "search"})
    assert record.timestamp == datetime(2026, 9, 21, 10, tzinfo=UTC)
    assert record.details == {"cache_write_1h": 150}
    assert record.raw is usage
    assert line == before


def test_the_callers_model_and_id_win():
    record = normalize(
        {"id": "a", "model": "b", "usage": chat(CALL)}, model="gpt-x", request_id="r"
    )
    assert (record.model, record.request_id, record.provider) == ("gpt-x", "r", "openai")


@pytest.mark.parametrize(
    ("reply", "tier"),
    [
        ({"service_tier": "default", "usage": chat(CALL)}, "standard"),
        ({"service_tier": "scale", "usage": chat(CALL)}, "provisioned"),
        ({"service_tier": "fast", "usage": chat(CALL)}, "priority"),
        (anthropic(CALL) | {"speed": "fast"}, "fast"),
        (gemini(CALL) | {"trafficType": "ON_DEMAND_FLEX"}, "flex"),
        (
            {"usage": {"inputTokens": 1, "outputTokens": 1}, "serviceTier": {"type": "reserved"}},
            "provisioned",
        ),
        ({"input_tokens": 9, "output_tokens": 1, "input_token_details": {"flex": 9}}, "flex"),
        (chat(CALL), None),
    ],
)
def test_tiers_have_one_name_whatever_the_vendor_calls_them(reply, tier):
    assert normalize(reply).service_tier == tier


def test_cached_audio_is_not_also_fresh_audio():
    usage = gemini(Call(500, 500, 0, 9, 0))
    usage["promptTokensDetails"] = [{"modality": "AUDIO", "tokenCount": 700}, {"modality": "TEXT"}]
    usage["cacheTokensDetails"] = [{"modality": "AUDIO", "tokenCount": 400}]
    assert normalize(usage).details == {"input_audio": 300, "cache_read_audio": 400}


def test_a_contradiction_warns_or_raises():
    usage = chat(CALL, prompt_tokens=900, total_tokens=990)
    with pytest.warns(ContradictionWarning, match="900 − 800 − 200 = −100"):
        assert normalize(usage).buckets == (0, 800, 200, 60, 30)
    with pytest.raises(ContradictionError):
        normalize(usage, strict=True)


def test_a_stream_of_events_is_one_request():
    start = {"type": "message_start", "message": {"usage": anthropic(CALL)}}
    stream = iter([start, {"type": "message_delta", "usage": {"output_tokens": 130}}])
    assert normalize(stream).buckets == (10, 800, 200, 100, 30)


@pytest.mark.parametrize("bad", [None, 7, {}, [], {"usage": None}, [chat(CALL), anthropic(CALL)]])
def test_anything_but_one_request_is_refused(bad):
    with pytest.raises(InputError):
        normalize(bad)


def test_an_object_that_holds_itself_is_refused():
    loop = {}
    loop["self"] = loop
    with pytest.raises(InputError, match="100 levels"):
        normalize(loop)


def outcome(read, reply):
    try:
        with warnings.catch_warnings(action="ignore"):
            return read(reply)
    except InputError:
        return "refused"


def test_plans_give_exactly_the_ordinary_record(monkeypatch):
    def ordinary(reply):
        records = parse(json.dumps(reply))
        return records[0] if len(records) == 1 else "refused"

    rng, planned, record = random.Random(5), [], Plan.record
    monkeypatch.setattr(Plan, "record", lambda *given: planned.append(1) or record(*given))
    for make in replies():
        planned.clear()
        planning._planner.cache_clear()
        for number in range(160):
            normalize(make(rng, number))
        assert len(planned) > 80
        for number in range(120):
            reply = mutated(rng, make(rng, number))
            assert outcome(normalize, reply) == outcome(ordinary, reply), reply


def test_importing_loads_nothing_that_only_logs_and_views_need():
    code = "import sys, normalizer; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"click", "jinja2", "dateutil", "normalizer.ledger", "normalizer.money"} & set(
        loaded
    )
