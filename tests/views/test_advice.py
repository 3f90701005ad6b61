"""Advice must be true of the very fields that were pasted."""

import json
import re
from decimal import Decimal

import pytest
from anthropic.types.beta import BetaUsage
from openai.types import CompletionUsage

from normalizer import explain_number, normalize, parse
from normalizer.counting.gather import leaves_of
from normalizer.counting.mistakes import MISTAKES
from normalizer.counting.wrong_sums import wrong_sums
from normalizer.counts import figure_of
from normalizer.formats.dialects.registry import DIALECTS
from normalizer.money.flat import FlatRates
from normalizer.views.cost import costing
from normalizer.views.examples import all_examples
from normalizer.views.fields import definitions
from tests.emitters import EMITTERS, Call, anthropic, chat, emit
from tests.views.test_answer import pasted, reply_to

EXAMPLES = {example.title: example.data for group in all_examples().values() for example in group}


def followed(fix, record):
    """What a reader gets who does what the last sentence says."""
    leaves = leaves_of(record.raw | record.siblings, DIALECTS[record.dialect])
    values = {leaf.path: leaf.value for leaf in leaves}
    if found := re.search(r"Use (\S+) alone as the [\w -]+\.$", fix):
        return values[found[1]]
    if found := re.search(r"For the [\w -]+, add (.+), once each\.$", fix):
        return sum(values[name] for name in re.split(", | and ", found[1]))
    added, *taken = re.search(r"The [\w -]+ is (\S+ [+−] .+)\.$", fix)[1].split(" − ")
    return sum(values[name] for name in added.split(" + ")) - sum(values[name] for name in taken)


@pytest.mark.parametrize("dialect", EMITTERS)
def test_following_any_fix_gives_the_right_number(dialect):
    record = normalize(emit(dialect, Call(431, 7_001, 1_303, 229, 97))[1])
    codes = {mistake.code for mistake in MISTAKES}
    wrongs = [wrong for wrong in wrong_sums(record, likely_only=False) if wrong.code in codes]
    for wrong in wrongs:
        assert followed(wrong.fix, record) == figure_of(record, wrong.figure), wrong
    assert wrongs or record.total == record.input_fresh + record.output_visible


@pytest.mark.parametrize(
    ("data", "shown", "fix"),
    [
        (
            anthropic(Call(5, 128_955, 1_253, 300, 0)),
            260_421,
            "Something downstream added the cache twice. For the input, add input_tokens, "
            "cache_read_input_tokens and cache_creation_input_tokens, once each.",
        ),
        (EXAMPLES["Cache counted twice"], 600, "Use completion_tokens alone as the output."),
        (
            EXAMPLES["Cache counted twice"],
            4_000,
            "reads out. Use prompt_tokens alone as the input.",
        ),
        (anthropic(Call(3, 7_302, 312, 188, 0)), 0, "Use input_tokens alone as the fresh input."),
    ],
)
def test_a_mistake_that_the_format_does_not_invite(data, shown, fix):
    assert explain_number(data, shown)[0].fix.endswith(fix)


def test_a_statements_advice_holds_for_either_convention(run, write_log):
    usage = {"input_tokens": 0, "cache_read_input_tokens": 10**6, "output_tokens": 0}
    log = write_log({"timestamp": "2026-09-02T12:00:00Z", "usage": usage})
    bill = write_log("date,input_tokens\n2026-09,2000000\n", name="bill.csv")
    said = " ".join(run("reconcile", log, "--statement", bill).stdout.split())
    assert "Where the input count holds it, add nothing. Where it leaves it out, add it" in said


@pytest.mark.parametrize(
    ("sent", "shown", "words"),
    [
        (210_000, "$0", "wrong cost. The dashboard has no price"),
        (210_000, "0.00", "wrong cost. The dashboard has no price"),
        (1_000, "$0.00", "or rounds this one away"),
        (1_065_000, "1.065", "1.065 is right"),
        (1_400_000, "$1", "No known mistake"),
    ],
)
def test_a_cost_is_not_rounded_away_or_read_as_tokens(sent, shown, words):
    [notice] = reply_to(chat(Call(sent, 0, 0, 0, 0)), shown, FlatRates(Decimal(1), Decimal(1)))
    assert words in notice.title


def test_each_card_prices_its_own_sum():
    paste = pasted(EXAMPLES["Hidden compaction"])
    [record], found = paste.records, costing(paste, {"input": "1", "output": "1"}, None)
    cards = [wrong for wrong in wrong_sums(record) if wrong.code == "passes-dropped"]
    assert {wrong.figure for wrong in cards} == {"input", "output"}
    for wrong in cards:
        assert Decimal(found.wrong[wrong.code, wrong.figure]) * 10**6 == record.total + wrong.error


