"""OpenAI's and Anthropic's usage and cost reports. An API page and a dashboard CSV read alike."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from decimal import Decimal

from normalizer.counts import INPUT_BUCKETS
from normalizer.errors import InputError
from normalizer.money.statements.lines import CALLS, MONEY, Export, Figure, Interval
from normalizer.money.statements.names import is_charge, is_search, model_name, squash
from normalizer.money.statements.table import StatementTable, whole_span

_MEASURES = (*INPUT_BUCKETS, "output")  # neither vendor reports reasoning apart
_OPENAI_TIMES = ("start_time", "start_time_iso"), ("end_time", "end_time_iso")
_OPENAI_COUNTS = (
    "input_tokens",
    "input_cached_tokens",
    "input_cache_write_tokens",
    "output_tokens",
)
_MODALITY = re.compile(r"\s+\(?(text|audio|image|video)\b.*", re.I)
_ANTHROPIC_TIMES = ("starting_at", "usage_date_utc"), ("ending_at",)
_ANTHROPIC_COUNTS = (
    ("uncached_input_tokens", "usage_input_tokens_no_cache"),
    ("cache_read_input_tokens", "usage_input_tokens_cache_read"),
    ("cache_creation.ephemeral_5m_input_tokens", "usage_input_tokens_cache_write_5m"),
    ("cache_creation.ephemeral_1h_input_tokens", "usage_input_tokens_cache_write_1h"),
    ("output_tokens", "usage_output_tokens"),
)


def is_openai(columns: Collection[str]) -> bool:
    figures = {"amountvalue", "inputtokens"} & set(columns)
    empty = all(column.startswith(("starttime", "endtime")) for column in columns)
    return bool({"starttime", "starttimeiso"} & set(columns)) and (bool(figures) or empty)


def is_anthropic(columns: Collection[str]) -> bool:
    known = ("cost_usd", *_ANTHROPIC_COUNTS[0], *(["amount"] if "startingat" in columns else []))
    figures = any(squash(name) in columns for name in known)
    empty = set(columns) <= {"startingat", "endingat"}
    return bool({"startingat", "usagedateutc"} & set(columns)) and (figures or empty)


def read_openai(table: StatementTable) -> Export:
    spans = _spans(table, _OPENAI_TIMES, table.find("amount_value"), _OPENAI_COUNTS)
    report = Export(table.name, [], whole_span(spans), "openai", is_own=True)
    if table.find("amount_value"):
        report.currency = table.currency("amount_value", "amount_currency") or "USD"
        rows = zip(spans, table.texts("line_item"), table.amounts("amount_value"), strict=True)
        for span, item, amount in rows:
            if amount is not None:
                model, charge = _line_item(item)
                report.lines.append(Figure(span, "openai", model, MONEY, amount, charge))
        return report
    product = next(filter(None, table.texts("object")), "")
    report.product = "" if "completions" in product else product
    rows_of_counts = zip(*map(table.counts, _OPENAI_COUNTS), strict=True)
    for line, span, model, counts in zip(
        table.rows, spans, table.texts("model"), rows_of_counts, strict=True
    ):
        if counts[0] is not None:
            whole, read, write, output = (count or Decimal(0) for count in counts)
            if read + write > whole:
                raise InputError(
                    f"{table.name}, line {line}: input_tokens ({whole:,}) is less than the cache "
                    f"counts that it holds ({read + write:,})."
                )
            _add_tokens(report, span, model, (whole - read - write, read, write, output))
    return report


def read_anthropic(table: StatementTable) -> Export:
    column = table.find("cost_usd", "amount")
    spans = _spans(table, _ANTHROPIC_TIMES, column, (n for ns in _ANTHROPIC_COUNTS for n in ns))
    report = Export(table.name, [], whole_span(spans), "anthropic", is_own=True)
    models = table.texts("model", "model_version")
    _refuse_overlapping_groups(table, spans, models)
    if column:
        report.currency = table.currency(column, "currency") or "USD"
        scale = -2 if column == "amount" else 0  # the API counts cents
        rows = zip(spans, models, table.texts("cost_type"), table.amounts(column), strict=True)
        for span, name, kind, amount in rows:
            if amount is not None:
                model, charge = _cost_type(name, kind)
                line = Figure(span, "anthropic", model, MONEY, amount.scaleb(scale), charge)
                report.lines.append(line)
        return report
    rows_of_counts = zip(*(table.counts(*names) for names in _ANTHROPIC_COUNTS), strict=True)
    for span, name, counts in zip(spans, models, rows_of_counts, strict=True):
        if counts[0] is not None:
            fresh, read, short, long, output = (count or Decimal(0) for count in counts)
            _add_tokens(report, span, name, (fresh, read, short + long, output))
    return report


def _refuse_overlapping_groups(
    table: StatementTable, spans: list[Interval], models: list[str]
) -> None:
    """Anthropic repeats a user's whole usage under each of their groups, and no row shows it."""
    groups: dict[tuple[Interval, str], set[str]] = defaultdict(set)
    for span, model, group in zip(spans, models, table.texts("rbac_group_id"), strict=True):
        groups[span, model].update(filter(None, [group]))
    if any(len(named) > 1 for named in groups.values()):
        raise InputError(
            f"{table.name} is grouped by rbac_group_id. A user in several groups is counted in "
            "each, so the rows overlap and cannot be added. Export it without that grouping."
        )


def _spans(
    table: StatementTable,
    times: tuple[tuple[str, ...], tuple[str, ...]],
    amount: str | None,
    counts: Iterable[str],
) -> list[Interval]:
    table.drop_sums(times[0], amount, () if amount else filter(table.find, counts))
    if not table.rows:
        raise InputError(f"{table.name} has no rows.")
    return table.spans(*times)


def _add_tokens(report: Export, span: Interval, model: str, counts: tuple[Decimal, ...]) -> None:
    for measure, count in zip(_MEASURES, counts, strict=True):
        report.lines.append(Figure(span, report.provider, model_name(model), measure, count))


def _line_item(item: str) -> tuple[str | None, str | None]:
    """The model in `batch | gpt-realtime audio, cached input`, or else what the charge is for."""
    name = item.partition(",")[0].rpartition("|")[2].strip()
    if is_search(name) or ("," not in item and is_search(item.partition("|")[0])):
        return CALLS, None
    return (None, item) if is_charge(name) else (model_name(_MODALITY.sub("", name)), None)


def _cost_type(model: str, kind: str) -> tuple[str | None, str | None]:
    if is_search(kind):
        return CALLS, None
    if squash(kind) in ("", "token", "tokens"):
        return model_name(model), None
    return None, kind.replace("_", " ")
