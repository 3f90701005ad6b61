"""AWS's, Azure's and Google's own downloads, written from a generated month."""

import gzip
from decimal import Decimal

import pytest

from normalizer.errors import InputError
from normalizer.money.statements.load import load_statement, sku_sheet
from tests.money.months import Log, causes, month, sums, total

REQUESTS = [request for request in month(days=4) if request.provider == "anthropic"]
DAYS = sums(REQUESTS, ("date", "model"))
NAMES = {"claude-a-4-5": "Claude A", "claude-b-4-5": "Claude B"}
SKUS = "sku,model\nClaude A*,claude-a-4-5\nClaude B*,claude-b-4-5\n"
AWS_HEADERS = (
    "lineItem/LineItemType,lineItem/UsageStartDate,lineItem/UsageEndDate,lineItem/UsageType,"
    "product/ProductName,lineItem/UnblendedCost,lineItem/CurrencyCode",
    "line_item_line_item_type,line_item_usage_start_date,line_item_usage_end_date,"
    "line_item_usage_type,line_item_product_code,line_item_unblended_cost,line_item_currency_code",
)


def aws(header=AWS_HEADERS[0]):
    rows = [
        f"Usage,{day}T00:00:00Z,{day}T23:59:59Z,USE1-MP:Tokens,{NAMES[model]},{cost},USD"
        for (day, model), cost in DAYS.items()
    ]
    return "\n".join([header, *rows, "Tax,2026-09-01T00:00:00Z,2026-10-01T00:00:00Z,,,2.5,USD\n"])


def azure(header="Date,MeterName,CostInBillingCurrency,BillingCurrency,ChargeType"):
    rows = [
        f"09/{day[8:]}/2026,{NAMES[model]} Tokens,{cost},USD,Usage"
        for (day, model), cost in DAYS.items()
    ]
    return "\n".join([header, *rows, "09/02/2026,,2.5,USD,Purchase\n"])


def google(currency="USD"):
    costs = {model: round(cost, 2) for (model,), cost in sums(REQUESTS, ["model"]).items()}
    return "\n".join(
        [
            f"Invoice number,7,\nCurrency,{currency},\nCurrency exchange rate,1,",
            "SKU description,Credit type,Cost type,Usage start date,Usage end date,Cost ($)",
            *(f"{NAMES[m]} input,,Usage,2026-09-01,2026-09-04,{costs[m]}" for m in costs),
            "Claude A input,PROMOTION,Usage,2026-09-01,2026-09-04,-1.00",
            ",,Tax,,,3.50",
            f",,Total,,,{sum(costs.values()) + Decimal('2.5')}\n",
        ]
    )


@pytest.mark.parametrize(
    ("text", "provider"),
    [
        *((aws(header), "bedrock") for header in AWS_HEADERS),
        (azure(), "azure"),
        (azure("UsageDateTime,MeterName,PreTaxCost,Currency,ChargeType"), "azure"),
        (google(), "google"),
    ],
)
def test_each_export_matches_its_log_but_for_its_charges(text, provider):
    result = Log(REQUESTS, provider=provider).against(text, skus=SKUS)
    assert causes(result.total) == {("non-token-lines", provider): Decimal("2.5")}
    assert (result.total.ours, result.total.unexplained_rows) == (total(REQUESTS), 0)
    assert (result.currency, result.warnings) == ("USD", [])


def test_an_export_may_be_gzipped():
    skus, data = ("skus", SKUS), gzip.compress(aws().encode())
    assert load_statement([("a", data)], skus) == load_statement([("a", aws())], skus)
    with pytest.raises(InputError, match="cut or damaged"):
        load_statement([("a", data[:-9])], skus)


def test_awss_net_cost_shows_a_discount():
    text = f"{AWS_HEADERS[1]},line_item_net_unblended_cost\n"
    text += "Usage,2026-09-01,2026-09-02,Tokens,Claude A,10,USD,9"
    [report] = load_statement([("a", text)], ("skus", SKUS)).reports
    assert [(line.charge, line.value) for line in report.lines] == [(None, 10), ("discount", -1)]


def test_googles_dollar_is_the_one_named_above_the_table():
    with pytest.raises(InputError, match="statement is in AUD"):
        Log(REQUESTS).against(google("AUD"), skus=SKUS)


def test_an_unmapped_sku_does_not_shorten_the_period():
    text = "".join(
        row.replace("Claude", "Other") if "2026-09-04" in row else row
        for row in aws().splitlines(keepends=True)
    )
    result = Log(REQUESTS, provider="bedrock").against(text, skus=SKUS)
    last = total(request for request in REQUESTS if request.date() == "2026-09-04")
    assert (str(result.last_day), result.total.ours) == ("2026-09-04", total(REQUESTS))
    assert causes(result.total)["unmapped-skus", "bedrock"] == last


def test_the_mapping_to_fill_in_keeps_what_is_mapped():
    half = "skus", "sku,model\nClaude A*,claude-a-4-5\nClaude B USE1-MP:Tokens,?\n"
    assert [(row["sku"], row["model"]) for row in sku_sheet([("a", aws())], half)] == [
        ("Claude A*", "claude-a-4-5"),
        ("Claude B USE1-MP:Tokens", "?"),
    ]
    assert sku_sheet([("a", aws())], ("skus", SKUS)) == []
