"""What the vendors and clouds wrap around their own replies."""

from normalizer.formats.paths import Node
from normalizer.formats.sources.source import NO_COUNTS, Line, Source, under

_GEMINI_KEYS = "!timestamp !time !ts !team !model"

# No vendor's reply says that it ran in a batch. Only the wrapper does.
BATCHES = Source(
    name="batch",
    title="Batch results of OpenAI, Anthropic, Gemini, Vertex AI and Bedrock",
    checked="the vendors' SDKs",
    owns_files=False,
    facts={"tier": "=batch"},
    lines=(
        Line("nothing", "object=batch input_file_id"),  # its usage sums its result file
        Line("call", "custom_id response/status_code response/body", within=""),
        Line("call", "custom_id result/type", within=""),
        *(
            Line("call", f"{sign} response/{usage}", within="")
            for sign in (f"key {_GEMINI_KEYS}", "processed_time")
            for usage in ("usageMetadata", "usage_metadata", "usage/promptTokens")
        ),
        *(
            Line(
                "call", f"custom_id {sign} response/usage", within="", facts={"provider": "=google"}
            )
            for sign in ("processed_time", "request/anthropic_version=vertex-2023-10-16")
        ),
        Line("call", "recordId modelOutput", within="", facts={"provider": "=bedrock"}),
        Line("context", "recordId modelOutput", warning=NO_COUNTS),
        Line("nothing", "totalRecordCount processedRecordCount"),  # its manifest sums the results
        Line("call", "inlinedResponses", within=""),
        Line("call", "inlined_responses", within=""),
    ),
)

BEDROCK = Source(
    name="bedrock",
    title="Bedrock's invocation logs",
    checked="a third party's schema",
    signs=("schemaType=ModelInvocationLog",),
    owns_files=False,
    facts={"id": "requestId", "time": "timestamp", "model": "modelId", "provider": "=bedrock"},
    tags="region requestMetadata/*",
    lines=(
        # The counts stand twice. Only the body splits the writes by lifetime.
        Line("call", within="output/outputBodyJson"),
        Line(
            "call",
            counts=under(
                "",
                inputTokenCount="input/inputTokenCount",
                cacheReadInputTokenCount="input/cacheReadInputTokenCount",
                cacheWriteInputTokenCount="input/cacheWriteInputTokenCount",
                outputTokenCount="output/outputTokenCount",
            ),
        ),
    ),
)

INTERACTION_STEPS = Source(
    name="gemini-steps",
    title="The steps of a Gemini interaction",
    checked="google-genai 3.12.0",
    owns_files=False,
    # Their running counts are repeated by the closing event.
    lines=tuple(
        Line("nothing", f"event_type={kind}.start|{kind}.delta|{kind}.stop")
        for kind in ("step", "content")
    ),
)


def _insights_rows(node: Node) -> list[Node]:
    rows = (row for row in node["results"] if isinstance(row, list))
    return [
        {str(cell.get("field")): cell.get("value") for cell in row if isinstance(cell, dict)}
        for row in rows
    ]


CLOUDWATCH = Source(
    name="cloudwatch-insights",
    title="The results of a CloudWatch Logs Insights query",
    checked="botocore 1.45.11",
    signs=("results/0/0/field",),
    owns_files=False,
    unpack=_insights_rows,
)
