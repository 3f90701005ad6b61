"""The ways to get a cell's cost wrong: each catalogued sum, and two ways to pick a wrong rate."""

from collections.abc import Callable

from msgspec import Struct
from msgspec.structs import replace

from normalizer.counting.mistakes import MISTAKES, Mistake
from normalizer.ledger.totals import Cell
from normalizer.record import Kind


class Miscount(Struct, frozen=True):
    code: str
    name: str
    fix: str
    invited: Callable[[Kind], bool]
    apply: Callable[[Cell], Cell]  # the cell as someone who makes the mistake would price it


def _wrong_sum(mistake: Mistake) -> Miscount:
    def apply(cell: Cell) -> Cell:
        shares = [replace(share, counts=mistake.miscount(share.counts)) for share in cell.shares]
        return replace(cell, shares=shares)

    return Miscount(
        mistake.code,
        mistake.name,
        mistake.fix,
        lambda kind: mistake.invited(kind.cache_inside, kind.reasoning_inside),
        apply,
    )


MISCOUNTS: tuple[Miscount, ...] = (
    *map(_wrong_sum, MISTAKES),
    Miscount(
        "tier-ignored",
        "Tier ignored",
        "Price batch, flex and priority requests at their own tier's rates.",
        lambda kind: kind.tier not in (None, "standard"),
        lambda cell: replace(cell, kind=replace(cell.kind, tier=None)),
    ),
    Miscount(
        "long-context-ignored",
        "Long-context threshold ignored",
        "Test each request's whole input, cache included, against the threshold. Above it, the "
        "higher rates apply to the whole request.",
        lambda kind: True,
        lambda cell: replace(cell, shares=[replace(share, size=0) for share in cell.shares]),
    ),
)
