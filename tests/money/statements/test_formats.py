"""Each format, written from a generated month, must agree with that month's log."""

import json
from collections import defaultdict
from datetime import UTC, datetime
from decimal import Decimal

import pytest

from normalizer.errors import InputError
from tests.money.months import Log, causes, month, plain_tokens, sums, total

REQUESTS = month(days=4)
LOG = Log(REQUESTS)
OPENAI, ANTHROPIC, GOOGLE = (
    [request for request in REQUESTS if request.provider == provider]
    for provider in ("openai", "anthropic", "google")
)
SKUS = "SKU,Model\nGemini A*,gemini-a\nVM-1,\n"


def iso(seconds):
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%dT%H:%M:%SZ}"


def openai_usage(r):
    return {
        "object": "organization.usage.completions.result",
        "model": r.model + "-2026-01-15",
        "input_tokens": r.fresh + r.read,
        "input_cached_tokens": r.read,
        "output_tokens": r.visible + r.reasoning,
    }


def openai_cost(r):
    return {"amount": {"value": float(r.cost), "currency": "usd"}, "line_item": f"{r.model}, input"}


def anthropic_usage(r):
    return {
        "model": r.model,
        "uncached_input_tokens": r.fresh,
        "cache_read_input_tokens": r.read,
        "cache_creation": {
            "ephemeral_5m_input_tokens": r.write - r.long,
            "ephemeral_1h_input_tokens": r.long,
        },
        "output_tokens": r.visible + r.reasoning,
    }


def anthropic_cost(r):
    return {"amount": str(r.cost * 100), "currency": "USD", "model": None, "cost_type": None}


