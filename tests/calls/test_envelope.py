from datetime import UTC, datetime

import pytest

from normalizer import normalize
from normalizer.stored import to_stored
from tests.emitters import Call, chat

USAGE = chat(Call(10, 0, 0, 5, 0))


@pytest.mark.parametrize(
    "time",
    [
        *("2026-09-21T10:00:00Z", "2026-09-21 12:00:00+02:00", "2026-09-21 10:00:00.250"),
        *(1_789_984_800, 1_789_984_800.5, 1_789_984_800_000, "1789984800000000000"),
        *("21/09/2026 10:00", "Sep 21, 2026 10:00 AM"),
    ],
)
def test_times_in_any_spelling(time):
    record = normalize({"created_at": time, "usage": USAGE})
    assert record.timestamp == datetime(2026, 9, 21, 10, tzinfo=UTC)


def test_an_ambiguous_time_is_not_guessed():
    record = normalize({"date": "01/02/2026", "usage": USAGE})
    assert record.timestamp is None
    assert "2026-02-01 or 2026-01-02" in record.problems[0].message


def test_a_wrappers_other_fields_are_tags():
    line = {
        "team": "a",
        "project": 7,
        "beta": True,
        "labels": {"env": "prod"},
        "org": {"unit": "x"},
    }
    record = normalize(
        line
        | {
            "latency_ms": 81,
            "response": {"object": "response", "status": "completed", "usage": USAGE},
        }
    )
    assert record.tags == {
        "team": "a",
        "project": "7",
        "beta": "true",
        "env": "prod",
        "org.unit": "x",
    }


@pytest.mark.parametrize("flat", [True, False])
def test_prompts_replies_and_headers_are_in_no_record(flat):
    line = dict.fromkeys(
        ("prompt", "user_question", "completion", "api_key", "Authorization"), "SECRET"
    )
    line["note"] = "a SECRET that is written out in a sentence of rather many words"
    line["headers"] = {"x-team": "SECRET"}
    line["request"] = {"messages": [{"role": "user", "content": "SECRET"}], "user": "SECRET"}
    record = normalize(line | (USAGE if flat else {"usage": USAGE}))
    assert record.buckets == (10, 0, 0, 5, 0)
    assert "SECRET" not in repr(to_stored(record))


def test_the_first_field_that_is_a_time_counts():
    record = normalize(
        {"time": 1.52, "response": {"created": {"$date": 1_789_984_800_000}, "usage": USAGE}}
    )
    assert (record.timestamp, record.problems) == (datetime(2026, 9, 21, 10, tzinfo=UTC), [])


def test_tags_in_lists_and_deeper_objects():
    line = {"tags": ["team:a", "prod"], "metadata": {"user": {"plan": "pro"}}, "content_team": 1.0}
    expected = {"team": "a", "tags": "prod", "user.plan": "pro", "content_team": "1"}
    assert normalize(line | {"usage": USAGE}).tags == expected


def test_a_bare_object_stays_whole_and_its_other_fields_are_tags_too():
    line = USAGE | {"project": 12, "team": "a"}
    record = normalize(line)
    assert (record.raw is line, record.tags) == (True, {"project": "12", "team": "a"})
