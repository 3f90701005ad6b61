"""How statements spell providers, models, and charges that are not for tokens."""

import re
from collections.abc import Collection
from functools import lru_cache

# The first that fits wins, because "Azure OpenAI" is billed by Azure.
_PROVIDERS = {
    "azure": "azure|microsoft",
    "bedrock": "bedrock|amazon|^aws",
    "google": "google|gemini|vertex|^gcp$",
    "openrouter": "openrouter",
    "openai": "^openai",
    "anthropic": "^anthropic|^claude",
    "xai": "^xai|^grok$",
    **{name: f"^{name}" for name in ("deepseek", "mistral", "groq", "perplexity", "cohere")},
}
_EVERY = ("", "all", "allmodels", "allproviders", "na", "none", "null")
_CHARGE = re.compile(
    r"(?<![a-z])(tax|taxe|vat|gst|credit|refund|rebate|discount|promotion|adjustment|rounding|fee"
    r"|subscription|seat|support|commitment|purchase|provisioned|container|storage|vector.store"
    r"|code.(execution|interpreter))s?(?![a-z])",
    re.I,
)
_DATE = re.compile(r"[-@ ](20\d\d)-?(\d\d)-?(\d\d)(?!\d)")


def squash(text: str) -> str:
    """Letters and digits only, so that `amount.value`, `Amount Value` and `amountValue` meet."""
    return re.sub(r"[\W_]", "", text.lower())


def provider_name(text: str) -> str | None:
    name = squash(text)
    if name in _EVERY:
        return None
    return next((known for known, fits in _PROVIDERS.items() if re.search(fits, name)), name)


def model_name(text: str) -> str | None:
    return None if squash(text) in _EVERY else text


def is_charge(text: str) -> bool:
    """Whether the words name something other than a model's tokens."""
    if re.match(r"ft[:-]", text):  # a fine-tuned model's name holds words of the user's own
        return False
    usage = re.search(r"token|input|output|[a-z]-\d", text, re.I)
    return bool(_CHARGE.search(text)) and (not usage or "storage" in text.lower())


def is_search(text: str) -> bool:
    return bool(re.fullmatch(r"(web|file)search(es)?(tool)?(calls?|requests?)?", squash(text)))


@lru_cache(maxsize=4096)
def model_identity(name: str) -> tuple[str, str]:
    """A family that is the same for `Claude Haiku 3.5` and `claude-3-5-haiku`, and the date."""
    name = name.lower().rpartition("/")[2]
    name = re.sub(r"^(\w+\.)?(anthropic|amazon|meta|mistral|cohere)\.|-v\d+:\d+$", "", name)
    date = _DATE.search(name)
    parts = re.findall(r"[^\W_]+", _DATE.sub("", name))
    return " ".join(sorted(parts, key=str.isdigit)), "".join(date.groups()) if date else ""


def match_model(name: str | None, names: Collection[str]) -> str | None:
    """The one of `names` that is the same model. Two different dates are never the same."""
    if name is None or name in names:
        return name
    family, date = model_identity(name)
    dates = {
        other: model_identity(other)[1] for other in names if model_identity(other)[0] == family
    }
    found = [other for other in dates if dates[other] == date]
    found = found or [other for other in dates if "" in (date, dates[other])]
    return found[0] if len(found) == 1 else None
