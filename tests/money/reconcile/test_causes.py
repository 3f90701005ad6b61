import random
from dataclasses import replace
from decimal import Decimal
from itertools import permutations

import pytest

from tests.money.months import (
    MODELS,
    PLANTS,
    Log,
    causes,
    month,
    plain,
    plain_tokens,
    planted,
    rates_for,
    sums,
    total,
)

REQUESTS = month(days=12)
LOG = Log(REQUESTS)
GRAINS = [
    ("date", "provider", "model"),
    ("date", "provider"),
    ("date", "model"),
    ("date",),
    ("month", "provider", "model"),
    ("month", "provider"),
]
PROVIDERS = ("openai", "anthropic", "google")


def against(billed, by=GRAINS[0], log=LOG, **options):
    return log.against(plain(sums(billed, by), by), **options)


def explained(result):
    assert not result.agrees
    assert result.total.unexplained_rows == 0
    assert abs(result.total.unexplained) <= result.total.tolerance
    return causes(result.total)


@pytest.mark.parametrize("by", [*GRAINS, ("month",)])
def test_a_correct_statement_agrees(by):
    result = against(REQUESTS, by)
    assert result.agrees
    assert "agrees to within rounding" in result.verdict
    assert (result.total.ours, result.total.causes) == (total(REQUESTS), [])
    assert result.total.tolerance == Decimal("0.005") * len(result.rows)
    assert LOG.asked == [86_400]


@pytest.mark.parametrize("by", [*GRAINS, ("month",)])
@pytest.mark.parametrize("code", PLANTS)
def test_each_mistake_is_found_with_its_amount(code, by):
    for provider in PROVIDERS:
        billed, amount = planted(REQUESTS, code, provider)
        if abs(amount) > (6 if "month" in by else 0):  # less, on one row, could be chance
            result = against(billed, by)
            assert explained(result) == {(code, provider): amount}
            assert result.total.causes[0].side == "statement"
            assert LOG.asked == [86_400]


@pytest.mark.parametrize("by", [GRAINS[0], GRAINS[3], GRAINS[5]])
def test_pairs_on_different_providers(by):
    for one, two in permutations(PLANTS, 2):
        billed, first = planted(REQUESTS, one, "anthropic")
        billed, second = planted(billed, two, "openai")
        if second:
            expected = {(one, "anthropic"): first, (two, "openai"): second}
            assert explained(against(billed, by)) == expected


def test_two_mistakes_on_one_provider():
    billed, cache = planted(REQUESTS, "cache-counted-twice", "openai")
    billed, reasoning = planted(billed, "reasoning-counted-twice", "openai")
    assert explained(against(billed)) == {
        ("cache-counted-twice", "openai"): cache,
        ("reasoning-counted-twice", "openai"): reasoning,
    }


@pytest.mark.parametrize("by", GRAINS[:2])
def test_a_mistake_on_one_model(by):
    billed, amount = planted(REQUESTS, "reasoning-dropped", "gpt-b")
    (cause,) = against(billed, by).total.causes
    assert (cause.model, cause.scope, cause.amount) == ("gpt-b", "openai gpt-b", amount)


def test_the_log_may_have_made_the_mistake():
    logged, cache = planted(REQUESTS, "cache-counted-twice", "anthropic")
    logged, reasoning = planted(logged, "reasoning-counted-twice", "google")
    found = {cause.provider: cause for cause in against(REQUESTS, log=Log(logged)).total.causes}
    one, two = found["anthropic"], found["google"]
    assert (one.code, one.side, one.amount) == ("cache-counted-twice", "log", -cache)
    # No sum can tell this from a statement that drops the reasoning.
    assert (two.code, two.amount) == ("reasoning-dropped", -reasoning)
    assert "Reasoning counted twice (by the log)" in two.also_fits


def test_a_log_without_write_lifetimes():
    billed = [replace(request, long=request.write) for request in REQUESTS]
    logged, amount = planted(billed, "long-writes-at-short-rate", "anthropic")
    result = against(billed, log=Log(logged))
    assert explained(result) == {("long-writes-at-short-rate", "anthropic"): -amount}


