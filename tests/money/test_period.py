from datetime import date

import pytest

from normalizer.errors import InputError
from normalizer.money.period import Period, grain, read_zone, select
from tests.money.cells import cell, outcome, table


def test_a_range_is_in_the_zone_and_excludes_its_end():
    period = Period(read_zone("asia/tokyo"), date(2026, 9, 21), date(2026, 9, 22))
    times = ("2026-09-20T14:00", "2026-09-20T15:00", "2026-09-21T15:00", None)
    before, inside, after, undated = cells = [cell(at=at) for at in times]
    selection = select(cells, period)
    assert (selection.inside, selection.outside) == ([inside], [before, after])
    assert selection.undated == [undated]


@pytest.mark.parametrize(
    ("model", "zone", "expected"),
    [
        ("m", "UTC", "2"),
        (
            "m",
            "+09:00",
            "the rates are dated, and the record has no time, and the rate changes within that day",
        ),
        ("peak", "UTC", "the rate depends on the hour, and the record has no time"),
    ],
)
def test_a_given_date_is_a_whole_day_and_not_its_midnight(model, zone, expected):
    rates = table(
        "model,from,until,hours_utc,input,output",
        *("m,,2026-09-21,,1,1", "m,2026-09-21,,,2,2", "peak,,,,3,3", "peak,,,00:00-01:00,4,4"),
    )
    period = Period(read_zone(zone), date=date(2026, 9, 21))
    (stamped,) = select([cell(model, at=None)], period).inside
    assert (outcome(rates, stamped), period.day(stamped)) == (expected, date(2026, 9, 21))


@pytest.mark.parametrize(
    ("zone", "seconds"),
    [("UTC", 86_400), ("America/New_York", 3_600), ("Asia/Kathmandu", 900), ("-08:00", 28_800)],
)
def test_the_grain_meets_every_midnight(zone, seconds):
    assert grain(None, Period(read_zone(zone)), []).seconds == seconds


def test_refusals():
    with pytest.raises(InputError, match="not a time zone"):
        read_zone("Europe")
    with pytest.raises(InputError, match="is empty"):
        Period(since=date(2026, 9, 1), until=date(2026, 9, 1))
