"""A log's records, each request once. They wait in a temporary file until all copies are known."""

import os
import tempfile
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import count

import msgspec

from normalizer.errors import LogWarning
from normalizer.ledger.log import Log
from normalizer.ledger.rows import Tags
from normalizer.ledger.runners import Runner
from normalizer.ledger.scan import Scanner
from normalizer.ledger.tally import final_rows
from normalizer.ledger.totals import Grain, Totals
from normalizer.reading.files import Span, find_files
from normalizer.record import Usage

_encode = msgspec.json.Encoder(enc_hook=str).encode
_decode = msgspec.json.Decoder(Usage).decode


@contextmanager
def records_of(files: list[Span]) -> Iterator[tuple[Iterator[Usage], Totals]]:
    with tempfile.TemporaryFile() as spool:
        serials = count()

        def keep(record: Usage) -> int:
            spool.write(_encode(record) + b"\n")
            return next(serials)

        scanner, log = Scanner(Tags(), keep), Log(Runner())
        for _ in scanner.read(files):
            pass
        log.keep([(files, scanner.piece, scanner.summary)] if files else [], files)
        is_final = bytearray(next(serials))
        for rows, _, _ in final_rows(log.partitions()):
            for row in rows:
                if row.rare and row.rare.serial is not None:
                    is_final[row.rare.serial] = True
        spool.seek(0)
        records = (_decode(line) for line, final in zip(spool, is_final, strict=True) if final)
        yield records, log.totals(Grain())


def read_records(paths: Iterable[str | os.PathLike[str]]) -> Iterator[Usage]:
    with records_of(find_files(paths)) as (records, totals):
        for flag in totals.flags:
            if flag.level == "error" or (flag.code == "skipped-file" and flag.level == "warning"):
                places = ", ".join(map(str, flag.places))
                warnings.warn(
                    f"{flag.message} ({flag.count:,}: {places})", LogWarning, stacklevel=2
                )
        yield from records
