"""The page's cold start, download and paste, beside a bare loadPyodide in a module worker."""

import gzip
import re
import shutil
import sys
import threading
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

from tools import PYODIDE, browsers, server, site

ROUNDS = 7
PASTES = 30
MOST_START_RATIO = 0.45
MOST_PASTE_MS = 50

BARE_PAGE = """<link rel="icon" href="data:,"><script>
new Worker("worker.js", {type: "module"}).onmessage = () => {
    document.documentElement.dataset.ready = "";
};
</script>"""
BARE_WORKER = 'import { loadPyodide } from "./pyodide.mjs"; await loadPyodide(); postMessage(0);'
WATCH_FOR_READY = """window.ready = new Promise((resolve) => {
    new MutationObserver(() => resolve(performance.now()))
        .observe(document, {subtree: true, attributeFilter: ["data-ready"]});
});"""
TIME_A_PASTE = """(box, fresh) => new Promise((resolve) => {
    const start = performance.now();
    new MutationObserver((_, observer) => {
        const shown = document.querySelector("[data-bucket=input_fresh]")?.textContent.trim();
        if (shown !== `${fresh}`) return;
        observer.disconnect();
        document.body.getBoundingClientRect();  // Layout is part of the wait.
        resolve(performance.now() - start);
    }).observe(document.body, {subtree: true, childList: true, characterData: true});
    box.value = JSON.stringify({input_tokens: fresh, cache_read_input_tokens: 128955,
        cache_creation_input_tokens: 1253, output_tokens: 410});
    box.dispatchEvent(new InputEvent("input", {bubbles: true, inputType: "insertFromPaste"}));
})"""


def cold_start(playwright, url):
    """A new browser on `url`, its page, and the milliseconds until that was ready."""
    browser = playwright.chromium.launch(executable_path=browsers.find("chromium"))
    # The offline copy is made after the page is ready, and is no part of its download.
    page = browser.new_page(service_workers="block")
    page.add_init_script(WATCH_FOR_READY)
    page.wait_for_timeout(500)  # The browser is still busy with its own start.
    page.goto(url)
    return browser, page, page.evaluate("ready")


def measure(root):
    fetched = set()

    class Handler(server.QuietHandler):
        def log_request(self, *_):
            path = Path(self.translate_path(self.path))
            fetched.add(path / "index.html" if path.is_dir() else path)

    starts, pastes = {"bare": [], "page": []}, []
    with server.serve(root, handler=Handler) as host, sync_playwright() as playwright:
        threading.Thread(target=host.serve_forever, daemon=True).start()
        for name in list(starts) * ROUNDS:
            url = f"http://127.0.0.1:{host.server_port}/{name}/"
            browser, page, milliseconds = cold_start(playwright, url)
            starts[name].append(milliseconds)
            if name == "page":
                box = page.get_by_role("textbox", name=re.compile("^Usage"))
                pastes += [box.evaluate(TIME_A_PASTE, 700 + n) for n in range(PASTES)]
            browser.close()
        host.shutdown()
    sizes = {
        name: sum(gzipped_size(path) for path in fetched if path.is_relative_to(root / name))
        for name in starts
    }
    return {name: median(times) for name, times in starts.items()}, sizes, pastes


def gzipped_size(path):
    return len(gzip.compress(path.read_bytes(), 6))


def main():
    with TemporaryDirectory() as scratch:
        root = Path(scratch)
        site.write_site(root / "page", site.assets())
        shutil.copytree(PYODIDE, root / "bare")
        (root / "bare" / "index.html").write_text(BARE_PAGE)
        (root / "bare" / "worker.js").write_text(BARE_WORKER)
        starts, sizes, pastes = measure(root)
    for name in starts:
        print(f"{name}: ready in {starts[name]:,.0f} ms, {sizes[name] / 1e6:.2f} MB gzipped")
    print(f"first paste: {median(pastes[::PASTES]):.1f} ms; slowest paste: {max(pastes):.1f} ms")
    results = [
        ("cold start against bare", starts["page"] / starts["bare"], MOST_START_RATIO),
        ("download against bare", sizes["page"] / sizes["bare"], 1),
        ("median paste to answer, ms", median(pastes), MOST_PASTE_MS),
    ]
    for title, figure, most in results:
        print(f"{title}: {figure:.2f} (at most {most}: {'met' if figure <= most else 'MISSED'})")
    return any(figure > most for _, figure, most in results)


if __name__ == "__main__":
    sys.exit(main())
