"""The vendors' HTTP endpoints that bill a call as it is made, and their clients."""

import re

_BILLED = re.compile(
    r"(/(completions|responses|responses/compact|embeddings|decisions|interactions|videos)"
    r"|/images/(generations|edits|variations)|/audio/(speech|transcriptions|translations)"
    r"|/videos/(edits|extensions|[^/]+/remix)|/messages|/invoke(-with-response-stream)?"
    r"|:((stream)?(generateContent|rawPredict)|embedContent|batchEmbedContents"
    r"|predict(LongRunning)?))$",
    re.IGNORECASE,
)
_FREE = re.compile(r"/count-tokens:|/threads/")
_MODEL = re.compile(r"model/(.+)/(?:converse|invoke)|/models/([^/:]+):")
REQUEST_ID_HEADERS = ("request-id", "x-request-id", "x-amzn-requestid")
# For streams whose last counts can look as unfinished as the others.
STREAM_END = re.compile(rb'\ndata: ?\[DONE\]|"finishReason": ?"(?!FINISH_REASON_UNSPECIFIED)')
CLIENT_PACKAGES = re.compile(
    r"(openai|anthropic|google|vertexai|botocore|cohere|mistralai|groq|ollama|xai_sdk|litellm"
    r"|lang(chain|graph|smith)\w*|llama_(index|cpp)|pydantic_ai|httpx2?|requests)\b"
)


def is_billed(path: str) -> bool:
    """For a POST."""
    return bool(_BILLED.search(path)) and not _FREE.search(path)


def model_in(path: str) -> str | None:
    named = _MODEL.search(path)
    return (named[1] or named[2]) if named else None
