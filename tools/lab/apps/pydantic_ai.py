import asyncio
from pathlib import Path

from pydantic_ai import Agent, InstrumentationSettings, RunContext

from tools.lab.apps.calls import PROMPT
from tools.lab.apps.files import spans_to

RUNS: tuple[tuple[str, dict[str, str]], ...] = (
    ("openai-chat:gpt-5", {"openai_service_tier": "flex"}),
    ("openai-responses:gpt-5.4", {}),
    ("anthropic:claude-sonnet-4-5", {}),
    ("google:gemini-2.5-pro", {}),
)


async def ask_child(context: RunContext[None]) -> str:
    child = await Agent("anthropic:claude-haiku-4-5").run(PROMPT, usage=context.usage)
    Path("messages/child.json").write_bytes(child.all_messages_json())
    return str(child.output)


async def main() -> None:
    for number, (model, settings) in enumerate(RUNS, 1):
        agent = Agent(model, model_settings=settings, tools=[ask_child])
        first = await agent.run(PROMPT)
        Path(f"messages/{number}-new.json").write_bytes(first.all_messages_json())
        async with agent.run_stream(PROMPT, message_history=first.all_messages()) as second:
            await second.get_output()
        Path(f"messages/{number}-resumed.json").write_bytes(second.all_messages_json())


Path("messages").mkdir()
with spans_to("otlp-traces.jsonl") as provider:
    Agent.instrument_all(InstrumentationSettings(tracer_provider=provider))
    asyncio.run(main())
