import json
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from normalizer import InputError, parse
from tests.emitters import EMITTERS, Call, anthropic, calls, chat, emit, gemini
from tests.printers import FORMS, LOSSY

CALL = Call(10, 800, 200, 60, 30)
PRINTABLE = sorted(EMITTERS.keys() - {"opentelemetry", "openinference", "input-only"})


def lines(*objects):
    return "\n".join(map(json.dumps, objects))


def events(*objects):
    return "".join(f"data: {json.dumps(event)}\n\n" for event in objects)


def read(text, **options):
    records = parse(text, **options)
    return [r.buckets for r in records], [found.code for r in records for found in r.problems]


@pytest.mark.parametrize("form", FORMS)
@settings(max_examples=40)
@given(dialect=st.sampled_from(PRINTABLE), call=calls, wrapped=st.booleans())
def test_every_form_gives_the_same_buckets(form, dialect, call, wrapped):
    call, usage = emit(dialect, call)
    data = {"id": "abc", "usage": usage} if wrapped and "usage" not in usage else usage
    assert read(FORMS[form](data)) == ([call], [])


def test_mangled_text_gives_records_or_an_input_error():
    rng = random.Random(3)
    forms = [form for name, form in FORMS.items() if name not in LOSSY]
    outcomes = set()
    for _ in range(1_500):
        text = list(rng.choice(forms)({"usage": emit(rng.choice(PRINTABLE), CALL)[1]}))
        for _ in range(rng.randint(1, 4)):
            at = rng.randrange(len(text))
            text[at : at + rng.choice((0, 1, 1, 9))] = rng.choice(
                ["", *"{}[]():=,.'\"\n-e9", "null"]
            )
        try:
            records = parse("".join(text))
        except InputError:
            outcomes.add("refused")
        else:
            assert all(min(r.buckets) >= 0 and r.findings is not None for r in records)
            outcomes.add("read")
    assert outcomes == {"read", "refused"}


@pytest.mark.parametrize(
    "text",
    [
        "Input tokens: 1,200\nOutput tokens: 30",
        "{PromptTokens:1200 CompletionTokens:30 TotalTokens:1230}",
        '{"input_tokens": "1,200", "output_tokens": 30.0}',
        json.dumps(
            {"level": "info", "msg": '{"usage": {"input_tokens": 1200, "output_tokens": 30}}'}
        ),
    ],
)
def test_other_spellings(text):
    assert read(text) == ([(1_200, 0, 0, 30, 0)], [])


@pytest.mark.parametrize(
    "reply",
    [
        {"role": "assistant", "content": [{"type": "tool_use", "input": chat(CALL)}]},
        {"choices": [{"message": {"role": "assistant", "content": json.dumps(chat(CALL))}}]},
        {"candidates": [{"content": {"parts": [{"functionCall": {"args": chat(CALL)}}]}}]},
        {"done": False, "response": json.dumps(chat(CALL))},
    ],
)
def test_counts_never_come_from_generated_text(reply):
    with pytest.raises(InputError, match="No usage"):
        parse(json.dumps(reply))


def test_a_number_at_the_cut_is_not_trusted():
    with pytest.raises(InputError, match="line 1"):
        parse('{"usage": {"input_tokens": 10, "output_tokens": 12')
    after = '{"usage": {"input_tokens": 10, "output_tokens": 123}, "content": [{"text": "The fe'
    assert read(after) == ([(10, 0, 0, 123, 0)], ["cut-off"])


def test_anthropics_counts_are_overwritten_even_when_they_fall():
    start = {"type": "message_start", "message": {"id": "msg_a", "usage": anthropic(CALL)}}
    update = {"input_tokens": None, "cache_read_input_tokens": 0, "output_tokens": 95}
    stream = [start, {"type": "ping"}, {"type": "message_delta", "usage": update}]
    for text in (events(*stream), lines(*stream), json.dumps(stream)):
        assert read(text) == ([(10, 0, 200, 65, 30)], [])


@pytest.mark.parametrize("identity", [{}, {"responseId": "g"}])
def test_geminis_last_whole_snapshot_counts(identity):
    def chunk(call, **candidate):
        return {
            "candidates": [{"index": 0, **candidate}],
            "usageMetadata": gemini(call),
            **identity,
        }

    early, last = chunk(Call(169, 0, 0, 40, 0)), chunk(Call(79, 0, 0, 9, 0), finishReason="STOP")
    assert read(events(early, early, last)) == ([(79, 0, 0, 9, 0)], [])
    assert read(json.dumps([early, last])) == ([(79, 0, 0, 9, 0)], [])
    assert read(events(early, early)) == ([(169, 0, 0, 40, 0)], ["cut-off"])


def test_live_turns_are_separate_requests():
    turns = [{"serverContent": {}, "usageMetadata": gemini(Call(n, 0, 0, 5, 0))} for n in (90, 140)]
    assert read(lines(*turns)) == ([(90, 0, 0, 5, 0), (140, 0, 0, 5, 0)], [])


def test_langchains_chunks_are_summed():
    def chunk(sent, made):
        usage = {"input_tokens": sent, "output_tokens": made, "input_token_details": {}}
        return {"type": "AIMessageChunk", "id": "run-a", "usage_metadata": usage}

    assert read(lines(chunk(50, 1), chunk(0, 7), chunk(0, 7)))[0] == [(50, 0, 0, 15, 0)]


def test_a_request_that_appears_twice_counts_once():
    reply = {"id": "chatcmpl-abc", "usage": chat(CALL)}
    assert read(lines(reply, reply)) == ([CALL], [])
    assert read(json.dumps({"ours": chat(CALL), "theirs": anthropic(CALL)})) == ([CALL], [])
    assert read(lines(chat(CALL), chat(CALL))) == ([CALL, CALL], ["maybe-repeated"])


def test_the_user_settles_what_the_text_cannot():
    text = json.dumps({"inputTokens": 900, "cachedInputTokens": 800, "outputTokens": 5})
    assert read(text) == ([(100, 800, 0, 5, 0)], ["cache-undecided"])
    assert read(text, cache="inside") == ([(100, 800, 0, 5, 0)], [])
    assert read(text, cache="beside") == ([(900, 800, 0, 5, 0)], [])
    assert read(text, provider="anthropic")[0] == [(900, 800, 0, 5, 0)]


def test_a_choice_never_overrules_a_total():
    assert read(json.dumps(chat(CALL)), cache="beside", reasoning="beside") == ([CALL], [])
