from normalizer.formats.dialects.openai_responses import HEADLINES, IMAGE_TOOL
from normalizer.formats.dialects.table import Dialect, Example, Field, not_counts

_IN, _OUT = "input_token_details.", "output_token_details."
_CACHED = _IN + "cached_tokens_details."

IMAGES = Dialect(
    name="openai-images",
    title="OpenAI Images",
    summary="Input and output are each split into text and image tokens, at different rates.",
    signs=(
        "input_tokens input_tokens_details.image_tokens output_tokens_details.image_tokens",
        "input_tokens input_tokens_details.image_tokens !output_tokens_details",
    ),
    fields=(
        *HEADLINES,
        Field("input_tokens_details.text_tokens", "subset", "The prompt's text.", "input"),
        Field("input_tokens_details.image_tokens", "input_image", "Images sent in.", "input"),
        Field("input_tokens_details.cached_tokens", "read", "The part from cache.", "input"),
        Field("output_tokens_details.text_tokens", "subset", "Text generated.", "output"),
        Field("output_tokens_details.image_tokens", "output_image", "Images generated.", "output"),
        Field("output_tokens_details.reasoning_tokens", "reasoning", "Reasoning.", "output"),
        Field("cached_tokens", "read", "In the image tool: the part from cache.", "input"),
        Field("svg_usage", "passes", "Another model's tokens, on top of the usage."),
        *not_counts("The model that this share belongs to.", "model"),
    ),
    siblings=("svg_usage",),
    passes=IMAGE_TOOL,
    image_rates=True,
    checked="openai 3.77.0",
    examples=(
        Example(
            "Image tokens are a subset",
            {
                "input_tokens": 360,
                "input_tokens_details": {"text_tokens": 37, "image_tokens": 323},
                "output_tokens": 4_160,
                "total_tokens": 4_520,
            },
            (360, 0, 0, 4_160, 0),
        ),
    ),
)

REALTIME = Dialect(
    name="openai-realtime",
    speaks_first=True,
    title="OpenAI Realtime and transcription",
    summary="Inclusive, and split by modality. The cached tokens are inside each modality's count.",
    signs=(
        f"input_tokens {_IN}text_tokens|{_IN}audio_tokens|{_IN}cached_tokens|{_OUT}text_tokens",
    ),
    fields=(
        *HEADLINES,
        Field(_IN + "cached_tokens", "read", "The part that was read from cache.", "input"),
        Field(_IN + "text_tokens", "subset", "Text, cached or not.", "input"),
        Field(_IN + "audio_tokens", "input_audio", "Audio, cached or not.", "input"),
        Field(_IN + "image_tokens", "input_image", "Images, cached or not.", "input"),
        Field(_CACHED + "text_tokens", "cache_read_other", "Cached text.", "read"),
        Field(_CACHED + "audio_tokens", "cache_read_audio", "Cached audio.", "read"),
        Field(_CACHED + "image_tokens", "cache_read_image", "Cached images.", "read"),
        Field(_OUT + "text_tokens", "subset", "Text generated.", "output"),
        Field(_OUT + "audio_tokens", "output_audio", "Audio generated.", "output"),
        Field(_OUT + "reasoning_tokens", "reasoning", "The part spent reasoning.", "output"),
        *not_counts("Whether it is metered in tokens or by duration.", "type"),
        *not_counts("A length of audio.", "*_seconds"),
    ),
    remarks=("Each response of a session is a request. Input transcription is billed apart.",),
    image_rates=True,
    checked="openai 3.77.0",
    examples=(
        Example(
            "Cached audio is inside the audio",
            {
                "input_tokens": 900,
                "output_tokens": 260,
                "total_tokens": 1_160,
                "input_token_details": {
                    "text_tokens": 400,
                    "audio_tokens": 500,
                    "cached_tokens": 640,
                    "cached_tokens_details": {"text_tokens": 384, "audio_tokens": 256},
                },
                "output_token_details": {"text_tokens": 60, "audio_tokens": 200},
            },
            (260, 640, 0, 260, 0),
        ),
    ),
)
