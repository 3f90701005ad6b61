"""A dropped log in the page, beside `llm-usage report` in one process."""

import subprocess
import sys
import threading
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

from tests.benchmarks._timing import COMMAND, judge, prepare
from tests.logs import BUCKETS, RATE_TABLE, write_mixed
from tools import browsers, server, site

SIZES = {"300 MB": 300_000, "1 GB": 1_000_000}  # in lines
ROUNDS = 3


def timed(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def check(text, truth):
    """The page and the command open with the same sentence."""
    sent, made = (sum(truth[name] for name in side) for side in (BUCKETS[:3], BUCKETS[3:]))
    expected = (
        f"{truth['requests']:,} requests: {sent:,} tokens in, {made:,} out, "
        f"costing ${truth['cost']:,.2f}."
    )
    if not text.startswith(expected):
        sys.exit(f"Wrong totals: {text[:200]!r}, not {expected!r}")


def by_command(log, rates, truth):
    command = [*COMMAND, "report", log, "--rates", rates, "--jobs", "1"]
    check(subprocess.check_output([*command, "--by", "team"], text=True), truth)


def by_page(page, log, rates, truth):
    """Seconds from choosing the files to the totals, then to regroup, and then to reprice."""
    verdict = page.locator("#log-headline")

    def drawn(action):
        # Playwright's own waiting backs off, which would be counted as the page's time.
        page.evaluate("""() => void (window.drawn = new Promise((resolve) => new MutationObserver(
            resolve).observe(document.getElementById("log-headline"), {childList: true})))""")
        return timed(lambda: (action(), page.evaluate("drawn.then(() => {})")))

    read = drawn(lambda: page.get_by_label("Files…").set_input_files([log, rates]))
    check(verdict.inner_text(), truth)
    regroup = drawn(lambda: page.locator("#by").select_option("day"))
    check(verdict.inner_text(), truth)
    reprice = drawn(lambda: page.locator("#rates input.output").first.fill("99"))
    return read, regroup, reprice


def measure(browser, url, folder, lines):
    log, rates = folder / "log.jsonl", folder / "rates.csv"
    truth = write_mixed(log, lines)
    rates.write_text(RATE_TABLE)
    times = []
    for _ in range(ROUNDS):
        command = timed(lambda: by_command(log, rates, truth))
        page = browser.new_page()
        page.set_default_timeout(600_000)
        page.goto(url)
        page.wait_for_selector("html[data-self-test]", state="attached")
        times.append((command, *by_page(page, log, rates, truth)))
        page.close()
    return map(median, zip(*times, strict=True))


def main():
    prepare()
    missed = False
    with TemporaryDirectory() as scratch, sync_playwright() as playwright:
        folder = Path(scratch)
        site.write_site(folder / "site", site.assets())
        host = server.serve(folder / "site")
        threading.Thread(target=host.serve_forever, daemon=True).start()
        browser = playwright.chromium.launch(executable_path=browsers.find("chromium"))
        url = f"http://127.0.0.1:{host.server_port}/"
        for size, lines in SIZES.items():
            command, read, regroup, reprice = measure(browser, url, folder, lines)
            print(
                f"  {size}: command {command:.2f} s, page {read:.2f} s, "
                f"regroup {1000 * regroup:.0f} ms, reprice {1000 * reprice:.0f} ms"
            )
            missed |= judge(
                f"The page's speed against the command's, {size}", command / read, 0.334
            )
    return missed


if __name__ == "__main__":
    sys.exit(main())
