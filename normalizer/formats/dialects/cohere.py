from normalizer.formats.dialects.table import Dialect, Example, Field, not_counts

COHERE = Dialect(
    name="cohere",
    title="Cohere",
    provider="cohere",
    summary="Only billed_units is billed. The raw counts include Cohere's own preamble.",
    signs=("billed_units|billedUnits",),
    fields=(
        Field("billed_units.input_tokens", "input", "The input that you pay for."),
        Field("billed_units.image_tokens", "more_image", "Images, which are billed on top."),
        Field("billed_units.output_tokens", "output", "The output that you pay for."),
        Field("tokens.input_tokens", "subset", "Raw input, most of it often unbilled."),
        Field("tokens.output_tokens", "subset", "Raw output, unbilled tokens included."),
        Field(
            "tokens.reasoning_tokens",
            "raw_reasoning",
            "Reasoning, within the raw output.",
            "output",
        ),
        Field("tokens.image_tokens", "subset", "Images within the raw input."),
        Field("cached_tokens", "subset", "Part of the raw input. Never subtract it from billed."),
        *not_counts("Billed by the item.", "billed_units.search_units", "billed_units.images"),
        *not_counts("Billed by the item.", "billed_units.classifications"),
        *not_counts("About the call.", "api_version", "warnings"),
    ),
    omits_zeros=True,
    checked="cohere 7.4.0",
    examples=(
        Example(
            "Billed is far below raw",
            {
                "billed_units": {"input_tokens": 14, "output_tokens": 52},
                "tokens": {"input_tokens": 540, "output_tokens": 55},
                "cached_tokens": 496,
            },
            (14, 0, 0, 52, 0),
        ),
    ),
)
