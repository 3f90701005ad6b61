"""What can be found wrong with, or worth saying about, a request's counts."""

from typing import Final, Literal

from msgspec import Struct

Level = Literal["error", "warning", "note"]
LEVELS: Final[tuple[Level, ...]] = ("error", "warning", "note")


class Finding(Struct, frozen=True):
    code: str
    level: Level
    message: str
    arithmetic: str = ""
    tokens: int = 0  # how many tokens it is about
    field: str = ""  # set where a log should sum this code apart for each field

    @property
    def key(self) -> str:
        return f"{self.code} {self.field}" if self.field else self.code


# Every finding but the wrong sums, which are in counting/mistakes.py.
CATALOGUE: Final[dict[str, tuple[Level, str]]] = {
    "negative-count": ("error", "A count is below zero."),
    "cache-exceeds-input": ("error", "The cache counts exceed the input that holds them."),
    "reasoning-exceeds-output": ("error", "The reasoning exceeds the output that holds it."),
    "write-split-mismatch": ("error", "The writes by lifetime do not add up to the write count."),
    "fresh-mismatch": ("error", "The stated uncached count is not the input less the cache."),
    "total-too-small": ("error", "The stated total is less than its parts."),
    "total-gap": ("warning", "The stated total holds tokens that no field accounts for."),
    "gap-read-as-reasoning": ("warning", "Gemini's thoughts show only as a gap in the total."),
    "cache-undecided": ("warning", "The text cannot say whether the input holds the cache."),
    "reasoning-undecided": ("warning", "The text cannot say whether the output holds reasoning."),
    "unusual-reading": ("warning", "Only an unusual reading of the fields fits the numbers."),
    "missing-count": ("warning", "The input or the output count is not reported."),
    "no-counts": ("warning", "The request reports no input or output tokens at all."),
    "cache-from-breakdown": ("warning", "The cached count is missing, so its breakdown is used."),
    "copies-differ": ("warning", "Two copies of one count, or of one request, disagree."),
    "unknown-field": ("warning", "A non-zero token field is in no table, and so in no bucket."),
    "outside-buckets": ("warning", "Some billed tokens belong to no bucket."),
    "lower-bound": ("warning", "The source says that its counts leave some calls out."),
    "cache-not-logged": (
        "warning",
        "The source logs no cache counts, so cached input is read as fresh, or is missing.",
    ),
    "reasoning-not-logged": (
        "warning",
        "The source leaves reasoning tokens out, so the output may have been larger.",
    ),
    "estimated": ("warning", "The source marks its counts as an estimate."),
    "unnamed-model": ("warning", "A hosted tool used tokens of a model that is not named."),
    "provider-mismatch": ("warning", "The provider that you named does not send this shape."),
    "elided": ("warning", "Part of the usage object was hidden by whatever printed it."),
    "cut-off": ("warning", "The stream or the text ends early."),
    "stale-write-split": ("warning", "A stream's write count changed after its split was sent."),
    "maybe-repeated": (
        "warning",
        "Some entries look like one request, but nothing proves it, so each is counted.",
    ),
    "maybe-distinct": (
        "warning",
        "Entries that share a reused id count as one request, but might be several.",
    ),
    "tags-differ": ("warning", "Copies of one request disagree on a tag. The best copy's is used."),
    "not-added": ("warning", "Counts that may be a copy or a total of others are not added."),
    "unknown-line": ("warning", "Counts on a kind of line that we do not know are not added."),
    "calls-missing": (
        "warning",
        "The source's own total holds more than the calls that were read.",
    ),
    "no-usage-sent": ("warning", "Some calls carry no usage, and are left out."),
    "unreadable-time": ("warning", "The time of the request cannot be read."),
    "settled-by-total": ("note", "The stated total shows a count beside its usual place."),
    "settled-by-size": ("note", "A count is larger than its headline, so it is beside it."),
    "read-by-words": ("note", "No table has some field, so it is read by the words in its name."),
    "prose-left-out": ("note", "Counts in the prose or the tables around the usage are not added."),
    "cache-by-convention": (
        "note",
        "The input is taken to hold the cache, as the convention says.",
    ),
    "input-near-cache": ("note", "An input that excludes the cache is almost equal to it."),
}
UNKNOWN_FIELD = "is not a field that we know. Its tokens are in no bucket of their own."


def finding(
    code: str, message: str, arithmetic: str = "", tokens: int = 0, field: str = ""
) -> Finding:
    return Finding(code, CATALOGUE[code][0], message, arithmetic, tokens, field)


def in_general(key: str) -> Finding:
    """What a log says of all the findings that have this key."""
    code, _, field = key.partition(" ")
    named = {"unknown-field": f"{field} {UNKNOWN_FIELD}", "unreadable-time": field}
    named["tags-differ"] = f"{CATALOGUE['tags-differ'][1]} ({field})"
    return finding(code, (field and named.get(code)) or CATALOGUE[code][1], field=field)


def by_level(findings: list[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda found: LEVELS.index(found.level))


def spell(number: int) -> str:
    return f"{number:,}".replace("-", "−")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def equation(*terms: int) -> str:
    """The signed terms and their sum, as in `12,000 − 8,000 = 4,000`. Zeros are left out."""
    first, *rest = [term for term in terms if term] or [0]
    steps = "".join(f" {'−' if term < 0 else '+'} {abs(term):,}" for term in rest)
    return f"{spell(first)}{steps} = {spell(sum(terms))}" if rest else spell(first)
