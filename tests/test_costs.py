"""`load_rates`, `price` and `report`. The lists follow the public schemas, with invented prices."""

import json
from datetime import UTC, date, datetime
from decimal import Decimal

import genai_prices
import pytest

from normalizer import InputError, load_rates, normalize, price, report

OWN = "model,input,cache_read,output\ngpt-a,2,,8\n"
CLAUDE = "anthropic.claude-a-20260101-v1:0"


def entry(provider, per_million, **more):
    rates = {"input_cost_per_token": per_million / 1e6, "output_cost_per_token": 1e-05}
    return {"litellm_provider": provider} | rates | more


SEARCH = {"search_context_cost_per_query": {"search_context_size_low": 0.01}}
LIST = {
    "gpt-a": entry("openai", 4, file_search_cost_per_1k_calls=2.5, **SEARCH),
    "gpt-a-mini": entry("openai", 1),
    "ft:gpt-a": entry("openai", 6),
    "azure/gpt-a": entry("azure", 5),
    "openrouter/openai/gpt-a": entry("openrouter", 7),
    "gemini/gemini-2-a": entry("gemini", 0.5, **SEARCH),
    "gemini/gemini-3-a": entry("gemini", 0.5, **SEARCH),
    "claude-a": entry("anthropic", 3),
    CLAUDE: entry("bedrock", 3),
    f"us.{CLAUDE}": entry("bedrock", 3.5),
    "us.anthropic.claude-b-20260101-v1:0": entry("bedrock", 1.5),
    "xai/grok-a": entry("xai", 2),
}


@pytest.fixture
def public(write_log):
    return write_log(json.dumps(LIST), name="public.json")


@pytest.fixture
def own(write_log):
    return write_log(OWN, name="own.csv")


def reply(model, cached=0, **more):
    """A million tokens in and none out, so that the cost is the input rate."""
    usage = {"prompt_tokens": 1_000_000, "completion_tokens": 0}
    return {
        "model": model,
        "usage": usage | {"prompt_tokens_details": {"cached_tokens": cached}} | more,
    }


def test_a_cost_by_bucket(public):
    cost = price(reply("gpt-a", completion_tokens=1_000), load_rates(public))
    assert (cost.amount, cost.currency, cost.unpriced) == (Decimal("4.01"), "USD", [])
    assert (cost.by_bucket["input_fresh"], cost.by_bucket["output_visible"]) == (4, Decimal("0.01"))


def test_the_first_layer_that_has_a_model_prices_it(own, public):
    rates = load_rates(own, public)
    assert [price(reply(model), rates).amount for model in ("gpt-a", "gpt-a-mini")] == [2, 1]
    assert price(reply("gpt-a"), load_rates(public, own)).amount == 4


def test_only_a_public_list_prices_the_cache_as_input(own, public):
    listed = price(reply("gpt-a", cached=250_000), load_rates(public))
    assert (listed.amount, "no cache_read rate" in listed.notes[0]) == (4, True)
    cost = price(reply("gpt-a", cached=250_000), load_rates(own, public))
    assert (cost.amount, cost.by_bucket) == (None, {"input_fresh": Decimal("1.5")})
    assert [(item.reason, item.tokens) for item in cost.unpriced] == [
        ("no cache_read rate", 250_000)
    ]


@pytest.mark.parametrize(
    ("discounts", "expected"),
    [
        ({"OpenAI": "25%"}, ["2", "0.75", "3"]),  # the user's own table is net
        ({"own.csv": 0.5}, ["1", "1", "3"]),
        ({"": "10%", "anthropic": "50%"}, ["1.8", "0.9", "1.5"]),
    ],
)
def test_discounts(own, public, discounts, expected):
    rates = load_rates(own, public, discounts=discounts)
    costs = [price(reply(model), rates).amount for model in ("gpt-a", "gpt-a-mini", "claude-a")]
    assert costs == [*map(Decimal, expected)]


@pytest.mark.parametrize("discounts", [{"opnai": "5%"}, {"openai.csv": "5%"}, {"openai": 15}])
def test_a_discount_that_would_do_nothing_or_too_much_is_refused(public, discounts):
    with pytest.raises(InputError, match="discount"):
        load_rates(public, discounts=discounts)


@pytest.mark.parametrize(
    ("sent", "served", "provider", "expected"),
    [
        ("gpt-a", "gpt-a-mini-2026-01-01", None, 1),
        ("gpt-a", "gpt-unlisted", None, None),
        ("GPT-A", None, None, 4),
        ("openai/gpt-a", None, None, 4),
        ("openai:gpt-a", None, None, 4),
        ("openai/gpt-a", None, "openrouter", 7),
        ("openrouter/openai/gpt-a", None, None, 7),
        ("models/gemini-2-a", None, None, 0.5),
        ("projects/p/locations/l/publishers/google/models/gemini-2-a", None, None, 0.5),
        (f"arn:aws:bedrock:us-east-1:1:inference-profile/us.{CLAUDE}", None, None, 3.5),
        (f"us.{CLAUDE}", "claude-a-20260101", None, 3.5),
        (f"us.{CLAUDE}", "claude-b-20260101", None, 1.5),
        ("ft:gpt-a:acme::x1", None, None, 6),
        ("ft:gpt-a-mini:acme::x1", None, None, None),
        ("prod-chat", "gpt-a-2026-01-01", "azure", 5),
        ("azure/prod-chat", "gpt-a", None, 5),
    ],
)
def test_the_model_that_answered_at_the_host_that_was_asked(
    public, sent, served, provider, expected
):
    usage = normalize(reply(served or sent), model=sent, provider=provider)
    assert price(usage, load_rates(public)).amount == expected


