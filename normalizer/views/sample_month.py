"""A month with a migration: a synthetic log, invented rates, and the bill that is right.

The search team moves to a model whose cache it keeps for an hour. Its logger saves only the flat
count of cache writes, so the log prices them at the five-minute rate and falls short of the bill.
"""

import json
from collections import defaultdict
from collections.abc import Iterator
from decimal import Decimal
from random import Random
from typing import Any

SPLIT = "2026-09-16"
LOG, RATES, STATEMENT = "log.jsonl", "invented-rates.csv", "statement.csv"

# Per million tokens: input, cache read, cache write, cache write for an hour, output.
_RATES = {
    "gpt-example": ("2.00", "0.20", "2.50", "", "12.00"),
    "claude-example": ("3.00", "0.30", "3.75", "6.00", "15.00"),
    "gemini-example": ("0.50", "0.05", "", "", "3.00"),
}
_RATE_COLUMNS = "model,input,cache_read,cache_write,cache_write_1h,output,currency,source\n"
_PROVIDERS = {"gpt-example": "openai", "claude-example": "anthropic", "gemini-example": "google"}
# Each team's requests a day, and its model and cache hit chance before and after the split.
_TEAMS = {
    "search": (45, ("gpt-example", 0.85), ("claude-example", 0.45)),
    "support": (30, ("gpt-example", 0.7), ("gpt-example", 0.7)),
    "research": (20, ("gemini-example", 0.5), ("gemini-example", 0.5)),
}


def sample_files() -> dict[str, str]:
    lines = []
    billed: dict[tuple[str, str], Decimal] = defaultdict(Decimal)
    for number, (time, team, model, counts) in enumerate(_calls(Random(9))):
        reply = _reply(f"{number:012}", model, *counts)
        lines.append(json.dumps({"timestamp": time, "team": team, "response": reply}))
        if number % 211 == 100:
            lines.append(lines[-1])  # a retry that was logged twice
        fresh, read, write, visible, reasoning = counts
        writes = (0, write) if model == "claude-example" else (write, 0)
        tokens = fresh, read, *writes, visible + reasoning
        amounts = (
            Decimal(rate or 0) * count for rate, count in zip(_RATES[model], tokens, strict=True)
        )
        billed[time[:10], _PROVIDERS[model]] += sum(amounts, Decimal(0)).scaleb(-6)
    rates = (f"{model},{','.join(rates)},USD,invented\n" for model, rates in _RATES.items())
    rows = (f"{day},{provider},{amount:.2f},USD\n" for (day, provider), amount in billed.items())
    return {
        LOG: "\n".join(lines) + "\n",
        RATES: _RATE_COLUMNS + "".join(rates),
        STATEMENT: "date,provider,amount,currency\n" + "".join(rows),
    }


def _calls(rng: Random) -> Iterator[tuple[str, str, str, tuple[int, int, int, int, int]]]:
    def up_to(most: int) -> int:
        return int(rng.random() * most)  # only random() gives the same numbers in every Python

    for day in range(1, 31):
        date = f"2026-09-{day:02}"
        for team, (requests, before, after) in _TEAMS.items():
            model, chance = after if date >= SPLIT else before
            for _ in range(requests // 2 if day % 7 in (5, 6) else requests):
                prefix, is_hit = 60_000 + up_to(60_000), rng.random() < chance
                fresh, read = 2_000 + up_to(9_000), prefix * is_hit
                write = 0 if is_hit or model == "gemini-example" else prefix
                counts = (
                    fresh + prefix - read - write,
                    read,
                    write,
                    300 + up_to(1_500),
                    up_to(2_500),
                )
                yield f"{date}T{up_to(24):02}:{up_to(60):02}:00Z", team, model, counts


def _reply(
    key: str, model: str, fresh: int, read: int, write: int, visible: int, reasoning: int
) -> dict[str, Any]:
    sent, made = fresh + read + write, visible + reasoning
    if model == "gemini-example":
        metadata = {
            "promptTokenCount": sent,
            "cachedContentTokenCount": read,
            "candidatesTokenCount": visible,
            "thoughtsTokenCount": reasoning,
            "totalTokenCount": sent + made,
        }
        return {"responseId": f"gem-{key}", "modelVersion": model, "usageMetadata": metadata}
    if model == "claude-example":
        usage: dict[str, Any] = {
            "input_tokens": fresh,
            "cache_read_input_tokens": read,
            "cache_creation_input_tokens": write,
            "output_tokens": made,
            "output_tokens_details": {"thinking_tokens": reasoning},
        }
        return {"id": f"msg_{key}", "model": model, "usage": usage}
    usage = {
        "prompt_tokens": sent,
        "completion_tokens": made,
        "total_tokens": sent + made,
        "prompt_tokens_details": {"cached_tokens": read, "cache_write_tokens": write},
        "completion_tokens_details": {"reasoning_tokens": reasoning},
    }
    return {"id": f"chatcmpl-{key}", "model": model, "usage": usage}
