"""The command that tests an adapter in any language."""

import click

from normalizer.views.terminal.output import as_text, write
from normalizer.views.text import to_json


@click.command("check-adapter")
@click.argument("dialect")
@click.argument("command", nargs=-1, required=True, metavar="-- COMMAND...")
@click.option("--format", "form", type=click.Choice(["table", "json"]), default="table")
@click.option(
    "--timeout",
    type=click.FloatRange(0, 86_400, min_open=True),
    default=30,
    show_default=True,
    metavar="SECONDS",
    help="For each run of the program.",
)
def check_adapter(dialect: str, command: tuple[str, ...], form: str, timeout: float) -> int:
    """Name the mistakes that your own adapter makes, in any language.

    The program reads usage objects of DIALECT as JSON Lines. For each it prints a line of JSON with
    any of input_fresh, input_cache_read, input_cache_write, output_visible, output_reasoning,
    total_input and total_output.
    """
    from normalizer.adapters.check import Trial
    from normalizer.adapters.program import program_adapter
    from normalizer.counting.writing import dialect_named
    from normalizer.views.adapter import adapter_document

    table = dialect_named(dialect)
    trial = Trial(program_adapter(command, table, timeout), table)
    mistakes = trial.mistakes()
    if form == "json":
        write([to_json({"checked": trial.checked, "mistakes": mistakes}), "\n"], None)
    else:
        write(as_text(adapter_document(trial, mistakes, "The adapter"), None), None)
    return bool(mistakes)