@pytest.mark.parametrize(
    ("model", "provider", "expected"),
    [("gpt-a", None, 4), ("gpt-a", "azure", 5), ("claude-a", "openai", 3)],
)
def test_an_alias(public, model, provider, expected):
    rates = load_rates(public, aliases={"Prod": model})
    assert price(normalize(reply("prod"), provider=provider), rates).amount == expected


def test_an_alias_that_leads_nowhere_is_named(public):
    [item] = price(reply("prod"), load_rates(public, aliases={"prod": "typo"})).unpriced
    assert item.reason == "no rate for typo"


def test_searches_among_a_replys_items(own, public):
    output = [
        {"type": "web_search_call", "action": {"type": "search"}},
        {"type": "web_search_call", "action": {"type": "open_page"}},
        {"type": "web_search_call", "status": "failed"},
        *[{"type": "file_search_call"}] * 2,
    ]
    usage = {
        "input_tokens": 1_000,
        "output_tokens": 0,
        "input_tokens_details": {"cached_tokens": 0},
    }
    searched = {"object": "response", "model": "gpt-a", "output": output, "usage": usage}
    assert price(searched, load_rates(public)).amount == Decimal("0.019")  # .004 + .01 + 2 × .0025
    assert price(searched, load_rates(own)).amount is None
    drew = price(searched | {"output": [{"type": "image_generation_call"}]}, load_rates(public))
    assert (drew.amount, drew.by_bucket) == (None, {"input_fresh": Decimal("0.004")})


@pytest.mark.parametrize(("model", "fees"), [("gemini-2-a", "0.01"), ("gemini-3-a", "0.02")])
def test_grounding_is_by_the_prompt_and_later_by_the_query(public, model, fees):
    grounded = {
        "modelVersion": model,
        "candidates": [{"groundingMetadata": {"webSearchQueries": ["a", "b"]}}],
        "usageMetadata": {"promptTokenCount": 10, "candidatesTokenCount": 1},
    }
    assert price(grounded, load_rates(public)).by_bucket["fees"] == Decimal(fees)


@pytest.mark.parametrize(
    ("model", "provider", "stated", "expected"),
    [
        ("openai/gpt-a", "openrouter", {"cost": 9.5, "is_byok": False}, "9.5"),
        ("openai/gpt-a", "openrouter", {"cost": 0, "is_byok": True}, "7"),
        ("grok-a", None, {"cost_in_usd_ticks": 25_000_000_000}, "2.5"),
        ("sonar", None, {"cost": {"total_cost": 1.25}}, "1.25"),
        ("gpt-a", None, {"cost": 9.5}, "4"),  # some middleman's estimate
    ],
)
def test_a_billers_charge_beats_a_public_list(public, model, provider, stated, expected):
    usage = normalize(reply(model, **stated), provider=provider)
    assert price(usage, load_rates(public)).amount == Decimal(expected)


def test_the_users_table_beats_a_charge(own, public):
    usage = normalize(reply("openai/gpt-a", cost=9.5, is_byok=False), provider="openrouter")
    assert price(usage, load_rates(public)).by_bucket == {"stated": Decimal("9.5")}
    assert price(usage, load_rates(own, public)).amount == 2


def test_the_time_is_the_one_given_or_the_replys_or_now(write_log):
    table = "model,from,until,input,output\ngpt-a,,2020-06-01,5,1\ngpt-a,2020-06-01,,3,1\n"
    rates, old = (
        load_rates(write_log(table, name="r.csv")),
        reply("gpt-a") | {"created": 1580000000},
    )
    assert [price(one, rates).amount for one in (old, reply("gpt-a"))] == [5, 3]
    assert price(old, rates, at=date(2020, 6, 1)).amount == 3
    with pytest.raises(InputError, match="`at`"):
        price(old, rates, at="soon")


@pytest.mark.parametrize("tier", ["default", "flex", "priority"])
def test_the_installed_package_agrees_with_its_calculator(tier):
    rates, at = load_rates("genai-prices"), datetime(2026, 12, 1, tzinfo=UTC)
    theirs = genai_prices.calc_price(
        genai_prices.Usage(input_tokens=1_000_000, cache_read_tokens=300, output_tokens=70),
        "gpt-5",
        genai_request_timestamp=at,
        price_context={"service_tier": tier},
    )
    ours = price(reply("gpt-5", 300, completion_tokens=70) | {"service_tier": tier}, rates, at=at)
    assert (ours.amount, rates.name) == (
        theirs.total_price,
        f"genai-prices {genai_prices.__version__}",
    )


def test_a_report(own, public, monkeypatch):
    used = ("a", "gpt-a"), ("b", "gpt-a-mini"), ("b", "claude-a"), ("c", "gpt-a"), ("a", "new")
    rows = [{"team": team, "response": reply(model)} for team, model in used]
    found = report(rows, by="team", rates=[own, public], where={"team": ["a", "b"]}, sort="cost")
    assert [(row["team"], row["cost"], row["unpriced_requests"]) for row in found.rows] == [
        ("b", Decimal(4), 0),
        ("a", Decimal(2), 1),
    ]
    assert [one["model"] for one in found.findings if one["code"] == "unpriced"] == ["new"]
    assert report(rows).total["cost"] is None
    monkeypatch.setenv("LLM_USAGE_RATES", str(public))
    assert report(rows).total["cost"] == 12


def test_the_layer_of_a_model_is_the_one_that_prices_it(tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.csv").write_text(f"model,input,output\n{name},1,2\n")
    rates = load_rates(tmp_path / "a.csv", tmp_path / "b.csv", aliases={"served": "b"})
    namings = [("a", None, None), ("a", "served", None), ("c", None, None)]
    assert [*map(rates.layer_of, namings)] == [*rates.layers, None]
