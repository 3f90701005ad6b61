import threading

import pytest

from normalizer.counting import buckets, views
from normalizer.counting.mistakes import MISTAKES
from normalizer.counting.wrong_sums import OTHER_MISTAKES
from normalizer.findings import CATALOGUE
from normalizer.ledger import scan
from normalizer.plans.counters import Counter
from normalizer.views.self_test.cases import SHOWN, TRIGGERS
from normalizer.views.self_test.checks import CONTROL, checks, has_passed

DONE = list(checks())


@pytest.mark.parametrize("check", DONE, ids=lambda check: check.name)
def test_each_check(check):
    assert (check.got == check.expected) == (check.name != CONTROL), check.got


def test_the_run_needs_its_control():
    assert has_passed(DONE)
    assert not has_passed([check for check in DONE if check.name != CONTROL])


def test_it_covers_every_finding_and_every_mistake_in_tokens():
    codes = {*CATALOGUE, *OTHER_MISTAKES, *(mistake.code for mistake in MISTAKES)}
    assert codes - TRIGGERS.keys() - SHOWN.keys() == {
        "cache-priced-as-input",
        "tags-differ",  # which only a log's grouping shows
        "long-writes-at-short-rate",
    }


def test_an_adapter_that_only_renames_turns_it_red(monkeypatch):
    def rename(stated, provider, choice):
        record = buckets.settle(stated, provider, choice)
        record.input_fresh = stated.found.get("input", 0)
        record.output_visible = stated.found.get("output", 0)
        return record

    monkeypatch.setattr(views, "settle", rename)
    done = list(checks())
    assert not has_passed(done)
    assert done[0].result == "FAILED"
    assert done[-1].result == "DID NOT FAIL"


def test_a_wrong_fast_path_turns_it_red(monkeypatch):
    spelt = Counter._sum
    monkeypatch.setattr(Counter, "_sum", lambda *given: f"({spelt(*given)}) * 1_000_000")
    monkeypatch.setattr(scan, "_learnt", threading.local())
    assert [check.name for check in checks() if not check.is_as_planned] == [
        "A log, with each line twice"
    ]
