"""Every source, and telling which one an object is from."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from normalizer.formats.paths import Node, path_of, tests_of
from normalizer.formats.sources import (
    amp,
    claude_code,
    cline,
    codex,
    copilot,
    cursor,
    gateways,
    gemini_cli,
    http,
    kimi,
    libraries,
    litellm,
    opencode,
    pi,
    spans,
    tracers,
    vendors,
)
from normalizer.formats.sources.source import Line, Source
from normalizer.stored import MARK

RECORDS = Source(
    name="records", title="Saved records", checked="this package", signs=(MARK,), owns_files=False
)
_REPORTS = Source(
    name="report",
    title="This tool's own reports, saved among the logs that they sum",
    checked="this package",
    owns_files=False,
    lines=(Line("nothing", "unpriced_requests"),),
)

# The first whose sign fits wins, so a source stands before those whose keys it borrows.
SOURCES = {
    source.name: source
    for source in (
        RECORDS,
        _REPORTS,
        claude_code.TRANSCRIPTS,
        claude_code.OUTPUT,
        codex.ROLLOUTS,
        codex.EXEC,
        gemini_cli.SESSIONS,
        gemini_cli.OUTPUT,
        opencode.OPENCODE,
        pi.PI,
        kimi.KIMI,
        copilot.EVENTS,
        cline.TASKS,
        cline.SESSIONS,
        cline.OUTPUT,
        amp.AMP,
        cursor.CURSOR,
        spans.OTLP,
        claude_code.TELEMETRY,
        codex.TELEMETRY,
        gemini_cli.TELEMETRY,
        copilot.TELEMETRY,
        litellm.CACHED_SPANS,
        tracers.LANGFUSE_SPANS,
        tracers.OPENINFERENCE,
        tracers.MLFLOW,
        tracers.LANGSMITH,
        spans.SPANS,
        spans.VIEWED,
        tracers.LANGFUSE,
        litellm.LITELLM,
        gateways.HELICONE,
        gateways.OPENROUTER,
        gateways.CLOUDFLARE,
        gateways.AZURE,
        libraries.PYDANTIC_AI,
        libraries.LANGCHAIN,
        libraries.LLM,
        vendors.BATCHES,
        vendors.BEDROCK,
        vendors.INTERACTION_STEPS,
        vendors.CLOUDWATCH,
        http.HAR,
        http.RESPONSES,
    )
}


@lru_cache(maxsize=4096)
def candidates(keys: frozenset[str]) -> tuple[Source, ...]:
    """The sources of which some sign asks only for keys that an object has."""
    return tuple(
        source
        for source in SOURCES.values()
        if any(
            all(test.path[0] in keys for test in tests_of(condition) if test.wanted)
            for condition in source.conditions
        )
    )


def has_declared_counts(columns: frozenset[str]) -> bool:
    """Whether these are the columns of some source's table."""
    lines = (line for source in candidates(columns) for line in source.lines)
    paths = (path_of(text) for line in lines for text in line.counts.values())
    return any(not path[1:] and path[0] in columns for path in paths)


def source_of(node: Node) -> Source | None:
    return next((source for source in candidates(frozenset(node)) if source.knows(node)), None)


def owner_of(opening: Iterable[Any]) -> Source | None:
    """The program that wrote a file: a store's, or the one that most of its first objects show."""
    nodes = [node for node in opening if isinstance(node, dict)]
    found = [source_of(node) for node in nodes[: 1 if nodes and "tables" in nodes[0] else None]]
    for source in filter(None, found):
        if source.owns_files and 2 * found.count(source) >= len(found):
            return source
    return None
