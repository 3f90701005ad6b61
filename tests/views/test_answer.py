import json
from decimal import Decimal

import pytest
from msgspec.structs import asdict

from normalizer import InputError
from normalizer.counting.placing import Choice
from normalizer.money.flat import FlatRates, cost, read_flat_rates
from normalizer.pastes.paste import read_paste
from normalizer.views.answer import answer, answer_document
from normalizer.views.cost import costing
from normalizer.views.shown import explain_shown
from normalizer.views.text import to_markdown
from tests.emitters import Call, anthropic, chat

CALL = Call(1_500, 8_000, 2_500, 600, 900)
RATES = FlatRates(*map(Decimal, ("2", "10", "0.1", "1.25")))


def pasted(data):
    return read_paste(json.dumps(data))


def arithmetic(data):
    return {row.key: row.arithmetic for row in answer(pasted(data), Choice()).rows}


def test_each_row_shows_its_arithmetic_from_the_providers_fields():
    rows = arithmetic(chat(CALL, prompt_tokens="12000"))
    assert (
        rows["input_fresh"]
        == "prompt_tokens 12,000 − cached_tokens 8,000 − cache_write_tokens 2,500"
    )
    assert rows["input"] == "prompt_tokens 12,000"
    assert arithmetic(anthropic(CALL))["rate_limit"].endswith("1,500 + 2,500 = 4,000")
    assert arithmetic(chat(CALL, prompt_tokens=10_000))["input_fresh"].endswith("= −500, so 0")


def test_not_reported_is_not_a_reported_zero():
    rows = arithmetic({"input_tokens": 5, "output_tokens": 1, "cache_read_input_tokens": 0})
    assert (rows["input_cache_read"], rows["input_cache_write"]) == (
        "cache_read_input_tokens 0",
        "not reported",
    )


def test_every_field_is_accounted_for():
    usage = chat(
        CALL, cost=0.5, novel=3, prompt_tokens_details={"text_tokens": 9, "cached_tokens": None}
    )
    fields = answer(pasted(usage), Choice()).fields
    assert {field.path.rpartition(".")[2]: field.status for field in fields} == {
        **dict.fromkeys(
            ("prompt_tokens", "completion_tokens", "total_tokens", "reasoning_tokens"), "used"
        ),
        "text_tokens": "subset",
        "cached_tokens": "not reported",
        "cost": "not a count",
        "novel": "unknown",
    }


def test_markdown_keeps_users_text_as_text():
    paste = pasted({"model": "<b>[x](y)|@all", "usage": chat(CALL)})
    text = to_markdown(answer_document(answer(paste, Choice()), paste, []))
    assert r"\<b\>\[x](y)\|\@all" in text
    assert "| Fresh input | 1,500 |" in text


def test_cost_at_flat_rates():
    [record] = pasted(chat(CALL)).records
    assert cost(record, RATES) == Decimal("0.02585")
    assert cost(record, read_flat_rates({"input": "2,0", "output": "$10"})) == Decimal("0.039")
    assert read_flat_rates({"input": "1.250", "output": "0"}).input == Decimal("1.25")
    assert read_flat_rates({"input": "2", "read": "0.1"}) is None


@pytest.mark.parametrize("text", ["-1", "two", "1,250", "NaN"])
def test_a_bad_rate_is_named(text):
    with pytest.raises(InputError, match="The output rate"):
        read_flat_rates({"input": "1", "output": text})


def reply_to(data, shown, rates=None):
    paste = pasted(data)
    typed = {name: str(rate) for name, rate in asdict(rates).items() if rate} if rates else {}
    return explain_shown(paste, shown, costing(paste, typed, None))


@pytest.mark.parametrize(
    ("shown", "rates", "words"),
    [
        ("22,500", None, "counts it twice"),
        ("12 000", None, "is right: it is the total input"),
        ("22,501", None, "No known mistake gives this"),
        ("$0.047", None, "Give rates"),
        ("$0.047", RATES, "wrong cost. Adding the cache"),
        ("0.039", RATES, "misprices the cache"),
        ("0.0259", RATES, "is right"),
        ("22.5k", None, "About 22,500 is a wrong input"),
        ("12k", None, "About 12,000 is right"),
        ("22,500 tokens", RATES, "counts it twice"),
        ("0.05585", RATES, "counts it twice; and Adding reasoning_tokens"),
        ("0.0777", RATES, "No known mistake gives this"),
    ],
)
def test_a_dashboards_number(shown, rates, words):
    assert words in reply_to(chat(CALL), shown, rates)[0].title


def test_a_zero_that_only_the_top_level_states_is_reported():
    step = {"type": "message", "input_tokens": 5, "output_tokens": 1}
    rows = arithmetic(step | {"cache_read_input_tokens": 0, "iterations": [step]})
    assert rows["input_cache_read"] == "cache_read_input_tokens 0"
