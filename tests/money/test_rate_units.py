import pytest

from normalizer.errors import InputError
from tests.money.cells import cell, outcome, table

HEADER, ROW = "model,input,output", "m,0.003,0.015"


@pytest.mark.parametrize(
    "lines",
    [
        ("Prices per 1K tokens", HEADER, ROW),
        ("USD/1K", HEADER, ROW),
        ("# per-1k pricing,,", HEADER, ROW),
        ("price_per_1k_tokens", HEADER, ROW),
        ('"Per 1,000 tokens (search fees apart)"', HEADER, ROW),
        ("Preise je 1.000 Token", "model;input;output", "m;0,003;0,015"),
        ("model,Input ($/1K),Output ($/1K)", ROW),
        ("model,input_per_1k,output_per_1k", ROW),
        (HEADER, ROW, "All prices per thousand tokens"),
        ("Per token", HEADER, "m,3e-6,1.5e-5"),
        ("Per 1M tokens. Searches are $10 per 1K", HEADER, "m,3,15"),
        ("Fees are per 1K calls", f"{HEADER},web_search_per_1k", "m,3,15,10"),
        (f"{HEADER},notes", "m,3,15,was $0.004 per 1K before"),
        (f"{HEADER},notes", "m,3,15,200K tokens of context", "vendor/m-1k,,,"),
    ],
)
def test_a_unit_is_obeyed(lines):
    assert outcome(table(*lines), cell()) == "3"


@pytest.mark.parametrize(
    "lines",
    [
        ("Rates (1K tokens)", HEADER, ROW),
        ("Prices for 1,000 tokens", HEADER, ROW),
        ("Per 10K tokens", HEADER, ROW),
        ("Cents per 1M tokens", HEADER, ROW),
        ("Per 1K characters", HEADER, ROW),
        ("Fee schedule per 1K", HEADER, ROW),
        ("model,input per 1K,output", ROW),
        ("Per 1M tokens", "model,input per 1K,output per 1K", ROW),
        (f"{HEADER},notes", f"{ROW},per 1K", "n,3,15,"),
    ],
)
def test_an_unclear_one_is_refused(lines):
    with pytest.raises(InputError, match="unit"):
        table(*lines)


def test_a_fee_keeps_its_own_unit():
    rates = table("Per 1K tokens", f"{HEADER},request_per_1k", f"{ROW},5")
    assert outcome(rates, cell()) == "3.005"
