"""The parts of the page that are written at build time, so that it reads before Python loads."""

import json

from normalizer.dialects.registry import DIALECTS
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
    by_lesson = {example.lesson: example for group in groups.values() for example in group}
    texts = {lesson: json.dumps(example.data, indent=2) for lesson, example in by_lesson.items()}
    shown = {incident.example.lesson: incident.shown or "" for incident in INCIDENTS}
    reply = explain(Ask("explain", form={"paste": texts[FEATURED[0]]}))
    dialects = [DIALECTS[name] for name in in_reading_order()]
    return {
        "paste": render("text.html", text=texts[FEATURED[0]]),
        "answer": reply.regions["answer"],
        "cost": reply.regions["cost"],
        "examples": render(
            "examples.html", groups=groups, featured=FEATURED, texts=texts, shown=shown
        ),
        "incidents": render("incidents.html", incidents=INCIDENTS, texts=texts),
        "definitions": render(
            "definitions.html",
            main=dialects[: len(MAIN_FORMATS)],
            others=dialects[len(MAIN_FORMATS) :],
            opens=reply.opens,
            definitions=definitions,
        ),
    }
