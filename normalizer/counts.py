"""The five disjoint buckets, and the subsets of them that change a price."""

from collections.abc import Iterable
from typing import Final

from msgspec import Struct

INPUT_BUCKETS: Final = ("input_fresh", "input_cache_read", "input_cache_write")
OUTPUT_BUCKETS: Final = ("output_visible", "output_reasoning")
BUCKETS: Final = INPUT_BUCKETS + OUTPUT_BUCKETS

LABELS: Final = {
    "input_fresh": "Fresh input",
    "input_cache_read": "Cache read",
    "input_cache_write": "Cache write",
    "output_visible": "Non-reasoning output",
    "output_reasoning": "Reasoning",
}

# Each key of `Counts.details`, and the bucket that already holds it (None: it is in no bucket).
DETAILS: Final[dict[str, str | None]] = {
    "input_audio": "input_fresh",
    "input_image": "input_fresh",
    "input_video": "input_fresh",
    "tool_use_prompt": "input_fresh",
    "cache_read_audio": "input_cache_read",
    "cache_read_image": "input_cache_read",
    "cache_read_video": "input_cache_read",
    "cache_write_1h": "input_cache_write",
    "cache_write_12h": "input_cache_write",
    "output_audio": "output_visible",
    "output_image": "output_visible",
    "output_video": "output_visible",
    "citation": None,  # tokens that Perplexity bills outside its own total
    "web_searches": None,  # calls
    "file_searches": None,  # calls
    "unassigned": None,  # tokens in a stated total that no field accounts for
    "unmetered": None,  # requests billed by the second or the item, with no token counts
}


SEARCHES: Final[tuple[str, ...]] = ("web_searches", "file_searches")  # details that count calls


class Counts(Struct):
    """Tokens in five disjoint buckets. `details` holds only the subsets that are not zero."""

    input_fresh: int = 0
    input_cache_read: int = 0
    input_cache_write: int = 0
    output_visible: int = 0
    output_reasoning: int = 0
    details: dict[str, int] = {}

    @property
    def buckets(self) -> tuple[int, int, int, int, int]:
        return (
            self.input_fresh,
            self.input_cache_read,
            self.input_cache_write,
            self.output_visible,
            self.output_reasoning,
        )

    @property
    def total_input(self) -> int:
        return self.input_fresh + self.input_cache_read + self.input_cache_write

    @property
    def total_output(self) -> int:
        return self.output_visible + self.output_reasoning

    @property
    def total(self) -> int:
        return self.total_input + self.total_output

    def covers(self, other: "Counts") -> bool:
        return self.total_input >= other.total_input and self.total_output >= other.total_output

    def is_sum_of(self, parts: "Counts") -> bool:
        """Whether these are just that sum, perhaps as a tool that lost the cache would have it."""
        inputs = self.total_input, self.input_fresh
        is_same_input = parts.total_input in inputs or parts.input_fresh == self.total_input
        return is_same_input and self.total_output == parts.total_output

    def less(self, other: "Counts") -> "Counts":
        """What these hold beyond `other`, which may not split its output as they do."""
        fresh, read, write, _, thought = (
            max(mine - theirs, 0) for mine, theirs in zip(self.buckets, other.buckets, strict=True)
        )
        made = max(self.total_output - other.total_output, 0)
        left = Counts(fresh, read, write, max(made - thought, 0), min(thought, made))
        for name, count in self.details.items():
            most = getattr(left, DETAILS[name] or "", count)
            if (more := min(count - other.details.get(name, 0), most)) > 0:
                left.details[name] = more
        return left

    def take(self, other: "Counts") -> None:
        """Replace these counts, in place."""
        for name in Counts.__struct_fields__:
            setattr(self, name, getattr(other, name))

    def add(self, other: "Counts") -> None:
        """Add `other` to these counts, in place."""
        self.input_fresh += other.input_fresh
        self.input_cache_read += other.input_cache_read
        self.input_cache_write += other.input_cache_write
        self.output_visible += other.output_visible
        self.output_reasoning += other.output_reasoning
        for name, count in other.details.items():
            self.details[name] = self.details.get(name, 0) + count


def summed(counts: Iterable[Counts]) -> Counts:
    total = Counts()
    for more in counts:
        total.add(more)
    return total


def figure_of(counts: Counts, name: str) -> int:
    """A bucket, or the sum that is called "input", "output" or "total"."""
    return int(getattr(counts, name if name in (*BUCKETS, "total") else f"total_{name}"))
