"""The answer to a paste: what the page, the terminal and the self-test all show."""

from collections.abc import Sequence
from decimal import Decimal

from msgspec import Struct

from normalizer.counting.gather import gather
from normalizer.counting.placing import Choice
from normalizer.counting.workings import Term, short_name, workings
from normalizer.counting.wrong_sums import FIGURES, WrongSum, remarks, wrong_sums
from normalizer.counts import BUCKETS, LABELS, Counts, figure_of, summed
from normalizer.findings import Finding, by_level, counted, equation, spell
from normalizer.formats.dialects.registry import DIALECTS
from normalizer.pastes.explain import paste_mistakes
from normalizer.pastes.paste import Paste
from normalizer.record import Usage
from normalizer.views.document import Bar, Block, Document, Notice, Notices, Table
from normalizer.views.fields import FieldRow, field_rows
from normalizer.views.picture import Band, layers, proportions

NOT_REPORTED = "not reported"
MOST_LISTED = 200
_ROWS = {
    **{bucket: LABELS[bucket] for bucket in BUCKETS[:3]},
    "input": "Total input",
    "output_visible": "Non-reasoning output (may include formatting tokens)",
    "output_reasoning": LABELS["output_reasoning"],
    "output": "Total output",
    "total": "Grand total",
}
_QUESTIONS = {
    "cache-undecided": "cache",
    "cache-by-convention": "cache",
    "reasoning-undecided": "reasoning",
}


class BasisRow(Struct):
    key: str
    label: str
    tokens: int
    arithmetic: str


class Answer(Struct):
    verdict: str
    reading: str
    counts: Counts
    rows: list[BasisRow]
    findings: list[Finding]  # all but the wrong sums
    wrong_sums: list[WrongSum]
    bar: list[Bar]
    layers: list[Band] = []
    fields: list[FieldRow] = []
    record: Usage | None = None  # None for the total of several requests
    questions: list[str] = []  # what the user may decide: "cache", "reasoning"


def answer(paste: Paste, choice: Choice) -> Answer:
    found = _several(paste) if paste.records[1:] else _one(paste.records[0], paste)
    asked = {_QUESTIONS.get(finding.code) for finding in found.findings}
    found.questions = [q for q in ("cache", "reasoning") if q in asked or getattr(choice, q)]
    return found


def _one(record: Usage, paste: Paste) -> Answer:
    terms = workings(record)
    rows = [_row(key, record, terms) for key in _ROWS]
    if (dialect := DIALECTS.get(record.dialect)) and dialect.rate_limited:
        limited = record.input_fresh, record.input_cache_write
        label = f"Counts toward {dialect.rate_limited}"
        arithmetic = f"{dialect.name_of('input')} + cache writes: {equation(*limited)}"
        rows.append(BasisRow("rate_limit", label, sum(limited), arithmetic))
    reported = {row.key for row in rows if row.arithmetic != NOT_REPORTED}
    return Answer(
        _verdict(record, record.problems),
        _reading(record, paste.forms),
        record,
        rows,
        by_level(record.problems + remarks(record)),
        wrong_sums(record),
        proportions(record),
        layers(record, reported),
        field_rows(record),
        record,
    )


def _several(paste: Paste) -> Answer:
    total = summed(paste.records)
    rows = []
    for key, label in _ROWS.items():
        figures = [figure_of(record, key) for record in paste.records]
        arithmetic = equation(*figures) if len(figures) < 7 else f"summed over {len(figures):,}"
        rows.append(
            BasisRow(key, label, sum(figures), arithmetic if any(figures) else "none reported")
        )
    by_key: dict[str, tuple[Finding, list[int]]] = {}
    for number, record in enumerate(paste.records, 1):
        for problem in record.problems:
            by_key.setdefault(problem.key, (problem, []))[1].append(number)
    findings = [
        Finding(
            first.code,
            first.level,
            f"Request {numbers[0]}{f' and {len(numbers) - 1:,} more' if numbers[1:] else ''}: "
            + first.message,
            first.arithmetic,
        )
        for first, numbers in by_key.values()
    ]
    titles = dict.fromkeys(_title(record) for record in paste.records)
    wrongs = paste_mistakes(paste, likely_only=True) if len(paste.records) <= MOST_LISTED else []
    return Answer(
        f"{len(paste.records):,} requests: {_verdict(total, findings)}",
        f"Read as {', '.join(titles)}{_from(paste.forms)}.",
        total,
        rows,
        by_level(findings),
        sorted(wrongs, key=lambda wrong: -abs(wrong.error)),
        proportions(total),
    )


