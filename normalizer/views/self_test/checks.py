"""Run the self-test through the same code that fills the page's table."""

import json
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from msgspec import Struct

from normalizer.counting.views import NO_CHOICE
from normalizer.counts import BUCKETS, summed
from normalizer.errors import InputError
from normalizer.formats.dialects.registry import DIALECTS
from normalizer.pastes.explain import explanations
from normalizer.pastes.paste import read_paste
from normalizer.views.answer import Answer, answer
from normalizer.views.document import Document, Table
from normalizer.views.examples import all_examples
from normalizer.views.self_test.cases import BAD_INPUTS, SHOWN, TRIGGERS

CONTROL = "Positive control, written to fail: an adapter that only renames OpenAI's fields"


class Check(Struct):
    name: str
    expected: str
    got: str

    @property
    def holds(self) -> bool:
        return self.expected == self.got

    @property
    def is_as_planned(self) -> bool:
        if self.name == CONTROL:
            return not self.holds and not self.got.startswith("crashed")
        return self.holds

    @property
    def result(self) -> str:
        if self.name == CONTROL:
            return "failed, as it must" if self.is_as_planned else "DID NOT FAIL"
        return "passed" if self.holds else "FAILED"


def checks() -> Iterator[Check]:
    for name, expected, run in _plan():
        try:
            got = run()
        except Exception as error:  # a crash is a failed check, not the end of the run
            got = f"crashed: {error!r}"
        yield Check(name, expected, got)


def has_passed(done: list[Check]) -> bool:
    return any(check.name == CONTROL for check in done) and all(c.is_as_planned for c in done)


def self_test_document(done: list[Check], *, every: bool) -> Document:
    failed = [check for check in done if not check.is_as_planned]
    headline = (
        f"Self-test passed: {len(done) - 1} checks hold, and the control failed as it must."
        if has_passed(done)
        else f"Self-test FAILED: {len(failed)} of {len(done)} checks. Do not trust these answers."
    )
    rows = [[c.name, c.expected, c.got, c.result] for c in (done if every else failed)]
    table = Table("", ["Check", "Expected", "Got", "Result"], rows)
    return Document("Self-test", headline, [], [table] if rows else [], has_passed(done))


def _plan() -> Iterator[tuple[str, str, Callable[[], str]]]:
    for group, examples in all_examples().items():
        for example in examples:
            yield (
                f"{group}: {example.title}",
                _table(*example.buckets),
                partial(_rows, example.data),
            )
    for dialect in DIALECTS.values():
        yield f"Detects {dialect.title}", dialect.name, partial(_dialect, dialect.examples[0].data)
    for code, (trigger, near_miss) in TRIGGERS.items():
        yield f"{code}, on its trigger", "fires", partial(_fires, code, trigger)
        yield f"{code}, on a near miss", "silent", partial(_fires, code, near_miss)
    for code, (data, shown) in SHOWN.items():
        yield f"Explains {shown}", code, partial(_causes, data, shown)
        yield f"Does not explain {shown + 1}", "nothing", partial(_causes, data, shown + 1)
    four_terms = {"promptTokenCount": 100, "toolUsePromptTokenCount": 20, "totalTokenCount": 127}
    four_terms |= {"candidatesTokenCount": 3, "thoughtsTokenCount": 4}
    yield "Gemini's total is four terms", _table(120, 0, 0, 3, 4), partial(_rows, four_terms)
    written = {"input_tokens": "120", "output_tokens": 120.0}
    yield 'Reads "120" and 120.0 as 120', _table(120, 0, 0, 120, 0), partial(_rows, written)
    for name, (text, words) in BAD_INPUTS.items():
        yield f"Refuses {name}", f"refused: {words}", partial(_refusal, text, words)
    summing = _table(820, 1_640, 2_460, 3_280, 4_100)
    yield "A log, with each line twice", f"40 requests, most by the fast path: {summing}", _log
    yield "A right statement", "agrees", partial(_reconciled, "92.00")
    yield "A statement with the cache twice", "cache-counted-twice", partial(_reconciled, "212.00")
    yield "A statement with an arbitrary gap", "unexplained", partial(_reconciled, "117.43")
    renamed = _table(12_000, 8_000, 2_500, 1_500, 900)
    yield CONTROL, renamed, partial(_rows, DIALECTS["openai-chat"].examples[0].data)


