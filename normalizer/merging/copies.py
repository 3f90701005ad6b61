"""What the copies of one request come to. No order of files or choice of tags changes that."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from normalizer.counts import summed
from normalizer.formats.providers import maker_of
from normalizer.merging.entries import (
    Entry,
    Forms,
    grouped,
    in_order,
    pack_tags,
    sides,
    unpack_tags,
)
from normalizer.merging.ids import is_proof

Lineage = dict[str, str]  # each session that goes on from another, and the first of its line


def _fullness(entry: Entry) -> tuple[int, ...]:
    details, problems = entry.details, entry.problems
    splits = entry.input_cache_read, entry.input_cache_write, entry.output_reasoning
    return *splits, len(details), sum(details.values()), -len(problems or ())


class Merge:
    """The state of one merge: all that it has dropped, and in favour of what."""

    def __init__(self, forms: Forms, lineage: Lineage) -> None:
        self.forms, self.lineage = forms, lineage
        self.dropped: list[Entry] = []
        self.winners: dict[int, Entry | None] = {}  # by the `id()` of each dropped entry

    def drop(self, entries: Iterable[Entry], winner: Entry | None = None) -> None:
        for entry in entries:
            self.dropped.append(entry)
            self.winners[id(entry)] = winner

    def standing(self, entries: list[Entry]) -> list[Entry]:
        gone = self.winners
        return [entry for entry in entries if id(entry) not in gone] if gone else entries

    def root(self, entry: Entry) -> str | None:
        return entry.session and self.lineage.get(entry.session, entry.session)

    def join(self, copies: list[Entry]) -> Entry:
        """Keep the copy that tells most, with whatever only the others know."""
        first = copies[0]
        if not copies[1:]:
            return first
        if self.forms[first.form].combine == "sum":
            self._add_chunks(copies)
        forms = self.forms
        copies = sorted(copies, key=self._rank, reverse=True)
        best, *others = copies
        # Of those that agree with it, a replay may split the counts more finely.
        for other in others if forms[others[-1].form].meaning == "replay" else ():
            if sides(other) == sides(best) and _fullness(other) > _fullness(best):
                best, others = other, [copy for copy in copies if copy is not other]
        form = forms[best.form]
        if (
            form.meaning == "snapshot"
            and not form.source
            and any(o.total and o.buckets != best.buckets for o in others)
        ):
            best.warn("cut-off", 0)
        for other in others:
            if other.form != best.form:
                self.inherit(best, other)
            if other.id != best.id or other.link != best.link:
                self._pool_ids(best, other)
            if other.stated and other.stated != best.stated and sides(other) == sides(best):
                best.stated = max(other.stated, best.stated or other.stated)
            best.session = best.session or other.session
            if other.time and other.time > 0 and not 0 < (best.time or 0) <= other.time:
                best.time = other.time
            best.time = best.time or other.time
        if len({copy.tags for copy in copies}) > 1:
            self.pool_tags(best, copies)
            # Only the user's own tags can conflict: a program's differ by design, as in a fork.
            own = [
                c
                for c in copies
                if not forms[c.form].channel and forms[c.form].source in ("", "records")
            ]
            names = Counter(name for name, _ in {t for c in own for t in unpack_tags(c.tags)})
            for name in (name for name, values in names.items() if values > 1):
                best.warn(f"tags-differ {name}", best.total)
        self.drop(others, best)
        return best

    def _pool_ids(self, entry: Entry, other: Entry) -> None:
        theirs = self.forms[other.form].namer
        is_proved = entry.id and is_proof(entry.id, self.forms[entry.form].namer)
        if other.id and not is_proved and (not entry.id or is_proof(other.id, theirs)):
            entry.id, entry.link = other.id, other.link or entry.id
            self.forms.change(entry, namer=theirs)
        entry.link = entry.link or other.link

    def inherit(self, entry: Entry, other: Entry) -> None:
        mine, theirs = self.forms[entry.form].kind, self.forms[other.form].kind
        if mine == theirs:
            return
        models = mine.models if mine.models[0] or entry.parts else theirs.models[:1]
        is_special = mine.tier not in (None, "standard")
        self.forms.change(
            entry,
            models=models,
            served=mine.served or theirs.served,
            provider=mine.provider or theirs.provider or maker_of(models[0]),
            tier=mine.tier if is_special else theirs.tier or mine.tier,
            region=mine.region or theirs.region,
        )

    def pool_tags(self, entry: Entry, copies: list[Entry]) -> None:
        """Each tag comes from the best copy that has it."""
        pooled: dict[str, str] = {}
        for equals in grouped(copies, self._rank):
            for name, value in sorted(tag for copy in equals for tag in unpack_tags(copy.tags)):
                pooled.setdefault(name, value)
        entry.tags = pack_tags(pooled.items())

    def _rank(self, entry: Entry) -> tuple[Any, ...]:
        meaning, (sent, made) = self.forms[entry.form].meaning, sides(entry)
        standing = bool(sent or made), meaning != "snapshot", meaning != "replay", made, sent
        return standing, _fullness(entry), -abs(entry.time or 1e12), entry.form

    def _add_chunks(self, copies: list[Entry]) -> None:
        """Each file has all of a stream's differences, and perhaps their sum as well."""
        for chunks in grouped(sorted(copies, key=in_order), lambda entry: entry.file):
            sizes = [chunk.buckets for chunk in chunks]
            # If it was logged again, the list is its own start several times over.
            again = next(
                n
                for n in range(1, len(sizes) + 1)
                if sizes[n:] == sizes[:-n] and not len(sizes) % n
            )
            opening = [chunk for chunk in chunks[:again] if chunk.total_input] or chunks[:1]
            first, *more = opening
            if more and all(chunk.total_input == first.total_input for chunk in more):
                continue  # chunks that each repeat the prompt are running totals
            if (whole := summed(chunks[:again])).total != 2 * opening[-1].total or not more:
                first.take(whole)
