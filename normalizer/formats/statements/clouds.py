"""The clouds' billing exports, which name SKUs where other statements name models."""

from collections.abc import Collection

from msgspec import Struct

from normalizer.money.statements.names import squash
from normalizer.money.statements.table import money_column

Names = tuple[str, ...]  # what a column is called, in each version of the export


class Cloud(Struct, frozen=True, kw_only=True):
    start: Names
    end: Names = ()  # exclusive
    last_day: Names = ()  # inclusive, in place of `end`; these are days of the user's zone
    day_order: str | None = None
    cost: Names
    net_cost: Names = ()  # after discounts
    currency: Names
    credits: Names = ()  # amounts beside the cost
    credit_type: Names = ()  # filled in on a row that is itself a credit
    kind: Names
    usage: Names  # the kinds of row that are for usage
    sku: tuple[Names, ...]  # together, these are what a SKU is called
    aliases: tuple[Names, ...]  # a mapping may name it by one of these too
    signs: Names = ()  # one of these must be there, because the start and the cost are too common
    provider: str = ""
    issuer: Names = ()  # the provider, where each row has its own
    hint: str = ""


FOCUS = Cloud(
    start=("ChargePeriodStart",),
    end=("ChargePeriodEnd",),
    cost=("BilledCost",),
    currency=("BillingCurrency", "currency"),
    kind=("ChargeCategory",),
    usage=("usage",),
    sku=(("ChargeDescription",),),
    aliases=(("SkuId", "sku"),),
    issuer=("ServiceProviderName", "ProviderName", "Provider"),
)

GOOGLE_EXPORT = Cloud(
    start=("usage_start_time",),
    end=("usage_end_time",),
    cost=("cost",),
    currency=("currency",),
    credits=("credits.amount", "credits", "credit", "total_credits"),
    kind=("cost_type",),
    usage=("regular", "usage"),
    sku=(("sku.description",),),
    aliases=(("sku.id", "sku"),),
    provider="google",
)

# https://cloud.google.com/billing/docs/how-to/cost-table
GOOGLE_COST_TABLE = Cloud(
    start=("Usage start date",),
    last_day=("Usage end date",),
    cost=("Cost", "Unrounded cost"),
    currency=("currency",),
    credit_type=("Credit type",),
    kind=("Cost type",),
    usage=("usage", "regular"),
    sku=(("SKU description",),),
    aliases=(("SKU ID",),),
    signs=("SKU description", "SKU ID"),
    provider="google",
    hint="Google's invoice months are in US Pacific time. Try the zone America/Los_Angeles.",
)

# https://docs.aws.amazon.com/cur/latest/userguide/table-dictionary-cur2-line-item.html
# The older report's lineItem/UsageStartDate and the like are the same names.
AWS = Cloud(
    start=("line_item_usage_start_date",),
    end=("line_item_usage_end_date",),
    cost=("line_item_unblended_cost",),
    net_cost=("line_item_net_unblended_cost",),
    currency=("line_item_currency_code",),
    kind=("line_item_line_item_type",),
    usage=("usage", "discountedusage", "savingsplancoveredusage"),
    # Models that are sold through the Marketplace share their usage types.
    sku=(("product_product_name", "line_item_product_code"), ("line_item_usage_type",)),
    aliases=(("line_item_product_code",), ("product_sku",), ("line_item_line_item_description",)),
    provider="bedrock",
)

# https://learn.microsoft.com/azure/cost-management-billing/automate/understand-usage-details-fields
AZURE = Cloud(
    start=("Date", "UsageDateTime", "UsageDate"),
    day_order="month first",
    cost=("CostInBillingCurrency", "PreTaxCost", "Cost"),
    currency=("BillingCurrency", "BillingCurrencyCode", "Currency"),
    kind=("ChargeType",),
    usage=("usage",),
    sku=(("MeterName", "Meter"),),
    # A purchase or a Marketplace model has no meter.
    aliases=(("ProductName", "Product"), ("MeterId",)),
    signs=("MeterName", "MeterId", "Meter"),
    provider="azure",
)

CLOUDS = (FOCUS, GOOGLE_EXPORT, GOOGLE_COST_TABLE, AWS, AZURE)


def cloud_of(columns: Collection[str]) -> Cloud | None:
    def has(names: Names) -> bool:
        return any(squash(name) in columns for name in names)

    fitting = (
        cloud
        for cloud in CLOUDS
        if has(cloud.start) and money_column(columns, cloud.cost)
        # With a model column added, it is a plain statement and needs no mapping.
        if not cloud.signs or (has(cloud.signs) and not {"date", "model"} <= {*columns})
    )
    return next(fitting, None)