def test_causes_that_fit_equally_are_named():
    billed, amount = planted(REQUESTS, "cache-counted-twice", "openai")
    (cause,) = against(billed).total.causes
    assert cause.also_fits == ["Cache reads counted twice (by the statement)"]
    assert f"+ ${amount:.2f} from this cause" in cause.arithmetic


@pytest.mark.parametrize("by", [*GRAINS[:5]])
@pytest.mark.parametrize("factor", ["0.85", "1.2"])
def test_a_uniform_factor_beside_a_mistake(by, factor):
    billed, amount = planted(REQUESTS, "reasoning-dropped", "google")
    amounts = sums(billed, by, lambda r: r.cost * Decimal(factor if r.provider == "openai" else 1))
    code = "uniform-discount" if factor == "0.85" else "uniform-surcharge"
    base = total(request for request in REQUESTS if request.provider == "openai")
    assert explained(LOG.against(plain(amounts, by))) == {
        ("reasoning-dropped", "google"): amount,
        (code, "openai"): base * (Decimal(factor) - 1),
    }


def test_a_discount_on_top_of_a_mistake():
    billed, amount = planted(REQUESTS, "cache-counted-twice", "openai")
    found = LOG.against(plain(sums(billed, figure=lambda r: r.cost * Decimal("0.9")))).total.causes
    assert sum(c.amount for c in found if c.code == "uniform-discount") == -total(billed) / 10
    assert [(c.code, c.amount) for c in found if c.side == "statement"] == [
        ("cache-counted-twice", amount)
    ]


def test_a_factor_on_a_single_row_proves_nothing():
    result = LOG.against(f"date,amount\n2026-09,{total(REQUESTS) * Decimal('0.9'):.2f}")
    assert (result.agrees, result.total.causes) == (False, [])
    assert "no known cause" in result.verdict


@pytest.mark.parametrize("hours", [-7, 2, 5.5])
@pytest.mark.parametrize("by", [GRAINS[0], GRAINS[3]])
def test_a_shifted_day_boundary(hours, by):
    moved = [replace(request, time=request.time - int(hours * 3600)) for request in REQUESTS]
    billed = [request for request in moved if "2026-09-03" <= request.date() <= "2026-09-10"]
    logged = [request for request in REQUESTS if "2026-09-03" <= request.date() <= "2026-09-10"]
    result = against(billed, by)
    assert explained(result) == {("day-boundary-shifted", None): total(billed) - total(logged)}
    assert f"{abs(hours):g} h {'later' if hours > 0 else 'earlier'}" in result.total.causes[0].name


def test_a_shift_on_one_provider_that_spills_into_a_day_without_requests():
    billed, amount = planted(REQUESTS, "tier-ignored", "openai")
    billed = [replace(r, time=r.time + 9 * 3600 * (r.provider == "anthropic")) for r in billed]
    assert explained(against(billed)) == {
        ("day-boundary-shifted", "anthropic"): 0,
        ("tier-ignored", "openai"): amount,
    }


@pytest.mark.parametrize(
    ("word", "missing"),
    [
        ("days", lambda r: r.date() == "2026-09-05" and r.provider == "openai"),
        ("models", lambda r: r.model == "gpt-b"),
    ],
)
def test_rows_on_one_side_only_beside_a_mistake(word, missing):
    rest, amount = [r for r in REQUESTS if not missing(r)], total(filter(missing, REQUESTS))
    billed, wrong = planted(rest, "reasoning-counted-twice", "openai")
    assert explained(against(billed)) == {
        (f"{word}-only-in-log", "openai"): -amount,
        ("reasoning-counted-twice", "openai"): wrong,
    }
    assert explained(against(REQUESTS, log=Log(rest))) == {
        (f"{word}-only-in-statement", "openai"): pytest.approx(amount, abs=Decimal("0.06"))
    }


