"""The tables against the vendors' own types, and the vendors' own objects through the reader."""

import typing

import pytest
from anthropic.types import Message, Usage
from anthropic.types.beta import BetaUsage
from google.genai import types as genai
from hypothesis import given, settings
from openai.types import CompletionUsage
from openai.types.images_response import Usage as ImagesUsage
from openai.types.realtime import RealtimeResponseUsage
from openai.types.responses import ResponseUsage
from pydantic import BaseModel

from normalizer import normalize, parse
from normalizer.formats.dialects.registry import DIALECTS
from tests import emitters

TYPES = [
    ("anthropic", Usage),
    ("anthropic", BetaUsage),
    ("openai-chat", CompletionUsage),
    ("openai-responses", ResponseUsage),
    ("openai-images", ImagesUsage),
    ("openai-realtime", RealtimeResponseUsage),
    ("gemini", genai.GenerateContentResponseUsageMetadata),
    ("gemini-live", genai.UsageMetadata),
]


def models_in(annotation):
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return [annotation]
    return [model for inner in typing.get_args(annotation) for model in models_in(inner)]


def unknown_fields(model, dialect, prefix=""):
    for name, field in model.model_fields.items():
        path, inner = prefix + name, models_in(field.annotation)
        if dialect.field_at(path):
            continue
        if inner and "modality" in inner[0].model_fields:
            yield from [] if dialect.field_at(f"{path}[TEXT].token_count") else [path]
        elif inner:
            yield from unknown_fields(inner[0], dialect, f"{path}.")
        else:
            yield path


@pytest.mark.parametrize(("dialect", "model"), TYPES)
def test_the_table_has_every_field_of_the_sdk(dialect, model):
    assert list(unknown_fields(model, DIALECTS[dialect])) == []


def sdk_objects(call):
    usage = Usage(**emitters.anthropic(call))
    yield call, usage
    text = {"type": "text", "text": 'I\'d say {"usage": {"input_tokens": 7, "output_tokens": 7}}'}
    yield (
        call,
        Message(
            id="msg_a", type="message", role="assistant", model="m", content=[text], usage=usage
        ),
    )
    yield call, CompletionUsage(**emitters.chat(call))
    yield call, ResponseUsage(**emitters.responses(call))
    call = call._replace(write=0)
    metadata = genai.GenerateContentResponseUsageMetadata(
        **emitters.gemini_snake(call),
        prompt_tokens_details=[{"modality": "TEXT", "token_count": call.sent}],
        traffic_type="ON_DEMAND",
    )
    yield call, metadata
    yield call, genai.GenerateContentResponse(usage_metadata=metadata, model_version="gemini-x")


@settings(max_examples=15)
@given(emitters.calls)
def test_sdk_objects_read_the_same_however_they_are_printed(call):
    for expected, thing in sdk_objects(call):
        assert normalize(thing).buckets == expected
        assert normalize({"team": "a", "response": thing}).buckets == expected
        for text in (repr(thing), str(thing), thing.model_dump_json(), str(thing.model_dump())):
            [record] = parse(text)
            assert (record.buckets, record.problems) == (expected, []), text
