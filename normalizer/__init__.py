"""Put any LLM provider's token usage on one basis, so that every token counts once."""

from importlib import import_module
from typing import TYPE_CHECKING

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

# Names that load on first use, and their modules.
_LATER = {
    "AdapterMistake": "adapters.check",
    "Recorder": "recording.recorder",
    **dict.fromkeys(("Cost", "LogReport", "price", "report"), "costs"),
    "Rates": "money.layers",
    "load_rates": "money.rate_files",
    "check_adapter": "adapters.check",
}

if TYPE_CHECKING:
    from normalizer.adapters.check import AdapterMistake, check_adapter
    from normalizer.costs import Cost, LogReport, price, report
    from normalizer.money.layers import Rates
    from normalizer.money.rate_files import load_rates
    from normalizer.recording.recorder import Recorder
else:

    def __getattr__(name: str) -> object:
        if name not in _LATER:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        found = globals()[name] = getattr(import_module(f"{__name__}.{_LATER[name]}"), name)
        return found


__all__ = [
    "AdapterMistake",
    "ContradictionError",
    "ContradictionWarning",
    "Cost",
    "DialectWarning",
    "Explanation",
    "Finding",
    "InputError",
    "LogReport",
    "LogWarning",
    "Part",
    "Rates",
    "Recorder",
    "Usage",
    "check_adapter",
    "explain_number",
    "load_rates",
    "normalize",
    "parse",
    "price",
    "read",
    "report",
]
