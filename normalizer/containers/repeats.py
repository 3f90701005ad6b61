"""Which copies of a request to keep. A paste and a log go by the same rules."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

from normalizer.containers.request import Kin

T = TypeVar("T")


class Copy(NamedTuple):
    provisional: bool
    output: int
    input: int
    time: int | None
    model: object  # anything that tells models apart


# Ollama's ids are drawn from only a thousand.
_NOT_UNIQUE = re.compile(r"\d{1,6}|chatcmpl-\d{1,3}")
_PROVIDERS_PREFIXES = ("msg_", "resp_", "chatcmpl-", "cmpl-", "gen-")
_PLACEHOLDER = re.compile(
    r"unknown|none|null|undefined|n/a|[-?0]|(\w+[-_])?(<.*>|\[.*\]|x{3,}|\*+|\.\.\.|…|redacted)",
    re.IGNORECASE,
)
_HOUR = 3_600


def names_a_request(request_id: str | None) -> bool:
    return bool(request_id) and not _PLACEHOLDER.fullmatch(request_id or "")


def is_unique(request_id: str) -> bool:
    return not (_NOT_UNIQUE.fullmatch(request_id) or _PLACEHOLDER.fullmatch(request_id))


def is_providers_own(request_id: str) -> bool:
    return request_id.startswith(_PROVIDERS_PREFIXES) and is_unique(request_id)


def sort_copies(
    request_id: str, entries: list[T], describe: Callable[[T], Copy]
) -> tuple[list[list[T]], bool]:
    """The requests among entries that share an id, and whether that is in doubt.

    A provider's id names one call. A wrapper's can name a web request or a conversation, so there
    the input and the model must be the same too.
    """
    copies = list(map(describe, entries))
    firm = [copy for copy in copies if not copy.provisional]
    if is_providers_own(request_id):
        return [entries], len({copy.input for copy in firm}) > 1
    if not names_a_request(request_id):
        return [[entry] for entry in entries], False
    unique = is_unique(request_id)
    is_row_number = not unique and request_id.isdecimal()
    groups: dict[object, list[T]] = {}
    first = min(firm or copies, key=lambda copy: (copy.output, copy.input))
    for entry, own in zip(entries, copies, strict=True):
        copy = first if own.provisional and (unique or not own.input) else own
        groups.setdefault((copy.input, copy.model, is_row_number and copy.time), []).append(entry)
    times = [abs(copy.time) for copy in firm if copy.time]
    are_far_apart = unique and bool(times) and max(times) - min(times) > _HOUR
    values = {(copy.input, copy.output, copy.model) for copy in firm}
    return [*groups.values()], are_far_apart or len(values) > (1 if unique else len(groups))


def finality(provisional: bool, *buckets: int) -> tuple[int, ...]:
    """The copy that ranks highest is the request's final value, in whatever order they come."""
    fresh, read, write, visible, reasoning = buckets
    sent, made = fresh + read + write, visible + reasoning
    return bool(sent or made), not provisional, made, sent, read + write, reasoning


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
