from normalizer.formats.dialects.table import (
    Dialect,
    Example,
    Field,
    Stream,
    copies,
    not_counts,
    only_own,
)

DOCS = "https://developers.openai.com/api/"
GUIDES = tuple(
    f"{DOCS}docs/guides/{guide}" for guide in ("prompt-caching", "token-counting", "reasoning")
)
FORMATTING = "The output count may hold formatting tokens that appear nowhere in the reply's text."

_IN, _OUT = "prompt_tokens_details.", "completion_tokens_details."
_SPLIT = _IN + "cache_creation.ephemeral_"

# The rows that every host of this shape shares. Where reasoning sits is left to each table.
CHAT_FIELDS = only_own(
    f"prompt_tokens completion_tokens total_tokens {_IN}cached_tokens",
    *copies(
        Field("prompt_tokens", "input", "All input, cache reads and writes included."),
        "input_tokens",
    ),
    *copies(
        Field(_IN + "cached_tokens", "read", "The part that was read from cache.", "input"),
        "cached_tokens",
        "prompt_token_details.cached_tokens",
        "input_tokens_details.cached_tokens",
        _IN + "cache_read_input_tokens",
        "cached_prompt_tokens",
        "prompt_cached_tokens",
        "cache_read_tokens",
    ),
    *copies(
        Field(
            _IN + "cache_write_tokens",
            "write",
            'The part that was written to cache. OpenAI calls this count "unadjusted".',
            "input",
        ),
        _IN + "cache_creation_input_tokens",
        "cache_write_tokens",
        "prompt_cache_write_tokens",
    ),
    Field(_SPLIT + "5m_input_tokens", "write_short", "Written for minutes.", "write"),
    Field(_SPLIT + "1h_input_tokens", "cache_write_1h", "Written for an hour.", "write"),
    Field(_IN + "cached_tokens_details.audio_tokens", "cache_read_audio", "Cached audio.", "read"),
    Field(_IN + "cached_tokens_details.*", "subset", "The cached part, by modality.", "read"),
    *copies(
        Field(_IN + "audio_tokens", "input_audio", "The part that is audio.", "input"),
        "audio_prompt_tokens",
    ),
    *copies(
        Field(_IN + "image_tokens", "input_image", "The part that is images.", "input"),
        "image_tokens",
    ),
    Field(_IN + "messages", "subset", "Mistral: the input, message by message.", "input"),
    Field("*tokens_details.provisioned_tokens", "subset", "The part on prepaid capacity."),
    Field(_IN + "video_tokens", "input_video", "The part that is video.", "input"),
    Field(_IN + "text_tokens", "subset", "The part that is text.", "input"),
    *copies(
        Field(
            "completion_tokens", "output", "All generated tokens; OpenAI includes the reasoning."
        ),
        "output_tokens",
    ),
    Field(_OUT + "audio_tokens", "output_audio", "The part that is audio.", "output"),
    Field(_OUT + "image_tokens", "output_image", "The part that is images.", "output"),
    Field("*put_tokens_details.text_tokens", "subset", "The part that is text."),
    Field(_OUT + "text_tokens", "subset", "The part that is text.", "output"),
    Field(_OUT + "accepted_prediction_tokens", "subset", "Predicted tokens kept.", "output"),
    Field(
        _OUT + "rejected_prediction_tokens",
        "subset",
        "Predicted tokens thrown away: billed, but never seen.",
        "output",
    ),
    Field("total_tokens", "total", "The host's own sum, which we check the reading against."),
    Field("service_tier", "tier", "The tier that served the request."),
    *not_counts("The host's own price for the request.", "cost", "cost_details", "*_cost"),
    *not_counts("A timing.", "*_time", "*_ms", "*_second", "*_seconds", "latency_checkpoint"),
)
REASONING_INSIDE = copies(
    Field(_OUT + "reasoning_tokens", "reasoning", "The part spent reasoning.", "output"),
    "reasoning_tokens",
    "output_tokens_details.reasoning_tokens",
    "output_tokens_details.thinking_tokens",
)

CHAT = Dialect(
    name="openai-chat",
    title="OpenAI Chat Completions",
    summary="Inclusive: prompt_tokens holds the cache, and completion_tokens the reasoning.",
    signs=(
        "prompt_tokens|completion_tokens",
        "input_tokens prompt_tokens_details !cache_read_input_tokens !cache_creation_input_tokens",
        "promptTokens promptTokensDetails|completionTokensDetails",
    ),
    fields=only_own(
        f"""prompt_tokens {_IN}cached_tokens {_IN}cache_write_tokens {_IN}audio_tokens
        {_IN}image_tokens {_IN}text_tokens completion_tokens {_OUT}reasoning_tokens
        {_OUT}audio_tokens {_OUT}text_tokens {_OUT}accepted_prediction_tokens
        {_OUT}rejected_prediction_tokens total_tokens""",
        *CHAT_FIELDS,
        *REASONING_INSIDE,
        Field("timings.cache_n", "read", "llama.cpp: the part that was reused.", "input"),
    ),
    siblings=("timings",),
    unsettled=("reasoning",),
    beside_for={"xai": ("reasoning",)}
    | dict.fromkeys(("openai", "azure", "deepseek", "groq", "mistral", "openrouter"), ()),
    remarks=(
        'OpenAI describes cache_write_tokens as "unadjusted". We report that word and do not '
        "interpret it.",
        FORMATTING,
        "Embeddings, Azure, Ollama's /v1 and many other hosts send this shape. Some put reasoning "
        "beside the completion, which only their total gives away.",
        "Gemini's compatible endpoint shows thoughts only as a gap in the total.",
    ),
    links=(
        *GUIDES,
        DOCS + "reference/resources/chat/subresources/completions/methods/create",
    ),
    stream=Stream(
        unfinished=("object=chat.completion.chunk choices/0 !choices/0/finish_reason",),
        last_says_so=False,
    ),
    checked="openai 3.77.0",
    examples=(
        Example(
            "Cache counted twice",
            {
                "prompt_tokens": 12_000,
                "completion_tokens": 1_500,
                "total_tokens": 13_500,
                "prompt_tokens_details": {"cached_tokens": 8_000, "cache_write_tokens": 2_500},
                "completion_tokens_details": {"reasoning_tokens": 900},
            },
            (1_500, 8_000, 2_500, 600, 900),
        ),
        Example(
            "No cache, nothing to subtract",
            {
                "prompt_tokens": 820,
                "completion_tokens": 140,
                "total_tokens": 960,
                "prompt_tokens_details": {"cached_tokens": 0},
            },
            (820, 0, 0, 140, 0),
        ),
        Example(
            "Counts that contradict",
            {
                "prompt_tokens": 2_168,
                "completion_tokens": 100,
                "total_tokens": 2_268,
                "prompt_tokens_details": {"cached_tokens": 2_161, "cache_write_tokens": 2_161},
            },
            (0, 2_161, 2_161, 100, 0),
        ),
    ),
)
