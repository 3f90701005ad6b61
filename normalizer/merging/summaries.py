"""A line that sums the calls before it, though nothing but the arithmetic says so."""

from normalizer.merging.entries import Entry

LONGEST_RUN = 5_000  # after so many calls without one, a file is taken to have no such lines


class Summaries:
    """Follows one file's entries in their order."""

    def __init__(self) -> None:
        self.is_watching = True
        self._calls = self._sent = self._made = 0  # since the last summary
        self._before = 0, 0
        self._id: str | None = None

    def see(self, entry: Entry) -> None:
        if entry.id and entry.id == self._id:
            return  # a copy, or one more chunk
        self._id = entry.id
        sent, made = entry.total_input, entry.total_output
        whole = self._before[0] + self._sent, self._before[1] + self._made
        is_a_sum = (sent, made) == whole or (
            self._calls > 1 and (sent, made) == (self._sent, self._made)
        )
        if is_a_sum and sent and (self._calls > 1 or (self._calls and any(self._before))):
            entry.warn("maybe-repeated", sent + made)
            self._calls = self._sent = self._made = 0
            self._before = whole
        else:
            self._calls, self._sent, self._made = (
                self._calls + 1,
                self._sent + sent,
                self._made + made,
            )
            self.is_watching = self._calls < LONGEST_RUN
