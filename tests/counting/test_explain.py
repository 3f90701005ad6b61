import json

import pytest

from normalizer import explain_number
from tests.emitters import Call, anthropic, chat, gemini

CALL = Call(1_500, 8_000, 2_500, 600, 900)
INCLUSIVE, ADDITIVE = json.dumps(chat(CALL)), json.dumps(anthropic(CALL))
THOUGHTFUL = json.dumps(gemini(Call(7_000, 0, 0, 2_060, 1_939)))


@pytest.mark.parametrize(
    ("text", "shown", "code", "figure"),
    [
        (INCLUSIVE, 22_500, "cache-counted-twice", "input"),
        (INCLUSIVE, 24_000, "cache-counted-twice", "total"),
        (INCLUSIVE, 20_000, "cache-reads-counted-twice", "input"),
        (INCLUSIVE, 2_400, "reasoning-counted-twice", "output"),
        (INCLUSIVE, 24_900, "cache-counted-twice+reasoning-counted-twice", "total"),
        (ADDITIVE, 3_000, "cache-dropped", "total"),
        (ADDITIVE, -9_000, "cache-subtracted", "fresh input"),
        (ADDITIVE, 22_500, "cache-counted-twice", "input"),
        (THOUGHTFUL, 2_060, "reasoning-dropped", "output"),
        (THOUGHTFUL, 121, "reasoning-subtracted", "non-reasoning output"),
    ],
)
def test_a_wrong_number_gets_its_cause(text, shown, code, figure):
    assert (code, figure) in [(cause.code, cause.figure) for cause in explain_number(text, shown)]


def test_the_arithmetic_and_the_fix_use_the_providers_names():
    [cause] = explain_number(INCLUSIVE, 22_500)
    assert cause.arithmetic == "12,000 + 8,000 + 2,500 = 22,500"
    assert cause.right == "1,500 + 8,000 + 2,500 = 12,000"
    assert cause.fix.startswith("prompt_tokens already holds")


@pytest.mark.parametrize("shown", [12_000, 1_500, 13_500, 22_501, 8_900])
def test_right_numbers_and_arbitrary_ones_get_none(shown):
    assert explain_number(INCLUSIVE, shown) == []


def test_every_cause_that_fits_is_listed():
    text = json.dumps(chat(Call(100, 40, 0, 60, 40)))
    assert {cause.code for cause in explain_number(text, 280)} == {
        "cache-counted-twice",
        "reasoning-counted-twice",
    }


def test_a_mistake_made_on_every_request_or_on_one():
    text = INCLUSIVE + "\n" + json.dumps(chat(Call(7, 90, 0, 3, 0)))
    assert [cause.code for cause in explain_number(text, 22_687)] == ["cache-counted-twice"]
    assert "in request 2" in explain_number(text, 187)[0].message
