"""The catalogue's mistakes, worked out on one request in its provider's own field names."""

from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from normalizer.counting.gather import gather, leaves_of
from normalizer.counting.mistakes import FRESH, MISTAKES, PLAIN_NAMES, READ, VISIBLE, WRITE, Mistake
from normalizer.counting.placing import both_readings, names_in
from normalizer.counting.workings import Workings, recipe, workings
from normalizer.counts import BUCKETS, DETAILS, INPUT_BUCKETS, OUTPUT_BUCKETS, Counts, summed
from normalizer.findings import Finding, counted, equation, finding
from normalizer.formats.dialects.registry import DIALECTS
from normalizer.record import Usage

SIDES = {"input": INPUT_BUCKETS, "output": OUTPUT_BUCKETS}
FIGURES = {
    FRESH: "fresh input",
    READ: "cache reads",
    WRITE: "cache writes",
    VISIBLE: "non-reasoning output",
    "input": "input",
    "output": "output",
    "total": "total",
}
_ROLES = {
    "input_cache_read": "read",
    WRITE: "write",
    "output_reasoning": "reasoning",
    "tool_use_prompt": "tool_use",
}

OTHER_MISTAKES = {
    "write-added-to-its-split": "Cache write added to its own split by lifetime",
    "copies-added": "One count added up under each of its names",
    "missing-read-as-zero": "A missing count read as zero",
    "passes-dropped": "Compaction, advisor or tool passes left out",
    "output-from-total": "Output taken as the total less the input count",
    "snapshots-summed": "A stream's running counts, or a request's copies, summed",
    "snapshots-maxed": "A stream's fields merged by their maximum",
    "first-snapshot-kept": "The first snapshot kept in place of the last",
    "parents-counted": "A parent span or run total counted with its calls",
    "negative-passed-on": "An impossible count passed on",
}


class WrongSum(Struct):
    code: str
    title: str
    fix: str
    figure: str  # a key of FIGURES: what the wrong number claims to be
    wrong: tuple[int, ...]  # signed terms
    right: tuple[int, ...]
    counts: Counts  # what would be billed
    floored: bool = False  # the terms come to less than 0, and 0 is shown

    @property
    def error(self) -> int:
        return sum(self.wrong) * (not self.floored) - sum(self.right)

    @property
    def size(self) -> str:
        right = sum(self.right)
        is_ratio = right > 0 and sum(self.wrong) >= 0
        share = f" ({self.error / right:+,.1%})".replace("-", "−") if is_ratio else ""
        return (
            f"{counted(abs(self.error), 'token')} too {'many' if self.error > 0 else 'few'}{share}"
        )


def field_names(usage: Usage) -> dict[str, str]:
    """Short names for the roles, as this object has them."""
    if usage.dialect not in DIALECTS:
        return PLAIN_NAMES
    dialect = DIALECTS[usage.dialect]
    paths = names_in(usage.raw | usage.siblings, dialect)
    present = {leaf.path for leaf in leaves_of(usage.raw | usage.siblings, dialect)}
    paths = {
        role: path for role, path in paths.items() if path in present or role not in PLAIN_NAMES
    }
    short = {role: path.rpartition(".")[2] for role, path in paths.items()}
    ambiguous = [
        role for role in PLAIN_NAMES if short.get(role) in ("input_tokens", "output_tokens")
    ]
    return PLAIN_NAMES | short | {role: paths[role] for role in ambiguous}


def wrong_sums(usage: Usage, *, likely_only: bool = True) -> list[WrongSum]:
    """Each sum that gets this request's tokens wrong, the largest error first."""
    found = [wrong for wrong in miscounts(usage, likely_only=likely_only) if wrong.error]
    return sorted(found, key=lambda wrong: -abs(wrong.error))


