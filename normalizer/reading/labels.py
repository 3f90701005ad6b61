"""What people call the counts, in a sentence or at the head of a table."""

import re

# The fields are of no provider, so that only a total or the sizes say what is inside what.
LABELS = {
    "uncached_input_tokens": r"(?:uncached|non-cached|fresh)(?: input| prompt)?",
    "cache_creation_tokens": r"(?:cache[ _])?(?:writes?|written)(?: to (?:the )?cache)?"
    r"|cache[ _]creat(?:e|ed|ion)",
    "cached_tokens": r"cached(?: input| prompt)?|cache[ _](?:read|hit)s?"
    r"|(?:read )?from (?:the )?cache|reads?",
    "reasoning_tokens": r"reasoning|thinking|thoughts?",
    "input_tokens": r"(?:total )?(?:input|prompt)|sent|in",
    "output_tokens": r"(?:total )?(?:output|completion)|received|generated|out",
    "total_tokens": r"(?:in )?total",
}
# Numbers under these words are not what some call used.
NOT_USED = re.compile(
    r"(?i)[$€£%]|\b(?:pric(?:e|ing)|averag(?:e|ing)|avg|mean|median|m(?:in|ax)(?:imum)?|p\d\d|limit"
    r"|allow(?:ed)?|expect(?:ed)?|diff(?:erence)?|delta|budget|cost|percent(?:age)?|rate|share"
    r"|quota|window|per|usd|dashboard)s?(?![\w-])(?<!\w-max)"
)
# Figures under such a heading are one side of a comparison, so the others are no further calls.
COMPARED = re.compile(r"\W*+(?:API|(?i:expected|actual|dashboard|provider))\W*+")
_NO_COUNT = re.compile(
    r"(?i)(?<![a-z])(?:id|n|no|ms|s|secs?|ts|at|status|code|index|seq|row|run|turn|step|call|day"
    r"|year|month|port|pid|line|level|seed|created|ttl|ttft|dim)s?(?![a-z])|#|time|date|version"
    r"|latency|duration|elapsed|second|request|attempt|retr[iy]|char|byte|image|search|quer[iy]"
    r"|credit|window|remaining"
)


def field_for(label: str) -> str | None:
    words = re.sub(r"(?i)^tokens? | tokens?\b", "", label).lower()
    return next((field for field, names in LABELS.items() if re.fullmatch(names, words)), None)


def may_count_tokens(name: str) -> bool:
    """False where the name says that its number is something else."""
    words = re.sub(r"_|(?<=[a-z])(?=[A-Z])", " ", name)
    return not (NOT_USED.search(words) or _NO_COUNT.search(words))
