"""What the check of an adapter found."""

import json

from normalizer.adapters.check import AdapterMistake, Trial
from normalizer.findings import counted, spell
from normalizer.views.document import Document, Notice, Notices


def adapter_document(trial: Trial, mistakes: list[AdapterMistake], name: str) -> Document:
    verdict = counted(len(mistakes), "mistake") if mistakes else "no mistake"
    lines = [f"It was run on {len(trial.answers)} generated usage objects."]
    if trial.checked:
        lines.append(f"Checked, since it returns them: {', '.join(trial.checked)}.")
    headline = f"{name} makes {verdict} on {trial.dialect.title}."
    return Document(
        "Adapter", headline, lines, [Notices("", [*map(_notice, mistakes)])], not mistakes
    )


def _notice(mistake: AdapterMistake) -> Notice:
    figures = (
        f"{name} is {spell(got)}, and should be {spell(mistake.expected[name])}"
        for name, got in mistake.got.items()
    )
    title = f"{mistake.message} ({mistake.code})"
    return Notice("error", title, [f"Given {json.dumps(mistake.usage)}", *figures], mistake.fix)
