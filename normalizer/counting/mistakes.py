"""The catalogue of wrong sums.

It drives a record's notes, `explain_number`, a log's what-ifs and the causes of a gap against a
statement. Every formula is linear, so it gives the same on a sum as on each request.
"""

from typing import Literal

from msgspec import Struct

from normalizer.counts import BUCKETS, DETAILS, Counts

FRESH, READ, WRITE, VISIBLE, REASONING = BUCKETS


class Mistake(Struct, frozen=True):
    """One way to miscount. `title` and `fix` name fields as {input}, {read}, {reasoning} etc."""

    code: str
    name: str
    title: str
    fix: str
    side: Literal["input", "output"]
    # The convention that invites it: True where the headline count holds the cache (for input) or
    # the reasoning (for output), False where it does not, None for either.
    inside: bool | None
    extra: tuple[str, ...] = ()  # buckets or details added on, as fresh input or plain output
    less: tuple[str, ...] = ()  # buckets or details taken away from fresh input or plain output
    lost: tuple[str, ...] = ()  # buckets or details that are not counted as what they are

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
        "{input} already holds the cache. Use it alone as the input, and subtract the cache "
        "counts from it before applying the input rate.",
        "input",
        inside=True,
        extra=(READ, WRITE),
    ),
    Mistake(
        "cache-reads-counted-twice",
        "Cache reads counted twice",
        "Adding {read} to {input} counts the reads twice",
        "{input} already holds {read}. Subtract it before applying the input rate.",
        "input",
        inside=True,
        extra=(READ,),
    ),
    Mistake(
        "cache-writes-counted-twice",
        "Cache writes counted twice",
        "Adding {write} again counts the writes twice",
        "Count {write} once, however many names or splits by lifetime it comes under.",
        "input",
        inside=True,
        extra=(WRITE,),
    ),
    Mistake(
        "cache-dropped",
        "Cache dropped",
        "Taking {input} as the whole input drops the cache",
        "{input} leaves the cache out. Add {read} and {write} to it.",
        "input",
        inside=False,
        lost=(READ, WRITE),
    ),
    Mistake(
        "cache-reads-dropped",
        "Cache reads dropped",
        "Leaving out {read} drops the reads",
        "Add {read} to the input too.",
        "input",
        inside=False,
        lost=(READ,),
    ),
    Mistake(
        "cache-writes-dropped",
        "Cache writes dropped",
        "Leaving out {write} drops the writes",
        "Add {write} to the input too.",
        "input",
        inside=False,
        lost=(WRITE,),
    ),
    Mistake(
        "cache-subtracted",
        "Cache subtracted from an input that never held it",
        "Subtracting the cache from {input} removes tokens that it never held",
        "{input} is already the fresh input. Subtract nothing from it.",
        "input",
        inside=False,
        less=(READ, WRITE),
    ),
    Mistake(
        "cache-priced-as-input",
        "Cache priced as plain input",
        "Pricing the whole input at the input rate misprices the cache",
        "Price cache reads and cache writes at their own rates.",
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
        "input",
        inside=None,
        lost=("cache_write_1h", "cache_write_12h"),
    ),
    Mistake(
        "tool-use-dropped",
        "Tool-use prompt dropped",
        "Taking {input} as the whole input drops the tool-use prompt",
        "Add {tool_use} to {input}.",
        "input",
        inside=None,
        less=("tool_use_prompt",),
        lost=("tool_use_prompt",),
    ),
    Mistake(
        "reasoning-counted-twice",
        "Reasoning counted twice",
        "Adding {reasoning} to {output} counts it twice",
        "{output} already holds {reasoning}. Use it alone as the billed output.",
        "output",
        inside=True,
        extra=(REASONING,),
    ),
    Mistake(
        "reasoning-dropped",
        "Reasoning dropped",
        "Taking {output} as the whole output drops the reasoning",
        "{output} leaves {reasoning} out, and both are billed as output. Add them.",
        "output",
        inside=False,
        lost=(REASONING,),
    ),
    Mistake(
        "reasoning-subtracted",
        "Reasoning subtracted from an output that never held it",
        "Subtracting {reasoning} from {output} removes tokens that it never held",
        "{output} is already the non-reasoning output. Subtract nothing from it.",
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
