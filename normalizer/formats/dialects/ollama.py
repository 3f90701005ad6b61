from normalizer.formats.dialects.table import Dialect, Example, Field, not_counts

OLLAMA = Dialect(
    name="ollama",
    title="Ollama",
    provider="ollama",
    summary="Two counts at the top of the reply, with no split for reasoning.",
    signs=("eval_count|prompt_eval_count",),
    fields=(
        Field(
            "prompt_eval_count",
            "input",
            "The prompt. Whether reused context counts is not documented.",
            unverified=True,
        ),
        Field("prompt_eval_cached_count", "read", "The reused part.", "input", unverified=True),
        Field("eval_count", "output", "All output, thinking included."),
        *not_counts("A timing, in nanoseconds.", "*_duration"),
    ),
    omits_zeros=True,
    checked="ollama 0.6.5",
    examples=(
        Example(
            "No usage object at all",
            {"model": "llama3.2", "done": True, "prompt_eval_count": 26, "eval_count": 290},
            (26, 0, 0, 290, 0),
        ),
    ),
)

LLAMA_CPP = Dialect(
    name="llama-cpp",
    title="llama.cpp's timings",
    framework=True,
    summary="Additive: prompt_n is only the part of the prompt that was not reused.",
    signs=("prompt_n predicted_n",),
    fields=(
        Field("prompt_n", "input", "The prompt's tokens that were processed."),
        Field("cache_n", "read", "Reused from the cache, on top of prompt_n."),
        Field("predicted_n", "output", "All generated tokens."),
        Field("draft_n*", "subset", "A draft model's guesses."),
        *not_counts("A timing.", "*_ms", "*_per_second"),
    ),
    checked="the README of llama.cpp's server",
    examples=(
        Example(
            "The reused part is on top",
            {"timings": {"cache_n": 236, "prompt_n": 12, "predicted_n": 35, "prompt_ms": 30.9}},
            (12, 236, 0, 35, 0),
        ),
    ),
)
