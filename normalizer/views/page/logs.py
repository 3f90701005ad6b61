"""What the page does with dropped files, and with each click in the workspace."""

import tempfile
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from normalizer.errors import InputError
from normalizer.money.period import read_log_zone
from normalizer.money.rate_files import read_layer
from normalizer.pastes.paste import read_paste
from normalizer.reading.files import Span
from normalizer.reading.texts import decode
from normalizer.stored import to_stored
from normalizer.views import sample_month
from normalizer.views.html import render
from normalizer.views.page import price_files, saving
from normalizer.views.page.controls import Controls
from normalizer.views.page.drawing import drawn
from normalizer.views.page.dropped import Dropped, contents, sort_out
from normalizer.views.page.explore import dearest_requests
from normalizer.views.page.intake import entries_of, read_again
from normalizer.views.page.memory import RateMemory
from normalizer.views.page.messages import Ask, Download, Reply
from normalizer.views.page.open_log import text_at
from normalizer.views.page.workspace import Loaded, Role, Workspace
from normalizer.views.text import to_json

_ROLES: tuple[Role, ...] = ("log", "later", "statement", "skus")
_KEY_CONTROLS = ("by", "then_by", "compare_by", "migrate_by", "allocate_by")
_FRESH = dict.fromkeys(
    ("tab", "picked", "places", "sort", "measure", "since", "until", "date", "where", "split"), ""
) | dict.fromkeys(("amount", "models", *_KEY_CONTROLS), "")


class _Pending(Struct):
    """Files on their way into a workspace."""

    target: Workspace
    unread: list[Loaded] = []
    arrived: list[Loaded] = []
    rate_files: list[Span] = []
    problems: list[str] = []
    doubts: list[str] = []
    is_read: bool = False


