"""Which counts sit beside their headline. Keys suggest a reading; the stated total decides."""

from collections.abc import Iterable
from itertools import combinations
from typing import Any, Literal

from msgspec import Struct

from normalizer.counting.gather import leaves_of
from normalizer.findings import Finding, equation, finding
from normalizer.formats.dialects.table import MOVABLE, Dialect, Field
from normalizer.formats.dialects.words import is_a_remainder, is_additive_name
from normalizer.formats.providers import declared

Position = Literal["inside", "beside"]
Beside = tuple[str, ...]  # the roles that are beside their headline count

_ON_INPUT = ("read", "write", "tool_use", "input_audio")
_ON_OUTPUT = ("reasoning", "output_audio")
_QUESTIONS = {"cache": ("read", "write"), "reasoning": ("reasoning",)}
_HEADLINES = {"cache": "input", "reasoning": "output"}
_NAMED = _QUESTIONS | {"cache": ("read", "write", "write_short", "cache_write_1h")}
# What emitters have been seen to move. Reads never move without the writes.
_MOVES = (("read", "write"), *((role,) for role in MOVABLE if role != "read"))


class Choice(Struct, frozen=True):
    """The user's word on what the text cannot decide. It never overrules a stated total."""

    cache: Position | None = None
    reasoning: Position | None = None


class Stated(Struct):
    """One usage object, read by its table."""

    dialect: Dialect
    usage: dict[str, Any]
    found: dict[str, Any]
    problems: list[Finding]

    @property
    def by_words(self) -> dict[str, Field]:
        """The roles that no table gave."""
        return self.found.get("by_words", {})  # type: ignore[no-any-return]

    @property
    def has_own_cache(self) -> bool:
        return any(role in self.found and role not in self.by_words for role in ("read", "write"))

    def name(self, *roles: str) -> str:
        """What the object itself calls these roles."""
        names = names_in(self.usage, self.dialect)
        stated = [role for role in roles if self.found.get(role)] or roles[:1]
        return " and ".join(names.get(role, f"the {role} count") for role in stated)

    def sum_of(self, roles: Iterable[str]) -> int:
        found = self.found
        return sum([found[role] for role in roles if role in found])


def names_in(usage: dict[str, Any], dialect: Dialect) -> dict[str, str]:
    """The path of each role in this object, or else in its table."""
    names: dict[str, str] = {field.role: field.path for field in reversed(dialect.fields)}
    leaves = leaves_of(usage, dialect)
    leaves.sort(key=lambda leaf: (not leaf.value, bool(leaf.field and leaf.field.by_words)))
    return names | {leaf.field.role: leaf.path for leaf in reversed(leaves) if leaf.field}


def place(stated: Stated, provider: str | None, choice: Choice) -> Beside:
    dialect = stated.dialect
    usual = dialect.beside_for.get(provider or "")
    questions = dialect.unsettled if usual is None else ()
    if usual is None:
        usual = dialect.beside
    for question, roles in _QUESTIONS.items() if "by_words" in stated.found else ():
        if position := _by_names(stated, question):
            usual = tuple(role for role in usual if role not in roles)
            usual = _moved(usual, roles) if position == "beside" else usual
            questions = tuple(other for other in questions if other != question)
        elif (
            not stated.by_words.keys().isdisjoint(_NAMED[question])
            and question not in questions
            and not (question == "cache" and stated.has_own_cache)
        ):
            questions += (question,) * (provider not in dialect.beside_for)
    if not _meets_total(stated, usual):
        usual = _reading_by_total(stated, usual)
    for question in questions:
        usual = _answer(stated, usual, question, getattr(choice, question), provider)
    if "read" not in usual and "write" not in usual and _is_too_large(stated):
        # Others use the same flat names for a cache that is on top.
        return _on_top(stated, usual, "cache", "unusual-reading")
    return usual


def _by_names(stated: Stated, question: str) -> Position | None:
    """What names that no table has say: a nested part is inside, and a remainder shows which."""
    found, roles, headline = stated.found, _QUESTIONS[question], _HEADLINES[question]
    if (field := stated.by_words.get(headline)) and is_a_remainder(field.path):
        return "beside"
    if (rest := found.get(f"rest_of_{headline}")) is not None:
        if found[headline] - rest in (stated.sum_of(roles), stated.sum_of(roles[:1])):
            return "inside"
        if found[headline] == rest:
            return "beside"
        message = f"{stated.name(headline)}, less its {question}, is not the rest that is stated."
        gap = found[headline] - stated.sum_of(roles) - rest
        arithmetic = f"{equation(found[headline], -stated.sum_of(roles))} ≠ {rest:,}"
        stated.problems.append(finding("copies-differ", message, arithmetic, abs(gap)))
    fields = [field for role in roles if (field := stated.by_words.get(role))]
    return "inside" if fields and all(field.inside for field in fields) else None


def _is_too_large(stated: Stated) -> bool:
    """Whether the cache exceeds the input, and no nesting or vendor says that it is inside."""
    if not stated.dialect.loosely_named or "input" not in stated.found:
        return False
    cache = _QUESTIONS["cache"]
    return stated.sum_of(cache) > stated.found["input"] and "." not in stated.name(*cache)


