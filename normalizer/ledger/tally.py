"""Sum merged entries into cells, just finely enough that one rate prices each."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

from msgspec import Struct, field
from msgspec.structs import replace

from normalizer.counts import Counts, summed
from normalizer.findings import in_general
from normalizer.ledger.flags import Flags
from normalizer.ledger.totals import ZERO, Cell, Grain, Share, Slices, shares_of
from normalizer.merging.entries import Entry, Forms, Tags, unpack_tags
from normalizer.merging.totals import Held
from normalizer.record import Kind

# By form, time slot, who states a cost, and for each part its size band and what it needs a rate
# for.
Sums = dict[tuple[Any, ...], Slices]
_UNSTATED, _ESTIMATED, _CHARGED = range(3)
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
        cells = cells_of([self.kept], self.forms, self.grain)
        return summed(share.counts for cell in cells for share in cell.shares)


def _add(entries: list[Entry], sums: Sums, grain: Grain) -> list[Entry]:
    """Returns those that have problems. This loop runs once for every request."""
    seconds, sizes, exact = grain.seconds, grain.sizes, grain.by_cache_use
    flagged = []
    key: tuple[Any, ...]
    for entry in entries:
        time, read, write = entry.time, entry.input_cache_read, entry.input_cache_write
        slot = time and time // seconds
        stating = _ESTIMATED + entry.stated[0] if entry.stated else _UNSTATED
        if entry.problems:
            flagged.append(entry)
        if entry.parts:
            _add_parts(entry, (entry.form, slot, stating), sums, sizes)
            continue
        band = bisect_left(sizes, entry.input_fresh + read + write) if sizes else 0
        details = entry.details
        names = tuple(details) if details else ()
        key = (entry.form, slot, stating, band, exact and not read, exact and not write, names)
        try:
            cell = sums[key][entry.tags]
        except KeyError:
            cell = sums.setdefault(key, {})[entry.tags] = [0] * (7 + len(names))
        cell[0] += entry.requests
        cell[2] += entry.input_fresh
        cell[3] += read
        cell[4] += write
        cell[5] += entry.output_visible
        cell[6] += entry.output_reasoning
        if entry.stated:
            cell[1] += entry.stated[1]
        if details:
            for index, count in enumerate(details.values(), 7):
                cell[index] += count
    return flagged


def _add_parts(entry: Entry, key: tuple[Any, ...], sums: Sums, sizes: tuple[int, ...]) -> None:
    numbers = [entry.requests, entry.stated[1] if entry.stated else 0]
    for part in entry.parts:
        band = bisect_left(sizes, part.total_input)
        key += band, not part.input_cache_read, not part.input_cache_write, tuple(part.details)
        numbers += *part.buckets, *part.details.values()
    slices = sums.setdefault(key, {})
    slices[entry.tags] = _total([slices.get(entry.tags, [0] * len(numbers)), numbers])


def _total(rows: Iterable[list[int]]) -> list[int]:
    return list(map(sum, zip(*rows, strict=True)))


def cells_of(parts: list[Sums], forms: Forms, grain: Grain) -> list[Cell]:
    """Without tags. Each keeps its slices, by which it can be split."""
    numbers_of: dict[Kind, int] = {}
    alias = {
        n: numbers_of.setdefault(forms[n].kind, len(numbers_of))
        for n in sorted(forms, key=lambda n: repr(forms[n]))
    }
    kinds = list(numbers_of)
    same: dict[tuple[Any, ...], list[Slices]] = {}
    for part in parts:
        for (form, slot, *needs), slices in part.items():
            same.setdefault((alias[form], int(slot or 0), *needs), []).append(slices)
    cells = []
    for key in sorted(same):
        kind, (slot, stating) = kinds[key[0]], key[1:3]
        layout = [
            Share(
                model,
                grain.sizes[band - 1] + 1 if band else 0,
                Counts(details=dict.fromkeys(names, 0)),
                None if stating == _UNSTATED else ZERO,
                stating == _CHARGED,
            )
            for model, band, names in zip(kind.models, key[3::4], key[6::4], strict=True)
        ]
        numbers = _total(row for slices in same[key] for row in slices.values())
        if any(numbers):
            time, shares = abs(slot) * grain.seconds or None, shares_of(layout, numbers)
            cells.append(Cell(kind, time, numbers[0], shares, slot < 0, slices=same[key]))
    return cells


def by_tags(cells: list[Cell], wanted: Iterable[str] | None) -> Iterator[Cell]:
    """Kept apart by the `wanted` tags, or else by all."""
    names = None if wanted is None else set(wanted)

    @lru_cache(maxsize=65_536)
    def tags_in(packed: bytes) -> Tags:
        return tuple([tag for tag in unpack_tags(packed) if names is None or tag[0] in names])

    for cell in cells:
        if names == set() or not cell.slices:
            yield replace(cell, slices=[])
            continue
        rows: dict[Tags, list[list[int]]] = {}
        for slices in cell.slices:
            for packed, numbers in slices.items():
                rows.setdefault(tags_in(packed), []).append(numbers)
        for tags in sorted(rows):
            if any(numbers := _total(rows[tags])):
                kind, shares = replace(cell.kind, tags=tags), shares_of(cell.shares, numbers)
                yield replace(cell, kind=kind, requests=numbers[0], shares=shares, slices=[])
