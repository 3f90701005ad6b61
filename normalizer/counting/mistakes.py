"""The catalogue of wrong sums.

It drives a record's notes, `explain_number`, a log's what-ifs and the causes of a gap against a
statement. Every formula is linear, so it gives the same on a sum as on each request.
"""

from typing import Literal

from msgspec import Struct

from normalizer.counts import BUCKETS, DETAILS, Counts

FRESH, READ, WRITE, VISIBLE, REASONING = BUCKETS


class Mistake(Struct, frozen=True):
    """One way to miscount. Its texts name fields as {input}, {read}, {reasoning} and so on."""

    code: str
    name: str
    title: str  # in a format that invites it
    why: str  # what is true of such a format
    did: str  # in any other, what must have happened
    side: Literal["input", "output"]
    # The convention that invites it: True where the headline count holds the cache (for input) or
    # the reasoning (for output), False where it does not, None for either.
    inside: bool | None
    extra: tuple[str, ...] = ()  # buckets or details added on, as fresh input or plain output
    less: tuple[str, ...] = ()  # buckets or details taken away from fresh input or plain output
    lost: tuple[str, ...] = ()  # buckets or details that are not counted as what they are

    # A part of a fuller mistake: it is named only when some figure shows it.
    partial: bool = False

    @property
    def fix(self) -> str:
        """What is true in every format."""
        if self.inside is None:
            return self.why.format_map(PLAIN_NAMES)
        what = "cache" if self.side == "input" else "reasoning"
        return (
            f"Count the {what} once. Where the {self.side} count holds it, add nothing. Where it "
            f"leaves it out, add it and subtract nothing."
        )

    def invited(self, cache_inside: bool, reasoning_inside: bool) -> bool:
        return self.inside in (None, cache_inside if self.side == "input" else reasoning_inside)

    def miscount(self, counts: Counts) -> Counts:
        """The counts that someone who makes this mistake would bill."""
        values = dict(zip(BUCKETS, counts.buckets, strict=True)) | counts.details
        change = sum(values.get(name, 0) for name in self.extra)
        change -= sum(values.get(name, 0) for name in self.less)
        values[FRESH if self.side == "input" else VISIBLE] += change
        kept = {
            name: count
            for name, count in values.items()
            if name not in self.lost and DETAILS.get(name) not in self.lost
        }
        return Counts(*(kept.pop(name, 0) for name in BUCKETS), details=kept)  # type: ignore[misc,arg-type]


MISTAKES = (
    Mistake(
        "cache-counted-twice",
        "Cache counted twice",
        "Adding the cache to {input} counts it twice",
        "{input} already holds the cache.",
        "added the cache twice",
        "input",
        inside=True,
        extra=(READ, WRITE),
    ),
    Mistake(
        "cache-reads-counted-twice",
        "Cache reads counted twice",
        "Adding {read} to {input} counts the reads twice",
        "{input} already holds {read}.",
        "added the cache reads twice",
        "input",
        inside=True,
        extra=(READ,),
        partial=True,
    ),
    Mistake(
        "cache-writes-counted-twice",
        "Cache writes counted twice",
        "Adding {write} again counts the writes twice",
        "Count {write} once, however many names or splits by lifetime it comes under.",
        "added the cache writes twice",
        "input",
        inside=True,
        extra=(WRITE,),
        partial=True,
    ),
    Mistake(
        "cache-dropped",
        "Cache dropped",
        "Taking {input} as the whole input drops the cache",
        "{input} leaves the cache out.",
        "took the cache out, and shows only the fresh input",
        "input",
        inside=False,
        lost=(READ, WRITE),
    ),
    Mistake(
        "cache-reads-dropped",
        "Cache reads dropped",
        "Leaving out {read} drops the reads",
        "{input} leaves {read} out.",
        "took the cache reads out",
        "input",
        inside=False,
        lost=(READ,),
        partial=True,
    ),
    Mistake(
        "cache-writes-dropped",
        "Cache writes dropped",
        "Leaving out {write} drops the writes",
        "{input} leaves {write} out.",
        "took the cache writes out",
        "input",
        inside=False,
        lost=(WRITE,),
        partial=True,
    ),
    Mistake(
        "cache-subtracted",
        "Cache subtracted from an input that never held it",
        "Subtracting the cache from {input} removes tokens that it never held",
        "{input} never held the cache.",
        "subtracted the cache twice",
        "input",
        inside=False,
        less=(READ, WRITE),
    ),
    Mistake(
        "cache-priced-as-input",
        "Cache priced as plain input",
        "Pricing the whole input at the input rate misprices the cache",
        "Price cache reads and cache writes at their own rates.",
        "",
        "input",
        inside=None,
        extra=(READ, WRITE),
        lost=(READ, WRITE),
    ),
    Mistake(
        "long-writes-at-short-rate",
        "Long-lived writes at the short rate",
        "Pricing every write at one rate misprices the long-lived ones",
        "Read the split of {write} by lifetime, and price each lifetime at its own rate.",
        "",
        "input",
        inside=None,
        lost=("cache_write_1h", "cache_write_12h"),
    ),
    Mistake(
        "tool-use-dropped",
        "Tool-use prompt dropped",
        "Taking {input} as the whole input drops the tool-use prompt",
        "Count {tool_use} as input too.",
        "",
        "input",
        inside=None,
        less=("tool_use_prompt",),
        lost=("tool_use_prompt",),
    ),
    Mistake(
        "reasoning-counted-twice",
        "Reasoning counted twice",
        "Adding {reasoning} to {output} counts it twice",
        "{output} already holds {reasoning}.",
        "added the reasoning twice",
        "output",
        inside=True,
        extra=(REASONING,),
    ),
    Mistake(
        "reasoning-dropped",
        "Reasoning dropped",
        "Taking {output} as the whole output drops the reasoning",
        "{output} leaves {reasoning} out, and both are billed as output.",
        "took the reasoning out, though it is billed as output",
        "output",
        inside=False,
        lost=(REASONING,),
    ),
    Mistake(
        "reasoning-subtracted",
        "Reasoning subtracted from an output that never held it",
        "Subtracting {reasoning} from {output} removes tokens that it never held",
        "{output} never held the reasoning.",
        "subtracted the reasoning twice",
        "output",
        inside=False,
        less=(REASONING,),
    ),
)

# How the catalogue's texts name the fields when no single format is meant.
PLAIN_NAMES = {
    "input": "the input count",
    "output": "the output count",
    "read": "the cache read count",
    "write": "the cache write count",
    "reasoning": "the reasoning count",
    "tool_use": "the tool-use prompt",
}
