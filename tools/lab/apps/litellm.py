import asyncio
import os
from typing import Any

import litellm
from litellm.integrations.opentelemetry import OpenTelemetry
from litellm.proxy.spend_tracking.spend_tracking_utils import get_logging_payload

from tools.lab.apps.calls import MESSAGES, PROMPT
from tools.lab.apps.files import append, spans_to

WITH_USAGE = {"stream_options": {"include_usage": True}}
CALLS: list[dict[str, Any]] = [
    {"model": "openai/gpt-5", "caching": True},
    {"model": "openai/gpt-5", "caching": True},  # LiteLLM answers this one itself
    {"model": "openai/gpt-5", "service_tier": "flex"},
    {"model": "openai/gpt-5-mini", "service_tier": "flex", "stream": True} | WITH_USAGE,
    {"model": "openai/gpt-5-nano", "stream": True},
    {"model": "anthropic/claude-sonnet-4-5"},
    {"model": "anthropic/claude-haiku-4-5", "stream": True},
    {"model": "gemini/gemini-2.5-pro"},
    {"model": "gemini/gemini-2.5-flash", "stream": True},
]
finished: asyncio.Queue[tuple[Any, ...]] = asyncio.Queue()


async def callback(kwargs: dict[str, Any], reply: object, start: object, end: object) -> None:
    finished.put_nowait((kwargs, reply, start, end))  # LiteLLM would swallow an error raised here


async def log() -> None:
    call = await asyncio.wait_for(finished.get(), 20)
    append("spend-logs.jsonl", get_logging_payload(*call))  # as the proxy makes its rows
    append("standard-logging.jsonl", call[0]["standard_logging_object"])


async def main() -> None:
    for options in CALLS:
        reply = await litellm.acompletion(messages=MESSAGES, **{"caching": False} | options)
        if options.get("stream"):
            [_ async for _ in reply]
        await log()
    await litellm.aresponses(model="openai/gpt-5.4", input=PROMPT, service_tier="priority")
    await log()


os.environ["GEMINI_API_BASE"] = os.environ["GOOGLE_GEMINI_BASE_URL"] + "/v1beta"
with spans_to("otlp-traces.jsonl") as provider:
    litellm.cache = litellm.Cache()
    litellm.callbacks = [OpenTelemetry(tracer_provider=provider), callback]
    asyncio.run(main())
