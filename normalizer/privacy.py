"""What may leave in a saved record: labels, and never content."""

import re
from collections.abc import Container
from functools import lru_cache
from typing import Any
from zlib import crc32

from normalizer.record import TagPlace, Usage

LONGEST_TAG = 120
MOST_WORDS = 8

_PREFIXES = (
    r"(?<![a-zA-Z])((sk|xai|gsk|pplx|glpat|hf|gh[pousr]|github_pat|xox[a-z]|[rsp]k)[-_]|ya29\.)"
)
# A long run of letters and digits tells a key from a name such as sk-learn-migration.
_KEY = re.compile(
    _PREFIXES
    + r"[\w-]*[a-zA-Z0-9]{16}|AIza[\w-]{16}|Bearer \S|eyJ[\w-]{12}|A[KS]IA[A-Z0-9]{16}|-----BEGIN"
    r"|://[^\s/]*:[^\s/]*@|\?\w+=|(?i:\b(password|pwd|secret|accountkey|token)\s*=)"
)
_MAY_BE_A_KEY = re.compile(_PREFIXES + r"\S{12}|^AIza|^eyJ|[^\s:/]:[^\s@]+@\S")
_SECRET_NAME = re.compile(
    r"(?<![a-z])(pwd|pw|pass|passwd|passphrase|passcode|pin|otp|dsn|creds?|ssn|iban|card|phone|ip"
    r"|e?mail|address|street|dob)(?![a-z])"
    r"|conn(ection)?.?(str|ur[il])|(db|database).?ur[il]|(access|private|signing).?key"
    r"|(variables|vars|template)\."
)
_SENTENCE = re.compile(r"\n| .*\w[?!]$|[。？！，]|[^\x00-\u024f]{25}")  # noqa: RUF001
_STATEMENT = re.compile(r" .* .* .*\w\.$")
_SPOKEN = re.compile(
    r"\b(is|are|was|were|am|be|has|have|had|do|does|did|will|would|can|could|should|not|please"
    r"|i|me|my|you|your|he|she|his|her|we|our|they|their|what|how|why|who|this|that)\b",
    re.IGNORECASE,
)
_ADDRESS = re.compile(
    r"\S(@|%40)[a-zA-Z]\S*\.[a-zA-Z]{2}|://|^\d{1,3}(\.\d{1,3}){3}\b|^\+\d[\d -]{7}"
)
_IDENTIFIER = re.compile(r"[\w./:+#@,-]+")
_USUAL_NAME = re.compile(
    r"(?i)(team|project|user|customer|client|tenant|org|organi[sz]ation|account|workspace"
    r"|department|dept|division|business.?unit|cost.?cent(er|re)|env|environment|stage|feature"
    r"|product|app|application|service|agent|session|workflow|pipeline|job|task|experiment|variant"
    r"|version|release|region|owner|group|squad|plan|route|endpoint|operation|branch|use.?case)"
    r"(.?(id|name|alias))?"
)
_FILLS_A_PROMPT = re.compile(r"(?i)var|param|arg|config|setting|template|form")
_NUMBER = re.compile(r"-?(\d{0,12}|\d{1,3}([,. ]\d{3}){1,4})([.,]\d+)?")
# The fields of a usage object that hold a word.
_WORD_KEYS = re.compile(
    r"^(type|model|ttl|speed|unit|version|status|currency|modality)$|tier$|geo$|traffic|size$|used$",
    re.IGNORECASE,
)
TEXT = "(text)"


def checksum(text: str) -> str:
    """It still tells its group apart."""
    return f"(text {crc32(text.encode(errors='replace')):08x})"


def is_label(text: str, is_named: bool = False) -> bool:
    """In memory, a few words pass. A tag that the user names may be anything but a secret."""
    if len(text) < 12 and text.isascii() and text.replace("-", "").isalnum():
        return True
    if len(text) > LONGEST_TAG or "\n" in text or _KEY.search(text):
        return False
    if is_named:
        return True
    if _MAY_BE_A_KEY.search(text):
        return False
    is_prose = _SENTENCE.search(text) or (_STATEMENT.search(text) and not _is_a_title(text))
    return not (is_prose or text.count(" ") >= MOST_WORDS)


def _is_a_title(text: str) -> bool:
    """As in Trust and Safety Ops Inc."""
    return not any(word[0].islower() for word in text.split() if word[3:] or _SPOKEN.match(word))


@lru_cache(maxsize=4096)
def may_be_shown(text: str) -> bool:
    """Not a sentence, an address or a credential."""
    words = text.count(" ") + 1
    signs = (words > 2 and bool(_SPOKEN.search(text))) + (words > 5)
    return is_label(text) and not _ADDRESS.search(text) and signs <= _is_a_title(text)


@lru_cache(maxsize=4096)
def shown(key: str) -> str:
    """A key of the user's, for a message."""
    return (
        key
        if may_be_shown(key) and (key.count(" ") < 3 or _is_a_title(key) or "token" in key)
        else TEXT
    )


@lru_cache(maxsize=1024)
def without_secret(name: str | None) -> str | None:
    """A model or a provider may be given as an address with a login."""
    return checksum(name) if name and _KEY.search(name) else name


def saved_tags(usage: Usage, named: Container[str] = ()) -> dict[str, str]:
    places = usage.tag_places
    return {
        name: saved
        for name, value in usage.tags.items()
        if (saved := value if name in named else _saved(name, value, places.get(name)))
    }


def may_leave(name: str, place: TagPlace | None) -> bool:
    words = re.sub("(?<=[a-z])(?=[A-Z])", "_", name).lower()
    if _SECRET_NAME.search(words) or shown(name) != name:
        return False
    outer, _, inner = name.rpartition(".")
    is_usual = _USUAL_NAME.fullmatch(inner) and not _FILLS_A_PROMPT.search(outer)
    return place != "nested" or bool(is_usual or _USUAL_NAME.fullmatch(name))


@lru_cache(maxsize=16_384)
def _saved(name: str, value: str, place: TagPlace | None) -> str | None:
    if not may_leave(name, place):
        return None
    if place and not _USUAL_NAME.fullmatch(name):
        return value if _IDENTIFIER.fullmatch(value) and may_be_shown(value) else None
    return value if may_be_shown(value) else checksum(value)


def without_text(value: Any, key: str = "") -> Any:
    """A usage object, less any prompt, reply or secret that a logger has put into it."""
    if isinstance(value, dict):
        return {
            shown(name) if type(name) is str else name: (
                inner if type(inner) is int else without_text(inner, str(name))
            )
            for name, inner in value.items()
        }
    if isinstance(value, list):
        return [without_text(inner, key) for inner in value]
    if not isinstance(value, str):
        return value
    return value if len(value) <= LONGEST_TAG and _is_a_word(key, value) else TEXT


@lru_cache(maxsize=1024)
def _is_a_word(key: str, value: str) -> bool:
    is_a_word = _WORD_KEYS.search(key) and _IDENTIFIER.fullmatch(value) and may_be_shown(value)
    return bool(is_a_word or _NUMBER.fullmatch(value))
