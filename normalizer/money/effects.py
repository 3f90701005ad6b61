"""Split a change in cost among the factors that it is the product of."""

from collections.abc import Iterator, Mapping
from decimal import Decimal, localcontext
from math import prod
from typing import Final

from msgspec import Struct, field

from normalizer.counts import BUCKETS, INPUT_BUCKETS
from normalizer.ledger.totals import ZERO
from normalizer.money.amounts import trim
from normalizer.money.pricing import COSTS

EFFECTS: Final = (
    "request volume",
    "input per request",
    "cache share",
    "output per request",
    "reasoning per request",
    "rates (model mix and price)",
)
VOLUME, INPUT, CACHE, OUTPUT, REASONING, RATES = EFFECTS
_PLACES = 10


class Segment(Struct):
    """The priced requests of one model, tier and region, on one side."""

    requests: Decimal = ZERO
    tokens: dict[str, Decimal] = field(default_factory=lambda: dict.fromkeys(BUCKETS, ZERO))
    costs: dict[str, Decimal] = field(default_factory=lambda: dict.fromkeys(COSTS, ZERO))

    def add(self, other: "Segment") -> None:
        self.requests += other.requests
        for bucket, count in other.tokens.items():
            self.tokens[bucket] += count
        for name, cost in other.costs.items():
            self.costs[name] += cost

    def scaled(self, factor: Decimal) -> "Segment":
        tokens = {bucket: count * factor for bucket, count in self.tokens.items()}
        costs = {name: cost * factor for name, cost in self.costs.items()}
        return Segment(self.requests * factor, tokens, costs)


Segments = Mapping[object, Segment]
_Ratio = tuple[Decimal, Decimal]  # before and after


def cost(side: Segments) -> Decimal:
    return trim(sum((part for segment in side.values() for part in segment.costs.values()), ZERO))


def split_change(before: Segments, after: Segments) -> dict[str, Decimal]:
    """Each factor's Shapley value. They add up exactly, and an unchanged factor's is exactly 0."""
    effects = dict.fromkeys(EFFECTS, ZERO)
    volume = [Decimal(sum(s.requests for s in side.values())) for side in (before, after)]
    if all(volume):
        with localcontext(prec=50):
            for old, new in _matched(before, after, (volume[0], volume[1])):
                for factors in _products(old, new, (volume[0], volume[1])):
                    for name, (start, end) in factors.items():
                        if start != end:
                            others = [ratio for other, ratio in factors.items() if other != name]
                            effects[name] += (end - start) * _mean_product(others)
    effects = {name: round(amount, _PLACES).normalize() + ZERO for name, amount in effects.items()}
    # The largest takes the rounding. With nothing on one side, volume takes the whole change.
    largest = max(effects, key=lambda name: abs(effects[name]))
    effects[largest] += cost(after) - cost(before) - sum(effects.values())
    return effects


def _matched(
    before: Segments, after: Segments, volume: _Ratio
) -> Iterator[tuple[Segment, Segment]]:
    """The share of traffic that stayed with each segment, and then all that moved between them."""
    left, arrived = Segment(), Segment()
    for key in {**before, **after}:
        old, new = before.get(key, Segment()), after.get(key, Segment())
        old_share, new_share = old.requests / volume[0], new.requests / volume[1]
        stayed = min(old_share, new_share)
        kept = [stayed / share if stayed else ZERO for share in (old_share, new_share)]
        yield old.scaled(kept[0]), new.scaled(kept[1])
        left.add(old.scaled(1 - kept[0]))
        arrived.add(new.scaled(1 - kept[1]))
    yield left, arrived


def _products(old: Segment, new: Segment, volume: _Ratio) -> Iterator[dict[str, _Ratio]]:
    """The factors of each part of a segment's cost."""
    requests = old.requests, new.requests
    mix = requests[0] / volume[0], requests[1] / volume[1]
    inputs = [sum((side.tokens[bucket] for bucket in INPUT_BUCKETS), ZERO) for side in (old, new)]
    for name in COSTS:
        units = (old.tokens[name], new.tokens[name]) if name in BUCKETS else requests
        rate = _ratio((old.costs[name], new.costs[name]), units)
        factors = {VOLUME: volume, RATES: (mix[0] * rate[0], mix[1] * rate[1])}
        if name in INPUT_BUCKETS:
            factors[INPUT] = _ratio((inputs[0], inputs[1]), requests)
            factors[CACHE] = _ratio(units, (inputs[0], inputs[1]))
        elif name in BUCKETS:
            factors[REASONING if name == "output_reasoning" else OUTPUT] = _ratio(units, requests)
        yield factors


def _ratio(top: _Ratio, bottom: _Ratio) -> _Ratio:
    """A ratio that one side does not have is taken as unchanged."""
    known = [one / other for one, other in zip(top, bottom, strict=True) if other]
    return (known[0], known[-1]) if known else (ZERO, ZERO)


def _mean_product(factors: list[_Ratio]) -> Decimal:
    """The product's mean as all factors move evenly from before to after.

    For a product this equals the mean over every order of changes. Simpson's rule is exact for
    the three factors, at most, that there are.
    """
    start, end = (prod((factor[side] for factor in factors), start=Decimal(1)) for side in (0, 1))
    return (start + 4 * prod((old + new) / 2 for old, new in factors) + end) / 6
