"""A log's records, each request once. They wait in a temporary file until all copies are known."""

import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

import msgspec
from msgspec import Struct

from normalizer.calls.entries import updated
from normalizer.calls.tags import TagChoice
from normalizer.ledger.log import Log
from normalizer.ledger.runners import Runner
from normalizer.ledger.totals import Grain, Totals
from normalizer.merging.entries import NO_TAGS, Entry, pack
from normalizer.reading.files import Span
from normalizer.record import TagPlace, Usage

_encode = msgspec.json.Encoder(enc_hook=str).encode
_decode = msgspec.json.Decoder(Usage).decode
_unpack = msgspec.msgpack.Decoder(Entry).decode


class Records(Struct):
    each: Iterator[Usage]
    totals: Totals
    tag_counts: Counter[str]  # how many lines have each tag
    places: dict[str, TagPlace]


@contextmanager
def records_of(files: list[Span], named: frozenset[str] = frozenset()) -> Iterator[Records]:
    """The tags that are `named` keep their text."""
    with tempfile.TemporaryFile() as spool:
        final: list[tuple[bytes, ...]] = []  # for each record, the entries that it came to
        places: dict[str, TagPlace] = {}
        tag_sets: dict[tuple[str, ...], int] = {}

        def keep(record: Usage) -> int:
            spool.write(_encode(record) + b"\n")
            final.append(())
            places.update(record.tag_places)
            names = tuple(record.tags)
            tag_sets[names] = tag_sets.get(names, 0) + 1
            return len(final) - 1

        def watch(entries: list[Entry]) -> None:
            for entry in entries:
                if entry.requests:
                    final[entry.serial] += (pack(entry),)
                entry.tags = NO_TAGS  # or each request might get a cell of its own

        log = Log(Runner(), TagChoice(all_but=True, named=named), keep)
        for _ in log.read(files):
            pass
        totals, counts = log.totals(Grain(), (), watch), Counter[str]()
        for names, count in tag_sets.items():
            counts.update(dict.fromkeys(names, count))
        spool.seek(0)
        each = (
            updated(_decode(line), _unpack(packed), log.summary.forms, places)
            for line, packs in zip(spool, final, strict=True)
            for packed in packs
        )
        yield Records(each, totals, counts, places)
