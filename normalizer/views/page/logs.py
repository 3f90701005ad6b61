"""What the page does with dropped files."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from normalizer.containers.tables import read_table
from normalizer.errors import InputError
from normalizer.ledger.totals import Grain
from normalizer.money.period import KEYS
from normalizer.money.rate_sheet import load_rates, read_rates
from normalizer.reading.entries import read_blocks
from normalizer.reading.files import Chunks, Span
from normalizer.reading.paste import MAX_CHARACTERS
from normalizer.views import sample_month
from normalizer.views.formats import csv_lines
from normalizer.views.html import render, standalone
from normalizer.views.page.desk import Desk, OpenLog, dropped, purpose_of, read_in_steps
from normalizer.views.page.messages import Ask, Download, Reply
from normalizer.views.page.rate_grid import NAME, Grid
from normalizer.views.page.sections import SECTIONS, section_html

_desk = Desk()
_waiting: dict[str, list[Span]] = {}  # dropped files by their purpose, until the log is read
_opened: list[OpenLog] = []
_FRESH_FORM = dict.fromkeys(("since", "until", "date", "split", "amount", "shown"), "")


def drop(ask: Ask) -> Reply:
    """`value` says what the files are. Without it, each is taken for what it looks like."""
    _waiting.clear()
    for file in dropped(ask.folder):
        _waiting.setdefault(ask.value or purpose_of(file), []).append(file)
    if not _waiting:
        raise InputError("No file was dropped.")
    if files := _waiting.get("log") or _waiting.get("later"):
        _opened.clear()
        _desk.reading = read_in_steps(files, _opened)
        return Reply(progress=0, then="logs.step")
    if _desk.log is None:
        raise InputError("Those are rates or a statement. Drop a log with them, or before them.")
    return _take_files(ask, {})


def example(ask: Ask) -> Reply:
    ask.folder = tempfile.mkdtemp()
    for name, text in sample_month.sample_files().items():
        Path(ask.folder, name).write_text(text, "utf-8")
    reply = drop(ask)
    _waiting["example"] = []
    return reply


def step(ask: Ask) -> Reply:
    global _desk
    if _desk.reading is None:
        return Reply()
    try:
        return Reply(progress=next(_desk.reading), then="logs.step")
    except StopIteration:
        _desk.reading = None
    except InputError as error:
        # An older log's figures must not stay beside a message about the new one.
        _desk = Desk()
        regions = {"answer": render("refusal.html", message=str(error)), "log-report": ""}
        return Reply(regions, shows={"back": False}, view="paste")
    if "later" in _waiting:
        _desk.later = _opened.pop()
        return _take_files(ask, {"split": ""})
    _desk = Desk(_opened.pop(), is_example="example" in _waiting)
    by = "team" if _desk.log and "team" in _desk.log.tags else "model"
    values = _FRESH_FORM | {"by": by, "then_by": "", "compare_by": by, "allocate_by": by}
    if _desk.is_example:
        values |= {"split": sample_month.SPLIT, "amount": "1000", "zone": "UTC"}
    return _take_files(ask, values)


def cancel(ask: Ask) -> Reply:
    _desk.reading = None
    return Reply(say="Cancelled. Nothing of those files is shown.")


def _take_files(ask: Ask, values: dict[str, str]) -> Reply:
    """Take in the dropped rates and statements, and draw everything anew."""
    if _desk.log is None:
        return Reply()
    ask.form |= values
    known = _desk.grid.rows + _desk.grid.others
    if not known and not _desk.is_example and (remembered := ask.form.get("remembered")):
        known = read_rates(remembered, NAME).table or []
    problem = ""
    try:
        for file in _waiting.get("rates", ()):
            rates = load_rates(Path(file.path).read_bytes(), file.name)
            _desk.rate_file = None if rates.table is not None else rates
            models = {row["model"] for row in rates.table or ()}
            known = (rates.table or []) + [row for row in known if row["model"] not in models]
    except InputError as error:
        problem = str(error)
    if "statement" in _waiting:
        _desk.statements = [(f.name, Path(f.path).read_bytes()) for f in _waiting["statement"]]
    for file in _waiting.get("skus", ()):
        _desk.skus = file.name, Path(file.path).read_bytes()
    totals = _desk.log.log.totals(Grain(), ())
    totals.cells += _desk.later.log.totals(Grain(), ()).cells if _desk.later else []
    _desk.grid = Grid.drawn_up(known, totals)
    reply = _drawn(ask, with_grid=True, problem=problem)
    keys = [*KEYS, *(tag for tag in _desk.log.tags if tag not in KEYS)]
    for name in ("by", "then_by", "compare_by", "allocate_by"):
        blank = name in ("then_by", "compare_by")
        reply.regions[name] = render("options.html", keys=keys, blank=blank)
        values[name] = ask.form.get(name, "")
    reply.regions["log-source"] = render("log_source.html", desk=_desk)
    reply.values = values
    return reply


def show(ask: Ask) -> Reply:
    """Regroup and reprice. The files are not read again."""
    _desk.grid.fill(ask.form)
    return _drawn(ask, with_grid=False)


def add_rate_row(ask: Ask) -> Reply:
    _desk.grid.fill(ask.form)
    _desk.grid.add_row(int(ask.value))
    return _drawn(ask, with_grid=True)


def use_grid(ask: Ask) -> Reply:
    _desk.rate_file = None
    return _drawn(ask, with_grid=True)


def _drawn(ask: Ask, *, with_grid: bool, problem: str = "") -> Reply:
    if _desk.log is None:
        raise InputError("The log is no longer open. Drop its files again.")
    reply = Reply(view="log", shows={"back": True})
    rates = None
    try:
        rates = _desk.rate_file or _desk.grid.rates()
        # The example's rates are invented, and must never price a real log.
        reply.remember = None if _desk.is_example else _desk.grid.to_remember()
    except InputError as error:
        problem = problem or str(error)
    reply.regions = {f"log-{name}": section_html(name, _desk, rates, ask.form) for name in SECTIONS}
    reply.regions |= {"answer": "", "shown-reply": "", "cost": render("cost.html", costing=None)}
    reply.regions["rates-problem"] = render("refusal.html", message=problem) if problem else ""
    if with_grid:
        reply.regions["rates"] = render("rates.html", desk=_desk)
    return reply


def save(ask: Ask) -> Reply:
    """`value` is a file name such as report.csv."""
    name, _, ending = ask.value.partition(".")
    if name == "rates":
        prefix = "invented-" * _desk.is_example
        return Reply(download=Download(prefix + ask.value, _desk.grid.csv()))
    try:
        rates = _desk.rate_file or _desk.grid.rates()
    except InputError:
        rates = None
    if (result := SECTIONS[name](_desk, rates, ask.form)) is None:
        return Reply()
    text = "".join(csv_lines(result.sheet())) if ending == "csv" else standalone(result.document())
    return Reply(download=Download(ask.value, text))


def open_line(ask: Ask) -> Reply:
    """`value` is `file:line`. The entry goes to the paste box."""
    name, _, line = ask.value.rpartition(":")
    logs = filter(None, (_desk.log, _desk.later))
    file = next((file for log in logs for file in log.files if file.name == name), None)
    text = next(_entry_at(file, int(line)), None) if file else None
    if text is None or len(text) > MAX_CHARACTERS:
        raise InputError(f"Line {line} of {name} cannot be opened here. Look at it in the file.")
    values = dict.fromkeys(("request", "shown", "cache", "reasoning", "provider"), "")
    values["paste"] = text.decode(errors="replace").strip()
    return Reply({"log-report": ""}, values, view="paste", then="paste.explain")


def _entry_at(file: Span, line: int) -> Iterator[bytes]:
    for block in read_blocks(Chunks(file), read_table):
        if line in block.lines and block.texts:
            yield block.texts[block.lines.index(line)]