def miscounts(usage: Usage, *, likely_only: bool) -> list[WrongSum]:
    """Every mistake, also those that change only the cost, or nothing."""
    names = field_names(usage)
    # People add the numbers that they are sent, not the ones that we clamped.
    stated = replace(Counts(*usage.buckets, usage.details), **usage.clamped)
    terms = None if usage.clamped else workings(usage)
    found = list(_special(usage, stated, names, terms, likely_only))
    for mistake in MISTAKES:
        invited = mistake.invited(usage.cache_inside, usage.reasoning_inside)
        if (invited and not mistake.partial) or not (likely_only or usage.clamped):
            wrong = _worked(mistake, stated, usage.beside)
            wrong.title = mistake.title.format_map(names) if invited else mistake.name
            cause = mistake.why if invited else f"Something downstream {mistake.did}."
            steps = recipe(terms[wrong.figure], FIGURES[wrong.figure]) if terms else ""
            steps = "" if not wrong.error else steps or mistake.fix * bool(mistake.did)
            wrong.fix = f"{cause.format_map(names)} {steps}".strip()
            found.append(wrong)
            if sum(wrong.wrong) < 0 and not likely_only:
                counts = (
                    replace(wrong.counts, **{wrong.figure: 0})
                    if wrong.figure in BUCKETS
                    else wrong.counts
                )
                found.append(
                    replace(
                        wrong,
                        title=f"{wrong.title}, and the result is floored at 0",
                        counts=counts,
                        floored=True,
                    )
                )
    return found


def _worked(mistake: Mistake, stated: Counts, beside: tuple[str, ...]) -> WrongSum:
    values = dict(zip(BUCKETS, stated.buckets, strict=True)) | stated.details
    side = SIDES[mistake.side]
    right = tuple(values[bucket] for bucket in side)
    figure: str = mistake.side
    if mistake.less and not mistake.lost:
        figure, right = side[0], right[:1]
        wrong = (*right, *(-values[name] for name in mistake.less))
    else:
        on_top = [name for name, role in _ROLES.items() if role in beside and _side(name) == side]
        headline = sum(right) - sum(values.get(name, 0) for name in on_top)
        kept = [values.get(name, 0) for name in on_top if name not in mistake.lost]
        taken = [
            -values.get(name, 0) for name in mistake.lost if name in side and name not in on_top
        ]
        wrong = (headline, *kept, *(values[name] for name in mistake.extra), *taken)
    return WrongSum(mistake.code, "", "", figure, wrong, right, mistake.miscount(stated))


def _side(name: str) -> tuple[str, ...]:
    return OUTPUT_BUCKETS if name in OUTPUT_BUCKETS else INPUT_BUCKETS


def _special(
    usage: Usage, stated: Counts, names: dict[str, str], terms: Workings | None, likely_only: bool
) -> Iterator[WrongSum]:
    """The mistakes that need more than the buckets: passes, snapshots, splits and totals."""
    dialect = DIALECTS.get(usage.dialect)
    found = gather(usage.raw, dialect, []) if dialect else {}
    write = stated.input_cache_write
    if found.keys() & {"write_short", "cache_write_1h", "cache_write_12h"}:
        fix = f"The counts by lifetime split {names['write']}. Use them or it, never both."
        twice = replace(stated, input_cache_write=2 * write)
        yield _other("write-added-to-its-split", fix, WRITE, (write, write), (write,), twice)
    read = stated.input_cache_read
    leaves = leaves_of(usage.raw, dialect) if dialect else []
    copies = [
        leaf.path for leaf in leaves if leaf.field and leaf.field.role == "read" and leaf.value
    ]
    if len(copies) > 1:
        fix = f"{' and '.join(copies)} are the same tokens. Use one."
        summed_up = replace(stated, input_cache_read=len(copies) * read)
        yield _other("copies-added", fix, READ, (read,) * len(copies), (read,), summed_up)
    if read and not copies and not likely_only and "read" not in found and not usage.siblings:
        fix = f"{names['read']} is missing, which is not 0. Sum its breakdown."
        uncached = replace(stated, input_fresh=stated.input_fresh + read, input_cache_read=0)
        yield _other("missing-read-as-zero", fix, READ, (0,), (read,), uncached)
    if usage.headline:
        fix = f"Sum the entries of {names['passes']} that the top level leaves out."
        yield from instead("passes-dropped", fix, [usage.headline], usage)
    if usage.snapshots:
        fix = "Each one restates the whole request so far. Keep the last value of each field."
        yield from instead("snapshots-summed", fix, list(usage.snapshots), usage, not likely_only)
        yield from instead("first-snapshot-kept", fix, [usage.snapshots[0]], usage)
        most = Counts(*map(max, *(snapshot.buckets for snapshot in usage.snapshots)))
        if not likely_only:
            yield from instead("snapshots-maxed", f"A count can fall. {fix}", [most], usage)
    # A gap that no field accounts for may well be output.
    if "total" in found and "input" in found and "unassigned" not in usage.details:
        total, sent = found["total"], found["input"]
        fix = f"{names['total']} holds more than input and output. "
        fix += recipe(terms["output"], "output") if terms else ""
        counts = replace(stated, output_visible=total - sent - stated.output_reasoning)
        right = (stated.output_visible, stated.output_reasoning)
        if total - sent > stated.total_output:
            yield _other("output-from-total", fix, "output", (total, -sent), right, counts)
    for bucket, left in {} if likely_only else usage.clamped.items():
        fix = "The counts contradict each other. Clamp at 0, and raise an alarm."
        whole = stated.total_input if bucket == FRESH else stated.total_output
        yield _other("negative-passed-on", fix, bucket, (whole, left - whole), (0,), stated)