def test_a_provider_left_out_of_a_statement_that_names_none():
    billed = [request for request in REQUESTS if request.provider != "google"]
    expected = {("models-only-in-log", "google"): total(billed) - total(REQUESTS)}
    assert explained(against(billed, ("date",))) == expected


@pytest.mark.parametrize("by", GRAINS[:2])
def test_unpriced_requests(by):
    result = against(REQUESTS, by, rates=rates_for(set(MODELS) - {"gpt-b"}))
    ((key, amount),) = explained(result).items()
    assert key == ("unpriced-requests", "openai")
    assert abs(amount - total(r for r in REQUESTS if r.model == "gpt-b")) < Decimal("0.06")
    assert "leaves out 72 unpriced requests" in result.verdict


def test_unpriced_requests_do_not_absorb_another_gap():
    amounts = sums(REQUESTS, GRAINS[1])
    amounts["2026-09-04", "openai"] += 3
    result = LOG.against(plain(amounts, GRAINS[1]), rates=rates_for(set(MODELS) - {"gpt-b"}))
    assert result.total.causes == []


def test_lines_that_are_not_tokens():
    extra = "2026-09-30,openai,Tax,12.50\n2026-09,google,Cache storage,4\n,,Credits,-3.25\n"
    result = LOG.against(plain(sums(REQUESTS)) + extra)
    assert explained(result) == {("non-token-lines", None): Decimal("13.25")}


def test_an_arbitrary_gap_beside_a_cause_stays_unexplained():
    billed, amount = planted(REQUESTS, "cache-dropped", "anthropic")
    amounts = sums(billed)
    amounts["2026-09-04", "openai", "gpt-a"] += Decimal("7.77")
    result = LOG.against(plain(amounts))
    assert causes(result.total) == {("cache-dropped", "anthropic"): amount}
    assert abs(result.total.unexplained - Decimal("7.77")) < Decimal("0.1")
    assert result.total.unexplained_rows == 1


def test_random_gaps_get_no_cause():
    draw = random.Random(5)
    requests = month(2, days=5, each_day=20)
    log = Log(requests)
    for trial in range(200):
        by = draw.choice([*GRAINS, ("month",)])
        amounts = sums(requests, by)
        most = draw.choice((9, 300, 20_000))
        same = draw.randint(2, most)
        for key in amounts if trial % 2 else [draw.choice(list(amounts))]:
            cents = same if trial % 4 == 1 else draw.randint(2, most) * draw.choice((1, -1))
            amounts[key] += Decimal(cents) / 100
        result = log.against(plain(amounts, by))
        assert (result.agrees, result.total.causes) == (False, []), trial


def test_a_fit_of_a_few_cents_on_one_row_is_only_a_hint():
    requests = [replace(REQUESTS[0], read=20_000, tier=None)]
    result = against(planted(requests, "cache-counted-twice", "openai")[0], log=Log(requests))
    assert result.total.causes == []
    assert any("Cache counted twice" in w and "chance" in w for w in result.warnings)


@pytest.mark.parametrize("code", ["cache-counted-twice", "reasoning-dropped", "duplicates-counted"])
def test_causes_in_tokens_need_no_rates(code):
    billed, _ = planted(REQUESTS, code, "anthropic")
    tokens = sum(sum(r.counts) for r in billed) - sum(sum(r.counts) for r in REQUESTS)
    result = LOG.against(plain_tokens(billed), rates=None)
    assert result.total.unit == "tokens"
    assert explained(result) == {(code, "anthropic"): tokens}


def test_a_token_gap_is_a_gap_though_the_money_agrees():
    billed, _ = planted(REQUESTS, "cache-counted-twice", "openai")
    result = LOG.against(plain_tokens(billed, amount=sums(REQUESTS)))
    assert (result.agrees, result.total.unit, result.total.agrees) == (False, "money", True)
    assert list(causes(result.tokens)) == [("cache-counted-twice", "openai")]
    assert result.verdict.startswith("In tokens")
