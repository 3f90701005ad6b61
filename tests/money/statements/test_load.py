from datetime import UTC, datetime
from decimal import Decimal

import pytest

from normalizer.errors import InputError
from normalizer.money.statements.load import load_statement
from normalizer.money.statements.names import is_charge, match_model, provider_name

CLEAN = "date,provider,amount\n2026-09-20,openai,1234.50\n2026-09-21,google,7.25\n"


def load(*texts):
    return load_statement([(f"{n}.csv", text.encode()) for n, text in enumerate(texts, 1)])


def figures(*texts):
    return [
        (
            f"{datetime.fromtimestamp(line.span.start, UTC):%m-%d}",
            (line.span.end - line.span.start) // 86_400,
            line.provider,
            line.value,
        )
        for report in load(*texts).reports
        for line in report.lines
    ]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN + "Total,,1241.75\n",
        CLEAN + ",Grand total,1241.75\n",
        CLEAN + "2026-09-21,Google Total,7.25\n",
        CLEAN + ",,1241.75\n",
        CLEAN.replace("google", "\uff47oogle").replace("7.25", "\uff17.25"),
        CLEAN + "\nExported by finance\n",
        "Invoice 12\n\nDate;Vendor;Cost (EUR)\n20.09.2026;OpenAI;1.234,50\n21.09.2026;Gemini;7,25",
        'Day,Provider,Amount\n9/20/2026,Open AI,"$1,234.50"\n9/21/2026,Vertex AI,$7.25',
        CLEAN.replace("-20,", "-20 00:00:00,").replace("-21,", "-21 00:00:00,"),
    ],
)
def test_spreadsheets_read_like_the_clean_file(text):
    assert figures(text) == [
        ("09-20", 1, "openai", Decimal("1234.5")),
        ("09-21", 1, "google", Decimal("7.25")),
    ]


@pytest.mark.parametrize(
    ("text", "days"),
    [
        ("date,amount\n2026-09,1", [30]),
        ("date,amount\nSeptember 2026,1", [30]),
        ("month,amount\n2026-09-01,1", [30]),
        ("date,amount\n2026-09-01,1\n2026-10-01,1", [30, 31]),
        ("date,amount\n2026-09-01,1", [1]),
    ],
)
def test_months(text, days):
    assert [length for _, length, _, _ in figures(text)] == days


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        (["when,price\n2026-09-01,1"], "Columns found: when, price. Columns needed: date, with"),
        (['{"when": 1}'], "Columns found: when. Columns needed"),
        (["date,amount\n2026-09-01,lots"], "line 2: 'lots' is not a number"),
        (["date,amount\n2026-09-01,1\n,5"], "line 3: the row has no date"),
        (["date,amount\n2026-09-01,1\nTotal,5"], "line 3: 'Total' is not the sum of other rows"),
        (["date,requests,total\n2026-09-01,1,5"], "may be money or a count"),
        (["date,amount,Amount ($)\n2026-09-01,1,5"], "two columns are named like"),
        (["date,amount\n2026-09-01,1,234.50"], "line 2: the row has more cells"),
        (["date,amount\n"], "no dated row"),
        (["date,amount\n2026-09-02,1\n2926-09-03,1"], "more than 20 years"),
        (["date,input_fresh\n2026-09-01,-1"], "negative"),
        (["date,input_tokens,cached_tokens\n2026-09-01,5,1"], "may or may not hold cached_tokens"),
        (["date,amount\n2026-09-01,€1\n2026-09-02,£1"], "mixes currencies"),
        (["date,amount\n2026-09,€1", "date,amount\n2026-10,£1"], "mixes currencies"),
        ([CLEAN, CLEAN.replace("7.25", "7.26")], "1.csv and 2.csv both cover 2026-09-21"),
        ([CLEAN, "date,provider,amount\n2026-09,openai,9"], "both cover 2026-09-20"),
        (['{"data": [{"start_time": 1788220800'], "not valid JSON"),
        (['{"data": [3]}'], "list of results"),
        (['{"data": [], "has_more": false}'], "no amounts and no token counts"),
        (["[" * 100_000], "nested too deeply|not valid JSON"),
        (["%PDF-1.7"], "Save it as xlsx or CSV"),
        ([""], "is empty"),
    ],
)
def test_refusals_name_the_cause(texts, message):
    with pytest.raises(InputError, match=message):
        load(*texts)


def test_a_blank_amount_is_pointed_out():
    assert load(CLEAN.replace("7.25", "")).warnings == [
        "1.csv: no amount on line 3, so the total may be too low."
    ]


def test_a_file_given_twice_counts_once():
    assert figures(CLEAN, CLEAN) == figures(CLEAN)
    assert load(CLEAN, CLEAN).warnings == ["2.csv repeats earlier figures, which are counted once."]


@pytest.mark.parametrize(
    ("logged", "stated", "found"),
    [
        ("claude-3-5-haiku-20241022", ["Claude Haiku 3.5", "Claude Haiku 5.3"], "Claude Haiku 3.5"),
        ("gpt-4o", ["gpt-4o-2024-08-06", "gpt-4o-mini"], "gpt-4o-2024-08-06"),
        ("gpt-4o", ["gpt-4o-2024-08-06", "gpt-4o-2024-05-13"], None),
        ("gpt-4o-2024-05-13", ["gpt-4o-2024-08-06"], None),
        ("us.anthropic.claude-opus-5-20260101-v1:0", ["Claude Opus 5"], "Claude Opus 5"),
    ],
)
def test_models_match_across_spellings(logged, stated, found):
    assert match_model(logged, stated) == found


def test_charges_and_providers():
    assert all(map(is_charge, ["VAT 20%", "sales_tax", "Prepaid credits", "Token cache storage"]))
    assert not any(
        map(is_charge, ["gpt-5", "input, batch discount", "ft:gpt:acme:support", "syntax"])
    )
    assert [*map(provider_name, ["Azure OpenAI", "x.ai", "Groq", "All"])] == [
        "azure",
        "xai",
        "groq",
        None,
    ]


def test_a_label_beside_a_model_is_a_charge_only_if_it_plainly_says_so():
    rows = ["m,support", "m,API usage fee", "m,Volume discount", ",Support"]
    statement = load("date,model,category,amount\n" + "".join(f"2026-09,{r},1\n" for r in rows))
    charges = [line.charge for line in statement.reports[0].lines]
    assert charges == [None, None, "Volume discount", "Support"]


def test_a_total_column_is_not_taken_for_money():
    (report,) = load("date,input_fresh,total\n2026-09,5,5").reports
    assert [line.measure for line in report.lines] == ["input_fresh"]
