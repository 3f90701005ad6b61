"""The input buckets sum to the provider's own input, likewise the output, and none is negative."""

import warnings

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from normalizer import normalize
from normalizer.counting.gather import gather
from normalizer.formats.dialects.registry import DIALECTS
from tests.emitters import EMITTERS, calls, counts, emit


def check(adapter, dialect, call, caching):
    call, usage = emit(dialect, call, caching)
    buckets = adapter(usage)
    assert sum(buckets[:3]) == call.sent
    assert sum(buckets[3:]) == call.made
    assert min(buckets) >= 0
    assert buckets == call


def ours(usage):
    record = normalize(usage, strict=True)
    assert [problem.code for problem in record.problems] == []
    return record.buckets


def test_every_dialect_has_an_emitter():
    assert EMITTERS.keys() == DIALECTS.keys()


@pytest.mark.parametrize("caching", [True, False])
@pytest.mark.parametrize("dialect", EMITTERS)
@settings(max_examples=30)
@given(call=calls)
def test_the_buckets_sum_to_the_providers_own_totals(dialect, caching, call):
    check(ours, dialect, call, caching)
    assert normalize(emit(dialect, call)[1]).dialect == dialect


@pytest.mark.parametrize("dialect", ["openai-chat", "openai-responses", "gemini", "anthropic"])
def test_an_adapter_that_only_renames_fields_fails(dialect):
    def rename(usage):
        found = gather(usage, DIALECTS[dialect], [])
        return tuple(
            found.get(role, 0) for role in ("input", "read", "write", "output", "reasoning")
        )

    @settings(phases=[Phase.generate], report_multiple_bugs=False)
    @given(calls)
    def holds(call):
        check(rename, dialect, call, caching=True)

    with pytest.raises(AssertionError):
        holds()


@pytest.mark.parametrize("dialect", EMITTERS)
@settings(max_examples=15)
@given(call=calls, data=st.data())
def test_no_numbers_at_all_make_a_bucket_negative(dialect, call, data):
    def scrambled(value):
        if isinstance(value, dict):
            return {key: scrambled(inner) for key, inner in value.items()}
        return data.draw(counts) - 1 if type(value) is int else value

    with warnings.catch_warnings(action="ignore"):
        record = normalize(scrambled(emit(dialect, call)[1]))
    assert min(record.buckets) >= 0
    assert all(found.message for found in record.findings)
