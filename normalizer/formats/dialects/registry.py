"""Every dialect, and telling them apart by their keys."""

from functools import lru_cache
from typing import Any

from normalizer.formats.dialects import (
    agents,
    anthropic,
    bedrock,
    chat_hosts,
    cohere,
    gemini,
    langchain,
    litellm,
    ollama,
    openai_chat,
    openai_media,
    openai_responses,
    plain,
    pydantic_ai,
    telemetry,
    vercel,
)
from normalizer.formats.dialects.table import Dialect

# The first whose sign fits wins, so a dialect stands before those whose keys it borrows.
DIALECTS = {
    dialect.name: dialect
    for dialect in (
        telemetry.OPENTELEMETRY,
        cohere.COHERE,
        ollama.OLLAMA,
        ollama.LLAMA_CPP,
        gemini.INTERACTIONS,
        gemini.LIVE,
        bedrock.METRICS,
        gemini.GENERATE_CONTENT,
        vercel.VERCEL_6,
        agents.PI,
        agents.KIMI,
        agents.CLINE,
        agents.CLAUDE_AGENT,
        bedrock.CONVERSE,
        vercel.VERCEL_5,
        litellm.LITELLM,
        chat_hosts.DEEPSEEK,
        chat_hosts.MISTRAL,
        chat_hosts.GROQ,
        chat_hosts.XAI,
        chat_hosts.OPENROUTER,
        chat_hosts.PERPLEXITY,
        openai_chat.CHAT,
        vercel.VERCEL_4,
        agents.OPENAI_AGENTS,
        pydantic_ai.PYDANTIC_AI,
        agents.CODEX,
        openai_media.REALTIME,
        langchain.LANGCHAIN,
        openai_media.IMAGES,
        anthropic.MESSAGES,
        openai_responses.RESPONSES,
        agents.GEMINI_CLI,
        telemetry.OPENINFERENCE,
        telemetry.LANGFUSE,
        plain.PLAIN,
        plain.INPUT_ONLY,
        plain.BUCKETS,
    )
}

# Clauses that the keys alone cannot answer: in each, one of the terms must hold.
Pending = tuple[tuple[str, ...], ...]


def detect(usage: dict[str, Any]) -> Dialect | None:
    return choose(usage, candidates(tuple(usage)))


def choose(usage: dict[str, Any], among: tuple[tuple[Dialect, Pending], ...]) -> Dialect | None:
    for dialect, pending in among:
        for terms in pending:
            if not any(_holds(term, usage) for term in terms):
                break
        else:
            return dialect
    return None


@lru_cache(maxsize=2048)
def candidates(keys: tuple[str, ...]) -> tuple[tuple[Dialect, Pending], ...]:
    """The dialects that an object with these keys could be, and what is left to check of each."""
    present = {key for key in keys if isinstance(key, str)}
    present |= {".".join(key.split(".")[:2]) + ".*" for key in present if "." in key}
    if present.isdisjoint(SIGN_KEYS) and not any(key.endswith(".*") for key in present):
        return ()
    found = []
    for dialect, clauses in _SIGNS:
        pending = []
        for terms in clauses:
            if any(
                term in present or (term[0] == "!" and term[1:] not in present) for term in terms
            ):
                continue
            deeper = tuple(term for term in terms if term.partition(".")[0].rstrip("#") in present)
            if not deeper:
                break
            pending.append(deeper)
        else:
            found.append((dialect, tuple(pending)))
            if not pending:
                break
    return tuple(found)


def _holds(term: str, usage: dict[str, Any]) -> bool:
    key, _, inner = term.partition(".")
    value = usage[key.rstrip("#")]
    if inner:
        return isinstance(value, dict) and inner in value
    is_whole = isinstance(value, int) or (isinstance(value, float) and value.is_integer())
    return is_whole and not isinstance(value, bool)


_SIGNS = [
    (dialect, [tuple(clause.split("|")) for clause in sign.split()])
    for dialect in DIALECTS.values()
    for sign in dialect.signs
]
SIGN_KEYS = {
    term.partition(".")[0].strip("!#")
    for _, clauses in _SIGNS
    for terms in clauses
    for term in terms
}