def _on_top(stated: Stated, inside: Beside, question: str, code: str) -> Beside:
    roles, headline = _QUESTIONS[question], _HEADLINES[question]
    whole, part = stated.found.get(headline, 0), stated.sum_of(roles)
    message = (
        f"{stated.name(*roles)} cannot be inside {stated.name(headline)}, which is smaller, so it "
        "is counted on top."
    )
    stated.problems.append(finding(code, message, f"{part:,} > {whole:,}", part))
    return _moved(inside, roles)


def gap_in_total(stated: Stated, reading: Beside) -> int:
    """How much the stated total holds beyond what this reading accounts for."""
    if _meets_total(stated, reading):
        return 0
    total: int = stated.found["total"]
    return total - stated.sum_of(("input", "output", *reading))


def _meets_total(stated: Stated, reading: Beside) -> bool:
    found = stated.found
    if "total" not in found:
        return True
    rest = found["total"] - found.get("input", 0) - found.get("output", 0)
    if rest == stated.sum_of(reading):
        return True
    omitted = stated.dialect.total_may_omit
    read, sent = stated.by_words.get("read"), stated.by_words.get("input")
    if (
        (read and is_additive_name(read.path))
        or (sent and is_a_remainder(sent.path))
        or ("read" in reading and _is_too_large(stated))
    ):
        omitted = (*omitted, "read", "write")
    return bool(omitted) and rest == stated.sum_of(set(reading).difference(omitted))


def _possible(stated: Stated, reading: Beside, roles: tuple[str, ...]) -> bool:
    """Whether those of `roles` that this reading puts inside a headline fit in it."""
    inside = [role for role in roles if role not in reading]
    return all(
        stated.sum_of(role for role in inside if role in side) <= stated.found.get(headline, 0)
        for headline, side in (("input", _ON_INPUT), ("output", _ON_OUTPUT))
    )


def _moved(reading: Beside, roles: Iterable[str]) -> Beside:
    beside = set(reading).symmetric_difference(roles)
    return tuple(role for role in MOVABLE if role in beside)


def _reading_by_total(stated: Stated, usual: Beside) -> Beside:
    """The one other reading that meets the total. With none, or several, the usual one stands."""
    found = stated.found
    rest = found["total"] - stated.sum_of(("input", "output"))
    moves = [move for move in _MOVES if stated.sum_of(move)]
    fitting: dict[tuple[str, ...], Beside] = {}
    for size in range(1, len(moves) + 1):
        for chosen in combinations(moves, size):
            roles = tuple(dict.fromkeys(role for move in chosen for role in move))
            reading = _moved(usual, roles)
            if stated.sum_of(reading) == rest and _possible(stated, reading, roles):
                fitting.setdefault(
                    tuple(sorted(role for role in roles if found.get(role))), reading
                )
    if len(fitting) != 1:
        return usual
    [(moved, reading)] = fitting.items()
    outward = all(role in reading for role in moved)
    message = (
        f"The stated total adds up only with {stated.name(*moved)} "
        f"{'on top of' if outward else 'inside'} the headline count, which is not this format's "
        "usual reading. We follow the total."
    )
    arithmetic = equation(*(found.get(role, 0) for role in ("input", "output", *reading)))
    # A larger total proves that tokens exist. A smaller one may just have left them out.
    code = "settled-by-total" if outward else "unusual-reading"
    stated.problems.append(finding(code, message, arithmetic, stated.sum_of(moved)))
    return reading


def _answer(
    stated: Stated, reading: Beside, question: str, chosen: Position | None, provider: str | None
) -> Beside:
    """Settle whether the cache, or the reasoning, is beside, where the keys leave that open."""
    roles = _QUESTIONS[question]
    inside = tuple(role for role in reading if role not in roles)
    beside = _moved(inside, roles)
    is_beside = roles[0] in reading
    if is_beside and "total" not in stated.found:
        return reading
    if not (stated.sum_of(roles) and _meets_total(stated, inside) and _meets_total(stated, beside)):
        return reading
    headline = _HEADLINES[question]
    whole, part = stated.found.get(headline, 0), stated.sum_of(roles)
    if part > whole:
        return beside if is_beside else _on_top(stated, inside, question, "settled-by-size")
    if chosen:
        return beside if chosen == "beside" else inside
    if question == "cache" and stated.found.get(stated.dialect.inside_with):
        return inside
    key = stated.dialect.signature
    may_be_passed_on = key and key not in stated.usage and declared(provider).cache_beside
    if may_be_passed_on or not stated.dialect.conventional:  # else a note says it, on demand
        taken = "on top, as its name says" if is_beside else "inside, as most providers have it"
        message, arithmetic = both_readings(question, stated.name(headline), whole, part, taken)
        stated.problems.append(finding(f"{question}-undecided", message, arithmetic, part))
    return reading


def both_readings(
    question: str, headline: str, whole: int, part: int, taken: str
) -> tuple[str, str]:
    """A message, and the arithmetic of each reading."""
    side = _HEADLINES[question]
    message = (
        f"Nothing here proves whether {headline} holds the {question}. We take it as {taken}. "
        "If your source differs, choose the other reading."
    )
    return message, f"inside: {side} = {whole:,}; beside: {side} = {equation(whole, part)}"
