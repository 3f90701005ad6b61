"""Generated logs, with their totals worked out without the product."""

import json
import random
from collections import Counter
from datetime import UTC, datetime
from decimal import Decimal

START = 1_788_220_800  # 2026-09-01
TEAMS = ("search", "support", "research", "growth")
# Per million tokens: input, cache read, cache write, one-hour write, output. Invented.
RATES = {
    "gpt-5": ("1.25", "0.125", "1.5", "", "10"),
    "gpt-5-mini": ("0.25", "0.025", "0.3", "", "2"),
    "claude-sonnet-4-5": ("3", "0.3", "3.75", "6", "15"),
    "claude-haiku-4-5": ("1", "0.1", "1.25", "2", "5"),
    "gemini-2.5-flash": ("0.3", "0.03", "", "", "2.5"),
}
RATE_TABLE = "model,input,cache_read,cache_write,cache_write_1h,output,currency\n" + "".join(
    f"{model},{','.join(rates)},USD\n" for model, rates in RATES.items()
)
BUCKETS = (
    "input_fresh",
    "input_cache_read",
    "input_cache_write",
    "output_visible",
    "output_reasoning",
)
WORDS = [
    "the",
    "ferry",
    "leaves",
    "at",
    "noon",
    "and",
    "returns",
    "before",
    "dusk",
    "unless",
    "the",
    "wind",
    "turns",
    "north",
]


def chat(number, model, text, fresh, read, write, visible, reasoning, hour=0):
    sent, made = fresh + read + write, visible + reasoning
    message = {"role": "assistant", "content": text, "refusal": None}
    return {
        "id": f"chatcmpl-{number:029x}",
        "object": "chat.completion",
        "model": model,
        "choices": [{"index": 0, "message": message, "finish_reason": "stop"}],
        "usage": {
            "prompt_tokens": sent,
            "completion_tokens": made,
            "total_tokens": sent + made,
            "prompt_tokens_details": {"cached_tokens": read, "cache_write_tokens": write},
            "completion_tokens_details": {"reasoning_tokens": reasoning, "audio_tokens": 0},
        },
        "service_tier": "default",
    }


def responses(number, model, text, fresh, read, write, visible, reasoning, hour=0):
    sent, made = fresh + read + write, visible + reasoning
    return {
        "id": f"resp_{number:048x}",
        "object": "response",
        "status": "completed",
        "model": model,
        "output": [{"type": "message", "content": [{"type": "output_text", "text": text}]}],
        "usage": {
            "input_tokens": sent,
            "input_tokens_details": {"cached_tokens": read, "cache_write_tokens": write},
            "output_tokens": made,
            "output_tokens_details": {"reasoning_tokens": reasoning},
            "total_tokens": sent + made,
        },
    }


def anthropic(number, model, text, fresh, read, write, visible, reasoning, hour=0):
    split = {"ephemeral_5m_input_tokens": write - hour, "ephemeral_1h_input_tokens": hour}
    thinking = {"output_tokens_details": {"thinking_tokens": reasoning}} if reasoning else {}
    return {
        "id": f"msg_{number:024x}",
        "type": "message",
        "role": "assistant",
        "model": model,
        "content": [{"type": "text", "text": text}],
        "stop_reason": "end_turn",
        "usage": {
            "input_tokens": fresh,
            "cache_creation_input_tokens": write,
            "cache_read_input_tokens": read,
            "cache_creation": split,
            "output_tokens": visible + reasoning,
            **thinking,
            "service_tier": "standard",
        },
    }


def gemini(number, model, text, fresh, read, write, visible, reasoning, hour=0):
    usage = {
        "promptTokenCount": fresh + read,
        "cachedContentTokenCount": read,
        "candidatesTokenCount": visible,
        "thoughtsTokenCount": reasoning,
        "totalTokenCount": fresh + read + visible + reasoning,
    }
    return {
        "candidates": [{"content": {"parts": [{"text": text}]}, "finishReason": "STOP"}],
        "usageMetadata": {key: count for key, count in usage.items() if count},
        "modelVersion": model,
        "responseId": f"{number:022x}",
    }


