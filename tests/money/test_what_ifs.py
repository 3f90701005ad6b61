from normalizer.counts import Counts
from normalizer.ledger.totals import Totals
from normalizer.money.period import Period
from normalizer.money.what_ifs import cache_saving, what_ifs
from tests.money.cells import MILLION, cell, table

RATES = table(
    "model,tier,above_tokens,input,cache_read,output,input_audio,cache_read_audio",
    *("m,,,2,0.5,10,30,1", "m,batch,,1,,5", "m,,1000,6,,20"),
)
INSIDE = {"cache_inside": True, "reasoning_inside": True}


def effects(totals, rates=RATES):
    found = what_ifs(totals, rates, Period())
    return {one.code: (one.tokens, one.cost, one.unpriced_requests) for one in found}


def test_only_invited_mistakes_that_change_something_are_listed():
    cached = cell("m", Counts(MILLION, 2 * MILLION, 0, 0, MILLION), **INSIDE)
    log = Totals([cached, cell(tier="batch"), cell(size=1001)], duplicates=[cell(), cell()])
    assert effects(log) == {
        "reasoning-counted-twice": (MILLION, 10, 0),
        "cache-counted-twice": (2 * MILLION, 4, 0),
        "cache-reads-counted-twice": (2 * MILLION, 4, 0),
        "cache-priced-as-input": (0, 3, 0),
        "tier-ignored": (0, 1, 0),
        "long-context-ignored": (0, -4, 0),
        "duplicates-counted": (2 * MILLION, 4, 0),
    }


def test_a_change_in_what_can_be_priced_is_not_a_change_in_cost():
    log = Totals([cell("m", Counts(MILLION, MILLION), tier="batch", requests=3)])
    found = effects(log)
    assert found["cache-dropped"] == (-MILLION, None, 3)
    assert "tier-ignored" not in found


def test_tokens_are_known_without_rates():
    log = Totals([cell("m", Counts(0, 0, 0, 5, 7), **INSIDE)])
    assert effects(log, None) == {"reasoning-counted-twice": (7, None, 1)}


def test_cached_audio_would_have_been_fresh_audio():
    audio = cell("m", Counts(0, MILLION, details={"cache_read_audio": MILLION}))
    assert cache_saving([audio], RATES) == (29, 0)
    assert cache_saving([cell()], RATES) == (0, 0)
