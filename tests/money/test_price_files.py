"""The files here follow the public schemas. Their models and prices are invented."""

import json

import pytest

from normalizer.counts import Counts
from normalizer.errors import InputError
from tests.money.cells import MILLION, cell, outcome, rates_in

IN, OUT = "input_cost_per_token", "output_cost_per_token"
SEARCH = {"search_context_cost_per_query": {"search_context_size_low": 0.01}}
SEARCHED = Counts(details={"web_searches": 2})
HEARD = Counts(MILLION, details={"input_audio": MILLION})
REASONED = Counts(output_reasoning=MILLION)


def load(file):
    return rates_in(json.dumps(file).encode(), "prices.json")


def entry(provider, price, **more):
    return {"litellm_provider": provider, IN: price, **more}


LITELLM = {
    "sample_spec": entry("one of many", 0.0),
    "m": entry("anthropic", 3e-06, provider_specific_entry={"us": 1.1, "fast": 2.0}, **SEARCH)
    | {f"{IN}_above_200k_tokens": 6e-06, f"{IN}_batches": 1.5e-06}
    | {"cache_creation_input_token_cost_above_1hr": 7e-06},
    "latest": {"alias_of": "m"},
    "o": entry("openai", 1e-06) | {f"{IN}_priority": 2e-06},
    "azure/o": entry("azure", 1.1e-06),
    "g": entry("vertex_ai-language-models", 4e-06, **SEARCH) | {OUT: 5e-06},
    "gemini/g": entry("gemini", 4e-06, cache_read_input_token_cost=4e-07) | {OUT: 5e-06},
    "xai/x": entry("xai", 1e-06) | {f"{IN}_above_128k_tokens": 2e-06},
    "r": entry("openai", 1e-06, output_cost_per_reasoning_token=3e-06)
    | {OUT: 8e-06, f"{OUT}_batches": 4e-06},
    "banded": {"tiered_pricing": [{"range": [0, 1e3], IN: 1e-06}, {"range": [1e3, 1e6], IN: 2e-06}]}
    | {"litellm_provider": "dashscope"},
    "rises": entry("groq", 1e-06, scheduled_pricing=[{"effective_at": "2026-09-21", IN: 2e-06}]),
    "night": entry("deepseek", 2e-06)
    | {
        "off_peak_pricing": {
            IN: 1e-06,
            "weekday_timezone": "Asia/Shanghai",
            "windows": [{"hours_utc": "00:00-00:00", "weekdays": [6, 7]}],
        }
    },
    "audio": entry("gemini", 1e-06, input_cost_per_audio_token_above_200k_tokens=9e-06),
    "per-image": entry("openai", 0.0, output_cost_per_image=0.04),
    "perplexity/sonar-x": entry("perplexity", 1e-06),
    "us.b": entry("bedrock_converse", 3.3e-06),
    "odd": entry("openai", "ask us"),
}


@pytest.mark.parametrize(
    ("model", "facts", "expected"),
    [
        ("m", {}, "3"),
        ("latest", {}, "3"),
        ("m", {"size": 200_001}, "6"),
        ("m", {"tier": "batch"}, "1.5"),
        (
            "m",
            {"tier": "batch", "size": 200_001},
            "the rates are blank for the batch tier above 200,000 input tokens",
        ),
        ("m", {"tier": "fast", "region": "us"}, "6.6"),
        ("m", {"counts": Counts(0, 0, MILLION, details={"cache_write_1h": MILLION})}, "7"),
        ("m", {"counts": SEARCHED, "tier": "fast"}, "0.02"),
        ("o", {"provider": "openai", "tier": "fast"}, "2"),
        ("o", {"provider": "azure"}, "1.1"),
        ("o", {}, "listed at different prices (azure/o, o)"),
        ("g", {"provider": "google", "counts": Counts(MILLION, MILLION)}, "4.4"),
        ("g", {"provider": "google", "counts": SEARCHED}, "0.02"),
        ("x", {"size": 128_000}, "2"),
        ("r", {"counts": REASONED}, "3"),
        ("r", {"counts": REASONED, "tier": "batch"}, "no reasoning rate for this tier or size"),
        ("banded", {"size": 1000}, "1"),
        ("banded", {"size": 1001}, "2"),
        ("rises", {"at": "2026-09-20T23:59"}, "1"),
        ("rises", {}, "2"),
        ("night", {"at": "2026-09-25T15:59"}, "2"),
        ("night", {"at": "2026-09-25T16:00"}, "1"),
        ("night", {"at": "2026-09-27T16:00"}, "2"),
        ("audio", {"size": 200_001}, "1"),
        ("audio", {"size": 200_001, "counts": HEARD}, "9"),
        ("per-image", {}, "no rate for this model"),
        ("sonar-x", {}, "Perplexity adds a request fee, and no single one is listed"),
        ("us.b", {"provider": "bedrock", "region": "us-east-1"}, "3.3"),
        ("odd", {}, "the price file's entry odd is in a form that is not understood"),
    ],
)
def test_litellm(model, facts, expected):
    assert outcome(load(LITELLM), cell(model, **facts)) == expected


