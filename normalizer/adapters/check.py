"""Which mistakes account for all that an adapter returns, each with its smallest input."""

from collections.abc import Callable, Iterable, Mapping
from difflib import get_close_matches
from itertools import combinations, product
from math import inf
from numbers import Real
from typing import Any

from msgspec import Struct

from normalizer.adapters.cases import Case, Spelling, cases, counts_of, spellings
from normalizer.counting.mistakes import MISTAKES, REASONING, WRITE, Mistake
from normalizer.counting.writing import dialect_named
from normalizer.counting.wrong_sums import SIDES, field_names
from normalizer.counts import BUCKETS, Counts
from normalizer.formats.dialects.table import Dialect
from normalizer.record import Usage

Adapter = Callable[[dict[str, Any]], Any]
FIGURES = (*BUCKETS, "total_input", "total_output")
_MOST_AT_ONCE = 3
# These leave the totals right, so only a bucket shows them.
_UNSPLIT = (
    Mistake(
        "cache-writes-as-fresh",
        "Cache writes counted as fresh input",
        "Cache writes are counted as fresh input",
        "{write} has a rate of its own, so keep it apart.",
        "",
        "input",
        inside=None,
        extra=(WRITE,),
        lost=(WRITE,),
    ),
    Mistake(
        "reasoning-as-visible",
        "Reasoning counted as non-reasoning output",
        "Reasoning is counted as non-reasoning output",
        "Keep {reasoning} apart, or return total_output alone.",
        "",
        "output",
        inside=None,
        extra=(REASONING,),
        lost=(REASONING,),
    ),
)


class AdapterMistake(Struct, frozen=True):
    code: str
    message: str
    usage: dict[str, Any]  # the smallest input that shows it
    got: dict[str, int] = {}  # the figures that are wrong for that input
    expected: dict[str, int] = {}
    fix: str = ""


class AdapterError(Exception):
    """What an adapter did in place of answering, as the rest of a sentence."""


class _Answer(Struct):
    case: Case
    truth: Counts
    figures: dict[str, int] = {}
    failure: str = ""

    def wrong(self, names: Iterable[str], against: Counts | None = None) -> list[str]:
        counts = against or self.truth
        return [name for name in names if self.figures.get(name, 0) != getattr(counts, name)]


def check_adapter(adapter: Adapter, dialect: str) -> list[AdapterMistake]:
    """The mistakes that `adapter` makes on generated usage of a dialect. Empty if none.

    It takes a usage dict, and returns a mapping with any of the bucket names, `total_input` and
    `total_output`. Only those that it returns are checked.
    """
    return Trial(adapter, dialect_named(dialect)).mistakes()