def _table(*buckets: int) -> str:
    sent, made = sum(buckets[:3]), sum(buckets[3:])
    return _figures([*buckets, sent, made, sent + made])


def _figures(figures: list[int]) -> str:
    return "{:,} / {:,} / {:,} / {:,} / {:,}; {:,} in + {:,} out = {:,}".format(*figures)


def _text(data: Any) -> str:
    return data if isinstance(data, str) else json.dumps(data)


def _answer(data: Any, provider: str | None = None) -> Answer:
    return answer(read_paste(_text(data), provider), NO_CHOICE)


def _rows(data: Any) -> str:
    shown = {row.key: row.tokens for row in _answer(data).rows}
    return _figures([shown[key] for key in (*BUCKETS, "input", "output", "total")])


def _dialect(data: Any) -> str:
    return read_paste(_text(data)).records[0].dialect


def _fires(code: str, data: Any) -> str:
    found = _answer(data, "openai" if code == "provider-mismatch" else None)
    codes = {finding.code for finding in found.findings} | {w.code for w in found.wrong_sums}
    return "fires" if code in codes else "silent"


def _causes(data: Any, shown: int) -> str:
    causes = explanations(read_paste(_text(data)), shown)
    return ", ".join(cause.code for cause in causes) or "nothing"


def _refusal(text: str, words: str) -> str:
    try:
        return f"accepted: {_rows(text)}"
    except InputError as error:
        return f"refused: {words if words in str(error) else error}"


def _log() -> str:
    """Call n has n fresh tokens, 2n read and 3n written, and makes 4n and 5n. n runs to 40."""
    from normalizer.calls.tags import TagChoice
    from normalizer.ledger.log import Log
    from normalizer.ledger.runners import Runner
    from normalizer.ledger.totals import Grain
    from normalizer.reading.files import find_files

    def line(n: int) -> str:
        usage = {"prompt_tokens": 6 * n, "completion_tokens": 9 * n, "total_tokens": 15 * n}
        details = {
            "prompt_tokens_details": {"cached_tokens": 2 * n, "cache_write_tokens": 3 * n},
            "completion_tokens_details": {"reasoning_tokens": 5 * n},
        }
        return json.dumps({"id": f"chatcmpl-test{n}", "usage": usage | details}) + "\n"

    log = Log(Runner(), TagChoice(frozenset({"self-test"})))
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "log.jsonl").write_text("".join(2 * line(n) for n in range(1, 41)))
        for _ in log.read(find_files([folder])):
            pass
    totals = log.totals(Grain())
    counts = summed(share.counts for cell in totals.cells for share in cell.shares)
    way = "fast" if log.summary.planned > 40 else "ordinary"
    return f"{totals.lines.requests} requests, most by the {way} path: {_table(*counts.buckets)}"


def _reconciled(amount: str) -> str:
    """In millions: 20 fresh at 2, 50 read at 0.2, 10 written at 2.2 and 2 out at 10 come to 92."""
    from normalizer.ledger.totals import Cell, Share, Totals
    from normalizer.money.layers import Rates
    from normalizer.money.period import Period
    from normalizer.money.rate_sheet import read_rate_sheet
    from normalizer.money.reconcile.run import reconcile
    from normalizer.money.statements.load import load_statement

    cache = {"cached_tokens": 50_000_000, "cache_write_tokens": 10_000_000}
    usage = {
        "prompt_tokens": 80_000_000,
        "completion_tokens": 2_000_000,
        "prompt_tokens_details": cache,
    }
    [record] = read_paste(json.dumps({"model": "gpt-x", "usage": usage})).records
    first_of_september = 1_788_220_800
    cell = Cell(
        record.kind,
        first_of_september,
        1,
        [Share("gpt-x", 0, record)],
    )
    table = "model,input,cache_read,cache_write,output\ngpt-x,2,0.2,2.2,10"
    rates = Rates([read_rate_sheet(table, "rates")])
    statement = load_statement([("statement", f"date,amount\n2026-09,{amount}")])
    found = reconcile(lambda grain: Totals([cell]), [cell.kind], statement, rates, Period())
    causes = ", ".join(cause.code for cause in found.total.causes)
    return "agrees" if found.agrees else causes or "unexplained"
