"""Drop the repeats among packed rows, and sum what is left."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from operator import attrgetter
from typing import Any

from msgspec import Struct, field

from normalizer.containers.repeats import Copy, echoes, finality, is_providers_own, sort_copies
from normalizer.ledger.rows import (
    MODEL,
    PARTITIONS,
    TELLING,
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
    distinct = set(map(attrgetter("id"), rows))
    if len(distinct) == len(rows) or distinct == {None}:
        return rows, [], 0
    by_id: dict[str | None, list[Row]] = {request_id: [] for request_id in distinct}
    for row in rows:
        by_id[row.id].append(row)
    kept = by_id.pop(None, [])
    dropped: list[Row] = []
    doubtful = 0
    for request_id, sharing in by_id.items():
        if len(sharing) > 1 and request_id and not _only_grows(request_id, sharing):
            requests, is_doubtful = sort_copies(request_id, sharing, _as_copy)
            doubtful += is_doubtful
            for copies in requests:
                copies.sort(key=_rank)
                kept.append(copies.pop())
                dropped += copies
        else:
            kept.append(sharing.pop())
            dropped += sharing
    return kept, dropped, doubtful


def _only_grows(request_id: str, copies: list[Row]) -> bool:
    """The usual case, which needs no ranking: a reply logged again as its output grew."""
    last = copies[-1]
    made, sent = last.visible + last.reasoning, last.fresh + last.read + last.write
    for row in copies[:-1]:
        if row.visible + row.reasoning >= made or row.fresh + row.read + row.write != sent:
            return False
    return last.rare is None and is_providers_own(request_id)


def _as_copy(row: Row) -> Copy:
    provisional = row.rare is not None and row.rare.provisional
    sent, model = row.fresh + row.read + row.write, row.kind[MODEL]
    return Copy(provisional, row.visible + row.reasoning, sent, row.time, model)


def _rank(row: Row) -> tuple[Any, ...]:
    """Ties go to the copy that says most, then to the earliest, and never by the files' order."""
    provisional = row.rare is not None and row.rare.provisional
    return (
        finality(provisional, row.fresh, row.read, row.write, row.visible, row.reasoning),
        row.kind[TELLING],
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
    seconds, sizes, exact = grain.seconds, grain.sizes, grain.by_cache_use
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
        key = (
            row.kind,
            slot,
            band,
            exact and not read,
            exact and not write,
            tuple(details) if details else (),
        )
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
