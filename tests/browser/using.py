"""What a user does on the page, and a small log whose figures can be worked out by hand."""

import json
import re

from playwright.sync_api import expect


def line(day, team, model, sent, cached, made, **tags):
    usage = {"prompt_tokens": sent, "completion_tokens": made, "total_tokens": sent + made}
    usage["prompt_tokens_details"] = {"cached_tokens": cached}
    about = {"timestamp": f"2026-09-{day:02}T12:00:00Z", "team": team, **tags}
    return json.dumps(about | {"response": {"model": model, "usage": usage}}) + "\n"


# At RATES: 1 × 2 + 3 × 0.5 + 1 × 10 = 13.50, then 4 × 2 + 1 × 10 = 18, then 2 × 1 + 1 × 4 = 6.
LOG = (
    line(1, "search", "gpt-a", 4_000_000, 3_000_000, 1_000_000)
    + line(2, "search", "gpt-a", 4_000_000, 0, 1_000_000)
    + line(2, "support", "gpt-b", 2_000_000, 0, 1_000_000)
)
RATES = "model,input,cache_read,output,currency\ngpt-a,2,0.5,10,USD\ngpt-b,1,0.1,4,USD\n"
UNPRICED = "3 requests: 10,000,000 tokens in, 3,000,000 out."
PRICED = "3 requests: 10,000,000 tokens in, 3,000,000 out, costing $37.50."
STATEMENT = "date,amount\n2026-09-01,13.50\n2026-09-02,24.00\n"
USAGE = '{"input_tokens": 731, "output_tokens": 7, "cache_read_input_tokens": 9}'
KEPT_FOR_OFFLINE = """async () => {
    while (!navigator.serviceWorker.controller) await new Promise((wake) => setTimeout(wake, 50));
}"""


def box(page):
    return page.get_by_role("textbox", name=re.compile("^Usage"))


def paste(page, text):
    box(page).fill(text if isinstance(text, str) else json.dumps(text))


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def buckets(page):
    return expect(page.locator("[data-bucket]"))


def verdict(page, section="report"):
    return expect(page.locator(f"#log-{section} .verdict"))


def settled(page):
    page.wait_for_selector("#result:not([aria-busy=true])", state="attached")
    expect(page.locator("#reading")).to_be_hidden()


def drop(page, files):
    """Drop {name: text} on the paste box."""
    script = """(files) => {
        const transfer = new DataTransfer();
        for (const [name, text] of files) transfer.items.add(new File([text], name));
        return transfer;
    }"""
    transfer = page.evaluate_handle(script, list(files.items()))
    box(page).dispatch_event("drop", {"dataTransfer": transfer})


def choose(page, label, files):
    """Pick {name: text or bytes} with one of the page's file buttons."""
    encoded = {n: data.encode() if isinstance(data, str) else data for n, data in files.items()}
    page.get_by_label(label).set_input_files(
        [{"name": name, "mimeType": "", "buffer": data} for name, data in encoded.items()]
    )


def saved(page, name):
    with page.expect_download() as download:
        page.locator(f"button[value='{name}']").click()
    return download.value.path().read_text("utf-8-sig")


def clipboard(page, button):
    page.evaluate("navigator.clipboard.writeText('')")
    press(page, button)
    return page.evaluate("""async () => {
        for (let text; ; await new Promise((wake) => setTimeout(wake, 20)))
            if ((text = await navigator.clipboard.readText())) return text;
    }""")
