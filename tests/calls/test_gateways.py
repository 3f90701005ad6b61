"""Exports of gateways, clouds and Cursor, each with its traps."""

import base64
import csv
import gzip
import io
import json
import re
from decimal import Decimal

import pytest

from normalizer import normalize, parse, read
from tests import outputs
from tests.emitters import Call, chat
from tests.ledger.test_log import totals
from tests.outputs import NOON, UNCACHED, UNSPLIT, WHOLE, WRITERS

pytestmark = pytest.mark.filterwarnings("ignore::normalizer.LogWarning")
NONE = Call(0, 0, 0, 0, 0)


def codes(path):
    return {flag.code for flag in totals(path).flags if flag.level != "note"}


def table(*rows):
    text = io.StringIO()
    writer = csv.DictWriter(text, rows[0])
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


@pytest.mark.parametrize("writer", WRITERS)
def test_a_call_counts_once_in_a_paste_and_in_overlapping_exports(write_log, tmp_path, writer):
    told, warning = WRITERS[writer]
    assert [record.buckets for record in parse(json.dumps(writer(WHOLE)))] == [told]
    write_log(writer(WHOLE, 1), writer(WHOLE, 20), name="a.jsonl")
    write_log(writer(WHOLE, 20), writer(WHOLE, 40), name="b.jsonl")
    assert [record.buckets for record in read(tmp_path)] == [told] * 3
    assert codes(tmp_path) == {warning} - {None}


@pytest.mark.parametrize("writer", [outputs.helicone, outputs.cloudflare, outputs.openrouter_row])
def test_a_gateways_own_cost_is_stated(write_log, writer):
    [record] = read(write_log(writer(WHOLE)))
    assert (record.stated_cost, record.timestamp.day) == (Decimal("0.25"), 21)


def test_helicones_cached_and_failed_requests_are_no_calls(write_log):
    cached = outputs.helicone(WHOLE, 1, cache_reference_id="5b1c9a7e-0000-4000-8000-0")
    failed = outputs.helicone(NONE, 2, response_status=429)
    [record] = read(write_log({"data": [outputs.helicone(WHOLE), cached, failed], "error": None}))
    assert (record.buckets, record.provider, record.tags["team"]) == (WHOLE, "openai", "search")


def test_helicones_reasoning_comes_from_the_body_or_is_said_to_be_missing(write_log):
    row = outputs.helicone(WHOLE, reasoning_tokens=None)
    assert codes(write_log(row)) == {"reasoning-not-logged"}
    path = write_log(row | {"response_body": {"id": "chatcmpl-one", "usage": chat(WHOLE)}})
    assert ([record.buckets for record in read(path)], codes(path)) == ([WHOLE], set())


def test_openrouter_bills_whoever_served_and_a_variant_is_another_model(write_log):
    rows = outputs.openrouter_row(WHOLE), outputs.openrouter_row(WHOLE, 1, variant="free")
    records = read(write_log(table(*rows), name="activity.csv"))
    assert [(r.provider, r.model, r.total) for r in records] == [
        ("openrouter", "acme/m", 1_080),
        ("openrouter", "acme/m:free", 1_080),
    ]


def test_openrouters_daily_activity_says_how_many_requests_it_sums(write_log):
    day = {"date": "2026-09-21", "model": "acme/m", "model_permaslug": "acme/m-1", "usage": 0.5}
    day |= {"endpoint_id": "e", "requests": 7, "prompt_tokens": 900, "completion_tokens": 80}
    [record] = read(write_log({"data": [day | {"provider_name": "Google", "cached_tokens": 100}]}))
    assert (record.buckets, record.requests) == ((800, 100, 0, 80, 0), 7)
    assert record.provider == "openrouter"


def test_cloudflares_cached_and_failed_requests_are_no_calls(write_log):
    rows = [
        outputs.cloudflare(WHOLE),
        outputs.cloudflare(WHOLE, 1, cached=True),
        outputs.cloudflare(NONE, 2, success=False),
        outputs.cloudflare(NONE, 3, success=False, tokens_in=None, tokens_out=None),
    ]
    for path in (write_log({"result": rows}), write_log(table(*rows), name="logs.csv")):
        assert [(r.buckets, r.tags["team"]) for r in read(path)] == [(UNCACHED, "search")]
    uncounted = outputs.cloudflare(NONE, tokens_in=None, tokens_out=None)
    assert codes(write_log(uncounted)) == {"no-usage-sent"}