def test_naming_google_reads_its_compatible_endpoint():
    text = '{"prompt_tokens":100,"completion_tokens":20,"total_tokens":420}'
    [record] = parse(text, provider="Google")
    assert (record.output_reasoning, [p.code for p in record.problems]) == (
        300,
        ["gap-read-as-reasoning"],
    )


@pytest.mark.parametrize(
    ("title", "shown", "path"),
    [
        ("Counts that contradict", "2168", "prompt_tokens"),
        ("Billed is far below raw", "540", "tokens.input_tokens"),
    ],
)
def test_a_number_that_is_just_a_pasted_field(title, shown, path):
    assert reply_to(EXAMPLES[title], shown)[0].title.endswith(f"is the pasted field {path}.")


def test_the_command_checks_a_cost(run, write_log):
    rates = write_log("model,input,cache_read,output,currency\nm,2,0.5,10,USD\n", name="rates.csv")
    reply = json.dumps({"model": "m", "usage": chat(Call(1_000, 3_000, 0, 100, 0))})
    said = run("explain", "--rates", rates, "--shown", "$0.0105", input=reply).stdout
    assert "It costs $0.0045" in said
    assert "$0.0105 is a wrong cost. Adding the cache" in said


def test_explain_number_takes_an_sdks_object():
    usage = CompletionUsage.model_validate(chat(Call(10, 90, 0, 5, 0)))
    assert [cause.code for cause in explain_number(usage, 190)] == ["cache-counted-twice"]


@pytest.mark.parametrize(
    ("dialect", "model", "beside"),
    [("openai-chat", CompletionUsage, set()), ("anthropic", BetaUsage, {"type", "model"})],
)
def test_a_panel_shows_only_the_vendors_own_fields(dialect, model, beside):
    schema = model.model_json_schema()
    names = {
        key for one in (schema, *schema["$defs"].values()) for key in one.get("properties", ())
    }
    shown = {path for row in definitions(DIALECTS[dialect], own=True) for path in row.paths}
    assert {path.rpartition(".")[2] for path in shown} <= names | beside
    assert len(shown) > 10


GAP = {"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 420}
OPEN = {"promptTokens": 5_000, "completionTokens": 80, "cacheReadInputTokens": 2_000}


@pytest.mark.parametrize(
    ("data", "shown", "title"),
    [
        (GAP, "420", "420 is the pasted field total_tokens."),
        (GAP, "120", "120 matches our reading: it is the grand total."),
        (OPEN, "7000", "7,000 is the total input if the cache is on top of the input count."),
    ],
)
def test_a_reply_is_no_surer_than_the_reading(data, shown, title):
    first, *others, last = reply_to(data, shown)
    assert (first.title, last.level) == (title, "warning")
    assert last.advice == pasted(data).records[0].findings[0].message
    assert not any(" is a wrong" in notice.title for notice in others)


def test_a_blank_multiplier_makes_no_cost_right():
    rates = FlatRates(Decimal(1), Decimal(1))
    match, doubt = reply_to(chat(Call(0, 10**6, 0, 0, 0)), "$1.00", rates)
    assert match.title.startswith("$1.00 matches our reading")
    assert doubt.advice == "With no multiplier, the cache read is priced as plain input."


@pytest.mark.parametrize(
    ("model", "shown", "words"),
    [
        ("m", "€0.003", "is in EUR, and the rates are in USD"),
        ("m", "0.003 USD", "is right"),
        ("m", "$0", "$0 is a wrong cost"),
        ("other", "$0.003", "It cannot be checked. Unpriced"),
    ],
)
def test_a_cost_is_compared_only_where_it_can_be(run, write_log, model, shown, words):
    rates = write_log("model,input,output,currency\nm,2,10,USD\n", name="rates.csv")
    reply = json.dumps({"model": model, "usage": chat(Call(1_000, 0, 0, 100, 0))})
    said = run("explain", "--rates", rates, "--shown", shown, input=reply).stdout
    assert words in " ".join(said.split())


@pytest.mark.parametrize(
    ("shown", "code"), [(1_205, "cache-dropped"), (3_229, "cache-counted-twice")]
)
def test_one_formula_on_two_formats(shown, code):
    both = [anthropic(Call(5, 1_000, 0, 30, 0)), chat(Call(176, 1_024, 0, 80, 0))]
    assert [cause.code for cause in explain_number(both, shown)] == [code]


def test_advice_names_the_fields_as_they_were_pasted():
    text = "{PromptTokens:100 CompletionTokens:8 PromptTokensDetails:{CachedTokens:60}}"
    assert explain_number(text, 160)[0].fix.endswith("Use PromptTokens alone as the input.")
