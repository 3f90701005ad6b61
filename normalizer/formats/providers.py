"""Who bills: each provider's names, hosts, ids and models. None where nothing tells."""

import re
from functools import lru_cache
from unicodedata import normalize

from msgspec import Struct

from normalizer.formats.dialects.table import Dialect


class Provider(Struct, frozen=True):
    id: str
    title: str
    # Other names, in lower case and without separators. Further words may follow one.
    spellings: str = ""
    hosts: str = ""  # a pattern
    id_prefixes: tuple[str, ...] = ()
    # How its own API's model names start. Open weights are served by many hosts, and are not here.
    models: str = ""
    dialects: str = ""  # how the names of its dialects start, if it is known to send no others
    cache_beside: bool = False  # a count that is passed on from it leaves the cache out
    hides_reasoning: bool = False  # under another vendor's keys, only its total shows reasoning


PROVIDERS = {
    provider.id: provider
    for provider in (
        Provider(
            "anthropic",
            "Anthropic",
            "claude firstparty",
            r"api\.anthropic\.com",
            ("msg_", "req_"),
            r"claude-(?!.*@)",
            "anthropic openai-chat",
            cache_beside=True,
        ),
        Provider(
            "openai",
            "OpenAI",
            "textcompletionopenai",
            r"(\w+\.)?api\.openai\.com",
            ("resp_", "chatcmpl-", "cmpl-"),
            r"(ft:)?(gpt-(?!oss)|chatgpt|o\d|codex-|text-embedding-(3|ada)|whisper-1|dall-e)",
            "openai-",
        ),
        Provider(
            "google",
            "Google",
            "gemini vertex vertexai gcp googlegenai anthropicgooglecloud anthropicvertex",
            r".+\.googleapis\.com",
            models=r"(models/)?gemini-|claude-.*@",
            dialects="gemini openai-chat",
            hides_reasoning=True,
        ),
        Provider(
            "bedrock",
            "Bedrock",
            "aws amazon mantle anthropicaws anthropicbedrock",
            r"bedrock[-.].+",
            models=r"arn:aws|((us|eu|apac|global)\.)?(anthropic|amazon|meta|openai|mistral|cohere)\.",
            cache_beside=True,
        ),
        Provider("azure", "Azure", "az microsoft foundry azureopenai", r".+\.azure\.com"),
        Provider("xai", "xAI", "grok", r"api\.x\.ai", models="grok-"),
        Provider(
            "deepseek", "DeepSeek", "", r"api\.deepseek\.com", (), "deepseek-(chat|reasoner|v4)"
        ),
        Provider(
            "mistral",
            "Mistral",
            "mistralai",
            r"api\.mistral\.ai",
            models=r"(mistral|ministral|magistral|codestral|devstral|pixtral|voxtral)-[^:]*$",
        ),
        Provider("groq", "Groq", hosts=r"api\.groq\.com"),
        Provider("openrouter", "OpenRouter", "", r"openrouter\.ai", ("gen-",)),
        Provider("perplexity", "Perplexity", "", r"api\.perplexity\.ai", models="sonar|pplx-"),
        Provider("cohere", "Cohere", "", r"api\.cohere\.(com|ai)", models="command-"),
        Provider("voyage", "Voyage", "voyageai", r"api\.voyageai\.com", models="voyage-"),
        Provider("together", "Together", "togetherai", r"api\.together\.(xyz|ai)"),
        Provider("fireworks", "Fireworks", "fireworksai", r"api\.fireworks\.ai"),
        Provider("cerebras", "Cerebras", hosts=r"api\.cerebras\.ai"),
        Provider("deepinfra", "DeepInfra", hosts=r"api\.deepinfra\.com"),
        Provider("moonshot", "Moonshot", "moonshotai", r"api\.moonshot\.(ai|cn)"),
        Provider("zai", "Z.ai", hosts=r"api\.z\.ai"),
        Provider("ollama", "Ollama", hosts=r"ollama\.com"),
    )
}
ID_PREFIXES = tuple(prefix for provider in PROVIDERS.values() for prefix in provider.id_prefixes)
_SPELT = {name: id_ for id_, one in PROVIDERS.items() for name in (id_, *one.spellings.split())}
_IMITATES = re.compile(r"compat|\blike\b")  # as in "openai-compatible", which is some other host


@lru_cache(maxsize=1024)
def provider_named(name: str) -> str:
    """The provider that the most of its first words spell, or else the name in lower case."""
    lower = normalize("NFKC", name).strip().lower()
    words = re.findall(r"[^\W_]+", lower)
    starts = ("".join(words[:count]) for count in range(min(len(words), 4), 0, -1))
    known = next((_SPELT[start] for start in starts if start in _SPELT), lower)
    return lower if _IMITATES.search(" ".join(words)) else known


def provider_at(host: str) -> str | None:
    name = host.lower().partition(":")[0]
    return next((id_ for id_, one in PROVIDERS.items() if re.fullmatch(one.hosts, name)), None)


@lru_cache(maxsize=4096)
def maker_of(model: str | None) -> str | None:
    """The provider whose own API uses this name."""
    named = (
        id_ for id_, one in PROVIDERS.items() if one.models and re.match(one.models, model or "")
    )
    return next(named, None)


def provider_of(dialect: Dialect, model: str | None) -> str | None:
    if dialect.widely_served:
        return maker_of(model) or dialect.provider
    return dialect.provider or maker_of(model)


def declared(provider: str | None) -> Provider:
    return PROVIDERS.get(provider or "") or Provider("", "")


def speaks(provider: str, dialect: Dialect) -> bool:
    """Whether this provider is known to send this shape, or at least not known not to."""
    if dialect.framework or not any(field.role == "output" for field in dialect.fields):
        return True
    if own := declared(provider).dialects:
        return dialect.name.startswith(tuple(own.split()))
    return dialect.provider in (None, provider) or dialect.widely_served or provider == "azure"
