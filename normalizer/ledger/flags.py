"""Findings and unreadable lines, summed over a log with their places."""

from collections.abc import Iterable
from heapq import nsmallest
from struct import Struct as Packer

from msgspec import Struct

from normalizer.findings import LEVELS, Level
from normalizer.ledger.totals import Flag, Place

FIRST_PLACES = slice(0, 3)
PART = 1 << 32  # a line counts from its span, and the span's number is above that
Spot = tuple[int, int]  # the number of a file, and such a line
Starts = dict[Spot, Place]  # by file and span, the line before its first
_SPOT = Packer("qq")


class Sightings(Struct):
    level: Level
    message: str
    count: int = 0
    tokens: int = 0
    spots: bytearray = bytearray()  # packed, since every line of a log may be flagged


def place_of(starts: Starts, file: int, line: int) -> Place:
    start = starts[file, line // PART]
    return Place(start.file, start.line + line % PART)


class Flags(dict[str, Sightings]):
    """By a key that starts with the code."""

    def note(self, key: str, level: Level, message: str, spot: Spot, tokens: int = 0) -> None:
        self.add([(key, Sightings(level, message, 1, tokens, bytearray(_SPOT.pack(*spot))))])

    def add(self, others: Iterable[tuple[str, Sightings]]) -> None:
        for key, more in others:
            seen = self.setdefault(key, Sightings(more.level, more.message))
            seen.count += more.count
            seen.tokens += more.tokens
            seen.spots += more.spots

    def placed(self, starts: Starts, some: slice = FIRST_PLACES) -> list[Flag]:
        flags = [
            Flag(
                key.split()[0],
                s.level,
                s.message,
                s.count,
                s.tokens,
                [
                    place_of(starts, *at)
                    for at in nsmallest(some.stop, _SPOT.iter_unpack(s.spots))[some]
                ],
            )
            for key, s in self.items()
        ]
        return sorted(flags, key=lambda flag: (LEVELS.index(flag.level), -flag.count, flag.message))
