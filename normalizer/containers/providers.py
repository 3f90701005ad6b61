"""Who billed a request, from a name, a model or a URL. None where nothing tells."""

import re
from functools import lru_cache

from normalizer.dialects.table import Dialect

_SPELLINGS = {
    "bedrock": r"bedrock|^aws|^amazon",
    "azure": r"azure|^az\.",
    "google": r"google|gemini|vertex|^gcp",
    "anthropic": r"anthropic|^claude",
    "openai": r"^open.?ai(?!.?compat)",
    "xai": r"^x.?ai|api\.x\.ai|^grok",
    **{
        name: name
        for name in ("openrouter", "deepseek", "mistral", "groq", "perplexity", "cohere", "ollama")
    },
}
# Only names that the vendor's own API uses. Open weights are served by many hosts.
_MODELS = {
    "bedrock": r"arn:aws|((us|eu|apac|global)\.)?(anthropic|amazon|meta|openai|mistral|cohere)\.",
    "openai": r"(ft:)?(gpt-(?!oss)|chatgpt|o\d|codex-|text-embedding-(3|ada)|whisper-1|dall-e)",
    "anthropic": r"claude-",
    "google": r"(models/)?gemini-",
    "xai": r"grok-",
    "deepseek": r"deepseek-(chat|reasoner|v4)",
    "mistral": r"(mistral|ministral|magistral|codestral|devstral|pixtral|voxtral)-[^:]*$",
    "perplexity": r"sonar|pplx-",
    "cohere": r"command-",
    "voyage": r"voyage-",
}
# Vendors whose own shapes are well known. Any other host may send anything.
_SHAPES = {"openai": "openai-", "anthropic": "anthropic", "google": "gemini"}


@lru_cache(maxsize=256)
def provider_named(name: str) -> str:
    lower = name.strip().lower()
    return next((known for known, spelt in _SPELLINGS.items() if re.search(spelt, lower)), lower)


def provider_at(host: str) -> str | None:
    provider = provider_named(host.removeprefix("api."))
    return provider if provider in _SPELLINGS else None


@lru_cache(maxsize=4096)
def provider_of(dialect: Dialect, model: str | None) -> str | None:
    by_model = next((name for name, start in _MODELS.items() if re.match(start, model or "")), None)
    if dialect.name in ("anthropic", "claude-agent"):  # other hosts serve this shape too
        return by_model or ("google" if "@" in (model or "") else dialect.provider)
    return dialect.provider or by_model


def speaks(provider: str, dialect: Dialect) -> bool:
    """Whether this provider is known to send this shape, or at least not known not to."""
    if dialect.framework or dialect.name == "input-only":
        return True
    if provider in _SHAPES:
        return dialect.name.startswith(_SHAPES[provider])
    return dialect.provider in (None, "anthropic", provider) or provider == "azure"
