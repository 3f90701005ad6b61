"""The examples that the page offers: every dialect's, and the incidents that were reported."""

from msgspec import Struct

from normalizer.formats.dialects.registry import DIALECTS
from normalizer.formats.dialects.table import Example

MAIN_FORMATS = ("openai-chat", "openai-responses", "anthropic", "gemini")
FEATURED = (
    "Cache counted twice",
    "Cache dropped",
    "Reasoning counted twice",
    "Thoughts left out",
    "Hidden compaction",
    "Counts that contradict",
)


class Incident(Struct, frozen=True):
    report: str
    url: str
    story: str
    example: Example
    shown: int | None = None


INCIDENTS = (
    Incident(
        "langfuse/langfuse#12306",
        "https://github.com/langfuse/langfuse/issues/12306",
        "The cache was added to an input that already held it: 5 + 128,955 + 1,253 = 130,213 was "
        "shown as 260,421.",
        Example(
            "130,213 shown as 260,421",
            {
                "gen_ai.usage.input_tokens": 130_213,
                "gen_ai.usage.cache_read_tokens": 128_955,
                "gen_ai.usage.cache_write_tokens": 1_253,
                "gen_ai.usage.output_tokens": 300,
            },
            (5, 128_955, 1_253, 300, 0),
        ),
        260_421,
    ),
    Incident(
        "pydantic/pydantic-ai#4364",
        "https://github.com/pydantic/pydantic-ai/issues/4364",
        "The same double count from the emitter's side: it sent an inclusive input next to "
        "Anthropic's own cache counts.",
        Example(
            "An inclusive input next to additive counts",
            {
                "input_tokens": 130_213,
                "cache_read_tokens": 128_955,
                "cache_write_tokens": 1_253,
                "output_tokens": 300,
                "details": {"input_tokens": 5, "cache_read_input_tokens": 128_955},
            },
            (5, 128_955, 1_253, 300, 0),
        ),
        260_421,
    ),
    Incident(
        "BerriAI/litellm#40006",
        "https://github.com/BerriAI/litellm/issues/40006",
        "Cache reads were billed twice, on the custom-price path only.",
        Example(
            "Cache reads billed twice",
            {
                "prompt_tokens": 10_200,
                "completion_tokens": 150,
                "total_tokens": 10_350,
                "prompt_tokens_details": {"cached_tokens": 10_000},
                "cache_read_input_tokens": 10_000,
            },
            (200, 10_000, 0, 150, 0),
        ),
    ),
    Incident(
        "BerriAI/litellm#25517",
        "https://github.com/BerriAI/litellm/pull/25517",
        "A Bedrock stream's cache was counted twice: 65,339 for 32,671.",
        Example(
            "32,671 shown as 65,339",
            {
                "prompt_tokens": 32_671,
                "completion_tokens": 40,
                "total_tokens": 32_711,
                "cache_read_input_tokens": 32_668,
            },
            (3, 32_668, 0, 40, 0),
        ),
        65_339,
    ),
)


def in_reading_order() -> list[str]:
    """The dialects' names: the main formats, then the other providers, then the frameworks."""
    others = sorted(DIALECTS.keys() - MAIN_FORMATS, key=lambda name: DIALECTS[name].title.lower())
    return [*MAIN_FORMATS, *sorted(others, key=lambda name: DIALECTS[name].framework)]


def all_examples() -> dict[str, tuple[Example, ...]]:
    """By the title of their group."""
    groups = {DIALECTS[name].title: DIALECTS[name].examples for name in in_reading_order()}
    return groups | {"In the wild": tuple(incident.example for incident in INCIDENTS)}
