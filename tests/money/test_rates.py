import pytest

from normalizer.ledger.totals import Grain
from normalizer.money.pricing import price
from normalizer.record import Kind
from tests.money.cells import cell, outcome, table

RATES = table(
    "model,provider,from,until,tier,region,above_tokens,hours_utc,weekdays,input,output",
    "dated,,2026-01-01,2026-09-21,,,,,,1,0",
    "dated,,2026-09-21,2026-10-01,,,,,,2,0",
    "m,,,,,,,,,3,0",
    "m,,,,batch,,,,,4,0",
    "m,,,,,us,,,,5,0",
    "m,,,,,,200000,,,6,0",
    "m-2026-01-01,,,,,,,,,7,0",
    "g-*,,,,,*,,,,8,0",
    "g-mini*,,,,,,,,,9,0",
    "*-tts,,,,,,,,,10,0",
    "g-blank,,,,,,,,,,",
    "peak,,,,,,,,,11,0",
    "peak,,,,,,,16:30-00:30,Mon-Fri,12,0",
    "two,openai,,,,,,,,13,0",
    "two,Azure,,,,,,,,14,0",
)


@pytest.mark.parametrize(
    ("model", "facts", "expected"),
    [
        ("dated", {"at": "2026-09-20T23:59:59"}, "1"),
        ("dated", {"at": "2026-09-21T00:00"}, "2"),
        ("dated", {"at": "2026-10-01T00:00"}, "no rate in force from 2026-10-01"),
        ("dated", {"at": "2025-01-01T00:00"}, "no rate in force until 2026-01-01"),
        ("dated", {"at": None}, "the rates are dated, and the record has no time; give --date"),
        ("M", {"at": None}, "3"),
        ("m", {"tier": "batch"}, "4"),
        ("m", {"tier": "flex"}, "no rate for the flex tier"),
        ("m", {"region": "us"}, "5"),
        ("m", {"region": "eu"}, "no rate for the region eu (standard tier)"),
        ("m", {"size": 200_000, "summed": True}, "3"),
        ("m", {"size": 200_001}, "6"),
        (
            "m",
            {"size": 200_001, "summed": True},
            "a sum of calls cannot be tested against 200,000 input tokens",
        ),
        ("m-2026-01-01", {}, "7"),
        ("m-2026-01-01", {"tier": "batch"}, "no rate for the batch tier"),
        ("m-20260202", {}, "3"),
        ("m-mini", {}, "no rate for this model"),
        (None, {}, "the record names no model"),
        ("g-pro", {"region": "eu"}, "8"),
        ("g-mini-2", {}, "9"),
        ("g-tts", {}, "the patterns g-* and *-tts overlap; give it a row"),
        ("g-blank", {}, "the rates are blank for the standard tier"),
        ("peak", {"at": "2026-09-21T16:29"}, "11"),
        ("peak", {"at": "2026-09-21T16:30"}, "12"),
        ("peak", {"at": "2026-09-22T00:29"}, "12"),
        ("peak", {"at": "2026-09-26T17:00"}, "11"),
        ("peak", {"at": None}, "the rate depends on the hour, and the record has no time"),
        ("two", {"provider": "azure"}, "14"),
        ("two", {}, "listed at different prices (azure, openai)"),
        ("two", {"provider": "groq"}, "no rate from groq for this model, only from azure, openai"),
    ],
)
def test_which_row_applies(model, facts, expected):
    assert outcome(RATES, cell(model, **facts)) == expected


def test_a_dropped_date_suffix_is_reported():
    notes = price(RATES, cell("m@20260202")).notes
    assert notes == ["m@20260202 is priced as m, without its date suffix."]


def test_a_threshold_that_only_another_tier_has_is_reported():
    (note,) = price(RATES, cell(tier="batch", size=200_001)).notes
    assert "above 200,000" in note
    assert price(RATES, cell(tier="batch", size=200_000)).notes == []


def test_the_grain_comes_from_the_models_in_the_log_alone():
    assert RATES.grain([Kind(models=("dated", "unknown"))]) == Grain(86_400, ())
    assert RATES.grain([Kind(models=("peak", "m-20260202"))]) == Grain(1_800, (200_000,))
