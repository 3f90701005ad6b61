"""The templates that turn answers into HTML."""

import re
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, ModuleLoader, StrictUndefined
from markupsafe import Markup

from normalizer.counting.wrong_sums import FIGURES
from normalizer.counts import LABELS
from normalizer.findings import equation, spell
from normalizer.views.answer import share
from normalizer.views.document import Document
from normalizer.views.picture import proportions

TEMPLATES = Path(__file__).with_name("templates")
# Only the page's wheel has this folder: compiling a template in the browser is slow.
COMPILED_TEMPLATES = Path(__file__).with_name("compiled_templates")


@cache
def environment() -> Environment:
    """The one Jinja environment. It escapes by default."""
    compiled = COMPILED_TEMPLATES.is_dir()
    made = Environment(
        loader=ModuleLoader(COMPILED_TEMPLATES) if compiled else FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    made.filters |= {
        "n": spell,
        "breakable": _breakable,
        "equation": lambda terms: equation(*terms),
    }
    made.globals |= {
        "LABELS": LABELS,
        "FIGURES": FIGURES,
        "share": share,
        "proportions": proportions,
    }
    made.tests["a"] = lambda block, kind: type(block).__name__ == kind
    return made


def render(template: str, **values: object) -> str:
    return environment().get_template(template).render(values)


def standalone(document: Document) -> str:
    """One file with no script, which loads nothing else."""
    return render("standalone.html", document=document)


def _breakable(name: str) -> Markup:
    """A field's name that may wrap between its words, so that it is never cut."""
    return Markup("<wbr>").join(re.split(r"(?<=[_.])|(?<=[a-z])(?=[A-Z\[])", name))
