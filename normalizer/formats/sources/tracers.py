"""Tracers whose spans or rows have names of their own."""

from normalizer.formats.paths import Node, at
from normalizer.formats.sources.source import Facts, Line, Source, under
from normalizer.formats.sources.spans import SPAN, SUCCEEDED, UNCOUNTED

_TAGS = "attributes/* resource/*"


def _reply(output: str, parameters: str) -> Facts:
    """The facts of a provider's reply that a span keeps, and of the request's parameters."""
    return {
        "id": f"{output}/id|{output}/responseId",
        "served_model": f"{output}/model",
        "tier": f"{output}/service_tier|{parameters}/service_tier",
    }


_OBSERVATION = "attributes/langfuse.observation"

LANGFUSE_SPANS = Source(
    name="langfuse-spans",
    title="The Langfuse SDK's spans",
    checked="langfuse 5.4.0",
    signs=(f"{_OBSERVATION}.usage_details",),
    owns_files=False,
    facts=SPAN
    | {
        "model": f"{_OBSERVATION}.model.name",
        "tier": f"{_OBSERVATION}.model.parameters/service_tier",
        "cost": f"{_OBSERVATION}.cost_details/total",
    },
    tags=_TAGS,
    lines=(Line("call", usage=f"{_OBSERVATION}.usage_details"),),
)

_NO_CALLS = "type=SPAN|EVENT|AGENT|TOOL|CHAIN|RETRIEVER|EVALUATOR|GUARDRAIL"

LANGFUSE = Source(
    name="langfuse",
    title="Langfuse's exported observations",
    checked="langfuse 5.4.0",
    owns_files=False,
    # Only generations and embeddings are calls. Other observations repeat them, or hold zeros.
    lines=tuple(
        Line("nothing", f"{_NO_CALLS} {keys}")
        for keys in ("traceId", "trace_id start_time", "trace_id usage_details")
    ),
)

_OUTPUT = "attributes/output.value"

OPENINFERENCE = Source(
    name="openinference",
    title="OpenInference's spans",
    checked="openinference-instrumentation-openai 0.1.81",
    signs=("attributes/openinference.span.kind=LLM",),
    owns_files=False,
    facts=SPAN | _reply(_OUTPUT, "attributes/llm.invocation_parameters"),
    lines=(Line("call", within=""), Line("context", SUCCEEDED, warning=UNCOUNTED), Line("context")),
)

_USAGE, _RETURNED = "attributes/mlflow.chat.tokenUsage", "attributes/mlflow.spanOutputs"
_IS_A_CALL = "attributes/mlflow.spanType=CHAT_MODEL|LLM|EMBEDDING"
# Anthropic's names, but the cache is inside the input.
_MLFLOW_COUNTS = under(
    f"{_USAGE}/",
    prompt_tokens="input_tokens",
    completion_tokens="output_tokens",
    total_tokens="total_tokens",
    cache_read_input_tokens="cache_read_input_tokens",
    cache_creation_input_tokens="cache_creation_input_tokens",
    prompt_tokens_details__cache_creation_token_details__ephemeral_1h_input_tokens=(
        "cache_creation_input_tokens_above_1hr"
    ),
)


def _spans_of_a_trace(node: Node) -> list[Node] | None:
    """The trace's header only sums them."""
    spans = at(node, ("data", "spans"))
    about = {"resource": at(node, ("info", "tags"))}
    return [span | about for span in spans if isinstance(span, dict)] if spans else None


MLFLOW = Source(
    name="mlflow",
    title="MLflow's traces",
    checked="mlflow 3.19",
    signs=("info/trace_id data/spans/0", "attributes/mlflow.spanType", _USAGE),
    facts=SPAN
    | {
        "model": "attributes/mlflow.llm.model|attributes/model|attributes/mlflow.spanInputs/model",
        "provider": "attributes/mlflow.llm.provider",
        "cost": "attributes/mlflow.llm.cost/total_cost",
    },
    tags=_TAGS,
    unpack=_spans_of_a_trace,
    carriers=("data/spans",),
    lines=(
        *(
            Line(
                "call", _IS_A_CALL, **where, facts=_reply(_RETURNED, "attributes/mlflow.spanInputs")
            )
            for where in (
                {"usage": f"{_RETURNED}/usage"},
                {"usage": f"{_RETURNED}/usage_metadata"},
                {"counts": _MLFLOW_COUNTS},
            )
        ),
        Line("sum", "attributes/mlflow.spanType=AGENT|CHAIN|UNKNOWN", counts=_MLFLOW_COUNTS),
        Line("context", f"{_IS_A_CALL} !{_USAGE} {SUCCEEDED}", warning=UNCOUNTED),
        Line("context", f"attributes/mlflow.spanType !{_USAGE}"),
    ),
)

_RUN_COUNTS = under(
    "",
    input_tokens="prompt_tokens",
    output_tokens="completion_tokens",
    total_tokens="total_tokens",
    input_token_details="prompt_token_details",
    output_token_details="completion_token_details",
)
_IS_A_MODEL, _IS_A_STEP = "run_type=llm|embedding", "run_type=chain|tool|retriever|prompt|parser"

LANGSMITH = Source(
    name="langsmith",
    title="LangSmith's runs",
    checked="langsmith 0.18",
    signs=(f"{_IS_A_MODEL} trace_id id", f"{_IS_A_STEP} trace_id id"),
    facts={
        "trace": "trace_id",
        "span": "id",
        "parent": "parent_run_id",
        "link": "id",
        "time": "start_time",
        "model": "extra/metadata/ls_model_name",
        "provider": "extra/metadata/ls_provider",
        "cost": "total_cost",
    },
    tags="name session_name tags extra/metadata/*",
    lines=(
        Line("call", _IS_A_MODEL, within="outputs"),
        Line("call", _IS_A_MODEL, counts=_RUN_COUNTS, dialect="langchain"),
        Line("sum", _IS_A_STEP, counts=_RUN_COUNTS, dialect="langchain"),
        Line("context", _IS_A_STEP),  # its outputs repeat its model's reply
    ),
)
