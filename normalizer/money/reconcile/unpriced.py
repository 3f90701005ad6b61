"""Whether the requests that have no rate can be all that a row's gap is."""

from collections import Counter, defaultdict
from math import hypot

from normalizer.money.pricing import charges
from normalizer.money.reconcile.pairs import Pair
from normalizer.money.reconcile.routing import Lane

_SPARE_ROWS = 2  # beyond those that the unknown rates use up
_NOISE = 1e-9


def closed_by_unpriced(pairs: list[Pair]) -> list[Pair]:
    """Rows with nothing priced, and partly priced rows that one set of missing rates closes."""
    found = [pair for pair in pairs if pair.is_open and pair.ours is None]
    lanes: dict[Lane, list[Pair]] = defaultdict(list)
    for pair in pairs:
        if pair.unpriced and pair.two_sided and not pair.cause:
            lanes[pair.lane].append(pair)
    for rows in lanes.values():
        if all(pair.gap >= -pair.tolerance for pair in rows):
            found += [pair for pair in _least_squares(rows) if pair.is_open]
    return found


def _least_squares(rows: list[Pair]) -> list[Pair]:
    """Fit the gaps to the unpriced counts. A row that alone decides a rate is not confirmed."""
    counts = [_counts(pair) for pair in rows]
    basis: list[list[float]] = []
    for key in dict.fromkeys(key for count in counts for key in count):
        column = [float(count[key]) for count in counts]
        rest = _remainder(column, basis)
        if (length := hypot(*rest)) > _NOISE * hypot(*column):
            basis.append([x / length for x in rest])
    missed = hypot(*_remainder([float(pair.gap) for pair in rows], basis))
    allowed = hypot(*(float(pair.tolerance) for pair in rows))
    # Gaps of a few cents would fit any counts.
    telling = hypot(*(float(pair.gap) for pair in rows)) > 10 * allowed
    if len(rows) < len(basis) + _SPARE_ROWS or missed > allowed or not telling:
        return []
    return [pair for i, pair in enumerate(rows) if sum(b[i] ** 2 for b in basis) < 1 - _NOISE]


def _counts(pair: Pair) -> Counter[object]:
    """What the row's unpriced requests used, by each rate that could apply."""
    counts: Counter[object] = Counter()
    for part, _ in pair.unpriced:
        share, kind = part.cell.shares[0], part.cell.kind
        for _, column, count in charges(share.counts):
            rate = "output" if column == "reasoning" else column
            counts[share.model, kind.tier or "standard", kind.region, rate] += count
    return counts


def _remainder(vector: list[float], basis: list[list[float]]) -> list[float]:
    for unit in basis:
        along = sum(x * y for x, y in zip(vector, unit, strict=True))
        vector = [x - along * y for x, y in zip(vector, unit, strict=True)]
    return vector
