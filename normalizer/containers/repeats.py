"""Which copies of a request to keep. A paste and a log go by the same rules."""

import re
from collections.abc import Sequence

from normalizer.containers.request import Kin

# Row numbers, and Ollama's ids, which are drawn from only a thousand.
_WEAK_ID = re.compile(r"\d{1,6}|chatcmpl-\d{1,3}")


def identity(request_id: str, total_input: int) -> tuple[str, int]:
    """Copies with the same identity are one request."""
    return request_id, total_input if _WEAK_ID.fullmatch(request_id) else 0


def finality(provisional: bool, total_output: int, total_input: int) -> tuple[bool, int, int]:
    """The copy that ranks highest is the request's final value, in whatever order they come."""
    return not provisional, total_output, total_input


def echoes(members: Sequence[tuple[Kin, int | None]]) -> set[int]:
    """Which members only repeat others. Each comes with its tokens, or None if it has no usage."""
    parents = {(kin.family, kin.node): kin.parent for kin, _ in members}
    runs: dict[tuple[str, str], int] = {}
    above_usage: set[tuple[str, str | None]] = set()
    for kin, tokens in members:
        if kin.rule == "run":
            runs[kin.family, kin.node] = runs.get((kin.family, kin.node), 0) + (tokens or 0)
        parent = kin.parent if kin.rule == "trace" and tokens else None
        while parent and (kin.family, parent) not in above_usage:
            above_usage.add((kin.family, parent))
            parent = parents.get((kin.family, parent))

    def is_echo(kin: Kin) -> bool:
        if kin.rule == "trace":
            return (kin.family, kin.node) in above_usage
        if kin.rule == "fork":
            return (kin.family, kin.parent) in parents
        # A run's messages tell more than its result, unless the result holds calls that they lack.
        itemised = runs.get((kin.family, "assistant")) == runs.get((kin.family, "result"))
        return (kin.family, "result") in runs and itemised == (kin.node == "result")

    return {index for index, (kin, _) in enumerate(members) if is_echo(kin)}
