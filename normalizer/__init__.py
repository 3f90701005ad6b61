"""Put any LLM provider's token usage on one basis, so that every token counts once."""

from normalizer.api import explain_number, normalize, parse, read
from normalizer.errors import (
    ContradictionError,
    ContradictionWarning,
    DialectWarning,
    InputError,
    LogWarning,
)
from normalizer.findings import Finding
from normalizer.pastes.explain import Explanation
from normalizer.record import Part, Usage

__all__ = [
    "ContradictionError",
    "ContradictionWarning",
    "DialectWarning",
    "Explanation",
    "Finding",
    "InputError",
    "LogWarning",
    "Part",
    "Usage",
    "explain_number",
    "normalize",
    "parse",
    "read",
]
