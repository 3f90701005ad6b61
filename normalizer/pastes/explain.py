"""Which known mistakes arrive at a number that a dashboard shows."""

from collections.abc import Iterator
from itertools import product

from msgspec import Struct

from normalizer.counting.wrong_sums import FIGURES, WrongSum, instead, wrong_sums
from normalizer.counts import BUCKETS, INPUT_BUCKETS, LABELS, Counts, figure_of, summed
from normalizer.findings import equation
from normalizer.pastes.paste import Paste


class Explanation(Struct, frozen=True):
    code: str  # two mistakes made together are joined by "+"
    message: str
    figure: str  # what the number claims to be: input, output, total or a bucket
    arithmetic: str
    right: str  # the right sum for the same figure
    fix: str


def explanations(paste: Paste, shown: int) -> list[Explanation]:
    """Single mistakes, or else one on the input with one on the output. Nothing is searched for."""
    truth = summed(paste.records)
    if shown in (truth.total_input, truth.total_output, truth.total):
        return []
    found = _arriving(paste_mistakes(paste, likely_only=False), truth, shown)
    if not found and len(paste.records) > 1:
        for number, record in enumerate(paste.records, 1):
            found += _arriving(wrong_sums(record, likely_only=False), record, shown, number)
    return found


def right_figures(paste: Paste, shown: int) -> list[str]:
    """What `shown` rightly is, if anything."""
    totals = [("", summed(paste.records))]
    if len(paste.records) > 1:
        totals += [(f" of request {n}", record) for n, record in enumerate(paste.records, 1)]
    return [
        f"the {name}{whose}"
        for whose, counts in totals
        for name, value in (
            ("total input", counts.total_input),
            ("total output", counts.total_output),
            ("grand total", counts.total),
            *((f"{LABELS[name].lower()} alone", getattr(counts, name)) for name in BUCKETS),
        )
        if value == shown
    ]


def paste_mistakes(paste: Paste, *, likely_only: bool) -> list[WrongSum]:
    """Each mistake, made on every request of the paste."""
    truth = summed(paste.records)
    fix = "Count only the calls themselves: the spans with no usage below them."
    found = list(instead("parents-counted", fix, [*paste.records, *paste.echoes], truth))
    each = [(record, wrong_sums(record, likely_only=likely_only)) for record in paste.records]
    by_kind: dict[tuple[str, str], list[tuple[Counts, WrongSum]]] = {}
    for record, wrongs in each:
        for wrong in wrongs:
            by_kind.setdefault((wrong.code, wrong.figure), []).append((record, wrong))
    if len(each) == 1:
        found += each[0][1]
    else:
        found += [_on_all(made, truth) for made in by_kind.values()]
    return [wrong for wrong in found if wrong.error]


def _on_all(made: list[tuple[Counts, WrongSum]], truth: Counts) -> WrongSum:
    first = made[0][1]
    right = figure_of(truth, first.figure)
    before, after = summed(record for record, _ in made), summed(wrong.counts for _, wrong in made)
    buckets = zip(truth.buckets, before.buckets, after.buckets, strict=True)
    counts = Counts(*(whole - old + new for whole, old, new in buckets))  # type: ignore[arg-type]
    error = sum(wrong.error for _, wrong in made)
    return WrongSum(
        first.code, first.title, first.fix, first.figure, (right, error), (right,), counts
    )


def _on_input(wrong: WrongSum) -> bool:
    return wrong.figure == "input" or wrong.figure in INPUT_BUCKETS


def _arriving(
    wrongs: list[WrongSum], truth: Counts, shown: int, request: int | None = None
) -> list[Explanation]:
    def explain(figure: str, terms: tuple[int, ...], *made: WrongSum) -> Explanation:
        right = made[0].right if figure == made[0].figure else _terms(truth, figure)
        title = "; and ".join(dict.fromkeys(wrong.title for wrong in made))
        return Explanation(
            "+".join(dict.fromkeys(wrong.code for wrong in made)),
            f"{title} (in request {request})" if request else title,
            FIGURES[figure],
            equation(*terms),
            equation(*right),
            " ".join(dict.fromkeys(wrong.fix for wrong in made)),
        )

    found: dict[tuple[int, ...], Explanation] = {}
    for wrong in wrongs:
        for figure, terms in _figures(wrong, truth):
            if sum(terms) == shown:
                # Mistakes that miscount these very numbers alike are one: keep the fullest.
                found.setdefault(wrong.counts.buckets, explain(figure, terms, wrong))
    if found:
        return list(found.values())
    inputs = [wrong for wrong in wrongs if wrong.figure == "input"]
    outputs = [wrong for wrong in wrongs if wrong.figure == "output"]
    for one, other in product(inputs, outputs):
        if sum(terms := one.wrong + other.wrong) == shown:
            key = one.counts.buckets + other.counts.buckets
            found.setdefault(key, explain("total", terms, one, other))
    return list(found.values())


def _terms(counts: Counts, figure: str) -> tuple[int, ...]:
    if figure == "total":
        return counts.total_input, counts.total_output
    return counts.buckets[:3] if figure == "input" else counts.buckets[3:]


def _figures(wrong: WrongSum, truth: Counts) -> Iterator[tuple[str, tuple[int, ...]]]:
    """The wrong figure itself, and the sums that it spoils."""
    side, other = ("input", "output") if _on_input(wrong) else ("output", "input")
    terms = wrong.wrong
    yield wrong.figure, terms
    # A bucket of a stream's sum is one of several that went wrong, and the side has its own entry.
    is_part = wrong.code in ("snapshots-summed", "missing-read-as-zero")
    if wrong.figure != side and (sum(terms) < 0 or is_part):
        return
    if wrong.figure != side:
        terms = (*terms, figure_of(truth, side) - sum(wrong.right))
        yield side, terms
    yield "total", (*terms, figure_of(truth, other))
