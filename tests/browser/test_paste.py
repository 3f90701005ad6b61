"""A paste, from the first screen to the copied answer."""

import json
from urllib.parse import unquote_plus

import pytest
from playwright.sync_api import expect

from tests.browser.using import (
    LOG,
    PRICED,
    RATES,
    USAGE,
    box,
    buckets,
    clipboard,
    drop,
    paste,
    press,
    verdict,
)
from tools import ROOT
from tools.archives import read_zip, zipped

FIRST = ["1,500", "8,000", "2,500", "600", "900"]
OF_USAGE = ["731", "9", "0", "7", "0"]
UNDECIDED = {"input_tokens": 1000, "cached_tokens": 400, "output_tokens": 50}


@pytest.fixture
def fresh(shared):
    press(shared, "Cache counted twice")
    buckets(shared).to_have_text(FIRST)
    return shared


def test_the_first_answer_reads_without_javascript(new_page, host):
    page = new_page(java_script_enabled=False)
    page.goto(host.url)
    buckets(page).to_have_text(FIRST)
    expect(page.locator("#answer")).to_contain_text("12,000 + 8,000 + 2,500 = 22,500")


def test_what_is_typed_before_python_is_kept_and_answered(new_page, host):
    page, held = new_page(service_workers="block"), []
    page.context.route("**/library.pack", lambda route: held.append(route))
    page.goto(host.url)
    expect(page.locator("#status")).to_contain_text("Loading Python")
    buckets(page).to_have_text(FIRST)
    paste(page, USAGE)
    buckets(page).to_have_count(0)
    while not held:
        page.wait_for_timeout(20)
    held[0].continue_()
    buckets(page).to_have_text(OF_USAGE)
    expect(box(page)).to_have_value(USAGE)
    expect(page.locator("#status")).to_be_empty()


def test_only_the_last_of_many_keystrokes_is_answered(fresh):
    box(fresh).clear()
    box(fresh).press_sequentially(USAGE)
    buckets(fresh).to_have_text(OF_USAGE)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "The box is empty"),
        ('{"input_tokens": true, "output_tokens": 1}', "input_tokens"),
        ('{"input_tokens": 1.5, "output_tokens": 1}', "input_tokens"),
        ('{"colour": "red"}', "No usage was found"),
        ('{"a":' * 5000 + "1" + "}" * 5000, "nest"),
    ],
    ids=["empty", "boolean", "fraction", "no usage", "deep"],
)
def test_bad_input_stays_and_no_answer_stays_beside_it(fresh, text, cause):
    paste(fresh, text)
    expect(fresh.locator("#answer [role=alert]")).to_contain_text(cause)
    buckets(fresh).to_have_count(0)
    expect(box(fresh)).to_have_value(text)


def test_markup_and_half_a_surrogate_stay_text(fresh):
    model = "<img src=x onerror=alert(1)>"
    paste(fresh, {"model": model, "usage": json.loads(USAGE) | {"<b>tokens": 4}})
    expect(fresh.locator("#answer")).to_contain_text(model)
    expect(fresh.locator("#answer .fields")).to_contain_text("<b>tokens")
    expect(fresh.locator("#answer img")).to_have_count(0)
    box(fresh).evaluate(
        """(box) => {
            box.value = `{"model": "\\ud83d", "usage": {"input_tokens": 3, "output_tokens": 4}}`;
            box.dispatchEvent(new Event("input", {bubbles: true}));
        }"""
    )
    buckets(fresh).to_have_text(["3", "0", "0", "4", "0"])


def test_a_choice_of_reading_holds_for_one_paste_and_keeps_the_focus(fresh):
    paste(fresh, UNDECIDED)
    buckets(fresh).to_have_text(["600", "400", "0", "50", "0"])
    beside = fresh.get_by_role("button", name="beside it")
    beside.press("Enter")
    buckets(fresh).to_have_text(["1,000", "400", "0", "50", "0"])
    expect(beside).to_be_focused()
    paste(fresh, UNDECIDED | {"output_tokens": 51})
    buckets(fresh).to_have_text(["600", "400", "0", "51", "0"])