def listed(name, prices, match=None):
    return {"id": name, "match": match or {"equals": name}, "prices": prices}


def when(price, **constraint):
    return {"constraint": constraint, "prices": {"input_mtok": price}}


TIERED = {"input_mtok": {"base": 3, "tiers": [{"start": 200000, "price": 6}]}, "output_mtok": 15}
CHANGING = [
    {"prices": {"input_mtok": 1}},
    when(2, start_time="22:30:00Z", end_time="02:00:00Z"),
    when(3, start_date="2026-10-01"),
]
GENAI = [
    {
        "id": "openai",
        "models": [
            listed("m", TIERED, {"and": [{"starts_with": "m"}, {"regex": "^(?!.*tts)"}]}),
            listed("c", CHANGING),
            listed("v", {"input_mtok": 2})
            | {"price_variants": [{"when": {"processing": "batch"}, "prices": {"input_mtok": 1}}]},
            listed("hourly", {"input_mtok": 2, "input_audio_hours": 1}),
            listed("gift:free", {}),
            listed("odd", [{"prices": {"input_mtok": 1}}, when(2, moon="full")]),
        ],
    },
    {"id": "azure", "fallback_model_providers": ["openai"], "models": [listed("c", TIERED)]},
    {"id": "aws", "models": [listed("regional.b", TIERED, {"contains": "us.b"})]},
]


@pytest.mark.parametrize(
    ("model", "facts", "expected"),
    [
        ("m", {"size": 200_000}, "3"),
        ("m", {"size": 200_001, "counts": Counts(MILLION, 0, 0, MILLION)}, "21"),
        ("m-20260101", {"provider": "azure"}, "3"),
        ("m-ultra", {}, "no rate for this model"),
        ("m", {"tier": "batch"}, "no rate for the batch tier"),
        ("c", {"provider": "openai"}, "1"),
        ("c", {"provider": "openai", "at": "2026-09-21T01:00"}, "2"),
        ("c", {"provider": "openai", "at": "2026-10-01T01:00"}, "3"),
        ("c", {"provider": "azure"}, "3"),
        ("v", {"tier": "batch"}, "1"),
        ("v", {"counts": HEARD}, "2"),
        ("hourly", {"counts": HEARD}, "no input_audio rate"),
        ("gift:free", {}, "0"),
        ("us.b-v1:0", {"provider": "bedrock"}, "3"),
        ("us.b-v2:0", {"provider": "bedrock"}, "3"),
        ("eu.b-v1:0", {"provider": "bedrock"}, "no rate for this model"),
        ("odd", {}, "the price file's entry openai/odd is in a form that is not understood"),
    ],
)
def test_genai_prices(model, facts, expected):
    assert outcome(load(GENAI), cell(model, **facts)) == expected


LONG = {"input": 5, "output": 9}
MODELS_DEV = {
    "openai": {
        "models": {
            "m": {
                "cost": {"input": 2.5, "output": 8, "context_over_200k": LONG}
                | {"tiers": [LONG | {"tier": {"type": "context", "size": 272000}}]},
                "experimental": {"modes": {"fast": {"cost": {"input": 7, "output": 9}}}},
            },
            "old": {"cost": {"input": 1, "output": 2, "context_over_200k": LONG}},
            "no-cost": {},
        }
    },
    "amazon-bedrock": {"models": {"m": {"cost": {"input": 2.75, "output": 8}}}},
}


@pytest.mark.parametrize(
    ("model", "facts", "expected"),
    [
        ("m", {"size": 272_000}, "2.5"),
        ("m", {"size": 272_001}, "5"),
        ("m", {"tier": "fast"}, "7"),
        ("m", {"provider": "bedrock"}, "2.75"),
        ("old", {"size": 200_001}, "5"),
        ("no-cost", {}, "no rate for this model"),
    ],
)
def test_models_dev(model, facts, expected):
    assert outcome(load(MODELS_DEV), cell(model, **{"provider": "openai"} | facts)) == expected


@pytest.mark.parametrize("data", [b"{}", b"[1]", b'{"usage": {"input_tokens": 1}}', b'{"m": {'])
def test_other_json_is_refused(data):
    with pytest.raises(InputError, match=r"p\.json is (JSON, but not|not valid JSON)"):
        rates_in(data, "p.json")