def test_the_rows_of_one_call_through_azure_count_once(write_log):
    text = {"RequestId": "", "ModelName": ""}
    rows = [outputs.azure(WHOLE), *(outputs.azure(NONE, SequenceNumber=n, **text) for n in (1, 2))]
    exported = table(*rows).replace("TimeGenerated", "TimeGenerated [UTC]")
    exported = exported.replace(outputs.at(0), '"9/21/2026, 12:00:00.250 PM"')
    in_words = write_log(re.sub("(?<=[a-z])(?=[A-Z])", " ", exported), name="words.csv")
    for path in (write_log(*rows), write_log(exported, name="query_data.csv"), in_words):
        [record] = read(path)
        assert (record.buckets, record.provider, record.model) == (UNCACHED, "azure", "gpt-5")
        assert (record.timestamp.day, record.timestamp.hour) == (21, 12)
    assert codes(write_log(outputs.azure(NONE))) == {"no-usage-sent"}


@pytest.mark.parametrize(
    ("writer", "provider"), [(outputs.bedrock_batch, "bedrock"), (outputs.vertex_batch, "google")]
)
def test_a_clouds_batch_is_billed_by_it_at_the_batch_tier(write_log, writer, provider):
    [record] = read(write_log(writer(WHOLE)))
    assert (record.provider, record.service_tier) == (provider, "batch")


def test_a_bedrock_batch_has_failures_a_manifest_and_replies_without_counts(write_log):
    failed = {"recordId": "R1", "modelInput": {}, "error": {"errorCode": 400}}
    manifest = {"totalRecordCount": 2, "processedRecordCount": 2, "inputTokenCount": 40}
    path = write_log(outputs.bedrock_batch(WHOLE), failed, manifest | {"outputTokenCount": 40})
    assert ([record.buckets for record in read(path)], codes(path)) == ([WHOLE], set())
    uncounted = {"recordId": "R2", "modelOutput": {"outputs": [{"text": "Hello."}]}}
    assert codes(write_log(uncounted)) == {"no-usage-sent"}


def cursor(n, kind="Included", cost="Included"):
    about = {"Date": outputs.at(n), "User": "u1", "Kind": kind, "Model": "gpt-5", "Max Mode": "No"}
    counts = {"Input (w/ Cache Write)": 300, "Input (w/o Cache Write)": 40, "Cache Read": 700}
    return about | counts | {"Output Tokens": 40, "Total Tokens": 1_080, "Cost": cost}


def test_cursors_rows_by_who_bills_them(write_log, tmp_path):
    rows = cursor(0), cursor(1, "On-Demand", "0.25"), cursor(2, "User API Key")
    write_log(table(*rows, cursor(3, "Errored, No Charge")), name="a.csv")
    write_log(table(*rows[1:]), name="overlapping.csv")
    records = sorted(read(tmp_path), key=lambda record: record.timestamp)
    assert [(r.buckets, r.provider, r.stated_cost, r.summed) for r in records] == [
        (UNSPLIT, "cursor", None, True),
        (UNSPLIT, "cursor", Decimal("0.25"), True),
        (UNSPLIT, "openai", None, True),
    ]
    assert codes(tmp_path) == set()


def test_headings_with_full_width_brackets(write_log):
    exported = table(cursor(0)).translate({ord("("): 0xFF08, ord(")"): 0xFF09})
    assert [record.buckets for record in read(write_log(exported, name="a.csv"))] == [UNSPLIT]


def test_a_provider_is_one_in_either_unicode_form(write_log):
    names = "caf\u00e9", "cafe\u0301"
    rows = (outputs.helicone(WHOLE, n) | {"provider": name} for n, name in enumerate(names))
    assert [record.provider for record in read(write_log(*rows))] == ["caf\u00e9"] * 2


def test_cursors_total_checks_its_columns(write_log):
    path = write_log(table(cursor(0) | {"Total Tokens": 1_040}), name="usage.csv")
    assert codes(path) == {"total-too-small"}


def polly(packed, url="https://api.openai.com/v1/chat/completions"):
    pieces = [base64.b64encode(piece).decode() for piece in (packed[:20], packed[20:])]
    content = {"encoding": "base64", "text": json.dumps(pieces)}
    entry = {"startedDateTime": NOON, "request": {"url": url}, "response": {"content": content}}
    return {"log": {"entries": [entry]}}


def test_pollys_compressed_pieces(write_log):
    packed = gzip.compress(json.dumps({"id": "chatcmpl-one", "usage": chat(WHOLE)}).encode())
    assert [record.buckets for record in read(write_log(polly(packed)))] == [WHOLE]
    for unreadable in (packed[:-12], b"some other compression" * 2, gzip.compress(b" " * 10**7)):
        assert codes(write_log(polly(unreadable))) == {"unreadable"}
    assert codes(write_log(polly(b"a style sheet" * 2, "https://example.com/a.css"))) == set()


@pytest.mark.parametrize("text", [{}, {"input_tokens": 10}])
def test_coheres_image_tokens_are_billed_input(text):
    record = normalize({"billed_units": text | {"image_tokens": 900}}, strict=True)
    assert (record.input_fresh, record.details) == (900 + 10 * len(text), {"input_image": 900})
