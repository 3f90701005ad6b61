"""The commands. Each imports what only it needs, so that the others start quickly."""

import io
import signal
import sys
from pathlib import Path
from typing import Any, BinaryIO, NoReturn

import click

from normalizer import jobs
from normalizer.counting.placing import Choice, Position
from normalizer.errors import InputError
from normalizer.ledger.runners import WorkerError, collect_garbage_seldom
from normalizer.money.allocate import Basis
from normalizer.money.period import read_day, read_keys, read_zone
from normalizer.money.rate_files import HOW_TO_GET, default_sources
from normalizer.views.document import Notice, Notices
from normalizer.views.notices import is_sound, log_notices
from normalizer.views.report import SORTS, Layout
from normalizer.views.terminal.check_adapter import check_adapter
from normalizer.views.terminal.inputs import (
    FILE,
    by_option,
    day_option,
    log_options,
    open_files,
    open_job,
    output_option,
    paths_argument,
    paths_in,
    rates_in,
    rates_option,
)
from normalizer.views.terminal.output import (
    abandon_standard_output,
    as_text,
    deliver,
    replacing,
    tell,
    write,
)
from normalizer.views.text import (
    csv_lines,
    printable,
    to_json,
    to_markdown,
)

_PLACE = click.Choice(["inside", "beside"])


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="llm-usage-normalizer")
def commands() -> None:
    """Count every LLM token once, price it, and hold it to the invoice.

    Exit 0: done. Exit 1: done, with an error finding, an unreadable line or a gap beyond rounding.
    Exit 2: nothing could be done.
    """


@commands.command()
@click.argument("file", type=click.File("rb"), default="-")
@click.option("--shown", metavar="N", help="A count that a dashboard shows or, with rates, a cost.")
@rates_option
@click.option("--provider", help="Who billed it, if the text does not say.")
@click.option("--cache", type=_PLACE, help="Where the cache is, if the text cannot decide.")
@click.option("--reasoning", type=_PLACE, help="Where the reasoning is, likewise.")
@click.option(
    "--request", type=click.IntRange(1), metavar="N", help="Open one of several requests."
)
@click.option("--format", "form", type=click.Choice(["table", "json", "markdown"]), default="table")
def explain(
    file: BinaryIO,
    shown: str | None,
    provider: str | None,
    cache: Position | None,
    reasoning: Position | None,
    request: int | None,
    form: str,
    **options: Any,
) -> int:
    """Put a pasted usage object on one basis, with every wrong sum."""
    from normalizer.pastes.explain import explanations
    from normalizer.pastes.paste import read_paste
    from normalizer.reading.paste import MAX_CHARACTERS
    from normalizer.reading.texts import decode
    from normalizer.stored import to_stored
    from normalizer.views.answer import answer, answer_document
    from normalizer.views.cost import costing
    from normalizer.views.shown import explain_shown, read_count

    if file.isatty():
        click.echo("Paste the usage, then press Ctrl-D.", err=True)
    if len(data := file.read(MAX_CHARACTERS + 1)) > MAX_CHARACTERS:
        raise InputError(
            f"This is over {MAX_CHARACTERS:,} bytes. For a log, use `llm-usage report`."
        )
    choice = Choice(cache, reasoning)
    paste = read_paste(decode(data), provider, choice)
    paste = paste.only(request) if request else paste
    cost = costing(paste, {}, rates := rates_in(options))
    replies = explain_shown(paste, shown, cost) if shown else []
    if form == "json":
        found: dict[str, Any] = {"records": [to_stored(r, r.findings) for r in paste.records]}
        found |= {"cost": cost.right} if rates else {}
        if shown:
            count = read_count(shown)
            found["explanations"] = explanations(paste, *count) if count else []
            found["reply"] = [notice.title for notice in replies]
        write([to_json(found), "\n"], None)
    else:
        document = answer_document(
            answer(paste, choice), paste, [Notices("Your number", replies), *cost.tables]
        )
        document.lines += filter(None, [cost.sentence])
        write([to_markdown(document)] if form == "markdown" else as_text(document, None), None)
    return any(found.level == "error" for record in paste.records for found in record.problems)


