"""Which known mistakes arrive at a number that a dashboard shows."""

from collections.abc import Iterator
from itertools import islice, product

from msgspec import Struct

from normalizer.counting.gather import leaves_of
from normalizer.counting.mistakes import MISTAKES
from normalizer.counting.wrong_sums import FIGURES, WrongSum, instead, wrong_sums
from normalizer.counts import BUCKETS, INPUT_BUCKETS, LABELS, Counts, figure_of, summed
from normalizer.findings import equation, spell
from normalizer.formats.dialects.registry import DIALECTS
from normalizer.pastes.paste import Paste

PASTED = "pasted-field"  # the code of a number that is no sum at all


class Explanation(Struct, frozen=True):
    code: str  # two mistakes made together are joined by "+"
    message: str
    figure: str  # what the number claims to be: input, output, total or a bucket
    arithmetic: str
    right: str  # the right sum for the same figure
    fix: str


def explanations(paste: Paste, shown: int, within: int = 0) -> list[Explanation]:
    """Single mistakes, or else one on the input with one on the output. Nothing is searched for.

    `within` is how far a rounded number, such as 22.5k, may be from the one that it stands for.
    """
    truth, near = summed(paste.records), range(shown - within, shown + within + 1)
    if any(figure_of(truth, figure) in near for figure in ("input", "output", "total")):
        return []
    found = _arriving(paste_mistakes(paste, likely_only=False), truth, near)
    if not found and len(paste.records) > 1:
        # One formula, run on several formats, goes wrong only in those that invite it.
        found = _arriving(paste_mistakes(paste, likely_only=True), truth, near)
    if not found and len(paste.records) > 1:
        for number, record in enumerate(paste.records, 1):
            found += _arriving(wrong_sums(record, likely_only=False), record, near, number)
    if found or right_figures(paste, shown, within):
        return found
    return [*islice(_pasted(paste, near), 1)]


def _pasted(paste: Paste, near: range) -> Iterator[Explanation]:
    for record in paste.records:
        dialect = DIALECTS.get(record.dialect)
        for path, field, value in (
            leaves_of(record.raw | record.siblings, dialect) if dialect else ()
        ):
            if type(value) is int and value and value in near:
                meaning = field.meaning if field else "It is in no table, and is not counted."
                fix = "The counts contradict each other." if record.clamped else meaning
                right = equation(record.total_input, record.total_output)
                message = f"It is just the field {path}"
                yield Explanation(PASTED, message, path, spell(value), right, fix)


def right_figures(paste: Paste, shown: int, within: int = 0) -> list[str]:
    """What `shown` rightly is, if anything."""
    totals = [("", summed(paste.records))]
    if len(paste.records) > 1:
        totals += [(f" of request {n}", record) for n, record in enumerate(paste.records, 1)]
    return [
        f"the {name}{whose}" + f" ({value:,})" * (value != shown)
        for whose, counts in totals
        for name, value in (
            ("total input", counts.total_input),
            ("total output", counts.total_output),
            ("grand total", counts.total),
            *((f"{LABELS[name].lower()} alone", getattr(counts, name)) for name in BUCKETS),
        )
        if abs(value - shown) <= within
    ]


def paste_mistakes(paste: Paste, *, likely_only: bool) -> list[WrongSum]:
    """Each mistake, made on every request of the paste."""
    truth = summed(paste.records)
    fix = "Count only the calls themselves: the spans with no usage below them."
    found = list(instead("parents-counted", fix, [*paste.records, *paste.echoes], truth))
    each = [(record, wrong_sums(record, likely_only=likely_only)) for record in paste.records]
    by_kind: dict[tuple[str, str, bool], list[tuple[Counts, WrongSum]]] = {}
    for record, wrongs in each:
        for wrong in wrongs:
            by_kind.setdefault((wrong.code, wrong.figure, wrong.floored), []).append(
                (record, wrong)
            )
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
    title, fix = first.title, first.fix
    if any(wrong.fix != fix for _, wrong in made):  # they are of several formats
        title, fix = next(((m.name, m.fix) for m in MISTAKES if m.code == first.code), (title, fix))
    return WrongSum(first.code, title, fix, first.figure, (right, error), (right,), counts)


def _on_input(wrong: WrongSum) -> bool:
    return wrong.figure == "input" or wrong.figure in INPUT_BUCKETS


def _arriving(
    wrongs: list[WrongSum], truth: Counts, near: range, request: int | None = None
) -> list[Explanation]:
    def is_floored(wrong: WrongSum, figure: str) -> bool:
        return wrong.floored and figure == wrong.figure

    def explain(figure: str, terms: tuple[int, ...], *made: WrongSum) -> Explanation:
        right = made[0].right if figure == made[0].figure else _terms(truth, figure)
        title = "; and ".join(dict.fromkeys(wrong.title for wrong in made))
        return Explanation(
            "+".join(dict.fromkeys(wrong.code for wrong in made)),
            f"{title} (in request {request})" if request else title,
            FIGURES[figure],
            equation(*terms) + ", floored at 0" * is_floored(made[0], figure),
            equation(*right),
            " ".join(dict.fromkeys(wrong.fix for wrong in made)),
        )

    found: dict[tuple[int, ...], Explanation] = {}
    for wrong in wrongs:
        for figure, terms in _figures(wrong, truth):
            if sum(terms) * (not is_floored(wrong, figure)) in near:
                # Mistakes that miscount these very numbers alike are one: keep the fullest.
                found.setdefault(wrong.counts.buckets, explain(figure, terms, wrong))
    if found:
        return list(found.values())
    inputs = [wrong for wrong in wrongs if wrong.figure == "input"]
    outputs = [wrong for wrong in wrongs if wrong.figure == "output"]
    for one, other in product(inputs, outputs):
        if sum(terms := one.wrong + other.wrong) in near:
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
    terms = (0,) if wrong.floored else terms
    # A bucket of a stream's sum is one of several that went wrong, and the side has its own entry.
    is_part = wrong.code in ("snapshots-summed", "missing-read-as-zero")
    if wrong.figure != side and (sum(terms) < 0 or is_part):
        return
    if wrong.figure != side:
        terms = (*terms, figure_of(truth, side) - sum(wrong.right))
        yield side, terms
    yield "total", (*terms, figure_of(truth, other))
