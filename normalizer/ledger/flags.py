"""Findings and unreadable lines, summed over a log with a few places each."""

from collections.abc import Iterable

from msgspec import Struct

from normalizer.findings import LEVELS, Level
from normalizer.ledger.totals import Flag, Place

MOST_PLACES = 3
PART = 1 << 32  # a line counts from its span, and the span's number is above that
Spot = tuple[int, int]  # the number of a file, and such a line
Starts = dict[Spot, Place]  # by file and span, the line before its first


class Sightings(Struct):
    level: Level
    message: str
    count: int = 0
    tokens: int = 0
    spots: list[Spot] = []


class Flags(dict[str, Sightings]):
    """By a key that starts with the code."""

    def note(self, key: str, level: Level, message: str, spot: Spot, tokens: int = 0) -> None:
        self.add([(key, Sightings(level, message, 1, tokens, [spot]))])

    def add(self, others: Iterable[tuple[str, Sightings]]) -> None:
        for key, more in others:
            seen = self.setdefault(key, Sightings(more.level, more.message))
            seen.count += more.count
            seen.tokens += more.tokens
            seen.spots = sorted(seen.spots + more.spots)[:MOST_PLACES]

    def placed(self, starts: Starts) -> list[Flag]:
        def place(file: int, line: int) -> Place:
            start = starts[file, line // PART]
            return Place(start.file, start.line + line % PART)

        flags = [
            Flag(
                key.split()[0],
                s.level,
                s.message,
                s.count,
                s.tokens,
                [place(*at) for at in s.spots],
            )
            for key, s in self.items()
        ]
        return sorted(flags, key=lambda flag: (LEVELS.index(flag.level), -flag.count, flag.message))
