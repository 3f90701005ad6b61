"""The rate grid, and the rates that the browser remembers."""

import json
import re

from playwright.sync_api import expect

from tests.browser.using import (
    LOG,
    PRICED,
    RATES,
    UNPRICED,
    choose,
    drop,
    go_to,
    line,
    listed,
    paste,
    press,
    saved,
    settled,
    verdict,
)


def cell(page, name):
    return page.get_by_role("textbox", name=name, exact=True)


def on_rates(page, files):
    drop(page, files)
    expect(page.locator("#reading")).to_be_hidden()
    go_to(page, "rates")


def price_file(**rates):
    rows = {
        m: {"input_cost_per_token": n / 1e6, "output_cost_per_token": n / 1e6}
        for m, n in rates.items()
    }
    return json.dumps(
        {m.replace("_", "-"): row | {"litellm_provider": "openai"} for m, row in rows.items()}
    )


def test_the_grid_prices_as_it_is_filled_in_and_keeps_what_is_half_typed(page):
    on_rates(page, {"log.jsonl": LOG})
    first = cell(page, "input of gpt-b, line 3")
    before = first.bounding_box()["y"]
    first.press_sequentially("1")
    verdict(page).to_contain_text("2.00 plus unpriced")
    assert first.bounding_box()["y"] == before
    cell(page, "output of gpt-b, line 3").press_sequentially("4.0")
    verdict(page).to_contain_text("6.00 plus unpriced")
    expect(cell(page, "output of gpt-b, line 3")).to_be_focused()
    press(page, "Add a row below line 3")
    cell(page, "input of gpt-b, line 4").fill("7")
    expect(page.locator("#log-rates")).to_contain_text("lines 3 and 4 overlap")
    verdict(page).to_have_text(UNPRICED)
    go_to(page, "report")
    assert "search,2,5000000,3000000" in saved(page, "report.csv")
    expect(page.locator("#status")).to_contain_text("The file has no costs")
    page.reload()
    on_rates(page, {"log.jsonl": LOG})
    expect(cell(page, "input of gpt-b, line 3")).to_have_value("7")
    cell(page, "from of gpt-b, line 3").fill("2026-09-02")
    cell(page, "output of gpt-b, line 3").fill("5")
    cell(page, "until of gpt-b, line 2").fill("2026-09-02")
    verdict(page).to_contain_text("19.00 plus")
    assert "gpt-b,2026-09-02,,standard,,7,,5," in saved(page, "rates.csv").splitlines()


def test_a_row_that_is_left_blank_stays_unpriced_after_a_reload(page):
    log = "".join(line(3, "a", m, 1_000_000, 0, 0) for m in ("gpt-4o", "gpt-4o-2024-05-13"))
    on_rates(page, {"log.jsonl": log})
    cell(page, "input of gpt-4o, line 2").fill("2.5")
    cell(page, "currency of gpt-4o, line 2").fill("USD")
    verdict(page).to_contain_text("$2.50 plus unpriced")
    page.reload()
    drop(page, {"log.jsonl": log})
    verdict(page).to_contain_text("$2.50 plus unpriced")
    expect(page.locator(".stack button")).to_have_accessible_name(re.compile(r"2.50 \+ unpriced"))
    drop(page, {"prices.json": price_file(gpt_4o_2024_05_13=5)})
    verdict(page).to_contain_text("$7.50 on")


def test_rates_for_a_model_outside_the_log_stay_and_replaced_ones_can_come_back(page):
    drop(page, {"log.jsonl": LOG, "rates.csv": RATES + "next,0,0,1,USD\n"})
    go_to(page, "migrate")
    page.get_by_label("The same traffic on").fill("next")
    verdict(page, "migrate").to_contain_text("$37.50 would be $3.00")
    drop(page, {"new.csv": "model,input,output,currency\ngpt-b,2,4,USD\n"})
    expect(page.locator("#files-problem")).to_contain_text("your earlier ones for gpt-b")
    verdict(page, "migrate").to_contain_text("$39.50 would be $3.00")
    press(page, "Bring back my earlier rates for gpt-b")
    verdict(page).to_have_text(PRICED)


def test_rates_typed_in_two_tabs_are_both_kept(page):
    other = page.context.new_page()
    other.goto(page.url)
    for tab in (page, other):
        on_rates(tab, {"log.jsonl": LOG})
    page.get_by_label("output of gpt-a").fill("10")
    verdict(page).to_contain_text("20.00 plus")
    verdict(other).to_contain_text("20.00 plus")
    other.get_by_label("output of gpt-b").fill("4")
    verdict(page).to_contain_text("24.00 plus")
    page.reload()
    drop(page, {"log.jsonl": LOG})
    verdict(page).to_contain_text("24.00 plus")


