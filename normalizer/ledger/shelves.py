"""Entries, packed and filed so that the copies of a request meet."""

from collections.abc import Iterable

import msgspec

from normalizer.merging.entries import Entry, Forms, pack
from normalizer.merging.rounds import PARTITIONS, SIZE, shelf_of

Packs = list[list[bytes]]  # for each shelf
DROPPED = SIZE + PARTITIONS  # after the rounds' shelves, those for what an early round dropped
SHELVES = DROPPED + PARTITIONS
_LIST = b"\xdd"  # in MessagePack, followed by the number of items
_unpack = msgspec.msgpack.Decoder(list[Entry]).decode


class Shelves:
    def __init__(self, forms: Forms) -> None:
        self.forms = forms
        self.packs: Packs = [[] for _ in range(SHELVES)]
        self.loose: list[list[bytes]] = [[] for _ in range(SHELVES)]  # each entry packed alone

    def file(self, entry: Entry) -> None:
        trace, namer = entry.family and entry.family[0], self.forms[entry.form].namer
        self.loose[shelf_of(trace, entry.id, namer, entry.prompt)].append(pack(entry))

    def packed(self) -> Packs:
        for packs, entries in zip(self.packs, self.loose, strict=True):
            if entries:
                packs.append(b"".join([_LIST, len(entries).to_bytes(4), *entries]))
                entries.clear()
        return self.packs


def unpacked(packs: Iterable[bytes]) -> list[Entry]:
    entries: list[Entry] = []
    for packed in packs:
        entries += _unpack(packed)
    return entries
