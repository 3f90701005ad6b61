"""Generated months of requests, and bills for them that use none of the product's arithmetic."""

import random
from collections import defaultdict
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from decimal import ROUND_HALF_UP, Decimal

from normalizer.counts import BUCKETS, Counts
from normalizer.ledger.totals import Cell, Grain, Share, Totals
from normalizer.money.period import Period
from normalizer.money.reconcile.run import reconcile
from normalizer.money.statements.load import load_statement
from normalizer.record import Kind
from tests.money.cells import table

START = int(datetime(2026, 9, 1, tzinfo=UTC).timestamp())
# Invented: provider, then input, read, write, 1-hour write and output per million tokens.
MODELS = {
    "gpt-a": ("openai", "2.5", "0.25", "3.125", "5", "15"),
    "gpt-b": ("openai", "1.1", "0.55", "1.375", "2.2", "4.4"),
    "claude-a-4-5": ("anthropic", "3", "0.3", "3.75", "6", "15"),
    "claude-b-4-5": ("anthropic", "5", "0.5", "6.25", "10", "25"),
    "gemini-a": ("google", "1.25", "0.125", "1.25", "1.25", "10"),
}


def rates_for(models=MODELS):
    lines = ["model,tier,input,cache_read,cache_write,cache_write_1h,output,currency"]
    for model in models:
        for tier, divisor in (("", 1), ("batch", 2)):
            prices = (str(Decimal(rate) / divisor) for rate in MODELS[model][1:])
            lines.append(",".join((model, tier, *prices, "USD")))
    return table(*lines)


RATES = rates_for()


@dataclass(frozen=True)
class Request:
    time: int
    model: str
    fresh: int
    read: int = 0
    write: int = 0
    long: int = 0  # of the writes
    visible: int = 0
    reasoning: int = 0
    tier: str | None = None
    team: str = "search"
    copies: int = 0

    @property
    def provider(self):
        return MODELS[self.model][0]

    @property
    def counts(self):
        return self.fresh, self.read, self.write, self.visible, self.reasoning

    @property
    def cost(self):
        used = (
            self.fresh,
            self.read,
            self.write - self.long,
            self.long,
            self.visible + self.reasoning,
        )
        cost = sum(n * Decimal(rate) for n, rate in zip(used, MODELS[self.model][1:], strict=True))
        return cost / (2_000_000 if self.tier == "batch" else 1_000_000)

    def date(self, length=10):
        return datetime.fromtimestamp(self.time, UTC).isoformat()[:length]


def month(seed=1, days=30, each_day=30):
    draw = random.Random(seed)
    requests = []
    for index in range(days * each_day):
        model = list(MODELS)[index % len(MODELS)]
        write = draw.randrange(90_000) * model.startswith("claude")
        requests.append(
            Request(
                START + index // each_day * 86_400 + draw.randrange(86_400),
                model,
                *(draw.randrange(100_000, 300_000), draw.randrange(150_000)),
                *(write, draw.randrange(write + 1)),
                *(draw.randrange(30_000), draw.randrange(40_000)),
                draw.choice((None, None, "batch")),
                draw.choice(("search", "support", "ads")),
                draw.choice((0, 0, 1)),
            )
        )
    return requests


def cells_of(requests, seconds=86_400, tags=False, **kind):
    cells = {}
    for request in requests:
        own = Kind(
            **{"provider": request.provider} | kind,
            models=(request.model,),
            tier=request.tier,
            tags=(("team", request.team),) if tags else (),
            cache_inside=request.provider != "anthropic",
            reasoning_inside=request.provider != "google",
        )
        time = request.time // seconds * seconds
        cell = cells.setdefault(
            (own, time), Cell(own, time, 0, [Share(request.model, 0, Counts())])
        )
        cell.requests += 1
        details = {"cache_write_1h": request.long} if request.long else {}
        cell.shares[0].counts.add(Counts(*request.counts, details))
    return list(cells.values())


class Log:
    """Stands in for the ledger, and remembers the grains that it was asked for."""

    def __init__(self, requests, **kind):
        self.requests, self.kind, self.asked, self.sums = requests, kind, [], {}

    def tally(self, grain):
        self.asked.append(grain.seconds)
        if grain not in self.sums:
            copies = [request for request in self.requests if request.copies]
            sides = (cells_of(side, grain.seconds, **self.kind) for side in (self.requests, copies))
            self.sums[grain] = Totals(*sides)
        return self.sums[grain]

    def against(self, *texts, rates=RATES, period=None, skus=None):
        files = [(f"file{index}", text.encode()) for index, text in enumerate(texts)]
        statement = load_statement(files, skus and ("skus.csv", skus.encode()))
        kinds = {cell.kind for cell in self.tally(Grain()).cells}
        self.asked.clear()
        result = reconcile(self.tally, kinds, statement, rates, period or Period())
        for balance in filter(None, (result.total, result.tokens)):
            if balance.ours is not None:
                explained = sum(cause.amount for cause in balance.causes)
                assert balance.theirs - balance.ours == balance.gap
                assert balance.gap == explained + balance.unexplained
        return result


def sums(requests, by=("date", "provider", "model"), figure=lambda request: request.cost):
    """`month` in `by` stands for a date that is a month."""
    totals = defaultdict(Decimal)
    for request in requests:
        dates = {"date": request.date(), "month": request.date(7)}
        totals[tuple(dates.get(key) or getattr(request, key) for key in by)] += figure(request)
    return dict(totals)


def plain(amounts, by=("date", "provider", "model"), place="0.01"):
    lines = [",".join((*by, "amount")).replace("month", "date")]
    for keys, amount in amounts.items():
        lines.append(",".join((*keys, str(amount.quantize(Decimal(place), ROUND_HALF_UP)))))
    return "\n".join(lines) + "\n"


def plain_tokens(requests, amount=None):
    columns = [sums(requests, figure=lambda r, i=index: r.counts[i]) for index in range(5)]
    lines = ["date,provider,model," + ",".join(BUCKETS) + (",amount" if amount else "")]
    for keys in columns[0]:
        figures = [str(column[keys]) for column in columns]
        lines.append(",".join((*keys, *figures, *([f"{amount[keys]:.2f}"] if amount else []))))
    return "\n".join(lines) + "\n"


# What someone who makes each mistake would bill for one request.
PLANTS = {
    "cache-counted-twice": lambda r: [replace(r, fresh=r.fresh + r.read + r.write)],
    "cache-dropped": lambda r: [replace(r, read=0, write=0, long=0)],
    "cache-priced-as-input": lambda r: [
        replace(r, fresh=r.fresh + r.read + r.write, read=0, write=0, long=0)
    ],
    "reasoning-counted-twice": lambda r: [replace(r, visible=r.visible + r.reasoning)],
    "reasoning-dropped": lambda r: [replace(r, reasoning=0)],
    "long-writes-at-short-rate": lambda r: [replace(r, long=0)],
    "tier-ignored": lambda r: [replace(r, tier=None)],
    "duplicates-counted": lambda r: [r] * (1 + r.copies),
}


def planted(requests, code, where):
    """The requests as billed with the mistake on one provider or model, and what that adds."""
    billed = [
        wrong
        for request in requests
        for wrong in (
            PLANTS[code](request) if where in (request.provider, request.model) else [request]
        )
    ]
    return billed, total(billed) - total(requests)


def total(requests):
    return sum(request.cost for request in requests)


def causes(balance):
    return {(cause.code, cause.provider): cause.amount for cause in balance.causes}
