import pytest

from normalizer.counts import Counts
from normalizer.errors import InputError
from normalizer.money.blank_rates import table_for
from tests.money.cells import cell, outcome, rates_in, table


@pytest.mark.parametrize(
    "data",
    [
        b"model,from,above_tokens,input,output,currency\nm,2026-09-01,200000,1.875,1200.5,EUR",
        "Preise\r\n\r\nModel;From;Above Tokens;Input;Output\r\n"
        "m;01.09.2026;200.000;1,875 €;1.200,5 €\r\n".encode("cp1252"),
        "model\tfrom\tabove_tokens\tinput\toutput\tcurrency\tnotes\n"
        "m\tSep 1, 2026\t200,000\t1.875\t1,200.5\teur\tprice list\n".encode("utf-16"),
    ],
)
def test_a_spreadsheet_gives_the_same_table_as_a_clean_file(data):
    rates = rates_in(data, "rates.csv")
    assert rates.layers[0].table == [
        {"model": "m", "from": "2026-09-01", "above_tokens": "200000"}
        | {"input": "1.875", "output": "1200.5", "currency": "EUR"}
    ]
    assert (rates.currency, outcome(rates, cell(size=200_001))) == ("EUR", "1.875")


@pytest.mark.parametrize(
    ("extra", "rows", "message"),
    [
        ("until", ["m,1,1,2026-09-02", "n,1,1,", "M,2,2,"], "lines 2 and 4 overlap"),
        ("hours_utc", ["m,1,1,22:00-02:00", "m,2,2,01:00-03:00"], "lines 2 and 3 overlap"),
        ("currency", ["m,1,1,USD", "n,€1,1,"], "USD on line 2 and EUR on line 3"),
        ("currency", ["m,2,5,10"], "line 2: '10' is not a currency"),
        ("cache_raed", ["m,1,1,1"], "'cache_raed' is unknown.* Is it cache_read?"),
        ("valid to", ["m,1,1,2026-09-02"], "'valid to' is unknown"),
        ("tier", ["m,2,5,1,batch"], "line 2: the row has more cells"),
        ("tier", [",1,1,"], "line 2: the row names no model"),
        ("tier", ["m,-1,1,"], "line 2: input is negative"),
        ("from,until", ["m,1,1,2026-09-01,2026-09-01"], "line 2: until must be later"),
        ("until", ["m,1,1,2026-09"], "line 2: until .* start or its end"),
        ("hours_utc", ["m,1,1,25:00-26:00"], "line 2: .* not a span of hours"),
        ("weekdays", ["m,1,1,0-4"], "line 2: '0' is not a weekday"),
    ],
)
def test_refusals_name_the_place(extra, rows, message):
    with pytest.raises(InputError, match=message):
        table(f"model,input,output,{extra}", *rows)


def test_a_table_without_the_needed_columns():
    with pytest.raises(InputError, match=r"found: model, price\. A rate table needs model, input"):
        table("model,price", "m,1")


def test_an_unused_column_is_mentioned():
    rates = table("model,input,output,Owner", "m,1,1,ops")
    assert rates.notes == ["The column 'Owner' of rates.csv is not used."]


def test_an_empty_cell_is_no_rate_and_zero_is_free():
    rates = table("model,input,output", "m,,1", "free,0,0", "free,,")
    assert outcome(rates, cell()) == "no input rate"
    assert outcome(rates, cell("free")) == "0"


def test_a_blank_table_once_filled_in_prices_the_whole_log():
    cells = [
        cell("m", Counts(5, 0, 2, 1, 1, {"cache_write_1h": 2, "web_searches": 1}), region="us"),
        cell("n", provider="openai", tier="batch"),
        cell("n", provider="azure", tier="batch"),
        cell("N", provider="azure", tier="batch"),
    ]
    blank = table_for(cells)
    rate_columns = ["input", "cache_write_1h", "output", "web_search_per_1k"]
    assert list(blank[0]) == [
        *("model", "provider", "from", "until", "tier", "region", "above_tokens"),
        *(*rate_columns, "currency"),
    ]
    assert len(blank) == 3
    filled = [row | dict.fromkeys(rate_columns, "2") for row in blank]
    rates = table(",".join(blank[0]), *(",".join(row.values()) for row in filled))
    assert [outcome(rates, one) for one in cells] == ["0.002018", "2", "2", "2"]
