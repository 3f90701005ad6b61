"""The templates that turn answers into HTML."""

import re
import sys
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, ModuleLoader, StrictUndefined
from markupsafe import Markup

from normalizer.counting.wrong_sums import FIGURES
from normalizer.counts import LABELS
from normalizer.findings import equation, spell
from normalizer.views.answer import share
from normalizer.views.document import Document, Table
from normalizer.views.picture import proportions

TEMPLATES = Path(__file__).with_name("templates")
# Only the page's wheel has this folder: compiling a template in the browser is slow.
COMPILED_TEMPLATES = Path(__file__).with_name("compiled_templates")
_LONG_WORD = 22  # past this, a name may break anywhere


@cache
def environment() -> Environment:
    """The one Jinja environment. It escapes by default."""
    compiled = sys.platform == "emscripten"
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
        "whole_amounts": _whole_amounts,
        "equation": lambda terms: equation(*terms),
    }
    made.globals |= {
        "LABELS": LABELS,
        "FIGURES": FIGURES,
        "share": share,
        "proportions": proportions,
        "width_of": _width_of,
    }
    made.tests["a"] = lambda block, kind: type(block).__name__ == kind
    made.tests["long"] = lambda cell: _longest_word(cell) > _LONG_WORD
    return made


def render(template: str, **values: object) -> str:
    return environment().get_template(template).render(values)


def standalone(document: Document) -> str:
    """One file with no script, which loads nothing else."""
    return render("standalone.html", document=document)


def _breakable(name: str) -> Markup:
    """A field's name that may wrap between its words, so that it is never cut."""
    return Markup("<wbr>").join(re.split(r"(?<=[_.])|(?<=[a-z])(?=[A-Z\[])", name))


def _whole_amounts(text: str) -> Markup:
    """A line that broke after a minus sign would show a saving as a cost."""
    parts = enumerate(re.split(r"(\(?[−+][$€£]\S*)", text))
    return Markup().join(
        Markup('<span class="n">{}</span>').format(p) if n % 2 else p for n, p in parts
    )


def _longest_word(text: str) -> int:
    """A model's name may break after a word of it."""
    return max(map(len, re.split(r"\s|(?<=[a-z]{3}[-/])", text)))


def _width_of(table: Table, most: int | None) -> int:
    """About the narrowest that shows every figure whole, in the stylesheet's steps of 40 px."""
    rows = [row for row in (*table.rows[:most], table.footer) if row]
    pixels = 0.0
    for index, (heading, *cells) in enumerate(zip(table.columns, *rows, strict=True)):
        length = len if index in table.numeric else _longest_word
        letters = max([_longest_word(heading.replace("-", " ")), *map(length, cells)])
        if index not in table.numeric:  # a sentence needs room for more than a word on a line
            letters = max(letters, min(max(map(len, cells), default=0) // 2, _LONG_WORD))
        pixels += 16 + 8.8 * min(letters, _LONG_WORD)
    return min(max(5, round(pixels / 40 + 0.5)), 40)