def test_the_picture_shows_a_field_as_it_was_pasted(fresh):
    press(fresh, "Counts that contradict")
    expect(fresh.locator(".layer.own")).to_contain_text("prompt_tokens 2,168 but 4,322 counted")
    expect(fresh.locator("#answer .notice.error")).to_contain_text("2,168 − 2,161 − 2,161")


def test_several_requests_show_their_total_and_each_opens(fresh):
    paste(fresh, USAGE + '\n{"prompt_tokens": 100, "completion_tokens": 20}')
    buckets(fresh).to_have_text(["831", "9", "0", "27", "0"])
    fresh.get_by_role("button", name="Open 2").press("Enter")
    buckets(fresh).to_have_text(["100", "0", "0", "20", "0"])
    fresh.keyboard.press("Enter")
    buckets(fresh).to_have_text(["831", "9", "0", "27", "0"])


def test_the_detected_formats_definition_opens(fresh):
    paste(fresh, USAGE)
    expect(fresh.locator("details[data-dialect][open] > summary")).to_have_text(
        ["Anthropic Messages"]
    )


def test_a_dashboards_number_is_explained(fresh):
    field, reply = fresh.get_by_label("another number"), expect(fresh.locator("#shown-reply"))
    field.fill("22,500")
    reply.to_contain_text("12,000 + 8,000 + 2,500 = 22,500")
    field.fill("22501")
    reply.to_contain_text("No known mistake")


def test_cost_at_the_users_rates(page):
    cost = expect(page.locator("#cost"))
    page.get_by_label("Input rate").fill("2")
    cost.to_be_empty()
    page.get_by_label("Output rate").fill("10")
    cost.to_contain_text("no multiplier, so at the input rate")
    expect(page.locator("#cost tfoot")).to_have_text("Total0.039")
    press(page, "Fill in 0.1 and 1.25")
    expect(page.locator("#cost tfoot")).to_have_text("Total0.02585")
    cost.to_contain_text("0.04685")
    page.get_by_label("Output rate").fill("ten")
    cost.to_contain_text("The output rate")
    expect(page.locator("main")).not_to_contain_text("0.02585")


def test_a_hidden_fields_error_does_not_block_the_cost(page):
    press(page, "Cache dropped")
    page.get_by_label("Long-lived write multiplier").fill("twice")
    expect(page.locator("#cost")).to_contain_text("The long-lived write multiplier")
    press(page, "Cache counted twice")
    page.get_by_label("Input rate").fill("2")
    page.get_by_label("Output rate").fill("10")
    expect(page.locator("#answer .reading")).to_contain_text("It costs 0.039")


def test_a_model_in_the_remembered_rates_is_priced_with_no_typing(page):
    drop(page, {"log.jsonl": LOG, "rates.csv": RATES})
    verdict(page).to_have_text(PRICED)
    page.reload()
    paste(page, LOG.splitlines()[0])
    expect(page.locator("#answer .reading")).to_contain_text("It costs $13.5 by your own rows")


def clipboard_paste(page, text):
    page.evaluate("(text) => navigator.clipboard.writeText(text)", text)
    box(page).click()
    page.keyboard.press("ControlOrMeta+v")


def test_a_paste_replaces_an_untouched_example_and_its_number(open_page):
    page = open_page(permissions=["clipboard-read", "clipboard-write"])
    clipboard_paste(page, USAGE)
    expect(box(page)).to_have_value(USAGE)
    page.get_by_label("More examples").select_option("130,213 shown as 260,421")
    expect(page.get_by_label("another number")).to_have_value("260421")
    box(page).click()
    page.keyboard.insert_text(USAGE)
    expect(box(page)).to_have_value(USAGE)
    expect(page.get_by_label("another number")).to_have_value("")
    clipboard_paste(page, USAGE)
    expect(box(page)).to_have_value(USAGE * 2)


def test_an_example_can_be_undone(fresh):
    for undo in (lambda: press(fresh, "Undo"), lambda: fresh.keyboard.press("ControlOrMeta+z")):
        paste(fresh, USAGE)
        press(fresh, "Cache dropped")
        press(fresh, "Thoughts left out")
        undo()
        expect(box(fresh)).to_have_value(USAGE)
        buckets(fresh).to_have_text(["731", "9", "0", "7", "0"])


