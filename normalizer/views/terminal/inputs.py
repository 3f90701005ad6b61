"""The options that the commands on logs share, and opening what they name."""

import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import reduce
from pathlib import Path
from typing import Any, TypeVar

import click
from msgspec import Struct
from msgspec.structs import replace

from normalizer import jobs
from normalizer.errors import InputError
from normalizer.formats.sources.folders import agent_folders
from normalizer.labels import likely_labels
from normalizer.ledger.log import TASK_BYTES, Log
from normalizer.ledger.runners import cores, local_runner
from normalizer.money.layers import Rates
from normalizer.money.period import KEYS, Period, read_day, read_keys, read_log_zone, read_zone
from normalizer.money.rate_files import PACKAGE, SETTING, default_sources, load_rates, read_pairs
from normalizer.money.where import read_conditions
from normalizer.reading.files import Span
from normalizer.views.document import Notice
from normalizer.views.terminal.output import Delivery, progress

Command = TypeVar("Command", bound=Callable[..., Any])
FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_FORMATS = {".json": "json", ".csv": "csv", ".html": "html", ".htm": "html"}


def _keys(context: click.Context, option: click.Parameter, texts: tuple[str, ...]) -> list[str]:
    return read_keys(texts)


def day_option(*names: str, **settings: Any) -> Callable[[Command], Command]:
    return click.option(*names, metavar="DATE", **settings)


def by_option(**settings: Any) -> Callable[[Command], Command]:
    text = f"Group by {', '.join(KEYS)} or any tag; several with commas."
    return click.option(
        "--by", metavar="KEYS", multiple=True, callback=_keys, help=text, **settings
    )


def _options(*options: Callable[[Any], Any]) -> Callable[[Command], Command]:
    return lambda command: reduce(lambda inner, option: option(inner), reversed(options), command)


paths_argument = _options(
    click.argument("paths", metavar="PATH...", nargs=-1),
    click.option("--agents", is_flag=True, help="Read the coding agents' own folders."),
    click.option("--log-zone", metavar="ZONE", help="Of times without an offset. Default: UTC."),
)
rates_option = _options(
    click.option(
        "--rates",
        metavar="FILE",
        multiple=True,
        help=f"A rate table, a public price file, or {PACKAGE}. With several, the first that has "
        f"a model prices it. Default: ${SETTING}.",
    ),
    click.option("--alias", metavar="NAME=MODEL", multiple=True, help="Price a name as a model."),
    click.option(
        "--discount",
        metavar="[FOR=]N%",
        multiple=True,
        help="Take this off the rates of a provider, of one --rates, or of all.",
    ),
)
output_option = click.option(
    "-o", "--output", type=click.Path(dir_okay=False, path_type=Path), help="Write to this file."
)


def rates_in(options: dict[str, Any]) -> Rates | None:
    aliases = read_pairs(options.get("alias", ()), "prod-chat=gpt-5")
    discounts = read_pairs(options.get("discount", ()), "openai=15%", needs_name=False)
    if sources := options.get("rates") or default_sources():
        return load_rates(*sources, aliases=aliases, discounts=discounts)
    if aliases or discounts:
        raise click.UsageError("--alias and --discount need --rates.")
    return None


log_options = _options(
    paths_argument,
    rates_option,
    day_option(
        "--since",
        "--from",
        "since",
        help="The first day to count: a date, today, yesterday, 7d, this-month or last-month.",
    ),
    day_option("--until", help="The first day not to count."),
    day_option("--date", help="The day of records that carry no time."),
    click.option("--zone", default="UTC", help="Whose days, such as Europe/Berlin, or local."),
    click.option(
        "--where",
        metavar="KEY=VALUE",
        multiple=True,
        help="Count only such requests. != and * work too.",
    ),
    click.option("--strict", is_flag=True, help="Exit 1 if any usage is unpriced."),
    click.option("--details", is_flag=True, help="Show every warning and note."),
    click.option(
        "--format",
        "form",
        type=click.Choice(["table", "json", "csv", "html", "focus"]),
        help="Default: by the output file's ending, else table.",
    ),
    output_option,
    click.option("--jobs", type=click.IntRange(1), help="Processes. Default: the cores."),
    click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster."),
)


