"""The four results of the log view, from what is open and what is typed."""

from collections.abc import Callable

from msgspec import convert

from normalizer.errors import InputError
from normalizer.money.allocate import Basis
from normalizer.money.period import Period, read_day, read_zone
from normalizer.money.rates import Rates
from normalizer.views.bills import allocate_log, compare_logs, reconcile_log
from normalizer.views.document import Result
from normalizer.views.html import render
from normalizer.views.page.workspace import Workspace
from normalizer.views.report import report_result

Form = dict[str, str]


def _period(form: Form) -> Period:
    since, until, date = (read_day(form.get(name, "")) for name in ("since", "until", "date"))
    return Period(read_zone(form.get("zone", "")), since, until, date)


def _keys(form: Form, *names: str) -> list[str]:
    return list(dict.fromkeys(key for name in names if (key := form.get(name))))


def _report(workspace: Workspace, rates: Rates | None, form: Form) -> Result | None:
    by, period = _keys(form, "by", "then_by"), _period(form)
    return report_result(workspace.log.totals(rates, period, by), by, rates, period, charts=True)


def _reconcile(workspace: Workspace, rates: Rates | None, form: Form) -> Result | None:
    if workspace.statement is None:
        return None
    if isinstance(workspace.statement, InputError):
        raise InputError(str(workspace.statement))
    return reconcile_log(workspace.log.log, workspace.statement, rates, _period(form))


def _compare(workspace: Workspace, rates: Rates | None, form: Form) -> Result | None:
    by, period, split = _keys(form, "compare_by"), _period(form), read_day(form.get("split", ""))
    if not split and not workspace.later:
        return None
    if split and workspace.later:
        raise InputError("A later log is loaded. Clear the date to compare the two logs.")
    logs = [log.totals(rates, period, by) for log in workspace.logs]
    return compare_logs(logs, split, by, rates, period)


def _allocate(workspace: Workspace, rates: Rates | None, form: Form) -> Result | None:
    by, period = _keys(form, "allocate_by"), _period(form)
    if not form.get("amount", "").strip():
        return None
    basis: Basis = convert(form.get("basis"), Basis)
    return allocate_log(
        workspace.log.totals(rates, period, by), form["amount"], by, basis, rates, period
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
        workspace.drawn[name] = inputs, html
    return workspace.drawn[name][1]
