"""Drop the repeats among packed rows, and sum what is left."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from operator import attrgetter
from typing import Any

from msgspec import Struct, field

from normalizer.containers.repeats import Copy, echoes, finality, sort_copies
from normalizer.ledger.rows import (
    PARTITIONS,
    TELLING_SHIFT,
    Row,
    pack,
    partition_of,
    unpack_relatives,
    unpack_rows,
)
from normalizer.ledger.totals import Grain

Packs = list[list[bytes]]  # for each partition
# By kind, time slot, and for each part its size band and what it needs a rate for:
# the requests, then for each part its five buckets and its details in the key's order.
Sums = dict[tuple[Any, ...], list[int]]


class Tally(Struct):
    kept: Sums = {}
    dropped: Sums = {}
    problems: Counter[str] = field(default_factory=Counter)
    problem_tokens: Counter[str] = field(default_factory=Counter)


def settle_families(partitions: Packs) -> tuple[Packs, Packs]:
    """The rows that stand, filed by id like any other, and those that only echo their family."""
    standing: Packs = [[] for _ in range(PARTITIONS)]
    echoing: Packs = [[] for _ in range(PARTITIONS)]
    for packs in partitions:
        members = [member for packed in packs for member in unpack_relatives(packed)]
        # A message that is logged twice must not count twice against its run's total.
        final = {id(row) for row in without_copies([row for _, row in members if row])[0]}
        sizes = [row.counts.total if row and id(row) in final else None for _, row in members]
        repeated = echoes([(kin, size) for (kin, _), size in zip(members, sizes, strict=True)])
        filed: dict[tuple[bool, int], list[Row]] = {}
        for index, (_, row) in enumerate(members):
            if row:
                filed.setdefault((index in repeated, partition_of(row.id or "")), []).append(row)
        for (is_echo, partition), rows in filed.items():
            (echoing if is_echo else standing)[partition].append(pack(rows))
    return standing, echoing


def without_copies(rows: list[Row]) -> tuple[list[Row], list[Row], int]:
    """Each request's final copy, the other copies, and how many ids are in doubt."""
    ids = list(map(attrgetter("id"), rows))
    distinct = set(ids)
    if len(distinct) == len(ids) or distinct == {None}:
        return rows, [], 0
    repeated = {key for key, times in Counter(ids).items() if times > 1 and key is not None}
    kept = [row for row in rows if row.id not in repeated]
    by_id: dict[str, list[Row]] = {}
    for row in rows:
        if row.id in repeated:
            by_id.setdefault(row.id or "", []).append(row)
    dropped: list[Row] = []
    doubtful = 0
    for request_id, sharing in by_id.items():
        requests, is_doubtful = sort_copies(request_id, sharing, _as_copy)
        doubtful += is_doubtful
        for copies in requests:
            copies.sort(key=_rank)
            kept.append(copies.pop())
            dropped += copies
    return kept, dropped, doubtful


def _as_copy(row: Row) -> Copy:
    provisional = row.rare is not None and row.rare.provisional
    return provisional, row.visible + row.reasoning, row.fresh + row.read + row.write, row.time


def _rank(row: Row) -> tuple[Any, ...]:
    """Ties go to the copy that says most, then to the earliest, and never by the files' order."""
    provisional = row.rare is not None and row.rare.provisional
    return (
        finality(provisional, row.fresh, row.read, row.write, row.visible, row.reasoning),
        row.kind >> TELLING_SHIFT,
        (row.time is not None, -abs(row.time or 0)),
        (row.read, row.kind, sorted(row.details.items()) if row.details else []),
        row.rare.problems if row.rare else (),
    )


def final_rows(partitions: Packs) -> Iterator[tuple[list[Row], list[Row], int]]:
    for packs in partitions:
        yield without_copies([row for packed in packs for row in unpack_rows(packed)])


def tally(partitions: Packs, echoing: Packs, grain: Grain) -> Tally:
    result = Tally()
    for kept, dropped, disagreeing in final_rows(partitions):
        for row in _add(kept, result.kept, grain):
            for key, tokens in row.rare.problems if row.rare else ():
                result.problems[key] += 1
                result.problem_tokens[key] += tokens
        result.problems["copies-differ"] += disagreeing
        _add(dropped, result.dropped, grain)
    for packs in echoing:
        _add([row for packed in packs for row in unpack_rows(packed)], result.dropped, grain)
    return result


def _add(rows: list[Row], sums: Sums, grain: Grain) -> list[Row]:
    """Add rows to their cells, and return the rare ones. This loop runs once for every request."""
    seconds, sizes = grain.seconds, grain.sizes
    rare = []
    key: tuple[Any, ...]
    for row in rows:
        time, read, write = row.time, row.read, row.write
        slot = time and time // seconds
        if row.rare is not None:
            rare.append(row)
            if row.rare.parts:
                _add_parts(row, slot, sums, sizes)
                continue
        band = bisect_left(sizes, row.fresh + read + write) if sizes else 0
        details = row.details
        key = row.kind, slot, band, not read, not write, tuple(details) if details else ()
        if (cell := sums.get(key)) is None:
            cell = sums[key] = [0] * (6 + len(key[-1]))
        cell[0] += 1
        cell[1] += row.fresh
        cell[2] += read
        cell[3] += write
        cell[4] += row.visible
        cell[5] += row.reasoning
        if details:
            for index, count in enumerate(details.values(), 6):
                cell[index] += count
    return rare


def _add_parts(row: Row, slot: int | None, sums: Sums, sizes: tuple[int, ...]) -> None:
    key: list[Any] = [row.kind, slot]
    numbers = [1]
    for part in row.rare.parts if row.rare else ():
        band = bisect_left(sizes, part.total_input)
        key += band, not part.input_cache_read, not part.input_cache_write, tuple(part.details)
        numbers += *part.buckets, *part.details.values()
    add_to(sums, tuple(key), numbers)


def add_to(sums: Sums, key: tuple[Any, ...], numbers: list[int]) -> None:
    earlier = sums.get(key)
    sums[key] = list(map(int.__add__, earlier, numbers)) if earlier else numbers
