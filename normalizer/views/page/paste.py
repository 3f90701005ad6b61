"""The page's answers about one paste."""

from contextlib import suppress
from typing import TYPE_CHECKING

from msgspec import convert

from normalizer.counting.placing import Choice
from normalizer.errors import InputError
from normalizer.pastes.paste import read_paste
from normalizer.stored import to_stored
from normalizer.views.answer import answer, answer_document, notice_of, requests_table
from normalizer.views.document import Block, Notices
from normalizer.views.html import render
from normalizer.views.page.messages import Ask, Reply
from normalizer.views.text import to_json, to_markdown

if TYPE_CHECKING:
    from normalizer.money.layers import Rates
    from normalizer.views.cost import Costing

_PLACES = ("inside", "beside")
_EMPTY = "The box is empty. Paste a usage object, a reply or a stream, or pick an example."


class _Typed:
    """The paste, and everything typed around it."""

    def __init__(self, form: dict[str, str]) -> None:
        if not form.get("paste", "").strip():
            raise InputError(_EMPTY)
        # A link can say anything here.
        chosen = {key: form[key] for key in ("cache", "reasoning") if form.get(key) in _PLACES}
        self.choice = convert(chosen, Choice)
        self.whole = read_paste(form["paste"], form.get("provider") or None, self.choice)
        number = form.get("request", "")
        opened = number.isdecimal() and 0 < int(number) <= len(self.whole.records) > 1
        self.request = int(number) if opened else None
        self.paste = self.whole.only(self.request) if self.request else self.whole
        self.answer = answer(self.paste, self.choice)
        self.costing: Costing | None = None
        self.shown = Notices("Your number", [])
        rates = {key[5:]: text for key, text in form.items() if key.startswith("flat_")}
        models = {m for r in self.paste.records for m in (*r.kind.models, r.served_model) if m}
        remembered = models and (form.get("remembered") or form.get("price_files"))
        if any(rates.values()) or form.get("shown", "").strip() or remembered:
            # Most visits need neither, so the first answer does not wait for these modules.
            from normalizer.views.cost import costing
            from normalizer.views.shown import explain_typed

            self.costing = costing(self.paste, rates, _table(form, models) if remembered else None)
            self.shown.notices = explain_typed(self.paste, form.get("shown", ""), self.costing)


def _table(form: dict[str, str], models: set[str]) -> "Rates | None":
    """A fault in the remembered rates is for the log view to show, where it can be mended."""
    from normalizer.views.page.price_files import remembered_rates

    with suppress(InputError):
        return remembered_rates(form, models)
    return None


def explain(ask: Ask) -> Reply:
    try:
        typed = _Typed(ask.form)
    except InputError as error:
        regions = dict.fromkeys(("answer-more", "shown-reply", "cost"), "")
        regions["answer-top"] = render("refusal.html", message=str(error))
        return Reply(regions, shows={"pricing": False}, opens=[])
    found = typed.answer
    alerts = [notice_of(finding) for finding in found.findings]
    about = {"answer": found, "costing": typed.costing}
    regions = {
        "answer-top": render(
            "answer.html", alerts=alerts, choice=typed.choice, request=typed.request, **about
        ),
        "answer-more": render("answer_more.html", requests=requests_table(typed.whole), **about),
        "shown-reply": render("shown.html", notices=typed.shown.notices),
        "cost": render("cost.html", costing=typed.costing),
    }
    long_lived = any(name.startswith("cache_write_") for name in found.counts.details)
    dialects = list({record.dialect for record in typed.paste.records})
    return Reply(regions, shows={"long-write": long_lived, "pricing": True}, opens=dialects)


def copy_markdown(ask: Ask) -> Reply:
    typed = _Typed(ask.form)
    more: list[Block] = [typed.shown, *(typed.costing.tables if typed.costing else ())]
    text = to_markdown(answer_document(typed.answer, typed.paste, more))
    return Reply(copy=text, say="Copied the answer as Markdown.")


def copy_json(ask: Ask) -> Reply:
    records = [to_stored(record, record.findings) for record in _Typed(ask.form).paste.records]
    return Reply(copy=to_json(records if records[1:] else records[0]), say="Copied the record.")


def share(ask: Ask) -> Reply:
    from normalizer.views.share import fragment

    typed = _Typed(ask.form)
    link, is_whole = fragment(typed.paste, typed.choice, ask.form.get("shown", ""))
    say = "Copied a link. It carries only the counts, and your number."
    if not is_whole:
        say += " What rests on the rest of the text will not show there."
    return Reply(fragment=link, say=say)
