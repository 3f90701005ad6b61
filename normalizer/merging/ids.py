"""How much an id proves."""

import re
import sys
from typing import Literal

from normalizer.formats.providers import ID_PREFIXES

# Who gave an entry its id. An agent's or a framework's is for one call. A "mark" is a point in a
# session's running total.
Namer = Literal["reply", "program", "mark", "app", "nobody"]

# From what length an id is proof, whatever its form.
PROOF_LENGTH = {"reply": 13, "program": 0, "mark": 0, "app": sys.maxsize, "nobody": sys.maxsize}
_SHORT = re.compile(r"\d{1,6}|chatcmpl-\d{1,3}")  # a row's number, or one of Ollama's thousand
_RANDOM = re.compile(r"[^\W_]{16}|(?=[^\W_]*\d)(?=\d*[A-Za-z])[^\W_]{8}")
_PLACEHOLDER = re.compile(
    r"unknown|none|null|undefined|n/a|[-?0]|(\w+[-_])?(<.*>|\[.*\]|x{3,}|\*+|\.\.\.|…|redacted)",
    re.IGNORECASE,
)


def names_a_request(id_: str | None) -> bool:
    return bool(id_) and not _PLACEHOLDER.fullmatch(id_ or "")


def is_short(id_: str) -> bool:
    """Whether two calls could have drawn it by chance."""
    return bool(_SHORT.fullmatch(id_))


def is_random(id_: str) -> bool:
    """Whether some part of it is too long and too mixed to be a word, a counter or a time."""
    return bool(_RANDOM.search(id_))


def is_providers(id_: str) -> bool:
    return id_.startswith(ID_PREFIXES) and not is_short(id_) and names_a_request(id_)


def is_proof(id_: str, namer: Namer) -> bool:
    """Whether entries that share it are one call, whatever their times."""
    return len(id_) >= PROOF_LENGTH[namer] or (id_.startswith(ID_PREFIXES) and is_providers(id_))
