"""Dropped files, as entries of the workspace's list."""

from datetime import tzinfo
from itertools import count

from msgspec.structs import replace

from normalizer.reading.files import Span
from normalizer.views.page.dropped import contents, require_unchanged
from normalizer.views.page.open_log import OpenLog
from normalizer.views.page.workspace import Loaded, Role

MOST_LOOSE_FILES = 8  # more than this, dropped together, are listed as one
_START = 4_096
_FILES = 1 << 24  # each entry has this many numbers for its files
_numbers = count(1)


def _holds(old: Loaded, new: Loaded) -> bool:
    files = {(name.rpartition("/")[2], *start) for name, start in old.starts.items()}
    return all((name.rpartition("/")[2], *start) in files for name, start in new.starts.items())


def read_again(entry: Loaded, zone: tzinfo | None) -> Loaded:
    files = [replace(file, zone=zone) for file in entry.log.files] if entry.log else []
    require_unchanged(files)
    number = next(_numbers)
    return replace(entry, log=OpenLog(files, number * _FILES), number=number)


def entries_of(
    role: Role, files: list[Span], present: list[Loaded], doubts: list[str]
) -> list[Loaded]:
    """A log's folder is one entry. No two get one name, so a line opens in the right file."""
    is_log = role in ("log", "later")
    groups: dict[str, list[Span]] = {}
    for file in files:
        top, slash, _ = file.name.partition("/") if is_log else (file.name, "", "")
        groups.setdefault(top + slash, []).append(file)
    if is_log and len(groups) > MOST_LOOSE_FILES:
        groups = {f"{files[0].name} and {len(files) - 1:,} more": files}
    entries = []
    for name, own in groups.items():
        starts = {file.name: (file.size, contents(file, _START)[1]) for file in own}
        entry = Loaded(role, name, starts, number=next(_numbers))
        others = [one for one in present if not entry.continues(one)]
        if holder := next((one for one in others if one.role == role and _holds(one, entry)), None):
            doubts.append(f"{name} is not added, since it is already loaded in {holder.name}.")
            continue
        if any(one.role == role and one.name == name for one in others):
            doubts.append(
                f"Another {name} is loaded, and both count. Remove it if this one replaces it."
            )
        taken = {one.name for one in others} | {
            f.name for one in others if one.log for f in one.log.files
        }
        marks = (f"({n}) " * (n > 1) for n in count(1))
        mark = next(m for m in marks if taken.isdisjoint(m + n for n in (name, *starts)))
        entry.name, own = mark + name, [replace(file, name=mark + file.name) for file in own]
        if is_log:
            entry.log = OpenLog(own, entry.number * _FILES)
        else:
            entry.text = contents(own[0])
        entries.append(entry)
    return entries