@commands.command()
@paths_argument
@click.option(
    "--format",
    "form",
    type=click.Choice(["jsonl", "json", "csv", "parquet"]),
    help="Default: by the output file's ending, else jsonl, for which json is another name.",
)
@click.option("--flat", is_flag=True, help="No nested values, and a column for each tag.")
@click.option("--tags", metavar="NAMES", multiple=True, help="Keep these, whatever they hold.")
@rates_option
@output_option
def records(
    form: str | None, flat: bool, tags: tuple[str, ...], output: Path | None, **options: Any
) -> int:
    """Write each request once, as a normalized record. Rates add a column of costs."""
    from normalizer.views.records import RecordWriter

    form = form or (output.suffix.lower()[1:] if output else "")
    if form == "parquet" and not output:
        raise click.UsageError("Parquet needs a file: give -o FILE.")
    named, given = frozenset(read_keys(tags)), rates_in(options) if options["rates"] else None
    paths, notes = paths_in(options)
    with (
        open_files(paths, output, [*map(Path, options["rates"])], options["log_zone"]) as files,
        jobs.records(files, named) as found,
    ):
        export = RecordWriter(found, named, given)
        if form == "parquet" and output:
            with replacing(output) as file:
                export.write_parquet(file)
        else:
            write(export.lines(form, flat=flat), output)
    tell([*notes, *export.notices()])
    return not is_sound(found.totals)


@commands.command()
@by_option(default=["model"])
@click.option("--sort", type=click.Choice(SORTS), help="Default: name, or with --top the cost.")
@click.option("--top", type=click.IntRange(1), metavar="N", help="Sum all later rows into one.")
@click.option("--what-ifs", is_flag=True, help="Add what each common mistake would do.")
@log_options
def report(by: list[str], sort: str | None, top: int | None, what_ifs: bool, **options: Any) -> int:
    """Total and price logs: files, folders, gzip, or standard input."""
    with open_job(options, by) as job:
        is_html = job.delivery.form == "html"
        layout = Layout(sort or "", top, is_html, what_ifs or is_html)
        result = jobs.report(job.logs[0], job.options, layout)
    job.delivery.notes += [] if job.options.rates else [Notice("note", HOW_TO_GET)]
    return deliver(result, job.delivery)


@commands.command()
@paths_argument
@rates_option
@click.option("--unpriced", is_flag=True, help="Only the models that --rates leaves unpriced.")
@output_option
def rates(unpriced: bool, output: Path | None, **options: Any) -> int:
    """Write a rate table for just the models in these logs: blank, or filled in from --rates."""
    from normalizer.money.blank_rates import table_for

    if output and output.is_file():
        raise InputError(f"{output} exists, and may hold your rates. Name another file.")
    with open_job(options | {"output": output}) as job:
        totals, given = jobs.totals_of(job.logs[0], job.options), job.options.rates
    if not (table := table_for(totals.cells, given, unpriced)) and not (unpriced and given):
        raise InputError("No request in this log names its model, so none can be priced.")
    write(csv_lines(table), output)
    advice = (
        "Fill in any missing rates, per million tokens."
        if table
        else "Every named model is priced."
    )
    source = [Notice("note", f"The rates are from {given.name}.")] if given and table else []
    tell([Notice("note", advice), *source, *job.delivery.notes, *log_notices(totals)])
    return not is_sound(totals)


@commands.command()
@click.option(
    "--statement",
    type=FILE,
    multiple=True,
    help="Once for each file. Default: the log's own costs.",
)
@click.option("--skus", type=FILE, help="For a cloud export: a CSV of sku and model.")
@click.option(
    "--write-skus",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Only write a SKU mapping to fill in, to this new file.",
)
@log_options
def reconcile(
    statement: tuple[Path, ...], skus: Path | None, write_skus: Path | None, **options: Any
) -> int:
    """Hold logs to a statement, or to their own stated costs, and name the causes of any gap."""
    from normalizer.money.statements.load import load_statement, sku_sheet

    if not statement:
        with open_job(options) as job:
            result = jobs.check_stated(job.logs[0], job.options)
        return deliver(result, job.delivery)
    files = [(str(path), path.read_bytes()) for path in statement]
    mapping = (str(skus), skus.read_bytes()) if skus else None
    if write_skus:
        if write_skus.is_file():
            raise InputError(f"{write_skus} exists, and may hold your mapping. Name another file.")
        if not (sheet := sku_sheet(files, mapping)):
            raise InputError("No SKU in this statement lacks a model, so nothing is written.")
        write(csv_lines(sheet), write_skus)
        tell(
            [
                Notice(
                    "note", "Replace each ? with a model, or with nothing if it is not for tokens."
                )
            ]
        )
        return 0
    theirs = load_statement(files, mapping)
    with open_job(options, not_logs=[*statement, *filter(None, [skus])]) as job:
        result = jobs.reconcile(job.logs[0], theirs, job.options)
    return deliver(result, job.delivery)


