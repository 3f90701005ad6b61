"""The usage events that Cursor's dashboard exports as CSV."""

from normalizer.formats.sources.source import Facts, Line, Source

# Despite its heading, the first is the write alone: the four add up to the total.
_WRITE, _FRESH = "input_(w%2F_cache_write)", "input_(w%2Fo_cache_write)"
_COUNTS = {
    "input_fresh": _FRESH,
    "input_cache_read": "cache_read",
    "input_cache_write": _WRITE,
    "output_visible": "output_tokens",
    "total": "total_tokens",
}
_BILLED_BY: tuple[tuple[str, Facts], ...] = (
    ("kind=User%20API%20Key", {}),
    ("", {"provider": "=cursor"}),
)

CURSOR = Source(
    name="cursor",
    title="Cursor's usage events",
    agent="cursor",
    checked="exports in public repositories",
    signs=(f"{_WRITE} {_FRESH}", "date kind model max_mode"),
    facts={
        "id": "date+model+total_tokens",  # exports overlap
        "time": "date",
        "model": "model",
        "session": "cloud_agent_id",
        "cost": "cost",
    },
    tags="*",
    lines=(
        Line("nothing", "kind=Errored,%20No%20Charge|Errored,%20Not%20Charged"),
        Line("nothing", "kind=Aborted,%20Not%20Charged"),
        # A row covers all the calls of one prompt.
        *(
            Line("sum", when, counts=_COUNTS, dialect="buckets", facts=by)
            for when, by in _BILLED_BY
        ),
    ),
)
