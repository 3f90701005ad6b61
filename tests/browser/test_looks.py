"""Every main state: accessible, within the window, and with each figure whole."""

import pytest
from playwright.sync_api import expect

from normalizer.views.page.drawing import TABS
from tests.browser.using import (
    LOG,
    drop,
    emptied,
    go_to,
    line,
    paste,
    press,
    saved,
    settled,
    verdict,
)

HUGE = line(3, "a" * 90, "m" * 90, 999_999_999_999 // 2, 222_222_222_222, 444_444_444_444)
# Numbers that take two lines, or that reach past the box that holds them.
BROKEN_FIGURES = r"""() => {
    const broken = [], texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
    for (let node; (node = texts.nextNode()); ) {
        const parent = node.parentElement;
        if (!parent.checkVisibility() || parent.closest("textarea, #self-test")) continue;
        const holder = parent.closest(".bucket, .layer li, .scroll, .card, body");
        const box = holder.getBoundingClientRect();
        for (const found of node.data.matchAll(/\d+([,.]\d+)+/g)) {
            const range = new Range();
            range.setStart(node, found.index);
            range.setEnd(node, found.index + found[0].length);
            const lines = [...range.getClientRects()].filter(({width}) => width);
            if (lines.length > 1 || lines[0]?.right > box.right) broken.push(found[0]);
        }
    }
    return broken;
}"""


def cost_and_self_test(page):
    press(page, "Cache counted twice")
    page.evaluate(
        "document.querySelectorAll(':is(#more, #self-test) details').forEach((d) => d.open = true)"
    )
    page.get_by_label("Input rate").fill("2")
    page.get_by_label("Output rate").fill("10")
    page.get_by_label("another number").fill("22500")


def log(page):
    drop(page, {"log.jsonl": LOG + HUGE + "{cut\n"})
    verdict(page).to_contain_text("4 requests")


def month(page):
    press(page, "A month with a migration")
    verdict(page).to_contain_text("$311.71")
    page.evaluate("document.querySelectorAll('#log details').forEach((d) => d.open = true)")


STATES = {
    "answer": lambda page: press(page, "Hidden compaction"),
    "choice": lambda page: paste(page, "input_tokens: 900, cached_tokens: 400, output_tokens: 5"),
    "contradiction": lambda page: press(page, "Counts that contradict"),
    "twelve digits": lambda page: paste(page, HUGE),
    "several": lambda page: paste(page, LOG + HUGE),
    "refusal": lambda page: paste(page, "{}"),
    "log": log,
    "month": month,
    "no log": lambda page: press(page, "Logs"),
    "cost and self-test": cost_and_self_test,
}


def assert_looks_right(page, axe):
    for width, schemes in ((1400, ("light", "dark")), (1024, ()), (360, ("light", "dark"))):
        page.set_viewport_size({"width": width, "height": 900})
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert page.evaluate(BROKEN_FIGURES) == [], width
        for scheme in schemes:
            page.emulate_media(color_scheme=scheme)
            assert axe(page) == [], (width, scheme)


@pytest.mark.parametrize("state", STATES)
def test_a_state(shared, axe, state):
    STATES[state](emptied(shared))
    settled(shared)
    assert_looks_right(shared, axe)


@pytest.mark.parametrize("section", [*TABS][1:])
def test_a_section_of_the_workspace(shared, axe, section):
    (log if section == "findings" else month)(emptied(shared))
    go_to(shared, section)
    assert_looks_right(shared, axe)


def test_tables_stay_tables_with_real_model_names(shared):
    names = "us.anthropic.claude-sonnet-4-5-20250929-v1:0", "gemini-2.5-flash-lite-preview-09-2025"
    lines = (
        line(d, "customer-support", m, 987_654_321, 123_456_789, d) for m in names for d in (1, 2)
    )
    rates = "model,input,cache_read,output,currency\n" + "".join(
        f"{m},30,3,150,USD\n" for m in names
    )
    emptied(shared).set_viewport_size({"width": 1280, "height": 900})
    drop(shared, {"log.jsonl": "".join(lines), "rates.csv": rates})
    shared.get_by_label("Then by").select_option("model")
    for measure in ("tokens", "cost"):
        press(shared, f"Show {measure}")
        settled(shared)
        expect(shared.locator(".groups thead")).to_be_visible()
    expect(go_to(shared, "requests").locator("thead")).to_be_visible()
    table = go_to(shared, "compare").locator("thead")
    shared.get_by_label("Split by").select_option("model")
    shared.get_by_label("Before and after").fill("2026-09-02")
    expect(table).to_be_visible()
    assert shared.evaluate(BROKEN_FIGURES) == []


def test_a_saved_report(shared, new_page, axe):
    month(emptied(shared))
    page = new_page()
    page.set_content(saved(shared, "report.html"))
    expect(page.locator(".verdict")).to_contain_text("costing $311.71")
    assert_looks_right(page, axe)


def test_the_keyboard_reaches_the_box_the_files_and_the_examples_in_order(page):
    names = []
    for _ in range(8):
        page.keyboard.press("Tab")
        names.append(page.locator(":focus").evaluate("(at) => (at.labels[0] ?? at).textContent"))
    assert names == [
        *("One request", "Logs"),
        *("Clear", "Usage object, stream or log", "Files…", "Folder…"),
        *("Does your dashboard show another number?", "Cache counted twice"),
    ]