def test_on_a_phone_the_verdict_is_on_the_screen_after_a_paste_or_an_example(open_page):
    page = open_page(viewport={"width": 360, "height": 640})
    paste(page, USAGE)
    expect(page.get_by_role("heading", name="740 tokens in")).to_be_in_viewport(ratio=1)
    press(page, "Cache counted twice")
    expect(page.get_by_role("heading", name="12,000 tokens in")).to_be_in_viewport(ratio=0.9)


def test_a_link_carries_the_number_and_its_explanation(open_page, new_page):
    fresh = open_page(permissions=["clipboard-read", "clipboard-write"])
    fresh.get_by_label("More examples").select_option("130,213 shown as 260,421")
    expect(fresh.locator("#shown-reply")).to_contain_text("counts it twice")
    other = new_page()
    other.goto(clipboard(fresh, "Copy share link"))
    expect(other.locator("#shown-reply")).to_have_text(fresh.locator("#shown-reply").text_content())


def test_running_the_self_test_again_shows_by_its_button(fresh):
    press(fresh, "Run self-test")
    expect(fresh.locator("#self-test-result .notice")).to_contain_text("This is run")


def test_the_answer_is_copied(fresh):
    assert "| Cache read | 8,000 |" in clipboard(fresh, "Copy as Markdown")
    assert json.loads(clipboard(fresh, "Copy JSON record"))["input_cache_write"] == 2500


def test_a_link_carries_the_counts_and_the_choice_alone(fresh, new_page, host):
    reply = {"id": "secret-id", "model": "secret-model", "text": "secret", "usage": UNDECIDED}
    paste(fresh, {"team": "secret-team", "response": reply})
    press(fresh, "beside it")
    buckets(fresh).to_have_text(["1,000", "400", "0", "50", "0"])
    fragment = clipboard(fresh, "Copy share link").partition("#")[2]
    assert unquote_plus(fragment) == (
        'v=1&usage={"usage":{"input_tokens":1000,"cached_tokens":400,"output_tokens":50}}'
        "&cache=beside"
    )
    other = new_page()
    other.goto(f"{host.url}#{fragment}")
    buckets(other).to_have_text(["1,000", "400", "0", "50", "0"])
    paste(other, USAGE)
    assert other.evaluate("location.hash") == ""
    other.goto(f"{host.url}#usage={USAGE.replace('731', '5')}&cache=nonsense")
    buckets(other).to_have_text(["5", "9", "0", "7", "0"])


def test_the_self_test_passes_and_lets_a_paste_through(fresh):
    order = fresh.evaluate(
        """(text) => new Promise((resolve) => {
            const seen = new Set(), root = document.documentElement;
            new MutationObserver(() => {
                const fresh = document.querySelector("[data-bucket]").textContent;
                if (fresh === "731") seen.add("paste");
                if (root.dataset.selfTest) resolve([...seen, root.dataset.selfTest]);
            }).observe(root, {subtree: true, childList: true, attributes: true});
            document.querySelector("[data-action='self_test.start']").click();
            const box = Object.assign(document.querySelector("textarea"), {value: text});
            box.dispatchEvent(new Event("input", {bubbles: true}));
        })""",
        USAGE,
    )
    assert order == ["paste", "pass"]
    fresh.get_by_text("Show every check").click()
    headings = fresh.locator("#self-test-result th")
    expect(headings).to_have_text(["Check", "Expected", "Got", "Result"])
    expect(fresh.get_by_role("cell", name="failed, as it must")).to_be_visible()


def test_a_broken_adapter_turns_the_self_test_red(new_page, host):
    name = "normalizer/formats/dialects/anthropic.py"
    source = (ROOT / name).read_bytes()
    broken = source.replace(b'_input_tokens", "read",', b'_input_tokens", "subset",', 1)
    assert broken != source
    [wheel] = host.folder.glob("assets-*/llm_usage*.whl")
    files = read_zip(wheel) | {name: broken}
    del files[f"{name}c"]
    wheel.write_bytes(zipped(files))
    page = new_page()
    page.goto(host.url)
    expect(page.locator("html")).to_have_attribute("data-self-test", "fail")
    expect(page.locator("#self-test-result .notice.error")).to_contain_text("Self-test FAILED")
    expect(page.locator("#self-test-badge .wrong")).to_be_visible()
