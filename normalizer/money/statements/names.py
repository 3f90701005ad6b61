"""How statements spell providers, models, and charges that are not for tokens."""

import re
from collections.abc import Collection
from functools import lru_cache
from unicodedata import normalize

from normalizer.formats.providers import provider_named

_EVERY = ("", "all", "allmodels", "allproviders", "na", "none", "null")
_CHARGES = (
    "tax|taxe|vat|gst|credit|refund|rebate|discount|promotion|adjustment|rounding|storage"
    "|payment.received"
)
# Beside a model's name, these are as likely to be a team or a kind of usage.
_SERVICES = (
    "fee|subscription|seat|support|commitment|purchase|provisioned|container|vector.store"
    "|code.execution|code.interpreter"
)
# What may follow a charge's name, and what starts a remark on it.
_AFTER = (
    "amount|cost|charge|total|applied|used|note|memo|error|plan|payment|balance|grant|rate"
    "|throughput|capacity|unit|session|hour|licen[cs]e"
)
_REMARK = re.compile(
    r"[(@,:;%]|\s[-–—]\s|\s(?:for|on|of|from|at|in|to|per)\s|\s(?=\S*\d)"
    r"|\s(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sept?|oct|nov|dec|(?:septem|octo|novem|decem)ber)\b",
    re.I,
)
_DATE = re.compile(r"[-@ ](20\d\d)-?(\d\d)-?(\d\d)(?!\d)")


@lru_cache(maxsize=4096)
def squash(text: str) -> str:
    """Letters and digits only, so that `amount.value`, `Amount Value` and `amountValue` meet."""
    return re.sub(r"[\W_]", "", normalize("NFKC", text).lower())


def provider_name(text: str) -> str | None:
    return None if squash(text) in _EVERY else provider_named(text)


def model_name(text: str) -> str | None:
    return None if squash(text) in _EVERY else text


def is_charge(text: str, beside_model: bool = False) -> bool:
    """Whether the words name something other than a model's tokens."""
    if re.match(r"ft[:-]", text):  # a fine-tuned model's name holds words of the user's own
        return False
    usage = re.search(r"token|usage|input|output|[a-z]-\d", text, re.I)
    words = _CHARGES if beside_model else f"{_CHARGES}|{_SERVICES}"
    named = re.search(f"(?<![a-z])({words})s?(?![a-z])", text, re.I)
    return bool(named) and (not usage or "storage" in text.lower())


def names_charge(label: str, beside_model: bool = False) -> bool:
    """The same, for words of the user's own: "Sales tax (20%)" is a charge, "Tax bot" is not."""
    words = _CHARGES if beside_model else f"{_CHARGES}|{_SERVICES}"
    head = re.compile(rf"(?<![a-z])({words})s?([\W_]+({_AFTER})s?)*\W*$", re.I)
    return is_charge(label, beside_model) and any(map(head.search, _REMARK.split(label)))


def is_service(label: str) -> bool:
    """Whether the charge is one that a team may as well be named after."""
    return not is_charge(label, beside_model=True)


def is_search(text: str) -> bool:
    return bool(re.fullmatch(r"(web|file)search(es)?(tool)?(calls?|requests?)?", squash(text)))


@lru_cache(maxsize=4096)
def model_identity(name: str) -> tuple[str, str]:
    """A family that is the same for `Claude Haiku 3.5` and `claude-3-5-haiku`, and the date."""
    name = normalize("NFKC", name).lower().rpartition("/")[2]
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