def pages(requests, result, width=86_400, limit=2):
    results = defaultdict(list)
    for request in requests:
        results[request.time // width * width].append(result(request))
    buckets = [
        {"start_time": start, "end_time": start + width, "results": results[start]}
        if requests is OPENAI
        else {"starting_at": iso(start), "ending_at": iso(start + width), "results": results[start]}
        for start in range(min(results), max(results) + 1, width)
    ]
    return [
        json.dumps({"data": buckets[i : i + limit], "has_more": i + limit < len(buckets)}, indent=1)
        for i in range(0, len(buckets), limit)
    ]


def sheet(header, rows):
    return "\n".join([header, *(",".join(map(str, row)) for row in rows)]) + "\n"


def day(request):
    start = request.time // 86_400 * 86_400
    return start, start + 86_400


def tokens(requests):
    return sum(sum(request.counts) for request in requests)


@pytest.mark.parametrize(
    ("requests", "usage", "cost"),
    [(OPENAI, openai_usage, openai_cost), (ANTHROPIC, anthropic_usage, anthropic_cost)],
)
def test_usage_and_cost_pages_count_once_each(requests, usage, cost):
    hourly, daily = pages(requests, usage, 3600, 17), pages(requests, cost)
    for files in ([*hourly, *daily], ["\n".join(hourly), f"[{','.join(daily)}]", daily[0]]):
        result = LOG.against(*files)
        assert result.agrees
        assert (result.total.theirs, result.tokens.theirs) == (total(requests), tokens(requests))
        assert not any("missing" in warning for warning in result.warnings)


@pytest.mark.parametrize("lost", [1, 3])
def test_a_missing_page_is_warned_of_and_not_compared(lost):
    files = pages(OPENAI, openai_cost, limit=1)
    result = LOG.against(*files[:lost], *files[lost + 1 :])
    assert any(f"continues from 2026-09-0{lost + 1}" in warning for warning in result.warnings)
    assert result.total.ours == total(r for r in OPENAI if r.date() != f"2026-09-0{lost + 1}")


def test_openai_dashboard_csvs():
    cost = sheet(
        "start_time,end_time,amount_value,amount_currency,line_item",
        [
            *((*day(r), r.cost, "usd", f'"batch | {r.model}, cached input"') for r in OPENAI),
            (*day(OPENAI[0]), "0E-6176", "usd", '"gpt-a, output"'),
            (*day(OPENAI[0]), "0.10", "usd", "vector store storage"),
            (*day(OPENAI[0]), "", "", ""),
        ],
    )
    usage = sheet(
        "start_time,end_time,model,input_tokens,input_cached_tokens,output_tokens",
        [
            (*day(r), r.model, r.fresh + r.read + 0.0, r.read, r.visible + r.reasoning)
            for r in OPENAI
        ],
    )
    result = LOG.against(cost, usage)
    assert result.tokens.agrees
    assert causes(result.total) == {("non-token-lines", "openai"): Decimal("0.10")}
    assert result.total.unexplained == 0


def test_anthropic_console_csvs():
    names = {"claude-a-4-5": "Claude A 4.5", "claude-b-4-5": "Claude 4.5 B"}
    cost = sheet(
        "usage_date_utc,model,token_type,cost_usd,list_price_usd,cost_type",
        [(r.date(), names[r.model], "--", f"{r.cost:.2f}", 99, "token") for r in ANTHROPIC],
    )
    usage = sheet(
        "usage_date_utc,model_version,usage_input_tokens_no_cache,usage_input_tokens_cache_write_5m,"
        "usage_input_tokens_cache_write_1h,usage_input_tokens_cache_read,usage_output_tokens",
        [
            (
                r.date(16),
                r.model,
                r.fresh,
                r.write - r.long,
                r.long,
                r.read,
                r.visible + r.reasoning,
            )
            for r in ANTHROPIC
        ],
    )
    result = LOG.against(cost, usage)
    assert result.agrees
    assert result.total.tolerance == Decimal("0.005") * len(ANTHROPIC)
    assert (result.total.ours, result.tokens.theirs) == (total(ANTHROPIC), tokens(ANTHROPIC))


def hour(request):
    start = request.time // 3600 * 3600
    return iso(start), iso(start + 3600)


FOCUS = sheet(
    "ChargePeriodStart,ChargePeriodEnd,BilledCost,BillingCurrency,ProviderName,ChargeCategory,"
    "SkuId,ChargeDescription",
    [
        *((*hour(r), r.cost, "USD", "Google Cloud", "Usage", "X", "Gemini A in") for r in GOOGLE),
        ("2026-09-01", "2026-10-01", "2.00", "USD", "Google Cloud", "Tax", "", ""),
        (*hour(GOOGLE[0]), "3.00", "USD", "Google Cloud", "Usage", "VM-1", "A machine"),
        (*hour(GOOGLE[0]), "4.00", "USD", "Google Cloud", "Usage", "Y", "Gemini B in"),
    ],
)


def test_focus():
    result = LOG.against(FOCUS, skus=SKUS)
    assert causes(result.total) == {
        ("non-token-lines", "google"): 5,
        ("unmapped-skus", "google"): 4,
    }
    assert (result.total.ours, result.total.unexplained) == (total(GOOGLE), 0)


def test_a_cloud_export_needs_its_mapping():
    with pytest.raises(
        InputError, match=r"columns sku and model\. SKUs found: Gemini A in, Gemini B"
    ):
        LOG.against(FOCUS)


def test_google_cloud_as_csv_and_as_json():
    rows = [
        {
            "usage_start_time": hour(r)[0].replace("T", " ").replace("Z", " UTC"),
            "usage_end_time": hour(r)[1].replace("T", " ").replace("Z", " UTC"),
            "sku": {"description": "Gemini A out"},
            "cost": float(r.cost),
            "credits": [{"name": "Promotion", "amount": -0.01}],
        }
        for r in GOOGLE
    ]
    as_csv = sheet(
        "usage_start_time,usage_end_time,sku.description,cost,credits",
        [(*list(row.values())[:2], "Gemini A out", row["cost"], -0.01) for row in rows],
    )
    for text in (as_csv, "\n".join(map(json.dumps, rows))):
        result = LOG.against(text, skus=SKUS)
        assert causes(result.total) == {("non-token-lines", "google"): Decimal("-0.01") * len(rows)}
        assert result.total.unexplained == 0


def test_plain_tokens_by_bucket():
    result = LOG.against(plain_tokens(REQUESTS))
    assert (result.agrees, result.total.unit, result.total.ours) == (
        True,
        "tokens",
        tokens(REQUESTS),
    )


def test_without_a_reasoning_count_the_whole_output_is_compared():
    output = sums(REQUESTS, ["date"], lambda request: request.visible + request.reasoning)
    assert LOG.against(sheet("date,output_visible", [(*k, v) for k, v in output.items()])).agrees


@pytest.mark.parametrize("item", ["{} audio, cached input", "batch | {} text, output", "{} image"])
def test_a_modality_is_not_part_of_the_models_name(item):
    files = pages(OPENAI, lambda r: openai_cost(r) | {"line_item": item.format(r.model)})
    result = LOG.against(*files)
    assert (result.agrees, {row.model for row in result.rows}) == (True, {"gpt-a", "gpt-b"})


@pytest.mark.parametrize("result", [anthropic_cost, anthropic_usage])
def test_anthropics_groups_overlap_and_are_never_added(result):
    def grouped(name):
        return pages(ANTHROPIC, lambda r: result(r) | {"rbac_group_id": name(r)})

    with pytest.raises(InputError, match="rows overlap and cannot be added"):
        LOG.against(*grouped(lambda r: r.team))
    assert LOG.against(*grouped(lambda r: "one" if r.team == "ads" else None)).agrees
