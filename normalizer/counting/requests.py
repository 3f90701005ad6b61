"""From a located request to its record."""

from normalizer.containers.envelope import Label, label_of
from normalizer.containers.request import Request, View
from normalizer.containers.tags import clean_tags
from normalizer.containers.times import moment_of
from normalizer.counting.buckets import settle, state
from normalizer.counting.passes import count_passes
from normalizer.counting.placing import Choice, Stated
from normalizer.findings import finding
from normalizer.formats.providers import provider_named, provider_of, speaks
from normalizer.record import Usage

_TIERS = {
    **dict.fromkeys(("default", "auto", "on_demand", "unspecified"), "standard"),
    **dict.fromkeys(("scale", "reserved", "provisioned_throughput"), "provisioned"),
    "traffic_type_unspecified": "standard",
    "fast": "priority",  # OpenAI's newer name for it; Anthropic's fast is a speed
}
_NO_REGION = ("global", "not_available", "")
NO_CHOICE = Choice()


def count(
    request: Request,
    provider: str | None = None,
    choice: Choice = NO_CHOICE,
    label: Label | None = None,
) -> Usage:
    """`provider` is the user's word, which the shape may contradict."""
    if request.stored:
        return request.stored
    label = label or label_of(request)
    named = provider_named(provider) if provider else None
    if len(request.views) == 1:
        record = _count_view(request.views[0], label, named, choice)
    else:
        record = _best([_count_view(view, label, named, choice) for view in request.views], request)
    record.problems += request.problems
    record.summed = record.summed or request.summed
    if label.request_id:
        record.request_id = str(label.request_id)
    if label.tags:
        record.tags = clean_tags(label.tags.items())
    if label.time is not None:
        try:
            record.timestamp, record.date_only = moment_of(label.time)
        except ValueError as error:
            record.problems.append(finding("unreadable-time", str(error)))
    return record


def _count_view(view: View, label: Label, named: str | None, choice: Choice) -> Usage:
    dialect = view.dialect
    provider = label.provider or provider_of(dialect, label.model)
    stated = state(view.usage | view.siblings if view.siblings else view.usage, dialect)
    if named and named != provider:
        if speaks(named, dialect):
            provider = named
        else:
            message = (
                f"You named {named}, but these are the keys of {dialect.title}. They are read by "
                "their keys."
            )
            stated.problems.append(finding("provider-mismatch", message))
    record = settle(stated, provider, choice)
    record.dialect, record.provider, record.model = dialect.name, provider, label.model
    record.raw, record.siblings = view.usage, view.siblings
    record.summed = record.summed or dialect.summed
    found = stated.found
    if found.get("passes"):
        record.model = count_passes(record, stated, label.model)
    if dialect.loses:
        _report_loss(record, stated)
    if tier := label.forced_tier or found.get("tier") or label.tier:
        tier = str(tier).lower().rpartition(".")[2]
        record.service_tier = _TIERS.get(tier) or tier.removeprefix("on_demand_")
    if found.get("speed") == "fast":
        record.service_tier = "fast"
    if (region := found.get("region")) and region not in _NO_REGION:
        record.region = str(region)
    return record


def _report_loss(record: Usage, stated: Stated) -> None:
    lost = stated.dialect.loses.get(record.provider or "")
    if lost and lost not in stated.found and not (lost == "reasoning" and record.output_reasoning):
        what = "cache writes" if lost == "write" else "thoughts"
        message = (
            f"{stated.dialect.title} keeps this provider's {what} out of its usage object. "
            "Include providerMetadata, or use the provider's own reply."
        )
        record.problems.append(finding("lower-bound", message))


def _best(records: list[Usage], request: Request) -> Usage:
    """Of several statements of one request, the one that tells most. Never their sum."""

    def worth(index: int) -> tuple[int, ...]:
        record, dialect = records[index], request.views[index].dialect
        return (
            bool(record.total),
            not any(problem.level == "error" for problem in record.problems),
            dialect.summed,
            record.total_output,
            sum(map(bool, record.buckets)),
            not dialect.framework,
            len(record.details),
            record.total_input,
        )

    best = records[max(range(len(records)), key=worth)]
    for other in records:
        best.service_tier = best.service_tier or other.service_tier
        explained = best.summed or request.summed or best.headline or other.details.get("unmetered")
        if other.total_input and other.total != best.total and not explained:
            message = "This request is stated twice, with other counts. The fuller one is used."
            arithmetic = f"{best.total:,} ≠ {other.total:,}"
            difference = abs(best.total - other.total)
            best.problems.append(finding("copies-differ", message, arithmetic, difference))
            break
    return best
