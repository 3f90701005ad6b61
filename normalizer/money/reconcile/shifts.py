"""Theories that the statement's days start at another hour than ours."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from decimal import Decimal
from functools import cache, partial

from normalizer.ledger.totals import ZERO
from normalizer.money.layers import Rates
from normalizer.money.reconcile.pairs import Pair, value
from normalizer.money.reconcile.routing import Lane, Origin, Routed
from normalizer.money.reconcile.theories import Deltas, Theory, summed

STEP = 1800  # seconds; India's day starts on a half hour
_SHIFTS = sorted(
    (shift for shift in range(-14 * 3600, 14 * 3600 + 1, STEP) if shift),
    key=lambda shift: (shift % 3600, abs(shift)),
)


def shift_theories(parts: Iterable[Routed], rates: Rates | None) -> list[Theory]:
    """`parts` are summed by half hours or finer. Only those near a day's end are ever priced."""
    lanes: dict[Lane | None, list[Routed]] = defaultdict(list)
    for part in sorted(parts, key=_time):
        lanes[part.lane].append(part)

    @cache
    def amount(lane: Lane, index: int, measure: str) -> Decimal:
        return value(lanes[lane][index].cell, measure, rates)[0] or ZERO

    def crossing(pair: Pair, edge: int, shift: int, sign: int) -> Iterator[tuple[Origin, Decimal]]:
        lane = lanes[pair.lane]
        first, last = sorted(bisect_left(lane, time, key=_time) for time in (edge, edge + shift))
        for index in range(first, last):
            yield lane[index].source, sign * amount(pair.lane, index, pair.measure)

    def change(shift: int, pair: Pair) -> Deltas:
        sign = 1 if shift > 0 else -1
        start, end = pair.slot
        return summed([*crossing(pair, end, shift, sign), *crossing(pair, start, shift, -sign)])

    return [
        Theory(
            "day-boundary-shifted",
            f"Day boundary shifted: the statement's days start {abs(shift) / 3600:g} h "
            + ("later" if shift > 0 else "earlier"),
            "neither",
            "Name the statement's time zone when you reconcile.",
            cache(partial(change, shift)),
            shift=shift,
        )
        for shift in _SHIFTS
    ]


def _time(part: Routed) -> int:
    return part.cell.time or 0
