"""What the page has open: logs, rates and a statement."""

import io
import time
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct, field
from msgspec.structs import replace

from normalizer.errors import InputError
from normalizer.ledger.log import TASK_BYTES, Log, plan
from normalizer.ledger.rows import Kinds, Tags
from normalizer.ledger.runners import Runner
from normalizer.ledger.scan import Scanner
from normalizer.ledger.totals import Grain, Totals
from normalizer.money.period import Period, grain
from normalizer.money.rate_sheet import REQUIRED
from normalizer.money.rates import Rates
from normalizer.money.statements.clouds import is_skus
from normalizer.money.statements.load import is_statement
from normalizer.money.statements.names import squash
from normalizer.reading.files import Span, find_files
from normalizer.reading.sheets import read_sheet
from normalizer.views.page.rate_grid import Grid
from normalizer.views.report import require_requests

# A tag such as a trace id would keep every request apart, and fill the browser's memory.
MOST_KINDS = 20_000
_STEP_SECONDS = 0.08
File = tuple[str, bytes]


class OpenLog(Struct):
    log: Log
    files: list[Span]
    dropped_tags: frozenset[str]

    def totals(self, rates: Rates | None, period: Period, tags: list[str]) -> Totals:
        return self.log.totals(grain(rates, period, self.log.kinds.values()), tags)

    @property
    def tags(self) -> list[str]:
        return sorted({name for kind in self.log.kinds.values() for name, _ in kind.tags})


class Desk(Struct):
    log: OpenLog | None = None
    later: OpenLog | None = None  # a second log, to compare with
    reading: Iterator[float] | None = None
    is_example: bool = False
    grid: Grid = field(default_factory=Grid)
    rate_file: Rates | None = None  # a public price file, which takes the grid's place
    statements: list[File] = []
    skus: File | None = None


def dropped(folder: str) -> list[Span]:
    return [
        replace(file, name=str(Path(file.path).relative_to(folder)))
        for file in find_files([folder])
    ]


def purpose_of(file: Span) -> str:
    """ "rates", "skus", "statement" or "log", from the start of a file."""
    try:
        with Path(file.path).open("rb") as opened:
            head = opened.read(8_192).decode(errors="ignore").replace("\0", "")
    except OSError:
        return "log"
    if head.lstrip("\ufeff \r\n\t").startswith(("{", "[")):
        if any(sign in head for sign in ("input_cost_per_token", '"api_pattern"', '"npm"')):
            return "rates"
        return (
            "statement"
            if '"starting_at"' in head or '"object": "bucket"' in head.replace('":"', '": "')
            else "log"
        )
    for purpose, fits in (
        ("rates", lambda columns: set(REQUIRED) <= set(columns) and "total" not in columns),
        ("skus", lambda columns: is_skus([*map(squash, columns)])),
        ("statement", lambda columns: _is_bill([*map(squash, columns)])),
    ):
        try:
            read_sheet(io.StringIO(head, newline=""), file.name, fits)
        except InputError:
            continue
        return purpose
    return "log"


def _is_bill(columns: list[str]) -> bool:
    """A table of token counts alone could as well be a log, and is taken as one."""
    signs = {"amount", "amountvalue", "billedcost", "usagedateutc", "nummodelrequests"}
    return is_statement(columns) and not (signs | {"usagestarttime"}).isdisjoint(columns)


def read_in_steps(files: list[Span], opened: list[OpenLog]) -> Iterator[float]:
    """Yields the fraction that is read, several times a second, and last fills `opened`."""
    tags = Tags(all_but=True)
    size = sum(file.size for file in files) or 1
    pause = time.monotonic() + _STEP_SECONDS
    log, tasks = Log(Runner()), plan(files, TASK_BYTES)
    while tasks:
        done, position, kinds = [], 0, Kinds()
        for task in tasks:
            scanner = Scanner(tags)
            for read in scanner.read(task):
                if time.monotonic() > pause:
                    yield min((position + read) / size, 1)
                    pause = time.monotonic() + _STEP_SECONDS
                if len(scanner.summary.kinds) > MOST_KINDS and _most_varied(scanner.summary.kinds):
                    break
            kinds |= scanner.summary.kinds
            if len(kinds) > MOST_KINDS and (varied := _most_varied(kinds)):
                tags = Tags(tags.names | varied, all_but=True)
                log, tasks = Log(Runner()), plan(files, TASK_BYTES)
                break
            done.append((task, scanner.piece, scanner.summary))
            position += sum(span.size for span in task)
        else:
            tasks = log.keep(done, files)
    require_requests(log.totals(Grain(), ()))
    opened.append(OpenLog(log, files, tags.names))


def _most_varied(kinds: Kinds) -> set[str]:
    values: dict[str, set[str]] = {}
    for kind in kinds.values():
        for name, value in kind.tags:
            values.setdefault(name, set()).add(value)
    most = max(map(len, values.values()), default=0)
    return {name for name, distinct in values.items() if 2 * len(distinct) > most}
