from decimal import Decimal

import pytest

from normalizer.counts import DETAILS, Counts
from normalizer.ledger.totals import Share
from normalizer.money.pricing import Unpriced, price
from tests.money.cells import MILLION, cell, outcome, table

PLAIN = table("model,input,cache_read,cache_write,output", "m,3,0.3,3.75,15")


def test_each_bucket_and_detail_takes_its_own_rate():
    rates = table(
        "model,input,input_audio,cache_read,cache_write,cache_write_1h,output,reasoning,"
        "citation,web_search_per_1k,request_per_1k",
        "m,3,40,0.3,3.75,6,15,8,2,10,5",
    )
    details = {"input_audio": 100, "tool_use_prompt": 50, "cache_write_1h": 1000}
    details |= {"citation": 500, "web_searches": 3}
    result = price(rates, cell("m", Counts(1100, 2000, 3000, 400, 500, details), requests=2))
    assert result.by_bucket == {
        "input_fresh": Decimal("0.007"),
        "input_cache_read": Decimal("0.0006"),
        "input_cache_write": Decimal("0.0135"),
        "output_visible": Decimal("0.006"),
        "output_reasoning": Decimal("0.004"),
        "fees": Decimal("0.041"),
        "stated": 0,
    }
    assert (result.amount, result.unpriced) == (Decimal("0.0721"), [])


def test_a_missing_rate_is_named_and_the_rest_is_priced():
    result = price(PLAIN, cell("m", Counts(1000, 0, 500, 0, 100, {"cache_write_1h": 300})))
    assert result.amount == Decimal("0.00525")
    assert result.unpriced == [Unpriced("m", "no cache_write_1h rate", 300)]


@pytest.mark.parametrize("detail", DETAILS)
def test_only_images_video_and_tool_prompts_in_the_input_pass_as_text(detail):
    as_text = {"input_image", "input_video", "cache_read_image", "cache_read_video"}
    result = price(PLAIN, cell("m", Counts(9, 9, 9, 9, 9, {detail: 1})))
    assert (not result.unpriced) == (detail in {*as_text, "tool_use_prompt"})


def test_image_models_need_an_image_rate():
    counts = Counts(MILLION, details={"input_image": MILLION})
    assert outcome(PLAIN, cell("m", counts)) == "3"
    assert outcome(PLAIN, cell("m", counts, dialect="openai-images")) == "no input_image rate"
    assert price(PLAIN, cell("m", counts, dialect="openai-images")).amount is None


def test_each_share_has_its_own_model_and_the_request_fee_is_paid_once():
    rates = table("model,input,output,request_per_1k", "m,1,0,500", "advisor,10,0,500")
    both = cell()
    both.shares.append(Share("advisor", 0, Counts(MILLION)))
    assert outcome(rates, both) == "11.5"


def test_nothing_is_rounded():
    rates = table("model,input,output", "m,1.000000000000000000000000000001,0")
    amount = price(rates, cell("m", Counts(3 * MILLION))).amount
    assert amount == Decimal("3.000000000000000000000000000003")


def test_without_rates_the_cost_is_unknown():
    result = price(None, cell())
    assert result.amount is None
    assert result.unpriced == [Unpriced("m", "no rate table was given", MILLION)]


def test_a_request_that_used_nothing_leaves_nothing_out():
    assert price(PLAIN, cell("unknown", Counts())).unpriced == []
