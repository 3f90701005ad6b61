"""Which rows of a table only add up other rows. One rule serves logs and statements.

A total says that it is one, or has no label at all, and it is the sum of other rows: of a run
above or below it, or of those that carry a label which it names. Neither test is enough alone.
"""

import re
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from decimal import Decimal

from msgspec import Struct

Number = int | Decimal

_WORD = (
    r"(?:(?:grand|sub)[- ]?)?(?:total(?:s|e|es)?|totaal|sum)(?: amount)?(?: due)?"
    r"|(?:amount|balance) due|(?:gesamt|zwischen)?(?:summe|ergebnis)|gesamt|合計"
)
_SAYS = re.compile(rf"\W*(?:{_WORD})\b(?: for| of)?\W*(.*?)\W*|(.*?)\W+(?:{_WORD})\W*", re.I)
_HINTS = ("tota", "sum", "due", "ergebnis", "gesamt", "合計")  # much quicker than the above
_CLOCK = re.compile(r"[\dT ]\d:\d\d")
_LONGEST_LABEL = 60
_MOST_RUNS = 64  # how many subtotals a total may span, unless it spans the whole table


class Summand(Struct):
    line: int
    labels: Sequence[str]  # the cells that are not figures
    figures: Sequence[Number | None]


class Sums(Struct):
    """By line, what each row calls itself."""

    totals: dict[int, str]
    doubtful: dict[int, str]  # it says nothing but "total", and is not a sum


class _Run(Struct):
    rows: int
    labels: int  # cells that are filled in
    figures: list[Number]

    def plus(self, other: "_Run", sign: int = 1) -> "_Run":
        figures = [a + sign * b for a, b in zip(self.figures, other.figures, strict=True)]
        return _Run(self.rows + sign * other.rows, self.labels + sign * other.labels, figures)


class _Claim(Struct):
    """A row that may be a total."""

    row: Summand
    wording: str
    subject: str | None  # the wording without the word "total"; None if the row has no label


def may_say_total(labels: Iterable[str]) -> bool:
    return any(map(" ".join(labels).lower().__contains__, _HINTS))


def wording(labels: Sequence[str]) -> str | None:
    """The label by which a row claims to be a total. It is empty if the row has no label."""
    if not may_say_total(labels):
        return None if any(labels) else ""
    return next((x for x in labels if len(x) <= _LONGEST_LABEL and _SAYS.fullmatch(x)), None)


def find_sums(rows: Callable[[], Iterable[Summand]], rounding: Sequence[Number]) -> Sums:
    """`rounding` is how far each figure of one row may be off. The rows are gone through twice."""
    claims = _claims(rows())
    if not claims:
        return Sums({}, {})
    nothing = _Run(0, 0, [0] * len(rounding))
    named = {name: nothing for claim in claims.values() for name in _names(claim)}
    between = [nothing]
    for row in rows():
        if row.line in claims:
            between.append(nothing)
            continue
        between[-1] = between[-1].plus(run := _run(row))
        for name in named.keys() & map(str.casefold, row.labels):
            named[name] = named[name].plus(run)

    def adds_up(claim: _Claim, run: _Run) -> bool:
        # To equal one row is little evidence, so the wording or a blank cell must say more.
        is_plain = not claim.subject or named[claim.subject].rows
        if run.rows < (1 if is_plain or _run(claim.row).labels < run.labels else 2):
            return False
        if not is_plain and any(map(_CLOCK.search, claim.row.labels)):
            return False  # a call, such as one for the task "two sum"
        return all(
            figure is None or abs(Decimal(figure - whole)) <= off * (run.rows + 1)
            for figure, whole, off in zip(claim.row.figures, run.figures, rounding, strict=True)
        )

    ordered = list(claims.values())
    found = {c.row.line for c in ordered if any(adds_up(c, named[name]) for name in _names(c))}
    for step in (1, -1, 1):  # a total at the end can be told only once those on top are known
        _sweep(ordered[::step], between[::step], adds_up, found)
    kept = [claim for claim in ordered if claim.row.line not in found]
    if any(claim.subject is None for claim in kept):  # so blank labels are ordinary here
        found -= {claim.row.line for claim in ordered if claim.subject is None}
    return Sums(
        {line: claims[line].wording for line in sorted(found)},
        {claim.row.line: claim.wording for claim in kept if claim.subject == ""},
    )


def _claims(rows: Iterable[Summand]) -> dict[int, _Claim]:
    claims, has_labels = {}, False
    for row in rows:
        has_labels = has_labels or any(row.labels)
        if has_labels and (text := wording(row.labels)) is not None and any(row.figures):
            says = _SAYS.fullmatch(text)
            claims[row.line] = _Claim(row, text, says and "".join(says.groups("")).casefold())
    return claims


def _names(claim: _Claim) -> set[str]:
    others = (label.casefold() for label in claim.row.labels if label != claim.wording)
    return set(filter(None, (claim.subject, *others)))


def _run(row: Summand) -> _Run:
    return _Run(1, sum(map(bool, row.labels)), [figure or 0 for figure in row.figures])


def _sweep(
    claims: list[_Claim],
    between: list[_Run],
    adds_up: Callable[[_Claim, _Run], bool],
    found: set[int],
) -> None:
    """Add to `found` each claim that sums the rows back to another claim, or to the start."""
    so_far = start = between[0].plus(between[0], -1)
    starts: deque[_Run] = deque(maxlen=_MOST_RUNS)
    kept: dict[str, int] = {}  # rows that are worded alike are not each other's parts
    for claim, rows in zip(claims, between, strict=False):
        so_far = so_far.plus(rows)
        runs = (
            so_far.plus(s, -1) for s in (*starts, start) if s.rows >= kept.get(claim.wording, 0)
        )
        if claim.row.line in found or any(adds_up(claim, run) for run in runs):
            found.add(claim.row.line)
        else:
            so_far = so_far.plus(_run(claim.row))
            kept[claim.wording] = so_far.rows
        starts.appendleft(so_far)
