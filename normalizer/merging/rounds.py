"""The rounds in their order, and by what an entry is filed for each, so that its copies meet."""

from zlib import crc32

from normalizer.counts import summed
from normalizer.merging.copies import Merge
from normalizer.merging.entries import Entry
from normalizer.merging.families import by_family
from normalizer.merging.ids import Namer, is_proof
from normalizer.merging.lookalikes import by_size
from normalizer.merging.proofs import by_id
from normalizer.merging.totals import Held, by_totals, hold_back

# Only one partition is unpacked at a time, which is what keeps memory low.
PARTITIONS = 64
FAMILY, ID, SIZE = range(0, 3 * PARTITIONS, PARTITIONS)  # where each round's shelves start


def shelf_of(trace: str | None, id_: str | None, namer: Namer, prompt: int) -> int:
    """The first round that an entry needs, and its partition there."""
    # Not hash(): that differs between processes.
    if trace:
        return FAMILY + crc32(trace.encode()) % PARTITIONS
    if id_ and is_proof(id_, namer):
        return ID + crc32(id_.encode()) % PARTITIONS
    return SIZE + prompt % 1_009 % PARTITIONS  # sizes are often multiples of 64


def merged(entries: list[Entry], merge: Merge) -> list[Entry]:
    """All rounds at once, for entries that fit in memory."""
    entries = [e for e in entries if not e.family] + by_family(
        [e for e in entries if e.family], merge
    )
    by_id([e for e in entries if e.id and is_proof(e.id, merge.forms[e.form].namer)], merge)
    held = Held()
    calls = hold_back(by_size(merge.standing(entries), merge), merge, held)
    held.others = summed(calls)
    return calls + by_totals(held, merge)