def _row(key: str, record: Usage, terms: dict[str, list[Term]] | None) -> BasisRow:
    tokens = figure_of(record, key)
    if terms is None:
        arithmetic = "summed over its chunks or passes" if tokens else NOT_REPORTED
    elif key == "total":
        arithmetic = f"input {record.total_input:,} + output {record.total_output:,}"
    else:
        arithmetic = _spelt(terms[key]) or NOT_REPORTED
        if key in record.clamped:
            arithmetic += f" = {spell(record.clamped[key])}, so 0"
    return BasisRow(key, _ROWS[key], tokens, arithmetic)


def _spelt(terms: list[Term]) -> str:
    shown = sorted([term for term in terms if term.value] or terms[:1], key=lambda t: t.times < 0)
    return " ".join(
        f"{'−' if term.times < 0 else '+'} {short_name(term.path)} {term.value:,}" for term in shown
    ).removeprefix("+ ")


def _verdict(counts: Counts, findings: list[Finding]) -> str:
    sent, made = counts.total_input, counts.total_output
    opening = f"{counted(sent, 'token')} in, {made:,} out."
    levels = {finding.level for finding in findings}
    if "error" in levels:
        return f"{opening} But the counts contradict each other."
    if "warning" in levels:
        return f"{opening} But read the warning."
    if counts.input_cache_read:
        return f"{opening} {share(counts.input_cache_read, sent)} of the input came from cache."
    if counts.input_cache_write:
        return (
            f"{opening} {share(counts.input_cache_write, sent)} of the input was written to cache."
        )
    if counts.output_reasoning:
        return f"{opening} {share(counts.output_reasoning, made)} of the output was reasoning."
    return opening


def share(part: int | Decimal, whole: int | Decimal) -> str:
    """A percentage that never rounds to none or to all."""
    if not part or part == whole:
        return "100%" if part else "0%"
    percent = round(100 * part / whole)
    return "<1%" if percent < 1 else ">99%" if percent > 99 else f"{percent}%"


def _title(record: Usage) -> str:
    return DIALECTS[record.dialect].title if record.dialect in DIALECTS else "a saved record"


def _from(forms: list[str]) -> str:
    return f", from {' and '.join(forms)}" if forms else ""


def _reading(record: Usage, forms: list[str]) -> str:
    sentences = [f"Read as {_title(record)}{_from(forms)}."]
    if record.model:
        sentences.append(f"Model: {record.model[:120]}.")
    if record.service_tier not in (None, "standard"):
        sentences.append(f"Tier: {record.service_tier}.")
    if dialect := DIALECTS.get(record.dialect):
        total = gather(record.raw, dialect, []).get("total")
        if total is None:
            sentences.append("It states no total to check against.")
        elif not any(
            "total" in found.code or "gap" in found.code
            for found in record.problems
            if found.level != "note"
        ):
            sentences.append(f"The stated total, {total:,}, adds up.")
    if record.parts:
        shares = (f"{part.model or 'its own model'} {part.total:,}" for part in record.parts)
        sentences.append(f"Tokens by model: {', '.join(shares)}.")
    return " ".join(sentences)


def notice_of(finding: Finding) -> Notice:
    return Notice(
        finding.level, finding.message, finding.arithmetic.split("; ") if finding.arithmetic else []
    )


def answer_document(found: Answer, paste: Paste, more: Sequence[Block]) -> Document:
    basis = [[row.label, f"{row.tokens:,}", row.arithmetic] for row in found.rows]
    wrongs = [
        Notice(
            "note",
            f"{wrong.title}: the {FIGURES[wrong.figure]} is {wrong.size}.",
            [f"wrong  {equation(*wrong.wrong)}", f"right  {equation(*wrong.right)}"],
            wrong.fix,
        )
        for wrong in found.wrong_sums
    ]
    fields = [[row.path, row.value, row.status, row.meaning] for row in found.fields]
    return Document(
        "Usage",
        found.verdict,
        [found.reading],
        [
            Notices("", [*map(notice_of, found.findings)]),
            *more,
            Table("", ["Common basis", "Tokens", "From"], basis, range(1, 2)),
            Notices("Sums that would get this wrong", wrongs),
            Table("Every field", ["Field", "Value", "Use", "Meaning"], fields, range(1, 2))
            if found.record
            else requests_table(paste),
        ],
    )


def requests_table(paste: Paste) -> Table:
    rows = [
        [str(number), record.model or _title(record), *(f"{n:,}" for n in record.buckets)]
        for number, record in enumerate(paste.records[:MOST_LISTED], 1)
    ]
    more = len(paste.records) > MOST_LISTED
    caption = f"The first {MOST_LISTED} are listed. The totals cover them all." if more else ""
    columns = ["Request", "Model", *LABELS.values()]
    return Table("Each request", columns, rows, range(2, 7), caption=caption)
