from normalizer.views.page.rate_grid import Grid, read_remembered

BLANKS = [{"model": "a-2026-01-01", "input": "", "output": ""}]


def row(model, rate):
    return {"model": model, "input": rate, "output": rate}


def remembered(grid):
    return [(row["model"], row["input"]) for row in grid.known]


def test_version_1_of_the_remembered_rates_is_read():
    assert read_remembered('[{"model":"a","input":"1","output":"1"}]') == [row("a", "1")]


def test_what_was_typed_in_another_grid_is_not_taken():
    old, new = Grid(BLANKS, []), Grid(BLANKS, [])
    assert not new.fill({f"{old.name}.0.input": "9"})
    assert new.fill({f"{new.name}.0.input": "9"})


def test_a_loaded_table_replaces_the_rows_that_would_outrank_it():
    grid = Grid(BLANKS, [row("a-2026-01-01", "1"), row("b", "2")])
    assert remembered(grid.with_table([row("a", "3")])) == [("a", "3"), ("b", "2")]


def test_a_blank_table_erases_nothing():
    grid = Grid(BLANKS, [row("a", "1")]).with_table([row("a", "")])
    assert remembered(grid) == [("a", "1")]


def test_another_tabs_rows_are_taken_but_for_what_was_just_typed():
    grid = Grid(BLANKS, [row("a", "1")])
    edited = grid.fill({f"{grid.name}.0.input": "5"})
    assert remembered(grid.beside([row("a", "9"), row("b", "2")], edited)) == [
        ("a", "5"),
        ("b", "2"),
    ]
