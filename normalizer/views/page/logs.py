"""What the page does with dropped files."""

import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path

from msgspec import Struct

from normalizer.errors import InputError
from normalizer.money.period import KEYS
from normalizer.views import sample_month
from normalizer.views.html import render, standalone
from normalizer.views.page.dropped import Dropped, sort_out
from normalizer.views.page.messages import Ask, Download, Reply
from normalizer.views.page.open_log import OpenLog, text_at
from normalizer.views.page.rate_grid import RateRow, read_remembered
from normalizer.views.page.sections import SECTIONS, section_html, section_result
from normalizer.views.page.workspace import Workspace
from normalizer.views.text import csv_lines

_INVENTED = "This is an example: the log is synthetic and the rates are invented."


class Loading(Struct):
    log: OpenLog
    purpose: str  # "log", "later" or "example"


class Session:
    def __init__(self) -> None:
        self._workspace: Workspace | None = None
        self._reading: Loading | None = None
        self._waiting: Dropped = {}  # rates and statements, until their log is read

    @property
    def workspace(self) -> Workspace:
        if self._workspace is None:
            raise InputError("The log is no longer open. Drop its files again.")
        return self._workspace

    def drop(self, ask: Ask) -> Reply:
        """`value` says what the files are, if the user did."""
        is_real = self._workspace is not None and not self._workspace.is_example
        if ask.value == "later" and not is_real:
            raise InputError("Open a log of your own first.")
        files = sort_out(ask.folder, ask.value, beside_a_log=is_real or bool(self._reading))
        for purpose in files.keys() & {"log", "later"}:
            self._reading = Loading(OpenLog(files.pop(purpose)), purpose)
        self._waiting |= files
        if self._reading:
            return Reply({"files-problem": ""}, shows={"reading": True}, then="logs.step")
        if self._workspace is None:
            names = ", ".join(file.name for kept in self._waiting.values() for file in kept)
            return Reply({"files-problem": render("waiting.html", names=names)})
        return self._opened(ask, {}, self._take_waiting())

    def example(self, ask: Ask) -> Reply:
        self._reading = Loading(OpenLog(_example_files()["log"]), "example")
        return Reply({"files-problem": ""}, shows={"reading": True}, then="logs.step")

    def step(self, ask: Ask) -> Reply:
        reading, self._reading = self._reading, None
        if reading is None:
            return Reply(shows={"reading": False})
        try:
            if (progress := reading.log.read_on()) is not None:
                self._reading = reading
                return Reply(progress=progress, then="logs.step")
        except InputError as error:
            self._waiting = {}
            still = " The log that was open stays open." if self._workspace else ""
            problem = render("refusal.html", message=f"{error}{still}")
            return Reply({"files-problem": problem}, shows={"reading": False})
        if reading.purpose == "later":
            self.workspace.compare_with(reading.log)
            return self._opened(ask, {"split": ""}, self._take_waiting())
        by = "team" if "team" in reading.log.tags else "model"
        values = dict.fromkeys(("since", "until", "date", "split", "amount", "then_by"), "")
        values |= {"by": by, "compare_by": by if by == "team" else "", "allocate_by": by}
        if reading.purpose == "example":
            self._workspace = Workspace(reading.log, [], is_example=True)
            values |= {"split": sample_month.SPLIT, "amount": "1000", "zone": "UTC"}
            return self._opened(ask, values, self._take(_example_files()))
        return self._opened(ask, values, self._open(reading.log, ask) + self._take_waiting())

    def cancel(self, ask: Ask) -> Reply:
        if self._reading is None:
            return Reply()
        self._reading, self._waiting = None, {}
        return Reply(shows={"reading": False}, say="Cancelled. Nothing of those files is shown.")

    def _open(self, log: OpenLog, ask: Ask) -> list[str]:
        """Start afresh, but for the user's own rates. Returns what went wrong."""
        old = self._workspace if self._workspace and not self._workspace.is_example else None
        known, problems = old.grid.known if old else [], []  # for a browser that stores nothing
        try:
            known = read_remembered(ask.form.get("remembered", "")) or known
        except InputError as error:
            problems.append(str(error))
        self._workspace = Workspace(log, known, is_example=False)
        self._workspace.price_file = old.price_file if old else None
        return problems

    def _take_waiting(self) -> list[str]:
        files, self._waiting = self._waiting, {}
        return self._take(files)

    def _take(self, files: Dropped) -> list[str]:
        problems = []
        for file in files.get("rates", ()):
            try:
                self.workspace.take_rates(file)
            except InputError as error:
                problems.append(f"{error} None of that file's rates is used.")
        self.workspace.take_statement(files)
        return problems

    def _opened(self, ask: Ask, values: dict[str, str], problems: list[str]) -> Reply:
        """Draw everything anew, the controls included."""
        ask.form |= values
        reply = self._drawn(ask, with_grid=True)
        keys = list(dict.fromkeys([*KEYS, *self.workspace.log.tags]))
        for name in ("by", "then_by", "compare_by", "allocate_by"):
            blank = name in ("then_by", "compare_by")
            reply.regions[name] = render("options.html", keys=keys, blank=blank)
            values[name] = ask.form.get(name, "")
        reply.regions["log-source"] = render("log_source.html", workspace=self.workspace)
        reply.regions["files-problem"] = "".join(
            render("refusal.html", message=problem) for problem in problems
        )
        reply.shows |= {"reading": False, "later": not self.workspace.is_example}
        reply.values = values
        return reply

    def show(self, ask: Ask) -> Reply:
        """Regroup and reprice. The files are not read again."""
        return self._drawn(ask, with_grid=False)

    def add_rate_row(self, ask: Ask) -> Reply:
        self.workspace.grid.fill(ask.form)
        self.workspace.grid.add_row(int(ask.value))
        return self._drawn(ask, with_grid=True)

    def use_grid(self, ask: Ask) -> Reply:
        self.workspace.price_file = None
        return self._drawn(ask, with_grid=True)

    def _drawn(self, ask: Ask, *, with_grid: bool) -> Reply:
        workspace = self.workspace
        reply = Reply({"rates-problem": ""}, view="log", shows={"back": True})
        is_edited = workspace.grid.fill(ask.form)
        if is_edited or with_grid:
            workspace.drawn.clear()
        # The example's rates are invented, and must never price a real log.
        if not workspace.is_example and (is_edited or (with_grid and workspace.grid.known)):
            remembered: list[RateRow] = []
            with suppress(InputError):
                remembered = read_remembered(ask.form.get("remembered", ""))
            reply.remember = workspace.grid.to_remember(remembered)
        rates = None
        try:
            rates = workspace.rates()
        except InputError as error:
            message = f"{error} Until that is mended, nothing is priced."
            reply.regions["rates-problem"] = render("refusal.html", message=message)
        for name in SECTIONS:
            reply.regions[f"log-{name}"] = section_html(name, workspace, rates, ask.form)
        if with_grid:
            reply.regions["rates"] = render("rates.html", workspace=workspace)
        return reply

    def save(self, ask: Ask) -> Reply:
        """`value` is a file name such as report.csv."""
        workspace = self.workspace
        name, _, ending = ask.value.partition(".")
        file = "invented-" * workspace.is_example + ask.value
        if name == "rates":
            return Reply(download=Download(file, workspace.grid.csv()))
        if (result := section_result(name, workspace, workspace.rates(), ask.form)) is None:
            return Reply()
        if ending == "csv":
            return Reply(download=Download(file, "".join(csv_lines(result.sheet()))))
        document = result.document()
        document.lines += [_INVENTED] * workspace.is_example
        return Reply(download=Download(file, standalone(document)))

    def open_line(self, ask: Ask) -> Reply:
        """`value` is `file:line`. The entry goes to the paste box."""
        name, _, line = ask.value.rpartition(":")
        files = {file.name: file for log in self.workspace.logs for file in log.files}
        values = dict.fromkeys(("request", "shown", "cache", "reasoning", "provider"), "")
        values["paste"] = text_at(files[name], int(line))
        return Reply(values=values, view="paste", then="paste.explain")


@cache
def _example_files() -> Dropped:
    folder = tempfile.mkdtemp()
    for name, text in sample_month.sample_files().items():
        Path(folder, name).write_text(text, "utf-8")
    return sort_out(folder, "", beside_a_log=False)
