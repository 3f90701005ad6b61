"""The workspace's results that are a command's own, from what is open and what is typed."""

from collections.abc import Callable

from msgspec import convert

from normalizer import jobs
from normalizer.errors import InputError
from normalizer.money.allocate import Basis
from normalizer.money.period import read_day
from normalizer.views.document import Result
from normalizer.views.page.controls import Controls
from normalizer.views.page.price_files import items
from normalizer.views.report import Layout


def _report(controls: Controls) -> Result:
    layout = Layout(controls["sort"], charts=True, what_ifs=True)
    return jobs.report(controls.log, controls.options("by", "then_by"), layout)


def _reconcile(controls: Controls) -> Result | None:
    """A click on a group is for exploring, and must not open a gap to the invoice."""
    statement, options = controls.workspace.statement, controls.options(with_picked=False)
    if isinstance(statement, InputError):
        raise InputError(str(statement))
    if statement:
        return jobs.reconcile(controls.log, statement, options)
    cells = jobs.totals_of(controls.log, options, split=False).cells
    states_costs = any(cell.shares[0].stated is not None for cell in cells)
    return jobs.check_stated(controls.log, options) if states_costs and options.rates else None


def _compare(controls: Controls) -> Result | None:
    logs, split = controls.workspace.logs, read_day(controls["split"])
    if split and "later" in logs:
        raise InputError("A later log is loaded. Clear the date, or remove that log.")
    if not split and "later" not in logs:
        return None
    both = [logs[role] for role in ("log", "later") if role in logs]
    return jobs.compare(both, split, controls.options("compare_by"))


def _migrate(controls: Controls) -> Result | None:
    models = items(controls["models"])
    return jobs.compare_as(controls.log, models, controls.options("migrate_by")) if models else None


def _allocate(controls: Controls) -> Result | None:
    amount, basis = controls["amount"], convert(controls["basis"] or "tokens", Basis)
    return (
        jobs.allocate(controls.log, amount, basis, controls.options("allocate_by"))
        if amount
        else None
    )


# Each with the controls that it reads, besides the shared ones.
SECTIONS: dict[str, tuple[Callable[[Controls], Result | None], tuple[str, ...]]] = {
    "report": (_report, ("picked", "by", "then_by", "sort")),
    "reconcile": (_reconcile, ()),
    "compare": (_compare, ("picked", "split", "compare_by")),
    "migrate": (_migrate, ("picked", "models", "migrate_by")),
    "allocate": (_allocate, ("picked", "amount", "allocate_by", "basis")),
}


def result_of(name: str, controls: Controls) -> Result | None:
    make, names = SECTIONS[name]
    return controls.made(name, names, lambda: make(controls))
