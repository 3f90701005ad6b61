"""The templates that turn answers into HTML."""

from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, ModuleLoader, StrictUndefined

TEMPLATES = Path(__file__).with_name("templates")
# Only the page's wheel has this folder: compiling a template in the browser is slow.
COMPILED_TEMPLATES = Path(__file__).with_name("compiled_templates")


@cache
def environment() -> Environment:
    """The one Jinja environment. It escapes by default."""
    compiled = COMPILED_TEMPLATES.is_dir()
    return Environment(
        loader=ModuleLoader(COMPILED_TEMPLATES) if compiled else FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