def instead(
    code: str, fix: str, others: list[Counts], right: Counts, by_bucket: bool = False
) -> Iterator[WrongSum]:
    """What comes of taking the sum of other counts in place of the right ones."""
    whole = summed(others)
    single = {bucket: (bucket,) for bucket in INPUT_BUCKETS if by_bucket}
    for figure, buckets in (SIDES | single).items():
        wrong = tuple(sum(getattr(other, bucket) for bucket in buckets) for other in others)
        truth = tuple(getattr(right, bucket) for bucket in buckets)
        # Each sum is priced by itself, so only its own buckets are wrong.
        counts = Counts(*(getattr(whole if b in buckets else right, b) for b in BUCKETS))
        for name, bucket in DETAILS.items():
            if count := (whole if bucket in buckets else right).details.get(name):
                counts.details[name] = count
        if len(others) == 1:
            wrong = tuple(getattr(whole, bucket) for bucket in buckets)
        yield _other(code, fix, figure, wrong if len(wrong) < 9 else (sum(wrong),), truth, counts)


def _other(
    code: str, fix: str, figure: str, wrong: tuple[int, ...], right: tuple[int, ...], counts: Counts
) -> WrongSum:
    return WrongSum(code, OTHER_MISTAKES[code], fix, figure, wrong, right, counts)


def remarks(usage: Usage) -> list[Finding]:
    """Notes on what the counts cannot prove."""
    cache = usage.input_cache_read + usage.input_cache_write
    dialect = DIALECTS.get(usage.dialect)
    if not cache or dialect is None:
        return []
    name = field_names(usage)["input"]
    is_said = any(problem.code == "cache-undecided" for problem in usage.problems)
    if dialect.conventional and usage.cache_inside and not is_said:
        found = gather(usage.raw, dialect, [])
        if "total" not in found or dialect.total_may_omit:
            taken = "inside, as the convention says"
            words = both_readings("cache", name, usage.total_input, cache, taken)
            return [finding("cache-by-convention", *words, cache)]
    if not usage.cache_inside and cache >= 1_024 and 0 <= usage.input_fresh - cache <= 16:
        message = (
            f"{name} is almost equal to the cache. If something upstream put an inclusive count "
            "here, the cache is now counted twice."
        )
        return [finding("input-near-cache", message, f"{usage.input_fresh:,} ≈ {cache:,}", cache)]
    return []


def notes(usage: Usage) -> list[Finding]:
    return remarks(usage) + [
        Finding(
            wrong.code,
            "note",
            f"{wrong.title}: {FIGURES[wrong.figure]} is {wrong.size}. {wrong.fix}",
            f"wrong: {equation(*wrong.wrong)}; right: {equation(*wrong.right)}",
            abs(wrong.error),
        )
        for wrong in wrong_sums(usage)
    ]
