"""Sum merged entries into cells, just finely enough that one rate prices each."""

from bisect import bisect_left
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from msgspec import Struct, field
from msgspec.structs import replace

from normalizer.counts import Counts, summed
from normalizer.findings import in_general
from normalizer.ledger.flags import Flags
from normalizer.ledger.totals import Cell, Grain, Share
from normalizer.merging.entries import Entry, Forms, unpack_tags
from normalizer.merging.totals import Held
from normalizer.record import Kind

# By form, tags, time slot, and for each part its size band and what it needs a rate for:
# the requests, then for each part its five buckets and its details in the key's order.
Sums = dict[tuple[Any, ...], list[int]]
_in_general = lru_cache(maxsize=1024)(in_general)


class Tally(Struct):
    grain: Grain
    forms: Forms
    kept: Sums = {}
    dropped: Sums = {}
    flags: Flags = field(default_factory=Flags)
    held: Held = field(default_factory=Held)

    def add(self, kept: list[Entry], dropped: list[Entry]) -> None:
        for entry in _add(kept, self.kept, self.grain):
            for key, tokens in (entry.problems or {}).items():
                found = _in_general(key)
                self.flags.note(key, found.level, found.message, (entry.file, entry.line), tokens)
        _add(dropped, self.dropped, self.grain)

    @property
    def counts(self) -> Counts:
        return summed(n for key, numbers in self.kept.items() for _, n in _parts(key, numbers))


def _add(entries: list[Entry], sums: Sums, grain: Grain) -> list[Entry]:
    """Returns those that have problems. This loop runs once for every request."""
    seconds, sizes, exact = grain.seconds, grain.sizes, grain.by_cache_use
    flagged = []
    key: tuple[Any, ...]
    for entry in entries:
        time, read, write = entry.time, entry.input_cache_read, entry.input_cache_write
        slot = time and time // seconds
        if entry.problems:
            flagged.append(entry)
        if entry.parts:
            _add_parts(entry, slot, sums, sizes)
            continue
        band = bisect_left(sizes, entry.input_fresh + read + write) if sizes else 0
        details = entry.details
        names = tuple(details) if details else ()
        key = (entry.form, entry.tags, slot, band, exact and not read, exact and not write, names)
        if (cell := sums.get(key)) is None:
            cell = sums[key] = [0] * (6 + len(names))
        cell[0] += entry.requests
        cell[1] += entry.input_fresh
        cell[2] += read
        cell[3] += write
        cell[4] += entry.output_visible
        cell[5] += entry.output_reasoning
        if details:
            for index, count in enumerate(details.values(), 6):
                cell[index] += count
    return flagged


def _add_parts(entry: Entry, slot: float | None, sums: Sums, sizes: tuple[int, ...]) -> None:
    key: list[Any] = [entry.form, entry.tags, slot]
    numbers = [entry.requests]
    for part in entry.parts:
        band = bisect_left(sizes, part.total_input)
        key += band, not part.input_cache_read, not part.input_cache_write, tuple(part.details)
        numbers += *part.buckets, *part.details.values()
    _add_to(sums, tuple(key), numbers)


def _add_to(sums: Sums, key: tuple[Any, ...], numbers: list[int]) -> None:
    earlier = sums.get(key)
    sums[key] = list(map(int.__add__, earlier, numbers)) if earlier else numbers


def _parts(key: tuple[Any, ...], numbers: list[int]) -> Iterator[tuple[int, Counts]]:
    start = 1
    for band, names in zip(key[3::4], key[6::4], strict=True):
        fresh, read, write, visible, reasoning, *details = numbers[
            start : (start := start + 5 + len(names))
        ]
        yield (
            band,
            Counts(fresh, read, write, visible, reasoning, dict(zip(names, details, strict=True))),
        )


def cells_of(parts: list[Sums], forms: Forms, grain: Grain, wanted: set[str] | None) -> list[Cell]:
    """Kept apart only by the `wanted` tags, or else by all."""
    numbers_of: dict[Kind, int] = {}
    alias = {
        n: numbers_of.setdefault(forms[n].kind, n)
        for n in sorted(forms, key=lambda n: repr(forms[n]))
    }
    order = {number: index for index, number in enumerate(alias)}
    kinds = [forms[number].kind for number in alias]
    tags_of: dict[bytes, tuple[tuple[str, str], ...]] = {}
    sums: Sums = {}
    for part in parts:
        for (form, packed, slot, *needs), numbers in part.items():
            if (tags := tags_of.get(packed)) is None:
                tags = tuple(
                    tag for tag in unpack_tags(packed) if wanted is None or tag[0] in wanted
                )
                tags_of[packed] = tags
            _add_to(sums, (order[alias[form]], tags, int(slot or 0), *needs), numbers)
    cells = []
    for key in sorted(sums):
        (index, tags, slot, *_), numbers = key, sums.pop(key)
        kind = replace(kinds[index], tags=tags) if tags else kinds[index]
        shares = [
            Share(model, grain.sizes[band - 1] + 1 if band else 0, counts)
            for model, (band, counts) in zip(kind.models, _parts(key, numbers), strict=True)
        ]
        if numbers[0] or any(numbers):
            cells.append(
                Cell(kind, abs(slot) * grain.seconds or None, numbers[0], shares, slot < 0)
            )
    return cells