@commands.command()
@day_option("--split", help="The first day of the later period.")
@click.option("--after", metavar="PATH", multiple=True, help="Instead of --split: the later log.")
@click.option("--as", "models", metavar="MODEL", multiple=True, help="Or: the same traffic on it.")
@by_option()
@log_options
def compare(
    split: str | None,
    after: tuple[str, ...],
    models: tuple[str, ...],
    by: list[str],
    **options: Any,
) -> int:
    """Say why the bill moved, across a date or between two logs, or price it on another model."""
    if sum(map(bool, (split, after, models))) != 1 or not (options["rates"] or default_sources()):
        raise click.UsageError("Give --rates, and one of --split, --after and --as.")
    day = read_day(split or "", read_zone(options["zone"]))
    with open_job(options, by, after, with_labels=not models) as job:
        if named := [
            model.strip() for text in models for model in text.split(",") if model.strip()
        ]:
            result = jobs.compare_as(job.logs[0], named, job.options)
        else:
            result = jobs.compare(job.logs, day, job.options)
    return deliver(result, job.delivery)


@commands.command()
@click.option("--amount", required=True, metavar="N", help="The cost to share.")
@by_option(required=True)
@click.option(
    "--basis",
    type=click.Choice(["requests", "tokens", "cost"]),
    default="tokens",
    show_default=True,
)
@log_options
def allocate(amount: str, by: list[str], basis: Basis, **options: Any) -> int:
    """Share a fixed cost among groups, to the cent."""
    with open_job(options, by) as job:
        result = jobs.allocate(job.logs[0], amount, basis, job.options)
    return deliver(result, job.delivery)


@commands.command()
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
def example(folder: Path) -> int:
    """Write a synthetic month, with invented rates and a statement, into a new folder."""
    from normalizer.views.sample_month import sample_files

    files = {folder / name: text for name, text in sample_files().items()}
    if taken := [
        path for path, text in files.items() if path.exists() and path.read_bytes() != text.encode()
    ]:
        raise InputError(f"{taken[0]} exists. Name another folder.")
    folder.mkdir(parents=True, exist_ok=True)
    for path, text in files.items():
        write([text], path)
        click.echo(f"Wrote {printable(str(path))}", err=True)
    return 0


@commands.command("stand-in")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=8400,
    show_default=True,
    help="0: any free one.",
)
@click.option("-o", "--output", metavar="FILE", required=True, help="Gets a line for each call.")
def stand_in(port: int, output: str) -> int:
    """Serve made-up LLM replies on loopback, and log what they were billed."""
    import time
    from contextlib import suppress

    from normalizer.stand_in.server import StandIn

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with StandIn(output, port) as server, suppress(KeyboardInterrupt):
        click.echo(f"Serving {server.url} (Ctrl-C stops it). Use a made-up API key, and:")
        for name, url in server.settings.items():
            click.echo(f"export {name}={url}")
        while True:
            time.sleep(3600)
    click.echo(f"Calls billed to {printable(output)}: {server.calls:,}.", err=True)
    return 0


@commands.command("self-test")
@click.option("--all", "every", is_flag=True, help="List every check, not only those that fail.")
def self_test(every: bool) -> int:
    """Run the page's self-test."""
    from normalizer.views.self_test.checks import checks, has_passed, self_test_document

    done = list(checks())
    document = self_test_document(done, every=every)
    write(as_text(document, None), None)
    return not has_passed(done)


commands.add_command(check_adapter)


def main() -> NoReturn:
    collect_garbage_seldom()
    # An exception ends the workers and removes the temporary files, which the default does not.
    for name in {"SIGTERM", "SIGHUP"} & signal.Signals.__members__.keys():
        if signal.getsignal(signal.Signals[name]) == signal.SIG_DFL:
            signal.signal(signal.Signals[name], lambda number, _: sys.exit(128 + number))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        sys.exit(int(commands.main(prog_name="llm-usage", standalone_mode=False)))
    except click.ClickException as error:
        error.show()
        sys.exit(2)
    except click.Abort:
        _stop("Interrupted. No result was written.", 130)
    except (InputError, WorkerError) as error:
        _stop(str(error))
    except MemoryError:
        _stop("Out of memory, so there is no result. Group by fewer tags, or read fewer files.")
    except OSError as error:
        abandon_standard_output()
        _stop(f"{error.filename or 'Writing failed'}: {error.strerror}.")


def _stop(message: str, code: int = 2) -> NoReturn:
    click.echo(f"llm-usage: {printable(message)}", err=True)
    sys.exit(code)
