"""What the page has open: a log, and the rates, statement and later log that go with it."""

from normalizer.errors import InputError
from normalizer.ledger.totals import Grain
from normalizer.money.blank_rates import table_for
from normalizer.money.layers import Rates
from normalizer.money.rate_files import read_layer
from normalizer.money.statements.lines import Statement
from normalizer.money.statements.load import load_statement, sku_sheet
from normalizer.reading.files import Span
from normalizer.views.page.dropped import Dropped, contents
from normalizer.views.page.open_log import OpenLog
from normalizer.views.page.rate_grid import Grid, RateRow


class Workspace:
    def __init__(self, log: OpenLog, known: list[RateRow], *, is_example: bool) -> None:
        self.log, self.is_example = log, is_example
        self.later: OpenLog | None = None
        self.grid = self._grid(known)
        self.price_file: Rates | None = None  # a public one, which takes the grid's place
        self.statement_files: list[Span] = []
        self.skus: Span | None = None
        self.statement: Statement | InputError | None = None
        self.sku_sheet: list[dict[str, str]] = []  # a mapping to fill in, if one is needed
        self.drawn: dict[str, tuple[dict[str, str], str]] = {}  # each section's controls and HTML

    @property
    def logs(self) -> list[OpenLog]:
        return [self.log, self.later] if self.later else [self.log]

    def _grid(self, known: list[RateRow]) -> Grid:
        cells = [cell for opened in self.logs for cell in opened.log.totals(Grain(), ()).cells]
        return Grid(table_for(cells), known)

    def compare_with(self, later: OpenLog) -> None:
        self.later = later
        self.grid = self._grid(self.grid.known)

    def rates(self) -> Rates | None:
        return self.price_file or self.grid.rates()

    def take_rates(self, file: Span) -> None:
        name, data = contents(file)
        rates = read_layer(data, name)
        if rates.table is None:
            self.price_file = Rates([rates])
        else:
            self.price_file, self.grid = None, self.grid.with_table(rates.table)

    def take_statement(self, files: Dropped) -> None:
        """A statement that is refused stays, since a SKU mapping may be all that it lacks."""
        self.statement_files = files.get("statement", self.statement_files)
        self.skus = files["skus"][-1] if "skus" in files else self.skus
        if self.statement_files:
            self.sku_sheet = []
            try:
                skus = contents(self.skus) if self.skus else None
                texts = [*map(contents, self.statement_files)]
                self.sku_sheet = sku_sheet(texts, skus)
                self.statement = load_statement(texts, skus)
            except InputError as error:
                self.statement = error
