"""The calls that each instrumentation is shown: every API, plain and streamed, and a tier."""

from typing import Any

PROMPT = "Say hello."
MESSAGES: list[Any] = [{"role": "user", "content": PROMPT}]


def call_openai() -> None:
    from openai import OpenAI

    client = OpenAI()
    chat, responses = client.chat.completions.create, client.responses.create
    chat(model="gpt-5", messages=MESSAGES)
    chat(model="gpt-5", messages=MESSAGES, service_tier="flex")
    list(
        chat(
            model="gpt-5-mini",
            messages=MESSAGES,
            service_tier="flex",
            stream=True,
            stream_options={"include_usage": True},
        )
    )
    responses(model="gpt-5.4", input=PROMPT, service_tier="priority")
    list(responses(model="gpt-5.4", input=PROMPT, stream=True))


def call_all() -> None:
    from anthropic import Anthropic
    from google.genai import Client

    call_openai()
    claude, gemini = Anthropic(), Client()
    claude.messages.create(model="claude-sonnet-4-5", messages=MESSAGES, max_tokens=999)
    list(
        claude.messages.create(
            model="claude-haiku-4-5", messages=MESSAGES, max_tokens=999, stream=True
        )
    )
    gemini.models.generate_content(model="gemini-2.5-pro", contents=PROMPT)
    list(gemini.models.generate_content_stream(model="gemini-2.5-flash", contents=PROMPT))
