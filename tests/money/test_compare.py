from dataclasses import replace
from datetime import date
from fractions import Fraction
from itertools import permutations

import pytest

from normalizer.errors import InputError
from normalizer.money.compare import compare, split
from normalizer.money.effects import CACHE, INPUT, OUTPUT, RATES, REASONING, VOLUME
from normalizer.money.period import Period
from tests.money import months
from tests.money.cells import cell
from tests.money.months import START, Request, cells_of, month, rates_for, total

MONTH = month(days=6)


def compared(before, after, by=(), rates=months.RATES):
    result = compare(cells_of(before, tags=True), cells_of(after, tags=True), rates, by, Period())
    for change in (result.total, *result.rows):
        if change.effects:
            assert sum(effect.amount for effect in change.effects) == change.after - change.before
    return result


def moved(change):
    return {effect.name: effect.amount for effect in change.effects if effect.amount}


def longer(r):
    return replace(r, fresh=3 * r.fresh, read=3 * r.read, write=3 * r.write, long=3 * r.long)


@pytest.mark.parametrize(
    ("effect", "change"),
    [
        (VOLUME, lambda r: [r, r, r]),
        (INPUT, lambda r: [longer(r)]),
        (INPUT, lambda r: [longer(r) if r.model == "gpt-a" else r]),
        (CACHE, lambda r: [replace(r, fresh=r.fresh + r.read, read=0)]),
        (OUTPUT, lambda r: [replace(r, visible=r.visible + 777)]),
        (REASONING, lambda r: [replace(r, reasoning=0)]),
        (RATES, lambda r: [replace(r, model="gpt-a") if r.model == "gpt-b" else r]),
    ],
)
def test_one_changed_factor_takes_all(effect, change):
    # Every model has the same requests, so that a move between models changes nothing else.
    before = [replace(r, model=model) for r in MONTH for model in ("gpt-a", "gpt-b", "gemini-a")]
    after = [changed for request in before for changed in change(request)]
    result = compared(before, after, ["team"])
    assert moved(result.total) == {effect: total(after) - total(before)}
    assert [list(moved(row)) for row in result.rows] == [[effect]] * 3


def test_new_token_volumes_at_the_same_prices_and_mix_leave_rates_at_zero():
    other = zip(MONTH, month(9, days=6), strict=True)
    before = [replace(r, long=0) for r in MONTH]
    after = [replace(new, tier=old.tier, long=0) for old, new in other]
    assert set(moved(compared(before, after).total)) == {INPUT, CACHE, OUTPUT, REASONING}


def test_a_migration_gives_the_mean_over_every_order_of_changes():
    old = [Request(START, "gpt-a", 9000, 1000, visible=500, reasoning=100)] * 40
    new = [Request(START, "claude-b-4-5", 6000, 9000, visible=700, reasoning=50)] * 55
    factors = {
        VOLUME: (40, 55),
        INPUT: (10_000, 15_000),
        CACHE: (Fraction(1, 10), Fraction(3, 5)),
        OUTPUT: (500, 700),
        REASONING: (100, 50),
        RATES: ((Fraction(5, 2), Fraction(1, 4), 15), (5, Fraction(1, 2), 25)),
    }

    def cost(changed):
        n, size, hit, out, thought, rate = (pair[name in changed] for name, pair in factors.items())
        return (
            n * (size * ((1 - hit) * rate[0] + hit * rate[1]) + (out + thought) * rate[2]) / 10**6
        )

    expected = dict.fromkeys(factors, 0)
    for order in permutations(factors):
        for index, name in enumerate(order):
            expected[name] += (cost(order[: index + 1]) - cost(order[:index])) / 720
    found = moved(compared(old, new).total)
    assert all(abs(Fraction(found[name]) - expected[name]) < 1e-9 for name in factors)


def test_a_migration_with_the_same_requests_is_all_rates():
    before = [r for r in MONTH if r.provider == "openai"]
    after = [replace(r, model=r.model.replace("gpt", "claude") + "-4-5") for r in before]
    assert moved(compared(before, after).total) == {RATES: total(after) - total(before)}
    result = compared(before, after, ["model"])
    assert [list(moved(row)) for row in (result.total, *result.rows)] == [[VOLUME]] * 5
    assert "because of a move of requests between groups" in result.headline
    assert "Without groups, the main reason is dearer models" in result.warnings[0]


def test_overall_effects_are_the_sums_of_the_groups():
    result = compared(MONTH, month(9, days=6, each_day=40), ["team", "tier"])
    for index, effect in enumerate(result.total.effects):
        assert effect.amount == sum(row.effects[index].amount for row in result.rows) != 0


def test_the_headline_names_the_group_that_grew():
    chat = [Request(START, "gpt-a", 2_000, team="chat")] * 100
    agents = [Request(START, "gpt-a", 400_000, team="agents")] * 10
    result = compared(chat + agents, chat + agents * 3, ["team"])
    assert moved(result.total) == {VOLUME: 20}
    assert result.headline.endswith("because of more requests in team agents (+$20.00).")


def test_the_headline():
    before = [Request(START, "gpt-a", 1_000_000)] * 1000
    after = [Request(START, "gpt-b", 1_000_000)] * 1200
    assert compared(before, after).headline == (
        "Cost fell by $1,180.00 (47.2%), from $2,500.00 to $1,320.00, mainly because of cheaper "
        "models or prices (−$1,540.00), partly offset by more requests (+$360.00)."
    )
    assert compared(before, before).headline == "Cost did not change, at $2,500.00."


def test_periods_of_different_length_are_pointed_out():
    before, after = split(cells_of(MONTH), date(2026, 9, 3), Period())
    result = compare(before, after, months.RATES, (), Period())
    assert result.total.before == total(r for r in MONTH if r.date() < "2026-09-03")
    assert result.total.after == total(MONTH) - result.total.before
    assert "in 2 days" in result.headline
    assert "differ in length (2 and 4 days)" in result.warnings[0]


def test_unpriced_requests_are_named_and_never_free():
    result = compared(MONTH, MONTH, ["provider"], rates_for(["gpt-a", "gpt-b"]))
    assert "leaves out 216 unpriced requests" in result.headline
    assert "gemini-a: no rate for this model" in result.warnings[0]
    assert [(row.before, row.effects) for row in result.rows[:2]] == [(None, [])] * 2
    with pytest.raises(InputError, match="side after has only 1 unpriced request"):
        compared(MONTH[:1], MONTH[1:2], rates=rates_for(["gpt-a"]))


def test_what_cannot_be_compared_is_refused():
    with pytest.raises(InputError, match=r"no request before 2026-08-01.*run from 2026-09-01"):
        split(cells_of(MONTH), date(2026, 8, 1), Period())
    with pytest.raises(InputError, match="1 request without a time"):
        split([cell(at=None)], date(2026, 8, 1), Period())
    with pytest.raises(InputError, match="side before has no request"):
        compared([], MONTH)
    with pytest.raises(InputError, match="Neither side has 'colour'"):
        compared(MONTH, MONTH, ["colour"])
