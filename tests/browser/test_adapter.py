"""The check of a pasted adapter."""

from playwright.sync_api import expect

from tests.browser.using import USAGE, buckets, clipboard, paste, press

RIGHT = """def totals(usage):
    cache = usage["cache_read_input_tokens"] + usage["cache_creation_input_tokens"]
    return {"total_input": usage["input_tokens"] + cache}
"""


def code_box(page):
    return page.get_by_label("Your adapter, in Python")


def check(page, code):
    code_box(page).fill(code)
    press(page, "Check adapter")
    return expect(page.locator("#adapter-result"))


def test_a_wrong_adapter_and_then_a_right_one(shared, axe):
    result = check(shared, code_box(shared).input_value())
    result.to_contain_text("(cache-counted-twice)")
    result.to_contain_text("input_fresh is 2, and should be 1")
    assert axe(shared) == []
    shared.get_by_label("The format that it reads").select_option("anthropic")
    result.to_be_empty()
    check(shared, RIGHT).to_contain_text("totals makes no mistake on Anthropic")


def test_code_that_cannot_run_is_explained_as_text(shared):
    check(shared, "def adapter(usage:").to_contain_text("Line 1 is not Python")
    check(shared, "def adapter(u): return '<b>no</b>'").to_contain_text("returns '<b>no</b>'")


def test_one_that_never_ends_holds_up_nothing_and_can_be_stopped(shared):
    with shared.expect_console_message(lambda message: "looping" in message.text):
        result = check(shared, "def adapter(usage):\n    print('looping')\n    while True: pass")
    paste(shared, USAGE)
    buckets(shared).to_have_text(["731", "9", "0", "7", "0"])
    [_, endless] = shared.workers
    with endless.expect_event("close"):
        press(shared, "Stop")
    result.to_have_text("Stopped, so nothing was checked.")
    check(shared, "def adapter(usage): return {'total_input': 0}").to_contain_text(
        "makes 1 mistake"
    )


def test_no_link_carries_code(open_page, new_page):
    page = open_page(permissions=["clipboard-read", "clipboard-write"])
    example = code_box(page).input_value()
    check(page, "def private(usage): pass").to_contain_text("private makes")
    paste(page, USAGE)
    buckets(page).to_have_text(["731", "9", "0", "7", "0"])
    link = clipboard(page, "Copy share link")
    assert "private" not in link + page.url + page.evaluate("JSON.stringify(localStorage)")
    other = new_page()
    other.goto(f"{link}&code=print(1)&adapter-code=print(1)&action=adapter.check")
    buckets(other).to_have_text(["731", "9", "0", "7", "0"])
    assert (code_box(other).input_value(), len(other.workers)) == (example, 1)
    expect(other.locator("#adapter-result")).to_be_empty()
