"""Which section and model of a statement each part of a log belongs to."""

from collections.abc import Iterable, Iterator

from msgspec import Struct
from msgspec.structs import replace

from normalizer.counts import SEARCHES, Counts
from normalizer.ledger.totals import ZERO, Cell, Share
from normalizer.money.reconcile.sections import Section
from normalizer.money.statements.lines import CALLS
from normalizer.money.statements.names import match_model

Origin = tuple[str | None, str | None]  # a provider and a model


class Lane(Struct, frozen=True):
    """The rows of one model, or of all unnamed models, in one section."""

    section: Section
    model: str | None


class Routed(Struct):
    """One model's share of a cell, as a cell of its own."""

    cell: Cell
    lane: Lane | None  # None: the statement is not for this provider
    source: Origin


def route(
    cells: list[Cell], sections: list[Section]
) -> tuple[dict[Origin, Lane | None], list[str]]:
    """Each source's lane, and notes on the matches that were not exact."""
    sources = list(dict.fromkeys((c.kind.provider, s.model) for c in cells for s in c.shares))
    lanes: dict[Origin, Lane | None] = {}
    notes = []
    for provider, model in sources:
        section = _section_of(provider, model, sources, sections)
        if section is None:
            lanes[provider, model] = None
            continue
        named = match_model(model, section.models)
        lanes[provider, model] = Lane(section, named or (None if section.has_rest else model))
        if named and named != model:
            notes.append(f"The log's {model} is compared with the statement's {named}.")
        if section.provider not in (None, provider):
            notes.append(
                f"{model or 'A model'} has {provider or 'no provider'} in the log, and is compared "
                f"with the statement's rows for {section.provider}."
            )
    return lanes, notes


def parts(cells: Iterable[Cell], lanes: dict[Origin, Lane | None]) -> Iterator[Routed]:
    for cell in cells:
        for index, share in enumerate(cell.shares):
            lane = lanes.get((cell.kind.provider, share.model))
            own = cell
            if len(cell.shares) > 1:
                own = replace(cell, shares=[share], requests=0 if index else cell.requests)
            if lane is None:
                yield Routed(own, None, (cell.kind.provider, share.model))
                continue
            provider = lane.section.provider or cell.kind.provider
            if CALLS in lane.section.models and any(n in share.counts.details for n in SEARCHES):
                own, calls = _without_calls(own, share)
                yield Routed(calls, Lane(lane.section, CALLS), (provider, CALLS))
            yield Routed(own, lane, (provider, lane.model or share.model))


def _without_calls(cell: Cell, share: Share) -> tuple[Cell, Cell]:
    details = dict(share.counts.details)
    calls = {name: details.pop(name) for name in SEARCHES if name in details}
    return (
        replace(cell, shares=[replace(share, counts=replace(share.counts, details=details))]),
        replace(
            cell,
            requests=0,
            shares=[replace(share, counts=Counts(details=calls), stated=share.stated and ZERO)],
        ),
    )


def _section_of(
    provider: str | None, model: str | None, sources: list[Origin], sections: list[Section]
) -> Section | None:
    by_provider = {section.provider: section for section in sections}
    if provider and provider in by_provider:
        return by_provider[provider]
    # A cloud or a gateway bills for a model whose replies name its maker, or name nobody.
    naming = [
        section
        for section in sections
        if (named := match_model(model, section.models))
        and not (provider and section.provider and _uses(section, section.provider, sources, named))
    ]
    if len(naming) == 1:
        return naming[0]
    if general := by_provider.get(None):
        # Without a provider column, the models tell which providers the statement is for.
        used = any(_uses(general, p, sources) for p, _ in sources)
        if general.has_rest or not used or _uses(general, provider, sources):
            return general
    unclaimed = len(sections) == 1 and all(p != sections[0].provider for p, _ in sources)
    return sections[0] if provider is None and unclaimed and sections[0].has_rest else None


def _uses(section: Section, provider: str | None, sources: list[Origin], only: str = "") -> bool:
    """Whether the log has, from this provider, a model that the section names."""
    named = (match_model(model, section.models) for name, model in sources if name == provider)
    return only in named if only else any(named)
