"""The record of one request. It holds no money of ours: cost is computed on reading."""

from datetime import datetime
from decimal import Decimal
from typing import Any, Literal

from msgspec import Struct

from normalizer.counts import Counts
from normalizer.findings import Finding, by_level

# Where a tag lay, unless that was under `tags`, `labels` or `metadata`.
TagPlace = Literal["top", "nested"]


class Part(Counts):
    """One model's share of a request that bills several."""

    model: str | None = None


class Usage(Counts):
    """One request, on the common basis. The buckets count all of its parts."""

    dialect: str = ""
    provider: str | None = None
    model: str | None = None
    request_id: str | None = None
    timestamp: datetime | None = None
    date_only: bool = False  # only the day was logged, so `timestamp` is that date's UTC midnight
    service_tier: str | None = None
    region: str | None = None
    tags: dict[str, str] = {}
    parts: tuple[Part, ...] = ()
    raw: dict[str, Any] = {}
    siblings: dict[str, Any] = {}  # counts that the provider sends next to the usage object
    beside: tuple[str, ...] = ()  # the roles that were read as outside their headline count
    summed: bool = False  # a run of several calls, not a single one
    clamped: dict[str, int] = {}  # what each bucket that was set to 0 came to
    headline: Counts | None = None  # what the top level says, where it leaves passes out
    problems: list[Finding] = []  # the findings that counting made
    served_model: str | None = None  # as the reply names it
    other_id: str | None = None  # a further id, by which another log may know the request
    source: str | None = None  # None: a reply, or a user's own wrapper
    stated_cost: Decimal | None = None  # the source's own figure
    is_charge: bool = False  # that figure is the biller's, and no middleman's estimate
    tag_places: dict[str, TagPlace] = {}  # they decide which tags may be saved
    requests: int = 1  # how many calls a total covers, where its source says so
    snapshots: tuple[Counts, ...] = ()  # each time that a pasted stream or log stated this request

    @property
    def findings(self) -> list[Finding]:
        """Errors, then warnings, then the sums that would get these counts wrong."""
        # The notes are mostly prose, so they are written only when somebody asks for them.
        from normalizer.counting.wrong_sums import notes

        return by_level(self.problems) + notes(self)

    def to_dict(self) -> dict[str, Any]:
        """The saved record, ready for `json.dumps`."""
        from normalizer.stored import as_dict

        return as_dict(self)

    def to_dialect(self, name: str) -> dict[str, Any]:
        """The same buckets, as the usage object or the span attributes of that dialect."""
        from normalizer.counting.writing import in_dialect

        return in_dialect(self, name)

    @property
    def kind(self) -> "Kind":
        """Without its tags."""
        models = tuple(part.model for part in self.parts) or (self.model,)
        terms = self.provider, self.dialect, models, self.service_tier, self.region
        served = None if self.served_model == models[0] else self.served_model
        return Kind(*terms, (), self.cache_inside, self.reasoning_inside, self.summed, served)

    @property
    def cache_inside(self) -> bool:
        return "read" not in self.beside

    @property
    def reasoning_inside(self) -> bool:
        return "reasoning" not in self.beside


class Kind(Struct, frozen=True):
    """What requests must have in common to be summed."""

    provider: str | None = None
    dialect: str = ""
    models: tuple[str | None, ...] = (None,)  # one for each part; the request's own comes first
    tier: str | None = None  # None: not reported, which is priced as standard
    region: str | None = None  # None: global or not reported
    tags: tuple[tuple[str, str], ...] = ()
    cache_inside: bool = False  # the provider's input count holds the cache counts
    reasoning_inside: bool = False  # the provider's output count holds the reasoning
    summed: bool = False  # each record is a run of several calls, so its size says nothing
    served: str | None = None  # the reply's name for the first model, if that is another
    local_time: bool = False  # its time has no offset, and is taken as UTC
