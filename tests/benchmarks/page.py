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
from tests.logs import BUCKETS, RATE_TABLE, write_mixed, write_transcripts
from tools import browsers, server, site

LOGS = {
    "300 MB": lambda path: write_mixed(path, 300_000),
    "1 GB": lambda path: write_mixed(path, 1_000_000),
    "300 MB of transcripts": lambda path: write_transcripts(path, 300, seed=23),
}
ROUNDS = 3


def timed(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def check(text, truth):
    sent, made = (sum(truth[name] for name in side) for side in (BUCKETS[:3], BUCKETS[3:]))
    tokens = f"{truth['requests']:,} requests: {sent:,} tokens in, {made:,} out"
    if tokens not in text or f"${truth['cost']:,.2f}" not in text:
        sys.exit(f"Wrong totals: {text[:200]!r}, not {tokens!r}")


def by_command(log, rates, truth):
    command = [*COMMAND, "report", log, "--rates", rates, "--jobs", "1"]
    check(subprocess.check_output([*command, "--by", "model"], text=True), truth)


def by_page(page, log, rates, truth):
    """Seconds from choosing the files to the totals, then to regroup, and then to reprice."""
    verdict = page.locator("#log-headline")

    def drawn(action):
        # Playwright's own waiting backs off, which would be counted as the page's time.
        page.evaluate("""() => void (window.drawn = new Promise((resolve) => new MutationObserver(
            resolve).observe(document.getElementById("log-headline"), {childList: true})))""")
        return timed(lambda: (action(), page.evaluate("drawn.then(() => {})")))

    page.locator("input[type=file]").first.set_input_files(rates)
    page.get_by_text("Now drop the log").wait_for()
    chooser = page.locator("input[webkitdirectory]" if log.is_dir() else "input[type=file]").first
    read = drawn(lambda: chooser.set_input_files(log))
    check(verdict.inner_text(), truth)
    regroup = drawn(lambda: page.locator("#by").select_option("day"))
    check(verdict.inner_text(), truth)
    drawn(lambda: page.locator("#to-rates").click())
    reprice = drawn(lambda: page.locator("#rates input.output").first.fill("99"))
    return read, regroup, reprice


def measure(browser, url, log, write):
    truth, rates = write(log), log.with_name("rates.csv")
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
        for size, write in LOGS.items():
            command, read, regroup, reprice = measure(browser, url, folder / size, write)
            print(
                f"  {size}: command {command:.2f} s, page {read:.2f} s, "
                f"regroup {1000 * regroup:.0f} ms, reprice {1000 * reprice:.0f} ms"
            )
            missed |= judge(f"The page's speed against the command's, {size}", command / read, 0.4)
    return missed


if __name__ == "__main__":
    sys.exit(main())
