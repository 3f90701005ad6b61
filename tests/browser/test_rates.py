"""The rate grid, and the rates that the browser remembers."""

import json

from playwright.sync_api import expect

from tests.browser.using import (
    LOG,
    PRICED,
    RATES,
    UNPRICED,
    choose,
    drop,
    line,
    press,
    saved,
    settled,
    verdict,
)


def cell(page, name):
    return page.get_by_role("textbox", name=name, exact=True)


def test_the_grid_prices_as_it_is_filled_in_and_keeps_what_is_half_typed(page):
    drop(page, {"log.jsonl": LOG})
    verdict(page).to_have_text(UNPRICED)
    cell(page, "input of gpt-b, line 3").fill("1")
    cell(page, "output of gpt-b, line 3").press_sequentially("4.0")
    verdict(page).to_contain_text("costing 6.00 plus what is unpriced in 2 requests")
    expect(cell(page, "output of gpt-b, line 3")).to_be_focused()
    press(page, "Add a row below line 3")
    cell(page, "input of gpt-b, line 4").fill("7")
    expect(page.locator("#rates-problem")).to_contain_text("lines 3 and 4 overlap")
    verdict(page).to_have_text(UNPRICED)
    page.reload()
    drop(page, {"log.jsonl": LOG})
    expect(cell(page, "input of gpt-b, line 3")).to_have_value("7")
    cell(page, "from of gpt-b, line 3").fill("2026-09-02")
    cell(page, "output of gpt-b, line 3").fill("5")
    cell(page, "until of gpt-b, line 2").fill("2026-09-02")
    verdict(page).to_contain_text("costing 19.00 plus")
    assert "gpt-b,2026-09-02,,standard,,7,,5," in saved(page, "rates.csv").splitlines()


def test_remembered_rates_outlast_other_logs_the_example_and_a_reload(page):
    drop(page, {"rates.csv": RATES})
    expect(page.locator("#files-problem")).to_contain_text("Now drop the log")
    drop(page, {"log.jsonl": LOG})
    verdict(page).to_have_text(PRICED)
    press(page, "A month with a migration")
    cell(page, "input of gpt-example, line 2").fill("9")
    settled(page)
    drop(page, {"real.jsonl": line(3, "search", "gpt-example", 1_000_000, 0, 0)})
    verdict(page).to_have_text("1 request: 1,000,000 tokens in, 0 out.")
    cell(page, "currency of gpt-example, line 2").fill("EUR")
    cell(page, "input of gpt-example, line 2").fill("3")
    verdict(page).to_contain_text("costing €3.00")
    page.reload()
    drop(page, {"log.jsonl": LOG})
    verdict(page).to_have_text(PRICED)


def test_a_bad_rate_file_changes_nothing_and_a_price_file_can_be_put_away(page):
    drop(page, {"log.jsonl": LOG, "rates.csv": RATES})
    verdict(page).to_have_text(PRICED)
    choose(page, "Load rates", {"bad.csv": "model,input,output\ngpt-a,lots,1\n"})
    expect(page.locator("#files-problem")).to_contain_text("bad.csv, line 2")
    verdict(page).to_have_text(PRICED)
    rates = {"input_cost_per_token": 1e-6, "output_cost_per_token": 1e-6}
    drop(page, {"prices.json": json.dumps({"gpt-b": rates | {"litellm_provider": "openai"}})})
    verdict(page).to_contain_text("costing $3.00 plus")
    press(page, "Use my own table")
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