def test_a_rate_without_a_currency_is_not_summed_with_euros(page):
    on_rates(page, {"log.jsonl": LOG})
    page.get_by_label("output of gpt-b").fill("4")
    drop(page, {"euros.csv": "model,input,output,currency\ngpt-a,0,10,EUR\n"})
    expect(page.locator("#log-rates")).to_contain_text("Which currency is the rate for gpt-b in?")
    verdict(page).to_have_text(UNPRICED)
    page.get_by_label("currency of gpt-b").fill("EUR")
    verdict(page).to_contain_text("€24.00 plus")


def test_remembered_rates_outlast_other_logs_the_example_and_a_reload(page):
    drop(page, {"rates.csv": RATES})
    expect(page.locator("#files-problem")).to_contain_text("Now drop the log")
    press(page, "Open an example month")
    go_to(page, "rates")
    cell(page, "input of gpt-example, line 2").fill("9")
    settled(page)
    drop(page, {"real.jsonl": line(3, "search", "gpt-example", 1_000_000, 0, 0)})
    verdict(page).to_have_text("1 request: 1,000,000 tokens in, 0 out.")
    go_to(page, "rates")
    cell(page, "currency of gpt-example, line 2").fill("EUR")
    cell(page, "input of gpt-example, line 2").fill("3")
    verdict(page).to_contain_text("€3.00")
    page.reload()
    drop(page, {"log.jsonl": LOG})
    verdict(page).to_have_text(PRICED)
    press(page, "Remove Your own rows")
    verdict(page).to_have_text(UNPRICED)
    press(page, "Bring back my earlier rates for gpt-a, gpt-b and gpt-example")
    verdict(page).to_have_text(PRICED)


def test_own_rows_lie_over_a_price_file_and_both_are_remembered(page):
    on_rates(page, {"log.jsonl": LOG, "prices.json": price_file(gpt_a=1, gpt_b=2)})
    verdict(page).to_contain_text("$16.00 from")
    page.get_by_label("input of gpt-b").fill("1")
    page.get_by_label("output of gpt-b").fill("1")
    verdict(page).to_contain_text("$13.00 from")
    choose(page, "Load rates", {"bad.csv": "model,input,output\ngpt-a,lots,1\n"})
    expect(page.locator("#files-problem")).to_contain_text("bad.csv, line 2")
    page.reload()
    paste(page, line(1, "a", "gpt-a", 3_000_000, 0, 0))
    expect(page.locator("#cost tfoot")).to_contain_text("$3")
    on_rates(page, {"log.jsonl": LOG})
    verdict(page).to_contain_text("$13.00 from")
    expect(page.locator("#log-files")).to_contain_text("1 model used · kept in this browser")
    page.get_by_label("Discounts").fill("prices.json=10%")
    verdict(page).to_contain_text("$12.00 from")
    page.reload()
    drop(page, {"log.jsonl": LOG})
    expect(go_to(page, "requests").locator("[data-label=Cost]").first).to_have_text("$4.50")
    press(page, "Open log.jsonl:2")
    expect(page.locator("#cost tfoot")).to_contain_text("$4.5")
    page.go_back()
    expect(page.get_by_role("button", name="Open log.jsonl:2")).to_be_focused()
    go_to(page, "rates")
    page.get_by_label("Discounts").fill("")
    press(page, "Remove prices.json")
    verdict(page).to_contain_text("$3.00 plus unpriced")
    page.reload()
    drop(page, {"log.jsonl": LOG})
    listed(page).to_have_text(["log.jsonl", "Your own rows"])


def test_the_rates_that_the_first_release_remembered_still_load(page):
    rows = [
        dict(zip(RATES.split()[0].split(","), r.split(","), strict=True)) for r in RATES.split()[1:]
    ]
    rows[1]["currency"] = ""  # it was enough to type it once
    page.evaluate(
        "(rows) => localStorage.setItem('llm-usage-rates-v1', JSON.stringify(rows))", rows
    )
    drop(page, {"log.jsonl": LOG})
    verdict(page).to_have_text(PRICED)


def test_damaged_remembered_rates_are_reported_and_can_be_replaced(page):
    page.evaluate("localStorage.setItem('llm-usage-rates-v1', '[{\"model\": 3')")
    drop(page, {"log.jsonl": LOG})
    expect(page.locator("#files-problem")).to_contain_text("remembered are damaged")
    verdict(page).to_have_text(UNPRICED)
    drop(page, {"rates.csv": RATES})
    verdict(page).to_have_text(PRICED)
    page.reload()
    drop(page, {"log.jsonl": LOG})
    verdict(page).to_have_text(PRICED)
