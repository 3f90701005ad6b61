"""The tags that sort a log into a few groups, such as its teams, when the user names none."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from normalizer.calls.tags import EVERY_TAG
from normalizer.ledger.log import Log
from normalizer.ledger.runners import Runner
from normalizer.ledger.totals import Grain, Totals
from normalizer.money.period import KEYS
from normalizer.privacy import may_be_shown, saved_tags
from normalizer.reading.files import Span
from normalizer.record import Usage

MOST_LABELS, MOST_GROUPS = 6, 50
_SAMPLE_REQUESTS, _SAMPLE_BYTES = 1_000, 4 << 20


def likely_labels(files: list[Span]) -> list[str]:
    """Judged from the start of a log, since to keep a tag such as an id would fill the memory."""
    seen: list[Mapping[str, str]] = []

    def keep(record: Usage) -> int:
        seen.append(saved_tags(record))
        return len(seen)

    for done in Log(Runner(), EVERY_TAG, keep).read(files):
        if len(seen) > _SAMPLE_REQUESTS or done > _SAMPLE_BYTES:
            break
    values = _values(tags.items() for tags in seen)
    few = [name for name in values if len(values[name]) <= min(MOST_GROUPS, (len(seen) + 1) // 2)]
    # A tag with one value so far may get more, but is the first to give way.
    return sorted(few, key=lambda name: (len(values[name]) < 2, len(values[name])))[
        : 2 * MOST_LABELS
    ]


def totals_by_label(logs: list[Log], grains: list[Grain]) -> dict[str, list[Totals]]:
    """Each log's totals by each label that was read, those with the fewest groups first."""
    both = list(zip(logs, grains, strict=True))
    kinds = {cell.kind for log, grain in both for cell in log.totals(grain).cells}
    values = _values(kind.tags for kind in kinds)
    # Requests without the tag are a group too.
    bare = {name for kind in kinds for name in values.keys() - dict(kind.tags)}
    groups = sorted((len(values[name]) + (name in bare), name) for name in values)
    few = [name for count, name in groups if 1 < count <= MOST_GROUPS]
    labels = [name for name in few if all(map(may_be_shown, values[name]))][:MOST_LABELS]
    return {name: [log.totals(grain, [name]) for log, grain in both] for name in labels}


def _values(tag_sets: Iterable[Iterable[tuple[str, str]]]) -> dict[str, set[str]]:
    values: dict[str, set[str]] = defaultdict(set)
    for tags in tag_sets:
        for name, value in tags:
            if name not in KEYS:
                values[name].add(value)
    return values
