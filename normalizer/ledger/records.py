"""A log's records, each request once. They wait in a temporary file until all copies are known."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

import msgspec

from normalizer.calls.entries import updated
from normalizer.calls.tags import EVERY_TAG
from normalizer.ledger.log import Log
from normalizer.ledger.runners import Runner
from normalizer.ledger.shelves import unpacked
from normalizer.ledger.totals import Grain, Totals
from normalizer.merging.entries import NO_TAGS, Entry, pack
from normalizer.reading.files import Span
from normalizer.record import Usage

_encode = msgspec.json.Encoder(enc_hook=str).encode
_decode = msgspec.json.Decoder(Usage).decode


@contextmanager
def records_of(files: list[Span]) -> Iterator[tuple[Iterator[Usage], Totals]]:
    with tempfile.TemporaryFile() as spool:
        final: list[tuple[bytes, ...]] = []  # for each record, the entries that it came to

        def keep(record: Usage) -> int:
            spool.write(_encode(record) + b"\n")
            final.append(())
            return len(final) - 1

        def watch(entries: list[Entry]) -> None:
            for entry in entries:
                final[entry.serial] += (pack([entry]),) * bool(entry.requests)
                entry.tags = NO_TAGS  # or each request might get a cell of its own

        log = Log(Runner(), EVERY_TAG, keep)
        for _ in log.read(files):
            pass
        totals = log.totals(Grain(), (), watch)
        spool.seek(0)
        records = (
            updated(_decode(line), entry, log.summary.forms)
            for line, packs in zip(spool, final, strict=True)
            for entry in unpacked(packs)
        )
        yield records, totals