class Session:
    def __init__(self) -> None:
        self._own = self.workspace = Workspace()
        self._own_form = _FRESH  # what was typed, while the example is open
        self._pending = _Pending(self._own)
        self._memory = RateMemory()

    def drop(self, ask: Ask) -> Reply:
        """`value` says what the files are, if the user did."""
        if self._pending.target is not self._own:
            self._abandon()
        coming = self._pending.unread + self._pending.arrived
        has_log = "log" in self._own.logs or any(one.log for one in coming)
        zone = read_log_zone(ask.form.get("log_zone", "").strip() or None)
        return self._take(
            self._own, sort_out(ask.folder, ask.value, beside_a_log=has_log, zone=zone)
        )

    def reread(self, ask: Ask) -> Reply:
        """Once the zone of the logs' times has changed."""
        zone = read_log_zone(ask.form.get("log_zone", "").strip() or None)
        if self.workspace.is_example:
            return Reply()
        self._pending.unread += [read_again(one, zone) for one in self._own.files if one.log]
        return self._take(self._own, {})

    def example(self, ask: Ask) -> Reply:
        pending = self._pending
        if pending.target is self._own and (pending.unread or pending.arrived):
            raise InputError("Your files are still being read. Wait, or cancel that first.")
        self._abandon()
        folder = tempfile.mkdtemp()
        for name, text in sample_month.sample_files().items():
            Path(folder, name).write_text(text, "utf-8")
        return self._take(Workspace(is_example=True), sort_out(folder, "", beside_a_log=False))

    def leave_example(self, ask: Ask) -> Reply:
        return self._opened(ask, self._own)

    def _take(self, target: Workspace, files: Dropped) -> Reply:
        pending = self._pending
        pending.target, pending.is_read = target, False
        for role in _ROLES:
            present = target.files + pending.arrived + pending.unread
            pending.unread += entries_of(role, files.get(role, []), present, pending.doubts)
        pending.rate_files += files.get("rates", ())
        return Reply({"files-problem": ""}, shows={"reading": True}, then="logs.step")

    def step(self, ask: Ask) -> Reply:
        """Nothing that is shown changes until the last step, which can no longer be cancelled."""
        pending = self._pending
        if pending.is_read:
            return self._commit(ask)
        if not pending.unread:
            pending.is_read = bool(
                pending.arrived or pending.rate_files or pending.problems or pending.doubts
            )
            return Reply(shows={"reading": False}, then="logs.step" if pending.is_read else None)
        entry, position = pending.unread[0], None
        try:
            if not entry.log or (position := entry.log.read_on()) is None:
                pending.arrived.append(pending.unread.pop(0))
        except InputError as error:
            pending.problems.append(f"{pending.unread.pop(0).name} is not added. {error}")
        done, left = (
            sum(size for one in some for size, _ in one.starts.values())
            for some in (pending.arrived, pending.unread)
        )
        return Reply(
            progress=min((done + (position or 0)) / (done + left or 1), 1), then="logs.step"
        )

    def cancel(self, ask: Ask) -> Reply:
        self._abandon()
        return Reply(shows={"reading": False}, say="Cancelled. Nothing of those files is shown.")

    def _abandon(self) -> None:
        self._pending = _Pending(self._own)

    def _commit(self, ask: Ask) -> Reply:
        pending = self._pending
        target, arrived = pending.target, pending.arrived
        problems, doubts = pending.problems, pending.doubts
        self._abandon()
        problems += self._sync(ask)
        # There can be only one SKU mapping.
        stale = [
            old
            for old in target.files + arrived
            if any(
                new.number > old.number and (new.continues(old) or new.role == old.role == "skus")
                for new in arrived
            )
        ]
        target.change([one for one in arrived if one not in stale], stale)
        kept, before = [], target.grid
        for file in pending.rate_files:
            try:
                kept += self._take_rates(target, file)
            except InputError as error:
                problems.append(f"{error} None of that file's rates is used.")
        if lost := self._memory.set_aside(before.lost_to(target.grid)):
            doubts.append(f"The loaded rates take the place of your earlier ones for {lost}.")
        reset = {"split": ""} if any(one.role == "later" for one in arrived) else {}
        ask.form |= reset
        reply = self._opened(ask, target, problems)
        reply.keep, reply.values = kept, reply.values | reset
        reply.regions["files-problem"] += render("doubts.html", doubts=doubts)
        if stale:
            reply.say = f"{stale[0].name} is read again, and takes its place."
        if "log" not in target.logs and not (problems or doubts):
            reply.regions["files-problem"] = render("waiting.html")
        return reply

    def _take_rates(self, target: Workspace, file: Span) -> list[Download]:
        """A table joins the user's own rows. Returns a price file, for the browser to keep."""
        name, data = Path(file.name).name, contents(file)[1]
        layer = read_layer(data, name)
        if layer.table is not None:
            target.grid = target.grid.with_table(layer.table)
            return []
        price_files.LAYERS[name] = layer
        return [Download(name, decode(data))]

    def remove(self, ask: Ask) -> Reply:
        """`value` is a file's number, `own` for the user's rows, or `prices/` and a name."""
        workspace, forget = self.workspace, None
        self._sync(ask)
        if ask.value == "own":
            self._memory.set_aside(workspace.grid.known)
            workspace.redraw_grid([])
        elif ask.value.startswith("prices/"):
            price_files.LAYERS.pop(forget := ask.value.removeprefix("prices/"), None)
        else:
            workspace.change([], [one for one in workspace.files if str(one.number) == ask.value])
        reply = self._opened(ask, workspace)
        reply.forget = forget
        return reply

    def undo(self, ask: Ask) -> Reply:
        """Bring back the user's earlier rows."""
        self._sync(ask)
        self._own.grid = self._memory.brought_back(self._own.grid)
        return self._drawn(ask)

    def _opened(self, ask: Ask, workspace: Workspace, problems: list[str] | None = None) -> Reply:
        """Draw everything anew, the controls included."""
        values = {name: ask.form.get(name, "") for name in (*_FRESH, "zone")}
        if workspace.is_example and workspace is not self.workspace:
            self._own_form = self._own_form if self.workspace.is_example else values
            values = _FRESH | {"split": sample_month.SPLIT, "amount": "1000", "zone": "UTC"}
            values |= {"then_by": "model", "models": "gpt-example"}
        elif workspace is not self.workspace:
            values = self._own_form
        self.workspace, keys = workspace, workspace.keys
        if "log" not in workspace.logs:
            values = values | _FRESH
        elif values["by"] not in keys:
            by = "team" if "team" in keys else "model"
            values = values | dict.fromkeys(("by", "migrate_by", "allocate_by"), by)
            values["compare_by"] = by * (by == "team")
            values["then_by"] *= values["then_by"] in keys
        else:
            values |= {name: "" for name in _KEY_CONTROLS if values[name] not in keys}
            values["allocate_by"] = values["allocate_by"] or values["by"]
        values |= {"places": "", "shelf": "example" if workspace.is_example else "own"}
        changed = {name for name in values if values[name] != ask.form.get(name)}
        ask.form |= values
        reply = self._drawn(ask)
        for name in _KEY_CONTROLS:
            can_be_blank = name not in ("by", "allocate_by")
            reply.regions[name] = render("options.html", keys=keys, blank=can_be_blank)
        refusals = (render("refusal.html", message=problem) for problem in problems or ())
        reply.regions["files-problem"] = "".join(refusals)
        # The user may have typed on, so only what must change is set.
        reply.values = {name: values[name] for name in (*changed, *_KEY_CONTROLS)}
        return reply

    def show(self, ask: Ask) -> Reply:
        """Regroup and reprice. The files are not read again."""
        problems = self._sync(ask)
        reply = self._drawn(ask)
        for problem in problems:
            reply.regions["files-problem"] = render("refusal.html", message=problem)
        return reply

    def add_rate_row(self, ask: Ask) -> Reply:
        self.workspace.grid.fill(ask.form)
        self.workspace.grid.add_row(int(ask.value))
        return self.show(ask)

    def _sync(self, ask: Ask) -> list[str]:
        """Take in what is typed, and what another tab has stored. Returns what went wrong."""
        edited = self.workspace.grid.fill(ask.form)
        own, edited = self._own, set() if self.workspace.is_example else edited
        try:
            own.grid = self._memory.synced(own.grid, ask.form.get("remembered"), edited)
        except InputError as error:
            return [str(error)]
        return []

    def _drawn(self, ask: Ask) -> Reply:
        own = self._own
        others = set(price_files.items(ask.form.get("models", "")))
        with suppress(InputError):
            others |= set(price_files.aliases_in(ask.form).values())
        others = own.other_models if self.workspace.is_example else others
        if (own.grid.currency, own.other_models) != (price_files.currency(), others):
            own.other_models = others
            own.redraw_grid(own.grid.known)
        reply = drawn(Controls(self.workspace, ask.form), self._memory.earlier_models)
        # The example's rates are invented, so only the user's own are ever remembered.
        reply.remember = self._memory.to_store(own.grid)
        return reply

    def save(self, ask: Ask) -> Reply:
        return saving.save(ask.value, self._controls(ask))

    def _controls(self, ask: Ask) -> Controls:
        if "log" not in self.workspace.logs:
            raise InputError("The log is no longer open. Drop its files again.")
        self.workspace.grid.fill(ask.form)
        return Controls(self.workspace, ask.form)

    def open_line(self, ask: Ask) -> Reply:
        """`value` is `file:line`. The entry goes to the paste box."""
        name, _, line = ask.value.rpartition(":")
        files = {file.name: file for file in self._controls(ask).workspace.spans("log", "later")}
        return Reply(values={"paste": text_at(files[name], int(line))}, view="paste")

    def open_request(self, ask: Ask) -> Reply:
        """`value` is its row. A line that needs its neighbours opens as the record that it gave."""
        request = dearest_requests(self._controls(ask))[int(ask.value)]
        record, ask.value = request.record, str(request.place)
        reply = self.open_line(ask)
        with suppress(InputError):
            alone = [(one.buckets, one.kind) for one in read_paste(reply.values["paste"]).records]
            if alone == [(record.buckets, record.kind)]:
                return reply
        reply.values["paste"] = to_json(to_stored(record))
        return reply