class Job(Struct):
    """What a command on logs was given."""

    logs: list[Log]
    options: jobs.Options
    delivery: Delivery


def paths_in(options: dict[str, Any]) -> tuple[list[str], list[Notice]]:
    """With a note on the agents' folders, if they were asked for."""
    folders = agent_folders() if options.get("agents") else {}
    found = ", ".join(f"{agent} in {place}" for place, agent in folders.items())
    return [*options["paths"], *map(str, folders)], [Notice("note", f"Found {found}.")] * bool(
        found
    )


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
    output, zone = options["output"], read_zone(options.get("zone", ""))
    days = (read_day(options.get(name) or "", zone) for name in ("since", "until", "date"))
    paths, notes = paths_in(options)
    names = [["standard input" if path == "-" else path for path in paths or "-"], after]
    where = read_conditions(options.get("where", ()))
    asked = jobs.Options(by, rates_in(options), Period(zone, *days), names, where)
    form = options.get("form") or _FORMATS.get(output.suffix.lower() if output else "", "table")
    delivery = Delivery(
        form, output, bool(options.get("details")), bool(options.get("strict")), notes
    )
    others = [*map(Path, options.get("rates") or default_sources()), *not_logs]
    with ExitStack() as stack:
        groups = [
            stack.enter_context(open_files(group, output, others, options["log_zone"]))
            for group in (paths, *([after] if after else []))
        ]
        size = sum(file.size for files in groups for file in files)
        if options.get("scheduler"):
            from normalizer.ledger.cluster import cluster_runner

            if (options["log_zone"] or "").strip().lower() == "local":
                raise InputError("A cluster has no one local time. Give --log-zone a zone's name.")
            runner = stack.enter_context(cluster_runner(options["scheduler"]))
        else:
            workers = options.get("jobs") or min(cores(), size // TASK_BYTES)
            runner = stack.enter_context(local_runner(workers))
        labels = likely_labels(groups[0]) if with_labels and not asked.keys else []
        with progress(size) as advance:
            logs = [
                jobs.read_log(files, asked.keys, runner, advance, labels=labels) for files in groups
            ]
        yield Job(logs, jobs.settled(asked, logs, groups[0]), delivery)


@contextmanager
def open_files(
    paths: Sequence[str], output: Path | None, others: Sequence[Path], log_zone: str | None
) -> Iterator[list[Span]]:
    """The files to read. Standard input and pipes wait in a temporary file, to be read in parts."""
    if not paths and sys.stdin.isatty():
        raise click.UsageError("Name the log's files or folders, pipe it in, or give --agents.")
    with tempfile.TemporaryDirectory() as scratch:
        names: dict[str, str] = {}
        real = []
        for path in paths or ["-"]:
            if path == "-" or Path(path).is_fifo() or Path(path).is_char_device():
                copy = Path(scratch, str(len(names))).resolve()
                with click.open_file(path, "rb") as source, copy.open("wb") as target:
                    shutil.copyfileobj(source, target)
                names[str(copy)] = "standard input" if path == "-" else path
                path = str(copy)
            real.append(path)
        files = [
            replace(file, name=names[file.path] + file.inner) if file.path in names else file
            for file in jobs.log_files(real, read_log_zone(log_zone))
        ]
        skipped = {path.resolve() for path in others}
        inputs = skipped | {Path(file.path) for file in files}
        if output and output.resolve() in inputs:
            raise InputError(f"{output} is among the files to read. Write the result elsewhere.")
        yield [file for file in files if file.named or Path(file.path) not in skipped]
