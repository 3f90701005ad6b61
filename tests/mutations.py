"""Routine replies, and the small changes that a plan must not overlook."""

from functools import partial

from tests import logs
from tests.emitters import Call, emit

ODD_VALUES = (
    None,
    True,
    0,
    -1,
    7,
    10**13,
    2.0,
    2.5,
    "12",
    "",
    "flex",
    "2026-10-01T00:00:00Z",
    [],
    {},
)
NEW_KEYS = (
    *("novel_tokens", "cached_tokens", "model", "id", "timestamp", "service_tier", "provider"),
    *(
        "team",
        "status",
        "region",
        "custom_id",
        "isSidechain",
        "total_tokens",
        "content",
        "tags",
        "speed",
    ),
)


def _call(rng):
    return Call(*(rng.choice((0, rng.randint(1, 9_000))) + (n in (0, 3)) for n in range(5)))


def _wrapped(model, rng, number):
    fresh, read, write, visible, reasoning = _call(rng)
    counts = fresh, read, 0 if "gemini" in model else write, visible, reasoning
    reply = logs.SHAPES[model](rng.getrandbits(60), model, "Hello", *counts)
    return {"timestamp": logs.START + 999 * number, "team": rng.choice("ab"), "response": reply}


def _bare(dialect, rng, number):
    return {
        "id": f"call-{rng.getrandbits(60)}",
        "model": "m",
        "usage": emit(dialect, _call(rng))[1],
    }


def replies():
    """Makers of healthy replies: `make(rng, number)`."""
    dialects = ("litellm", "xai", "bedrock-converse", "langfuse", "opentelemetry", "openrouter")
    return [partial(_wrapped, model) for model in logs.SHAPES] + [
        partial(_bare, d) for d in dialects
    ]


def _objects(value):
    if isinstance(value, list):
        return [found for entry in value for found in _objects(entry)]
    return [value, *_objects(list(value.values()))] if isinstance(value, dict) else []


def mutated(rng, reply):
    node = rng.choice(_objects(reply))
    key = rng.choice([*node] or NEW_KEYS)
    change = rng.randrange(5)
    if change == 0:
        node.pop(key, None)
    elif change == 1:
        node[rng.choice(NEW_KEYS)] = rng.choice(ODD_VALUES)
    elif change == 2 and type(node.get(key)) is int:
        node[key] += rng.choice((-1, 1, 9_000))
    elif change == 3:
        node[key] = rng.choice(ODD_VALUES)
    return reply
