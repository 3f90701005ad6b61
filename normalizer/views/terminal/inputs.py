"""The options that the commands on logs share, and opening what they name."""

import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from datetime import date
from pathlib import Path
from typing import Any, TypeVar

import click
from msgspec import Struct
from msgspec.structs import replace

from normalizer import jobs
from normalizer.errors import InputError
from normalizer.labels import likely_labels
from normalizer.ledger.log import TASK_BYTES, Log
from normalizer.ledger.runners import cores, local_runner
from normalizer.money.period import KEYS, Period, read_day, read_zone
from normalizer.money.rate_sheet import load_rates
from normalizer.money.rates import Rates
from normalizer.reading.files import Span, find_files
from normalizer.views.terminal.output import progress

Command = TypeVar("Command", bound=Callable[..., Any])
FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_RESULT_COLUMNS = (
    "requests",
    "currency",
    "amount",
    "weight",
    "share",
    "before",
    "after",
    "effects",
)
_FORMATS = {".json": "json", ".csv": "csv", ".html": "html", ".htm": "html"}


def _day(context: click.Context, option: click.Parameter, text: str | None) -> date | None:
    try:
        return read_day(text or "")
    except InputError as error:
        raise click.BadParameter(str(error)) from None


def _keys(context: click.Context, option: click.Parameter, texts: tuple[str, ...]) -> list[str]:
    keys = (key.strip() for text in texts for key in text.split(","))
    named = [key.lower() if key.lower() in KEYS else key for key in keys if key]
    if taken := [key for key in named if key in _RESULT_COLUMNS]:
        raise click.BadParameter(f"{taken[0]} is a column of the result, and cannot be a key too.")
    return list(dict.fromkeys(named))


def day_option(*names: str, **settings: Any) -> Callable[[Command], Command]:
    return click.option(*names, metavar="DATE", callback=_day, **settings)


def by_option(**settings: Any) -> Callable[[Command], Command]:
    text = f"Group by {', '.join(KEYS)} or any tag; several with commas."
    return click.option(
        "--by", metavar="KEYS", multiple=True, callback=_keys, help=text, **settings
    )


paths_argument = click.argument("paths", metavar="PATH...", nargs=-1)
rates_option = click.option("--rates", type=FILE, help="A rate table, or a public price file.")
output_option = click.option(
    "-o", "--output", type=click.Path(dir_okay=False, path_type=Path), help="Write to this file."
)


def rates_in(file: Path | None) -> Rates | None:
    return load_rates(file.read_bytes(), str(file)) if file else None


def log_options(command: Command) -> Command:
    for option in reversed(
        (
            paths_argument,
            rates_option,
            day_option("--from", "since", help="The first day to count."),
            day_option("--until", help="The first day not to count."),
            day_option("--date", help="The day of records that carry no time."),
            click.option("--zone", default="UTC", help="Whose days, such as Europe/Berlin."),
            click.option(
                "--format",
                "form",
                type=click.Choice(["table", "json", "csv", "html"]),
                help="Default: by the output file's ending, else table.",
            ),
            output_option,
            click.option("--jobs", type=click.IntRange(1), help="Processes. Default: the cores."),
            click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster."),
        )
    ):
        command = option(command)
    return command


class Job(Struct):
    """What a command on logs was given."""

    logs: list[Log]
    options: jobs.Options
    form: str
    output: Path | None


@contextmanager
def open_job(
    options: dict[str, Any],
    by: Sequence[str] = (),
    after: Sequence[str] = (),
    not_logs: Sequence[Path] = (),
    *,
    with_labels: bool = False,
) -> Iterator[Job]:
    """Read the logs at `paths`, and a second set at `after` if there is one."""
    rate_file, output = options.get("rates"), options["output"]
    rates = rates_in(rate_file)
    period = Period(
        read_zone(options.get("zone", "")),
        options.get("since"),
        options.get("until"),
        options.get("date"),
    )
    form = options.get("form") or _FORMATS.get(output.suffix.lower() if output else "", "table")
    others = [path for path in (rate_file, *not_logs) if path]
    with ExitStack() as stack:
        groups = [
            stack.enter_context(open_files(paths, output, others))
            for paths in (options["paths"], *([after] if after else []))
        ]
        size = sum(file.size for files in groups for file in files)
        if options.get("scheduler"):
            from normalizer.ledger.cluster import cluster_runner

            runner = stack.enter_context(cluster_runner(options["scheduler"]))
        else:
            workers = options.get("jobs") or min(cores(), size // TASK_BYTES)
            runner = stack.enter_context(local_runner(workers))
        tags = by or (likely_labels(groups[0]) if with_labels else ())
        with progress(size) as advance:
            logs = [jobs.read_log(files, tags, runner, advance) for files in groups]
        keys = jobs.known_keys(by, logs, groups[0])
        names = [["standard input" if p == "-" else p for p in options["paths"] or "-"], after]
        yield Job(logs, jobs.Options(keys, rates, period, names), form, output)


@contextmanager
def open_files(
    paths: Sequence[str], output: Path | None, others: Sequence[Path] = ()
) -> Iterator[list[Span]]:
    """The files to read. Standard input and pipes wait in a temporary file, to be read in parts."""
    if not paths and sys.stdin.isatty():
        raise click.UsageError("Name the log's files or folders, or pipe it in.")
    with tempfile.TemporaryDirectory() as scratch:
        names: dict[str, str] = {}
        real = []
        for path in paths or ["-"]:
            if path == "-" or Path(path).is_fifo() or Path(path).is_char_device():
                copy = Path(scratch, str(len(names)))
                with click.open_file(path, "rb") as source, copy.open("wb") as target:
                    shutil.copyfileobj(source, target)
                names[str(copy)] = "standard input" if path == "-" else path
                path = str(copy)
            real.append(path)
        files = [replace(file, name=names.get(file.name, file.name)) for file in find_files(real)]
        skipped = {path.resolve() for path in others}
        inputs = skipped | {Path(file.path) for file in files}
        if output and output.resolve() in inputs:
            raise InputError(f"{output} is among the files to read. Write the result elsewhere.")
        yield [file for file in files if file.named or Path(file.path) not in skipped]
