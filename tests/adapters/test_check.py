"""Adapters as teams write them, right and wrong."""

import pytest

from normalizer import InputError, check_adapter, normalize
from normalizer.counts import BUCKETS
from normalizer.formats.dialects.registry import DIALECTS

READ, WRITE = "cache_read_input_tokens", "cache_creation_input_tokens"


def claude(usage):
    return {
        "input_fresh": usage["input_tokens"],
        "input_cache_read": usage[READ],
        "input_cache_write": usage[WRITE],
        "total_input": usage["input_tokens"] + usage[READ] + usage[WRITE],
        "total_output": usage["output_tokens"],
    }


def gpt(usage):
    cache = usage["prompt_tokens_details"]
    thought = usage["completion_tokens_details"]["reasoning_tokens"]
    read, write = cache["cached_tokens"], cache["cache_write_tokens"]
    sides = usage["prompt_tokens"] - read - write, read, write
    return dict(zip(BUCKETS, (*sides, usage["completion_tokens"] - thought, thought), strict=True))


def google(usage):
    return {
        "total_input": usage["prompt_token_count"] + usage.get("tool_use_prompt_token_count", 0),
        "total_output": usage.get("candidates_token_count", 0)
        + usage.get("thoughts_token_count", 0),
    }


@pytest.mark.parametrize(
    ("adapter", "dialect"), [(claude, "anthropic"), (gpt, "openai-chat"), (google, "gemini")]
)
def test_a_right_adapter_makes_no_mistake(adapter, dialect):
    assert check_adapter(adapter, dialect) == []


@pytest.mark.parametrize("dialect", sorted(DIALECTS.keys() - {"input-only"}))
def test_our_own_passes_in_every_dialect(dialect):
    assert check_adapter(normalize, dialect) == []


@pytest.mark.parametrize(
    ("dialect", "adapter", "expected"),
    [
        ("anthropic", lambda u: {"total_input": u["input_tokens"]}, ["cache-dropped"]),
        (
            "anthropic",
            lambda u: {"total_input": u["input_tokens"] + u[READ]},
            ["cache-writes-dropped"],
        ),
        (
            "anthropic",
            lambda u: claude(u) | {"input_fresh": max(0, u["input_tokens"] - u[READ] - u[WRITE])},
            ["cache-subtracted"],
        ),
        (
            "openai-chat",
            lambda u: gpt(u) | {"input_fresh": u["prompt_tokens"]},
            ["cache-counted-twice"],
        ),
        (
            "openai-chat",
            lambda u: gpt(u) | {"output_visible": u["completion_tokens"]},
            ["reasoning-counted-twice"],
        ),
        (
            "openai-chat",
            lambda u: {"input_fresh": u["prompt_tokens"], "output_visible": u["completion_tokens"]},
            ["cache-priced-as-input", "reasoning-as-visible"],
        ),
        (
            "gemini",
            lambda u: {
                "total_input": u["promptTokenCount"],
                "total_output": u.get("candidatesTokenCount", 0),
            },
            ["tool-use-dropped", "reasoning-dropped"],
        ),
    ],
)
def test_each_mistake_is_named_with_an_input_that_shows_it(dialect, adapter, expected):
    mistakes = check_adapter(adapter, dialect)
    assert [mistake.code for mistake in mistakes] == expected
    for mistake in mistakes:
        truth = normalize(mistake.usage)
        assert truth.total == 3  # a token in, a token out, and the one that goes wrong
        assert mistake.got.items() <= adapter(mistake.usage).items()
        assert mistake.got != mistake.expected == {n: getattr(truth, n) for n in mistake.got}


def test_an_unknown_mistake_is_shrunk_to_where_it_starts():
    [mistake] = check_adapter(
        lambda u: {"total_output": min(u["output_tokens"], 4096)}, "anthropic"
    )
    assert (mistake.code, mistake.expected) == ("wrong-count", {"total_output": 4097})


@pytest.mark.parametrize(
    ("adapter", "words"),
    [
        (lambda u: {"input_cache_read": u["cachedContentTokenCount"]}, "raises KeyError"),
        (lambda u: u, "with none of input_fresh"),
        (lambda u: None, "returns None"),
        (lambda u: {"total_input": "1"}, "not a whole number"),
        (lambda u: {"total_input": float("nan")}, "not a whole number"),
    ],
)
def test_one_that_does_not_answer_does_not_pass(adapter, words):
    [mistake] = check_adapter(adapter, "gemini")
    assert mistake.code == "adapter-failed"
    assert words in mistake.message


def test_one_that_changes_its_input_spoils_nothing():
    [mistake] = check_adapter(lambda u: {"total_input": u.pop("input_tokens")}, "anthropic")
    assert (mistake.code, mistake.usage["input_tokens"]) == ("cache-dropped", 1)


def test_an_unknown_dialect_is_refused():
    with pytest.raises(InputError, match="There are: anthropic"):
        check_adapter(claude, "claude")


def test_a_field_that_is_never_there_and_a_misspelt_figure_both_fail():
    [mistake] = check_adapter(lambda u: {"total_input": u.get("prompt_tokens")}, "anthropic")
    assert mistake.got == {"total_input": 0}
    misspelt = check_adapter(lambda u: {"total_inputs": 1, "total_output": 1}, "anthropic")
    assert "Is it total_input?" in misspelt[0].message
