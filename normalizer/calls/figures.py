"""The counts in a table's cells, by the convention that the table shows, and those in doubt."""

import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from itertools import islice

from normalizer.errors import InputError
from normalizer.findings import Finding
from normalizer.reading.sheets import Block, Sheet
from normalizer.reading.spellings import read_numbers

Note = tuple[int, Finding]
_GROUPED = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")  # or else it has three decimals
_ROUND = re.compile(r"[1-9]\d{0,2}[.,]000")
_SHOWS_A_DECIMAL_MARK = re.compile(r"(0|\d{4,})[.,]\d+|\d+[.,](\d\d?|\d{4,})")
_SAMPLE = 20  # blocks
_CUT = Finding(
    "maybe-cut", "warning", "The row stops in a count, which may be cut. It is counted as it is."
)
_AMBIGUOUS = Finding(
    "ambiguous-count",
    "warning",
    "A count such as 950.000 may be 950 or 950,000, and no other shows which. It is taken as 950 "
    "only where commas separate the cells. Write counts as plain digits.",
)


class Figures:
    def __init__(self, open_sheet: Callable[[], Sheet], counts: set[str]) -> None:
        self._open_sheet, self._counts = open_sheet, counts
        self._in_doubt: set[str] = set()

    @cached_property
    def _shown(self) -> tuple[str, list[str], set[str]]:
        """The delimiter, a count that shows the convention, and the columns with plain digits."""
        sheet, marked, plain = self._open_sheet(), dict[str, None](), set[str]()
        for block in islice(sheet.blocks, _SAMPLE):
            for column in sorted(self._counts):
                texts = block.columns[column]
                plain |= {column} if any(text.isdecimal() for text in texts) else set()
                marked |= dict.fromkeys(text for text in texts if not text.isdecimal())
        decimal = [*filter(_SHOWS_A_DECIMAL_MARK.fullmatch, marked)]
        grouped = [t for t in marked if _GROUPED.match(t) and not _ROUND.fullmatch(t)]
        return sheet.delimiter, (decimal or grouped)[:1], plain

    def read(self, column: str, text: str) -> int | str:
        """The text itself, if it is no count."""
        if text.isascii() and text.isdigit() and len(text) < 19:
            return int(text)
        delimiter, beside = "", list[str]()
        if _GROUPED.fullmatch(text):
            delimiter, beside, plain = self._shown
            beside = beside or ["1"] * (column in plain)
            if not beside and _ROUND.fullmatch(text) and delimiter not in text:
                self._in_doubt.add(column)
        with suppress(InputError, KeyError):
            written = [(0, one) for one in (*beside, text)]
            return int(read_numbers(written, "", delimiter=delimiter, whole=True)[text])
        return text

    def doubts(self, block: Block) -> Iterator[Note]:
        """Once its counts are read."""
        for index, line in enumerate(block.lines) if self._in_doubt or block.short else ():
            if any(_ROUND.fullmatch(block.columns[column][index]) for column in self._in_doubt):
                yield line, _AMBIGUOUS
            if (last := block.short.get(line)) in self._counts and self._is_cut(block, index, last):
                yield line, _CUT

    def _is_cut(self, block: Block, index: int, last: str) -> bool:
        """Some programs leave out empty cells at the end, so the row must lack what all have."""
        later = [*block.columns.values()][[*block.columns].index(last) + 1 :]
        is_alone = any(texts.count("") == 1 for texts in later)
        return is_alone and block.columns[last][index][-1:].isdigit()

    def doubts_at_the_end(self, block: Block, chunks: Iterable[bytes]) -> list[Note]:
        """Many sound files have no last line end, so the last count must be oddly short too."""
        column, (*others, last) = [*block.columns.items()][-1]
        lengths = [len(text) for text in others if text]
        if column in self._counts and 0 < len(last) < min(lengths, default=0):
            is_open = deque(chunks, 1)[0].endswith(last.encode())
            return [(block.lines[-1], _CUT)] * is_open
        return []
