"""The four results of the log view, from what is open and what is typed."""

from collections.abc import Callable

from msgspec import convert

from normalizer import jobs
from normalizer.errors import InputError
from normalizer.money.allocate import Basis
from normalizer.money.layers import Rates
from normalizer.money.period import Period, read_day, read_zone
from normalizer.views.document import Document, Result, SheetValue
from normalizer.views.html import render
from normalizer.views.page.workspace import Workspace
from normalizer.views.report import Layout

Form = dict[str, str]


def _options(workspace: Workspace, rates: Rates | None, form: Form, *keys: str) -> jobs.Options:
    since, until, date = (read_day(form.get(name, "")) for name in ("since", "until", "date"))
    by = list(dict.fromkeys(key for name in keys if (key := form.get(name))))
    period = Period(read_zone(form.get("zone", "")), since, until, date)
    logs = workspace.logs if "compare_by" in keys else [workspace.log]
    return jobs.Options(by, rates, period, [[file.name for file in log.files] for log in logs])


def _report(workspace: Workspace, rates: Rates | None, form: Form) -> Result | None:
    return jobs.report(
        workspace.log.log,
        _options(workspace, rates, form, "by", "then_by"),
        Layout(charts=True, what_ifs=True),
    )


def _reconcile(workspace: Workspace, rates: Rates | None, form: Form) -> Result | None:
    if workspace.statement is None:
        return None
    if isinstance(workspace.statement, InputError):
        raise InputError(str(workspace.statement))
    return jobs.reconcile(workspace.log.log, workspace.statement, _options(workspace, rates, form))


def _compare(workspace: Workspace, rates: Rates | None, form: Form) -> Result | None:
    options, split = _options(workspace, rates, form, "compare_by"), read_day(form.get("split", ""))
    if not split and not workspace.later:
        return None
    if split and workspace.later:
        raise InputError("A later log is loaded. Clear the date to compare the two logs.")
    return jobs.compare([opened.log for opened in workspace.logs], split, options)


def _allocate(workspace: Workspace, rates: Rates | None, form: Form) -> Result | None:
    options = _options(workspace, rates, form, "allocate_by")
    if not form.get("amount", "").strip():
        return None
    return jobs.allocate(
        workspace.log.log, form["amount"], convert(form.get("basis"), Basis), options
    )


# Each with the controls that it reads, besides the period's.
SECTIONS: dict[
    str, tuple[Callable[[Workspace, Rates | None, Form], Result | None], tuple[str, ...]]
] = {
    "report": (_report, ("by", "then_by")),
    "reconcile": (_reconcile, ()),
    "compare": (_compare, ("split", "compare_by")),
    "allocate": (_allocate, ("amount", "allocate_by", "basis")),
}


def _inputs(name: str, form: Form) -> Form:
    keys = ("since", "until", "date", "zone", *SECTIONS[name][1])
    return {key: form.get(key, "") for key in keys}


def section_result(
    name: str, workspace: Workspace, rates: Rates | None, form: Form
) -> Result | None:
    if name == "skus":  # it is only ever saved, as CSV
        sheet = [dict[str, SheetValue](row) for row in workspace.sku_sheet]
        return Result(lambda: Document("SKU mapping", "", [], []), dict, lambda: sheet, True)
    return SECTIONS[name][0](workspace, rates, _inputs(name, form))


def section_html(name: str, workspace: Workspace, rates: Rates | None, form: Form) -> str:
    """Worked out again only if its own controls have changed, or `workspace.drawn` was cleared."""
    inputs = _inputs(name, form)
    if name not in workspace.drawn or workspace.drawn[name][0] != inputs:
        try:
            result = section_result(name, workspace, rates, form)
            html = render("section.html", name=name, document=result.document()) if result else ""
        except InputError as error:
            html = render("refusal.html", message=str(error))
        if name == "reconcile" and workspace.sku_sheet:
            html += render("skus.html")
        workspace.drawn[name] = inputs, html
    return workspace.drawn[name][1]
