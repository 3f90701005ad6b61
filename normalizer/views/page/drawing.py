"""The workspace as regions of the page: the files, the headline, and the one open section."""

from contextlib import suppress

from normalizer.errors import InputError
from normalizer.findings import counted
from normalizer.money.amounts import signed
from normalizer.money.layers import namings
from normalizer.views.html import render
from normalizer.views.page import explore
from normalizer.views.page.controls import Controls
from normalizer.views.page.messages import Reply
from normalizer.views.page.rate_grid import OWN, priced_models
from normalizer.views.page.sections import SECTIONS, result_of

TABS = {
    "report": "Usage",
    "requests": "Requests",
    "findings": "Warnings",
    "rates": "Rates",
    "reconcile": "Invoice",
    "compare": "Why it moved",
    "migrate": "On another model",
    "allocate": "Share out",
}
_OWN_VIEWS = {
    "report": explore.report_html,
    "requests": explore.requests_html,
    "findings": explore.findings_html,
}


def drawn(controls: Controls, can_undo: str) -> Reply:
    """`can_undo` names the models whose earlier rates can be brought back."""
    workspace, tab = controls.workspace, controls["tab"] or "report"
    is_open = "log" in workspace.logs
    reply = Reply(shows={"workspace": is_open, "no-log": not is_open})
    reply.regions = {f"log-{name}": "" for name in ("headline", *TABS)}
    reply.regions["log-files"] = render(
        "files.html", workspace=workspace, rates=_rate_cards(controls), can_undo=can_undo
    )
    if not is_open:
        return reply
    reply.shows |= {f"tab-{name}": name == tab for name in TABS}
    reply.shows["later"] = not workspace.is_example
    reply.regions["log-tabs"] = render("tabs.html", tabs=TABS, tab=tab, badge=_gap(controls))
    reply.regions["log-picked"] = render(
        "picked.html", controls=controls, applies=tab != "reconcile"
    )
    if controls["grid"] != workspace.grid.name:
        reply.regions["rates"] = render("rates.html", workspace=workspace)
    try:
        reply.regions["log-headline"] = explore.headline_html(controls)
    except InputError as error:
        reply.regions["log-headline"] = render("refusal.html", message=str(error))
        if tab != "reconcile":
            return reply
    try:
        reply.regions[f"log-{tab}"] = _section(tab, controls)
    except InputError as error:
        reply.regions[f"log-{tab}"] = render("refusal.html", message=str(error))
    if tab == "reconcile" and workspace.sku_sheet:
        reply.regions["log-reconcile"] += render("skus.html")
    return reply


def _section(tab: str, controls: Controls) -> str:
    if tab in _OWN_VIEWS:
        names = "picked", "by", "then_by", "sort", "measure", "places"
        return controls.made(f"{tab} html", names, lambda: _OWN_VIEWS[tab](controls))
    if tab in SECTIONS:
        result = result_of(tab, controls)
        return (
            render(
                "section.html",
                name=tab,
                document=result.document(),
                is_chargeback=bool(result.focus),
            )
            if result
            else ""
        )
    if controls.rates_problem:
        return render("refusal.html", message=controls.rates_problem)
    found = explore.overview(controls).found
    return render("unpriced.html", omissions=found.unpriced[:50] if controls.rates else [])


def _gap(controls: Controls) -> str:
    """What the Invoice tab says of itself."""
    if not controls.workspace.statement:
        return ""
    with suppress(InputError):
        if result := result_of("reconcile", controls):
            found = result.data()
            gap, is_money = found["total"].gap, found["total"].unit == "money"
            if found["agrees"]:
                return "agrees"
            return signed(gap, found["currency"]) if gap and is_money else "differs"
    return "see why not"


def _rate_cards(controls: Controls) -> list[tuple[str, str, str]]:
    """Each layer's name, what it is used for, and what removes it."""
    workspace, rates = controls.workspace, controls.rates
    title, kept = OWN.capitalize(), "kept in this browser"
    if workspace.is_example:
        title, kept = "Invented rates", "not kept"
    models = priced_models(workspace.grid.known)
    cards = [(title, f"{counted(len(models), 'model')} · {kept}", "own")] * bool(models)
    asked = {naming for log in workspace.logs.values() for k in log.kinds for naming in namings(k)}
    for name, layer in controls.public.items():
        used = {n[0] for n in asked if rates and rates.layer_of(n) is layer}
        use = f"{counted(len(used), 'model')} used · " * bool(asked and rates)
        cards.append(
            (name, f"{layer.name} · " * (layer.name != name) + use + kept, f"prices/{name}")
        )
    return cards
