"""Counts in words, such as `264 input, 104 output`. No number beside them is passed over."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from normalizer.errors import InputError
from normalizer.reading.labels import COMPARED, LABELS, NOT_USED, field_for, may_count_tokens
from normalizer.reading.values import scalar

_LONGEST = 400  # characters of a line
_MOST = 100_000  # and of the text
# What follows a quote may be a prompt, and what follows a brace is an object.
_SPOKEN = re.compile(r"""(?!\s*+(?:text|content):)(?:[^"'“{]|(?<=\w)'(?=\w))*+""")
_MEASURE = re.compile(
    r"(?i)[$€£] ?\d[\d,.]*+|\d[\d,.]*+ ?(?:[%$€£¢]|(?:m?s|sec\w*|min\w*|usd|tok\w*/s\w*)\b)"
    r"|\d++(?:[-:]\d++){2,}+\S*+|^\W*+(?:[a-z]++ )?#?\d{1,3}[:.)](?!\d)"
)
_ATOM = re.compile(
    r"(?i)(?P<number>-?\d++(?:(?:[,.'_/]| ?(?:->|[-*×→–]) ?)\d++| \d{3}\b)*+"
    r"(?: ?\+ ?\d[\d,]*+(?! ?[a-z]))?(?: ?(?:[km]|thousand|million))?)(?![\w-])"
    r"|(?P<glue>[:=~≈]|(?:tokens?|of|were|was|are|is|about|roughly|around)\b)"
    rf"|(?P<label>{'|'.join(LABELS.values())})(?:_tokens)?(?![\w-])"
    r"(?!(?<=\bin) (?!and\b)[a-z])"
    r"|\w[\w.-]*+|\S"
)
_ESTIMATE = re.compile(
    r"(?i)(?:[~≈]|\b(?:about|roughly|around)) ?\d|estimat(?!\w* cost)|approx|\best\."
)
_PARTS = {"cached_tokens": "input", "cache_creation_tokens": "input", "reasoning_tokens": "output"}
_SEVERAL = (
    "The text gives counts in several sentences, and nothing says that they are different calls. "
    "Paste one of them, or give each call a line with its name and a colon."
)


class Count(NamedTuple):
    field: str | None
    number: Any
    before: str  # its line, up to it


def counts_in(line: str) -> Iterator[Count]:
    """Each number with the label next to it. Prices, times and limits are no counts."""
    line = _MEASURE.sub(lambda found: "x" * len(found[0]), line)
    run: list[re.Match[str]] = []
    for atom in _ATOM.finditer(f"{line} ;"):
        if atom.lastgroup == "glue":
            continue
        if run and atom.lastgroup in (None, run[-1].lastgroup):
            yield from _paired(run, line)
            run = []
        if atom.lastgroup:
            run.append(atom)


def _paired(run: list[re.Match[str]], line: str) -> Iterator[Count]:
    """Labels and numbers take turns. With one too many, nothing says which belong together."""
    numbers = [atom for atom in run if atom.lastgroup == "number"]
    labels = [atom for atom in run if atom.lastgroup == "label"]
    if len(labels) > len(numbers) and line.startswith(":", labels[0].end()):
        del labels[0]  # a caption, as in `Total: 12 input`
    for index, number in enumerate(numbers):
        label = labels[index] if len(labels) == len(numbers) else None
        before = line[: min(number.start(), (label or number).start())]
        after = line[max(number.end(), (label or number).end()) :]
        if _is_not_used(before, after):
            continue
        if label:
            yield Count(field_for(label["label"]), scalar(number[0]), before)
        elif re.search(r"(?i)(?:^|total )tokens(?: used)?: $", before) and after[:2] in (" (", ""):
            yield Count("total_tokens", scalar(number[0]), before)
        elif may_count_tokens(" ".join(before.split()[-1:] + after.split()[:1])):
            yield Count(None, scalar(number[0]), before)


def _is_not_used(before: str, after: str) -> bool:
    """A word such as `limit` governs its clause, or the whole sentence if it opens that."""
    sentence = re.split(r"[.;] |\bbut\b", before)[-1]
    opening, clause = re.split(r"\d|\bx++\b", sentence)[0], re.split(r"[,()]|\bx++\b", sentence)[-1]
    is_a_rate = re.match(r"(?i)(?: tokens)? (?:per (?:1?m|million)|max\b|limit\b)", after)
    is_spent = sentence.startswith("x", len(opening))  # on a price, as in `Cost $1, 12 input`
    return bool(is_a_rate or NOT_USED.search(clause) or (NOT_USED.search(opening) and not is_spent))


def sentences(text: str) -> str:
    """Each call's counts as an object, or nothing unless there are an input and an output."""
    calls: list[list[Count]] = [[]]
    details: dict[int, str] = {}  # an object right after a call's counts
    is_unclear = False
    for line in text.split("\n") if len(text) <= _MOST else ():
        spoken = found[0] if (found := _SPOKEN.match(line)) else ""
        counts = [*counts_in(spoken)] if len(spoken) <= _LONGEST else []
        for count in counts:
            if count.field and any(count.field == known.field for known in calls[-1]):
                is_unclear |= count is not counts[0]
                calls.append([])
            calls[-1].append(count)
        if counts and re.match(r", ?\{", line[len(spoken.rstrip()) - 1 :]):
            details[len(calls) - 1] = line[len(spoken) :]
        elif re.search(r"\{|\w\(\w++=", line):
            return ""
    whole = [counts for counts in calls if _is_whole(counts)]
    if not whole:
        return ""
    openings = {re.sub(r"^.*: *$|[\W\dx]", "", counts[0].before) for counts in calls}
    is_unclear |= bool(calls[1:]) and any(COMPARED.fullmatch(one[0].before) for one in calls)
    if is_unclear or len(whole) < len(calls) or len(openings) > 1:
        raise InputError(_SEVERAL)
    models = re.findall(r"(?i)\bmodel ?[:=] ?([\w./:@-]++)", text)
    objects = []
    for index, counts in enumerate(calls):
        usage = _usage(counts) | ({"estimated": True} if _ESTIMATE.search(text) else {})
        more = f', "additional_counts": {details[index]}' if index in details else ""
        model = json.dumps(models[index] if len(models) == len(calls) else None)
        is_a_sum = calls[1:] and re.match(r"(?i)\W*+(?:grand )?(?:total|sum)\b", counts[0].before)
        key = "total_usage" if is_a_sum else "usage"
        objects.append(f'{{"model": {model}, "{key}": {json.dumps(usage)[:-1]}{more}}}}}')
    return "\n".join(objects)


def _is_whole(counts: list[Count]) -> bool:
    fields = {count.field for count in counts}
    return "output_tokens" in fields and bool(fields & {"input_tokens", "uncached_input_tokens"})


def _usage(counts: list[Count]) -> dict[str, Any]:
    """`+ 20 cached` is on top of the input. `(20 cached)` and `of which 20` are inside it."""
    usage: dict[str, Any] = {}
    last = ""
    for field, number, before in counts:
        side = _PARTS.get(field or "")
        if field is None:
            usage.setdefault("unlabelled_tokens", []).append(number)
        elif side == "input" and re.search(r"(?:\+|\bplus) ?$", before) and "input_tokens" in usage:
            usage |= {"uncached_input_tokens": usage.pop("input_tokens"), field: number}
        elif (
            last == f"{side}_tokens"
            and re.search(r"(?:\(|\bwhich |\bincluding )$", before)
            and type(number) is type(whole := usage.get(last)) is int
            and number <= whole
        ):
            usage[f"{side}_details"] = {field: number}
        else:
            usage[field] = number
        last = field or ""
    return usage
