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
PRICED = "$37.50 from Sep 1 to Sep 2, 2026, and search took 84% of it."
ONE = line(3, "search", "other", 50, 0, 5)
OF_ONE = "1 request: 50 tokens in, 5 out."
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


def verdict(page, section="headline"):
    if section != "headline":
        go_to(page, section)
    return expect(page.locator(f"#log-{section} .verdict"))


def go_to(page, section):
    page.locator(f"#to-{section}").click()
    expect(page.locator(f"#tab-{section}")).to_be_visible()
    return page.locator(f"#log-{section}")


def listed(page):
    return expect(page.locator("#log-files .card b"))


def narrow(page, label, text):
    page.locator("#scope details").evaluate("(folded) => folded.open = true")
    page.get_by_label(label, exact=True).fill(text)


def emptied(page):
    """Remove all that an earlier test has left open."""
    press(page, "Logs")
    settled(page)
    away = page.locator("[data-action='logs.leave_example'], [data-action='logs.remove']")
    while away.count():
        button = away.first.element_handle()
        button.click()
        button.wait_for_element_state("hidden")
    press(page, "One request")
    return page


def settled(page):
    page.wait_for_selector("main:not([aria-busy=true])", state="attached")
    expect(page.locator("#reading")).to_be_hidden()


def drop(page, files):
    """Drop {name: text} on the page."""
    script = """(files) => {
        const transfer = new DataTransfer();
        for (const [name, text] of files) transfer.items.add(new File([text], name));
        return transfer;
    }"""
    transfer = page.evaluate_handle(script, list(files.items()))
    page.locator("main").dispatch_event("drop", {"dataTransfer": transfer})


def choose(page, label, files):
    """Pick {name: text or bytes} with one of the page's file buttons."""
    encoded = {n: data.encode() if isinstance(data, str) else data for n, data in files.items()}
    page.get_by_label(label).first.set_input_files(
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
