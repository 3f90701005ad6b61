"""The parts of the page that are written at build time, so that it reads before Python loads."""

import json

from normalizer.formats.dialects.registry import DIALECTS
from normalizer.formats.providers import PROVIDERS
from normalizer.views.examples import (
    FEATURED,
    INCIDENTS,
    MAIN_FORMATS,
    all_examples,
    in_reading_order,
)
from normalizer.views.fields import definitions
from normalizer.views.html import render
from normalizer.views.page.messages import Ask
from normalizer.views.page.paste import explain


def first_page() -> dict[str, str]:
    groups = all_examples()
    by_title = {example.title: example for group in groups.values() for example in group}
    texts = {title: json.dumps(example.data, indent=2) for title, example in by_title.items()}
    shown = {incident.example.title: incident.shown or "" for incident in INCIDENTS}
    reply = explain(Ask("explain", form={"paste": texts[FEATURED[0]]}))
    dialects = [DIALECTS[name] for name in in_reading_order()]
    titles = [provider.title for provider in PROVIDERS.values()]
    return {
        "paste": render("text.html", text=texts[FEATURED[0]]),
        "answer": reply.regions["answer-top"],
        "answer_more": reply.regions["answer-more"],
        "cost": reply.regions["cost"],
        "examples": render(
            "examples.html", groups=groups, featured=FEATURED, texts=texts, shown=shown
        ),
        "providers": render("options.html", keys=titles, blank=False),
        "incidents": render("incidents.html", incidents=INCIDENTS, texts=texts),
        "adapter": render("adapter.html", dialects=dialects),
        "definitions": render(
            "definitions.html",
            main=dialects[: len(MAIN_FORMATS)],
            others=dialects[len(MAIN_FORMATS) :],
            opens=reply.opens,
            definitions=definitions,
        ),
    }
