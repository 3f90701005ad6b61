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
from normalizer.views.page.desk import Desk
from normalizer.views.report import report_result

Form = dict[str, str]


def _period(form: Form) -> Period:
    since, until, date = (read_day(form.get(name, "")) for name in ("since", "until", "date"))
    return Period(read_zone(form.get("zone", "")), since, until, date)


def _keys(form: Form, *names: str) -> list[str]:
    return list(dict.fromkeys(key for name in names if (key := form.get(name))))


def _report(desk: Desk, rates: Rates | None, form: Form) -> Result | None:
    by, period = _keys(form, "by", "then_by"), _period(form)
    return report_result(desk.log.totals(rates, period, by), by, rates, period, charts=True)


def _reconcile(desk: Desk, rates: Rates | None, form: Form) -> Result | None:
    if desk.statement is None:
        return None
    if isinstance(desk.statement, InputError):
        raise InputError(str(desk.statement))
    return reconcile_log(desk.log.log, desk.statement, rates, _period(form))


def _compare(desk: Desk, rates: Rates | None, form: Form) -> Result | None:
    by, period, split = _keys(form, "compare_by"), _period(form), read_day(form.get("split", ""))
    if not split and not desk.later:
        return None
    if split and desk.later:
        raise InputError("A later log is loaded. Clear the date to compare the two logs.")
    logs = [log.totals(rates, period, by) for log in desk.logs]
    return compare_logs(logs, split, by, rates, period)


def _allocate(desk: Desk, rates: Rates | None, form: Form) -> Result | None:
    by, period = _keys(form, "allocate_by"), _period(form)
    if not form.get("amount", "").strip():
        return None
    basis: Basis = convert(form.get("basis"), Basis)
    return allocate_log(
        desk.log.totals(rates, period, by), form["amount"], by, basis, rates, period
    )


# Each with the controls that it reads, besides the period's.
SECTIONS: dict[str, tuple[Callable[[Desk, Rates | None, Form], Result | None], tuple[str, ...]]] = {
    "report": (_report, ("by", "then_by")),
    "reconcile": (_reconcile, ()),
    "compare": (_compare, ("split", "compare_by")),
    "allocate": (_allocate, ("amount", "allocate_by", "basis")),
}


def _inputs(name: str, form: Form) -> Form:
    keys = ("since", "until", "date", "zone", *SECTIONS[name][1])
    return {key: form.get(key, "") for key in keys}


def section_result(name: str, desk: Desk, rates: Rates | None, form: Form) -> Result | None:
    return SECTIONS[name][0](desk, rates, _inputs(name, form))


def section_html(name: str, desk: Desk, rates: Rates | None, form: Form) -> str:
    """Worked out again only if its own controls have changed, or `desk.drawn` was cleared."""
    inputs = _inputs(name, form)
    if name not in desk.drawn or desk.drawn[name][0] != inputs:
        try:
            result = section_result(name, desk, rates, form)
            html = render("section.html", name=name, document=result.document()) if result else ""
        except InputError as error:
            html = render("refusal.html", message=str(error))
        desk.drawn[name] = inputs, html
    return desk.drawn[name][1]
