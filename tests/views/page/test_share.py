import json
from urllib.parse import parse_qs

import pytest

from normalizer.counting.views import NO_CHOICE
from normalizer.pastes.paste import read_paste
from normalizer.views.examples import all_examples
from normalizer.views.share import fragment
from tests.counting.test_people import DOUBTFUL

EXAMPLES = [example for group in all_examples().values() for example in group]


def shared(data):
    text = data if isinstance(data, str) else json.dumps(data)
    return parse_qs(fragment(read_paste(text), NO_CHOICE)[0])["usage"][0]


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example.title)
def test_every_example_comes_back_the_same(example):
    records = read_paste(shared(example.data)).records
    totals = tuple(map(sum, zip(*(record.buckets for record in records), strict=True)))
    assert totals == example.buckets


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example.title)
def test_a_link_keeps_the_format_and_the_findings_or_says_that_it_cannot(example):
    paste = read_paste(json.dumps(example.data))
    link, is_whole = fragment(paste, NO_CHOICE, " 22.5k")
    assert parse_qs(link)["shown"] == ["22.5k"]
    [ours], [theirs] = paste.records, read_paste(parse_qs(link)["usage"][0]).records
    assert (is_whole and theirs.dialect == ours.dialect) or ours.parts


def test_only_a_number_is_carried_as_the_number():
    paste = read_paste(json.dumps(EXAMPLES[0].data))
    assert "shown" not in fragment(paste, NO_CHOICE, "acme's 500")[0]


def test_the_users_own_keys_and_numbers_stay_behind():
    details = {"cached_tokens": 4, "customer_acme": 4711, "acme_tokens": 2}
    usage = {"prompt_tokens": 9, "completion_tokens": 1, "prompt_tokens_details": details}
    usage |= {"user_id": 4711, "cost": 0.5, "note": "acme", "service_tier": "acme"}
    assert json.loads(shared({"model": "acme", "provider": "acme", "usage": usage})) == {
        "usage": {
            "prompt_tokens": 9,
            "completion_tokens": 1,
            "prompt_tokens_details": {"cached_tokens": 4, "unknown_tokens_1": 2},
        }
    }


def outline(records):
    return [(one.buckets, {found.code for found in one.findings}) for one in records]


@pytest.mark.parametrize(
    "data",
    [
        *(text for text, _, _ in DOUBTFUL),
        {"acmeEstimate": {"prompt_tokens": 9, "completion_tokens": 1}},
        [{"acme": 1, "usage": {"prompt_tokens": 9, "completion_tokens": n}} for n in (1, 2)],
        [{"id": "acme-a", "usage": {"input_tokens": 9, "output_tokens": n}} for n in (1, 2, 3)],
    ],
)
def test_a_link_keeps_every_warning_and_wrong_sum_and_no_text(data):
    paste = read_paste(data if isinstance(data, str) else json.dumps(data))
    assert outline(read_paste(shared(data)).records) == outline(paste.records)
    assert "acme" not in shared(data)
