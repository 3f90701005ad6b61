import json
from urllib.parse import parse_qs

import pytest

from normalizer.counting.views import NO_CHOICE
from normalizer.pastes.paste import read_paste
from normalizer.views.examples import all_examples
from normalizer.views.share import fragment

EXAMPLES = [example for group in all_examples().values() for example in group]


def shared(data):
    text = data if isinstance(data, str) else json.dumps(data)
    return parse_qs(fragment(read_paste(text), NO_CHOICE))["usage"][0]


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example.title)
def test_every_example_comes_back_the_same(example):
    records = read_paste(shared(example.data)).records
    totals = tuple(map(sum, zip(*(record.buckets for record in records), strict=True)))
    assert totals == example.buckets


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
