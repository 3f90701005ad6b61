"""The little that is kept of each request: packed, and filed by id so that copies meet."""

from hashlib import blake2b
from zlib import crc32

import msgspec
from msgspec import Struct

from normalizer.containers.request import Kin, Request
from normalizer.counts import Counts
from normalizer.ledger.totals import Kind
from normalizer.record import Usage

# Only one partition is unpacked at a time, which is what keeps memory low.
PARTITIONS = 64
# In a kind's mark: how much a copy tells (a special tier counts most, then any tags); its model.
TELLING, MODEL = slice(0, 1), slice(1, 4)


class Rare(Struct, array_like=True, omit_defaults=True, gc=False):
    """What most requests do not have."""

    provisional: bool = False
    problems: tuple[tuple[str, int], ...] = ()  # each one's key and tokens
    parts: tuple[Counts, ...] = ()
    serial: int | None = None  # its place among the records, when those are being kept


class Row(Struct, array_like=True, omit_defaults=True, gc=False):
    id: str | None
    kind: bytes
    time: int | None  # negated where only the day is known
    fresh: int
    read: int
    write: int
    visible: int
    reasoning: int
    details: dict[str, int] | None = None
    rare: Rare | None = None

    @property
    def counts(self) -> Counts:
        buckets = self.fresh, self.read, self.write, self.visible, self.reasoning
        return Counts(*buckets, self.details or {})


Relative = tuple[Kin, Row | None]  # a member of a family that may repeat itself

pack = msgspec.msgpack.encode
unpack_rows = msgspec.msgpack.Decoder(list[Row]).decode
unpack_relatives = msgspec.msgpack.Decoder(list[Relative]).decode


def partition_of(key: str) -> int:
    # Not hash(): that differs between processes.
    return crc32(key.encode()) % PARTITIONS


class Kinds(dict[bytes, Kind]):
    """Kinds by a mark that every process works out alike."""

    def mark(self, kind: Kind, is_tagged: bool) -> bytes:
        """Copies are ranked without their kinds, so the mark starts with what that needs."""
        telling = 2 * (kind.tier not in (None, "standard")) + is_tagged
        mark = bytes([telling]) + _digest(kind.models[0], 3) + _digest(kind, 10)
        self[mark] = kind
        return mark


def _digest(value: object, size: int) -> bytes:
    return blake2b(pack(value), digest_size=size).digest()


class Tags(Struct, frozen=True):
    """Which tags to keep: just the named ones, or all but those."""

    names: frozenset[str] = frozenset()
    all_but: bool = False

    def __contains__(self, name: str) -> bool:
        return (name in self.names) != self.all_but


def kind_of(record: Usage, tags: Tags) -> Kind:
    return Kind(
        record.provider,
        record.dialect,
        tuple(part.model for part in record.parts) or (record.model,),
        record.service_tier,
        record.region,
        tuple(sorted(tag for tag in record.tags.items() if tag[0] in tags)),
        record.cache_inside,
        record.reasoning_inside,
        record.summed,
    )


def row_of(record: Usage, request: Request, kind: bytes, serial: int | None) -> Row:
    time = int(record.timestamp.timestamp()) if record.timestamp else None
    time = -time if time and record.date_only else time
    row = Row(record.request_id, kind, time, *record.buckets, record.details or None)
    if request.provisional or record.problems or record.parts or serial is not None:
        problems = {problem.key: problem.tokens for problem in record.problems}
        parts = tuple(Counts(*part.buckets, part.details) for part in record.parts)
        row.rare = Rare(request.provisional, tuple(problems.items()), parts, serial)
    return row
