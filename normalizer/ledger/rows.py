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
TELLING_SHIFT = 62


class Rare(Struct, array_like=True, omit_defaults=True, gc=False):
    """What most requests do not have."""

    provisional: bool = False
    problems: tuple[tuple[str, int], ...] = ()  # each one's key and tokens
    parts: tuple[Counts, ...] = ()
    serial: int | None = None  # its place among the records, when those are being kept


class Row(Struct, array_like=True, omit_defaults=True, gc=False):
    id: str | None
    kind: int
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


class Kinds(dict[int, Kind]):
    """Kinds by a number that every process works out alike."""

    def number(self, kind: Kind, is_tagged: bool) -> int:
        """Its top bits say how much a copy tells: a special tier counts most, then any tags."""
        telling = 2 * (kind.tier not in (None, "standard")) + is_tagged
        digest = int.from_bytes(blake2b(pack(kind), digest_size=8).digest())
        number = telling << TELLING_SHIFT | digest >> 2
        self[number] = kind
        return number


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


def row_of(record: Usage, request: Request, kind: int, serial: int | None) -> Row:
    time = int(record.timestamp.timestamp()) if record.timestamp else None
    time = -time if time and record.date_only else time
    row = Row(record.request_id, kind, time, *record.buckets, record.details or None)
    if request.provisional or record.problems or record.parts or serial is not None:
        problems = {problem.key: problem.tokens for problem in record.problems}
        parts = tuple(Counts(*part.buckets, part.details) for part in record.parts)
        row.rare = Rare(request.provisional, tuple(problems.items()), parts, serial)
    return row