SHAPES = {
    "gpt-5": chat,
    "gpt-5-mini": responses,
    "claude-sonnet-4-5": anthropic,
    "claude-haiku-4-5": anthropic,
    "gemini-2.5-flash": gemini,
}


def call(rng, model, truth):
    """Random counts for one request, added to `truth`."""
    maybe = lambda most, chance: rng.randint(1, most) if rng.random() < chance else 0  # noqa: E731
    write = 0 if model.startswith("gemini") else maybe(4_000, 0.3)
    hour = write if model.startswith("claude") and rng.random() < 0.3 else 0
    fresh, read, visible = rng.randint(1, 6_000), maybe(90_000, 0.6), rng.randint(2, 900)
    reasoning = maybe(2_000, 0.4)
    truth.update(dict(zip(BUCKETS, (fresh, read, write, visible, reasoning), strict=True)))
    billed = (fresh, read, write - hour, hour, visible + reasoning)
    truth["cost"] += (
        sum(Decimal(r or 0) * n for r, n in zip(RATES[model], billed, strict=True)) / 10**6
    )
    truth["requests"] += 1
    return fresh, read, write, visible, reasoning, hour


def _time(number, count):
    moment = datetime.fromtimestamp(START + number * 30 * 86_400 // count, UTC)
    return f"{moment:%Y-%m-%dT%H:%M:%S}.000Z"


def write_mixed(path, count, seed=1):
    """A month of replies in a user's wrapper, about 1 KB a line. Returns the true totals."""
    rng, truth = random.Random(seed), Counter()
    texts = [" ".join(rng.choices(WORDS, k=rng.randint(80, 112))) for _ in range(500)]
    with path.open("w") as file:
        for number in range(count):
            model = rng.choice(list(SHAPES))
            reply = SHAPES[model](number, model, rng.choice(texts), *call(rng, model, truth))
            line = {"timestamp": _time(number, count), "team": rng.choice(TEAMS), "response": reply}
            file.write(json.dumps(line) + "\n")
    return truth


def write_transcripts(folder, megabytes, seed=1):
    """Claude Code sessions: prompts, tool results, and each reply written as several lines."""
    rng, truth = random.Random(seed), Counter()
    texts = [
        "\n".join(
            " ".join(rng.choices(WORDS, k=12)) for _ in range(int(rng.lognormvariate(2, 1.2)) + 1)
        )
        for _ in range(500)
    ]
    number = written = session = 0
    while written < megabytes * 10**6:
        session += 1
        path = folder / "projects" / f"project-{session % 12}" / f"{session:08x}.jsonl"
        path.parent.mkdir(parents=True, exist_ok=True)
        about = {
            "isSidechain": False,
            "cwd": f"/code/{session % 12}",
            "sessionId": f"{session:036x}",
        }
        lines = []
        for _ in range(rng.randint(20, 400)):
            number += 1
            shared = about | {"version": "2.1.0", "timestamp": _time(number % 60_000, 60_000)}
            result = [{"type": "tool_result", "content": (text := rng.choice(texts))}]
            user = {"type": "user", "message": {"role": "user", "content": result}}
            lines.append(shared | user | {"toolUseResult": {"stdout": text}})
            model = rng.choice(("claude-sonnet-4-5", "claude-haiku-4-5"))
            fresh, read, write, visible, reasoning, hour = call(rng, model, truth)
            for output in [(1, 0)] * rng.randint(0, 2) + [(visible, reasoning)]:
                reply = anthropic(
                    number, model, rng.choice(texts), fresh, read, write, *output, hour
                )
                lines.append(
                    shared
                    | {"type": "assistant", "requestId": f"req_{number:024x}", "message": reply}
                )
        text = "".join(
            json.dumps(line | {"uuid": f"{rng.getrandbits(128):036x}"}, separators=(",", ":"))
            + "\n"
            for line in lines
        )
        written += path.write_text(text)
    return truth
