from normalizer import normalize
from tests.emitters import Call, chat, responses


def step(kind, sent, made, **more):
    return {"type": kind, "input_tokens": sent, "output_tokens": made, **more}


def reply(sent, made, *iterations, **more):
    usage = {"input_tokens": sent, "output_tokens": made, "iterations": list(iterations), **more}
    return {"model": "claude-small", "usage": usage}


def shares(record):
    return {part.model: part.buckets for part in record.parts}


def test_compaction_is_billed_though_the_top_level_hides_it():
    compaction = step("compaction", 100, 131, cache_creation_input_tokens=55_096)
    record = normalize(reply(229, 5, compaction, step("message", 229, 5)))
    assert (record.total_input, record.total_output, record.parts) == (55_425, 136, ())
    assert "passes-dropped" in [found.code for found in record.findings]


def test_an_advisor_is_a_part_with_its_own_model():
    steps = step("message", 10, 8), step("advisor_message", 500, 20, model="claude-big")
    thinking = {"output_tokens_details": {"thinking_tokens": 9}}
    record = normalize(reply(30, 12, *steps, step("message", 20, 4), **thinking))
    assert record.buckets == (530, 0, 0, 23, 9)
    assert shares(record) == {"claude-small": (30, 0, 0, 3, 9), "claude-big": (500, 0, 0, 20, 0)}


def test_after_a_fallback_the_model_is_the_one_that_served():
    declined = step("message", 40, 2, model="claude-small")
    record = normalize(reply(41, 70, declined, step("fallback_message", 41, 70, model="claude-b")))
    assert (record.model, record.buckets, record.problems) == ("claude-b", (81, 0, 0, 72, 0), [])


def test_litellm_has_summed_all_but_the_advisor():
    steps = [step("compaction", 90, 5), step("advisor_message", 500, 20, model="claude-big")]
    usage = chat(Call(100, 0, 0, 10, 0), cache_read_input_tokens=0, iterations=steps)
    assert normalize(usage).buckets == (600, 0, 0, 30, 0)


def test_the_image_tool_is_on_top_and_unpriceable():
    tool = {
        "image_gen": {"input_tokens": 30, "output_tokens": 1_000},
        "web_search": {"num_requests": 2},
    }
    record = normalize(
        {"model": "gpt-x", "usage": responses(Call(9, 0, 0, 4, 0)), "tool_usage": tool}
    )
    assert (record.buckets, record.details) == ((39, 0, 0, 1_004, 0), {"web_searches": 2})
    assert [problem.code for problem in record.problems] == ["unnamed-model"]
