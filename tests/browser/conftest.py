"""The shipped build, on a plain static host, in real browsers."""

import os
import shutil
import threading
from contextlib import ExitStack, closing, contextmanager
from typing import ClassVar

import pytest
from playwright.sync_api import expect, sync_playwright
from selenium import webdriver
from selenium.common.exceptions import NoSuchDriverException

from tests.browser.using import LOG, PRICED, RATES, drop, emptied, verdict
from tools import NODE_MODULES, browsers, server, site

PATIENCE_SECONDS = 60
expect.set_options(timeout=20_000)


class Host:
    """Serves a copy of a folder from a sub-path, and knows only the commonest file types."""

    def __init__(self, source, root):
        self.folder = shutil.copytree(source, root / "some" / "where")
        self.requests = requests = []

        class Handler(server.QuietHandler):
            extensions_map: ClassVar = dict.fromkeys((".mjs", ".wasm", ".whl"), "text/plain")

            def log_request(self, *_):
                requests.append(self.path)

        self._server = server.serve(root, handler=Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}/some/where/"
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()

    def stop(self):
        self._server.shutdown()
        self._server.server_close()

    def close(self):
        self.stop()
        shutil.rmtree(self.folder)


@pytest.fixture(scope="session")
def dist(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    site.write_site(folder, site.assets())
    return folder


@pytest.fixture
def make_host(tmp_path_factory):
    with ExitStack() as stack:

        def make(folder):
            return stack.enter_context(closing(Host(folder, tmp_path_factory.mktemp("host"))))

        yield make


@pytest.fixture
def host(make_host, dist):
    """This test's own copy of the site: it may change `folder`, or `stop()` the host."""
    return make_host(dist)


# Playwright runs an event loop on this thread, which other tests must not inherit.
@pytest.fixture(scope="module")
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=browsers.find("chromium"))


@contextmanager
def pages_of(chromium, host):
    """Gives a function that opens a blank page in a fresh profile, with Playwright's options.

    It fails at the end if a script threw, broke the page's policy, or asked for another origin.
    """
    faults = []

    def check_request(request):
        if not request.url.startswith((host.url, "blob:", "data:")):
            faults.append(f"requested {request.url}")

    def check_console(message):
        if "Content Security Policy" in message.text and message.worker is None:
            faults.append(message.text)

    with ExitStack() as stack:

        def open_blank(**options):
            context = stack.enter_context(chromium.new_context(**options))
            context.set_default_timeout(PATIENCE_SECONDS * 1000)
            context.on("request", check_request)
            context.on("console", check_console)
            context.on("weberror", lambda fault: faults.append(f"threw {fault.error}"))
            return context.new_page()

        yield open_blank
    assert not faults


@pytest.fixture
def new_page(chromium, host):
    with pages_of(chromium, host) as open_blank:
        yield open_blank


@pytest.fixture(scope="module")
def shared(chromium, dist, tmp_path_factory):
    """One loaded page for a module's tests that each set up all that they look at."""
    host = Host(dist, tmp_path_factory.mktemp("host"))
    with closing(host), pages_of(chromium, host) as open_blank:
        page = open_blank(permissions=["clipboard-read", "clipboard-write"])
        page.goto(host.url)
        page.wait_for_selector("html[data-self-test]", state="attached")
        yield page


@pytest.fixture
def empty(shared):
    return emptied(shared)


@pytest.fixture
def opened(empty):
    drop(empty, {"log.jsonl": LOG, "rates.csv": RATES})
    verdict(empty).to_have_text(PRICED)
    return empty


@pytest.fixture
def open_page(new_page, host):
    """Opens the site and waits for Python: `open_page(color_scheme="dark", viewport=…)`."""

    def open_ready(**options):
        page = new_page(**options)
        page.goto(host.url)
        page.wait_for_selector("html[data-ready]", state="attached")
        return page

    return open_ready


@pytest.fixture
def page(open_page):
    return open_page()


@pytest.fixture(scope="session")
def axe():
    """`axe(page)` lists the accessibility violations, each with the elements at fault."""
    source = (NODE_MODULES / "axe-core" / "axe.min.js").read_text("utf-8")

    def violations(page):
        if not page.evaluate("!!window.axe"):
            page.evaluate(source)
        # Preloading would fetch the stylesheets again, for checks of media that we do not have.
        found = page.evaluate("axe.run({preload: false, resultTypes: ['violations']})")[
            "violations"
        ]
        return [(rule["id"], [node["html"] for node in rule["nodes"]]) for rule in found]

    return violations


@pytest.fixture
def firefox(host):
    """A Selenium driver on the site, once Python is ready. Finding an element waits for it."""
    os.environ.setdefault("SE_AVOID_STATS", "true")
    options = webdriver.FirefoxOptions()
    options.add_argument("-headless")
    options.binary_location = browsers.find("firefox") or ""
    try:
        driver = webdriver.Firefox(options, webdriver.FirefoxService(browsers.find("geckodriver")))
    except NoSuchDriverException:
        pytest.fail(
            "The tests need Firefox and geckodriver, and Selenium could not download them. "
            "Put both on PATH, or set FIREFOX and GECKODRIVER to their paths."
        )
    with driver:
        driver.implicitly_wait(PATIENCE_SECONDS)
        driver.get(host.url)
        driver.find_element("css selector", "html[data-ready]")
        yield driver