class Trial:
    """One adapter's answers on every case."""

    def __init__(self, adapter: Adapter, dialect: Dialect) -> None:
        self.adapter, self.dialect = adapter, dialect
        every = cases(dialect)

        def faults(spell: Spelling) -> tuple[bool, int]:
            answer = _ask(adapter, spell, every[0])
            return bool(answer.failure), len(answer.wrong(FIGURES))

        self.spell = min(spellings(dialect), key=faults)
        self.answers = [_ask(adapter, self.spell, case) for case in every]
        # A figure that it leaves out only at times is 0 there.
        self.checked = [name for name in FIGURES if any(name in a.figures for a in self.answers)]

    def mistakes(self) -> list[AdapterMistake]:
        found: dict[str, AdapterMistake] = {}
        if failed := self._smallest(lambda answer: answer.failure):
            usage, omits = self.spell(failed.case), self.dialect.omits_zeros and self.checked
            fix = "This format leaves out a count that is 0." if omits else ""
            found["failed"] = AdapterMistake("adapter-failed", failed.failure, usage, fix=fix)
        for side, buckets in SIDES.items():
            groups = [[n for n in g if n in self.checked] for g in (buckets, [f"total_{side}"])]
            # The buckets and their total may be worked out apart, and so go wrong apart.
            whole = self._known(side, groups[0] + groups[1])
            for names in groups if whole is None else ():
                known = self._known(side, names)
                found = (self._unknown(side, names) if known is None else known) | found
            found |= whole or {}
        return list(found.values())

    def _known(self, side: str, names: list[str]) -> dict[str, AdapterMistake] | None:
        """The fewest mistakes of the catalogue that give these figures on every input."""
        answers = [answer for answer in self.answers if not answer.failure]
        rows = [row for row in (*_UNSPLIT, *MISTAKES) if row.side == side]
        # A count that it never returns apart is not counted twice, but left unsplit.
        rows.sort(key=lambda row: (not self._invites(row), not (row.extra and row.lost)))
        sets = (made for size in range(_MOST_AT_ONCE + 1) for made in combinations(rows, size))
        for made, floor in product(sets, (-inf, 0)):
            if all(not a.wrong(names, _miscounted(a.truth, made, floor)) for a in answers):
                wrong = [answer for answer in answers if answer.wrong(names)]
                return {row.code: self._named(row, wrong, names) for row in made}
        return None

    def _invites(self, row: Mistake) -> bool:
        return row.invited(*(role not in self.dialect.beside for role in ("read", "reasoning")))

    def _named(self, row: Mistake, wrong: list[_Answer], names: list[str]) -> AdapterMistake:
        answer = min(wrong, key=lambda one: row.miscount(one.truth).buckets == one.truth.buckets)
        fields = field_names(Usage(dialect=self.dialect.name, raw=self.spell(answer.case)))
        title, fix = (row.title, row.why) if self._invites(row) else (row.name, row.fix)
        return self._shown(
            row.code, title.format_map(fields), answer, names, fix.format_map(fields)
        )

    def _unknown(self, side: str, names: list[str]) -> dict[str, AdapterMistake]:
        answer = self._smallest(lambda one: not one.failure and one.wrong(names))
        assert answer
        message = f"The {side} is wrong, in a way that no known mistake explains"
        return {side: self._shown("wrong-count", message, answer, names)}

    def _shown(
        self, code: str, message: str, answer: _Answer, names: list[str], fix: str = ""
    ) -> AdapterMistake:
        got = {name: answer.figures.get(name, 0) for name in answer.wrong(names)}
        expected = {name: getattr(answer.truth, name) for name in got}
        return AdapterMistake(code, message, self.spell(answer.case), got, expected, fix)

    def _smallest(self, shows: Callable[[_Answer], object]) -> _Answer | None:
        """The first answer that shows it, with each size then bisected down."""
        if (best := next(filter(shows, self.answers), None)) is None:
            return None
        for role in reversed(best.case):
            least = size = int(role in ("input", "output"))
            while least < best.case[role]:
                answer = _ask(self.adapter, self.spell, best.case | {role: size})
                if answer.truth.total_input and shows(answer):
                    best = answer
                else:
                    least = size + 1
                size = (least + best.case[role]) // 2
        return best


def _ask(adapter: Adapter, spell: Spelling, case: Case) -> _Answer:
    answer = _Answer(case, counts_of(case))
    try:
        answer.figures = _figures_in(adapter(spell(case)))
    except AdapterError as error:
        answer.failure = f"It {error}"
    except (Exception, SystemExit) as error:
        answer.failure = f"It raises {error!r:.300}"
    return answer


def _figures_in(result: Any) -> dict[str, int]:
    figures = {}
    for name in FIGURES:
        if name not in (result if isinstance(result, Mapping) else dir(result)):
            keys = [*map(str, result)] if isinstance(result, Mapping) else []
            if close := get_close_matches(name, set(keys).difference(FIGURES), 1, 0.9):
                raise AdapterError(f"returns {close[0]}, which is not checked. Is it {name}?")
            continue
        value = result[name] if isinstance(result, Mapping) else getattr(result, name)
        value = 0 if value is None else value  # as when it reads a field that is never there
        if isinstance(value, bool) or not isinstance(value, Real) or value % 1:
            raise AdapterError(f"returns {value!r:.60} for {name}, which is not a whole number")
        figures[name] = round(float(value))
    if not figures:
        raise AdapterError(f"returns {result!r:.100}, with none of {', '.join(FIGURES)}")
    return figures


def _miscounted(truth: Counts, made: tuple[Mistake, ...], floor: float) -> Counts:
    """Each mistake is linear, so their errors add up."""
    columns = zip(truth.buckets, *(row.miscount(truth).buckets for row in made), strict=True)
    sums = [int(max(right + sum(n - right for n in wrong), floor)) for right, *wrong in columns]
    return Counts(*sums)  # type: ignore[arg-type]
