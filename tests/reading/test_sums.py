import pytest
from hypothesis import given
from hypothesis import strategies as st

from normalizer import LogWarning, read
from normalizer.calls.tables import read_table
from normalizer.reading.batches import read_batches
from normalizer.reading.files import Chunks, find_files
from normalizer.reading.sums import Summand, find_sums


def sums_in(rows):
    """Each row is its labels, with commas between, and then its figure."""
    table = [Summand(n, text.split(","), [figure]) for n, (text, figure) in enumerate(rows)]
    return find_sums(lambda: table, [0])


@pytest.mark.parametrize(
    ("rows", "totals"),
    [
        ([("a", 7), ("b", 10), ("Grand total", 17)], [2]),
        ([("a", 7), ("b", 10), ("Gesamtergebnis", 17)], [2]),
        ([("Total (USD)", 17), ("a", 7), ("b", 10)], [0]),
        ([("a", 7), ("b", 10), ("", 17), ("c", 1), ("", 18)], [2, 4]),
        ([("a", 7), ("Subtotal", 7), ("Tax", 1), ("Amount due", 8)], [1, 3]),
        ([("a", 1), ("b", 2), ("a", 4), ("b", 8), ("Total for b", 10), ("a total", 5)], [4, 5]),
        (
            [("x,Total", 3), ("p,q", 1), ("p,r", 2), ("y,Sum", 5), ("p,s", 5), (",Total", 8)],
            [0, 3, 5],
        ),
        ([("a", 7), ("Total overage charge", 500), ("Total", 507)], [2]),
        ([("d,a", 7), (",Invoice total", 7)], [1]),
        ([("a", 7), ("b", 10), ("c", 17)], []),
        ([("a", 7), ("b", 10), ("summary", 17)], []),
        ([("a", 7), ("b", 10), ("two sum", 18)], []),
        ([("a", 7), ("two sum", 7), ("two sum", 7), ("two sum", 14)], []),
        ([("1,Total", 7), ("2,Total", 10), ("3,Total", 17)], []),
        ([("a", 7), ("", 7), ("b", 7), ("", 3)], []),
        ([("", 7), ("", 7), ("", 14)], []),
    ],
)
def test_a_total_says_so_and_is_a_sum(rows, totals):
    assert list(sums_in(rows).totals) == totals


@given(st.lists(st.lists(st.integers(1, 10**6), min_size=1, max_size=4), min_size=1, max_size=80))
def test_subtotals_and_their_total_leave_exactly_the_rows(groups):
    rows = []
    for group in groups:
        rows += [*(("row", figure) for figure in group), ("Subtotal", sum(group))]
    rows.append(("Total", sum(map(sum, groups))))
    assert list(sums_in(rows).totals) == [n for n, row in enumerate(rows) if row[0] != "row"]


def test_a_log_keeps_tasks_that_only_say_total_and_notes_the_rest(write_log):
    rows = (
        "two sum,500,50,0.5",
        "invoice total,2000,200,2",
        "Total,9,9,",
        "Grand total,2509,259,2.5",
    )
    path = write_log("\n".join(("task,prompt_tokens,completion_tokens,cost", *rows)), name="a.csv")
    [batch] = read_batches(Chunks(find_files([path])[0]), read_table)
    assert [(line, note.code, note.level) for line, note in sorted(batch.notes)] == [
        (4, "not-a-total", "warning"),
        (5, "total-row", "note"),
    ]
    with pytest.warns(LogWarning, match="is not the sum"):
        records = list(read(path))
    assert sorted(record.total_input for record in records) == [9, 500, 2000]
