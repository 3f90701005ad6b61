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
