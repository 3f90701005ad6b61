"""The built site on a static host: its policy, offline use, new builds and failures."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.using import KEPT_FOR_OFFLINE, USAGE, paste
from tools import site
from tools.archives import read_folder


def assert_answers(page):
    page.wait_for_selector("html[data-ready]", state="attached")
    paste(page, USAGE)
    expect(page.locator("[data-bucket=input_fresh]")).to_have_text("731")


def assets_of(host):
    [folder] = host.folder.glob("assets-*")
    return folder


def fetch_extras(host):
    return f"fetch('{host.url}{assets_of(host).name}/extras.pack').then((reply) => reply.ok)"


def deploy_next_build(host):
    files = read_folder(assets_of(host))
    files["worker.js"] += b"\nself.nextBuild = true;"
    site.write_site(host.folder, files)


def wait_for_caches(page, count):
    page.evaluate(
        """async (count) => {
            const registration = await navigator.serviceWorker.ready;
            await registration.update();
            const busy = () => registration.installing || registration.waiting
                || registration.active.state !== "activated";
            for (let tries = 0; busy() || (await caches.keys()).length !== count; tries++) {
                if (tries > 600) throw new Error(`caches: ${await caches.keys()}`);
                await new Promise((wake) => setTimeout(wake, 50));
            }
        }""",
        count,
    )


def test_the_policy_keeps_the_worker_on_the_pages_origin(page, host, make_host, dist):
    elsewhere = make_host(dist)
    reaches = "(url) => fetch(url, {mode: 'no-cors'}).then(() => true, () => false)"
    [worker] = page.workers
    assert worker.evaluate(reaches, host.url)
    assert not worker.evaluate(reaches, elsewhere.url)
    assert elsewhere.requests == []


def test_the_extras_do_not_delay_the_first_answer(open_page, host):
    page = open_page(service_workers="block")
    assert_answers(page)
    assert any(path.endswith("library.pack") for path in host.requests)
    assert not any(path.endswith("extras.pack") for path in host.requests)


def test_it_works_without_service_workers(new_page, host):
    page = new_page()
    page.add_init_script(
        "delete Navigator.prototype.serviceWorker; delete Navigator.prototype.locks"
    )
    page.goto(host.url)
    assert_answers(page)


def test_it_works_offline_after_one_visit(page, host):
    page.evaluate(KEPT_FOR_OFFLINE)
    host.stop()
    assert page.workers[0].evaluate(fetch_extras(host))
    page.goto(f"{host.url}index.html?from=bookmark")
    assert_answers(page)
    assert page.workers[0].evaluate(fetch_extras(host))


def test_a_new_build_replaces_the_old_one(page, host):
    page.evaluate(KEPT_FOR_OFFLINE)
    deploy_next_build(host)
    page.reload()
    assert_answers(page)
    assert page.workers[0].evaluate("self.nextBuild")
    wait_for_caches(page, 1)
    assert page.evaluate("caches.keys()") == [f"{host.url}{assets_of(host).name}/"]
    host.stop()
    page.reload()
    assert_answers(page)
    assert page.workers[0].evaluate("self.nextBuild")


def test_an_open_tab_keeps_its_own_build(page, host):
    page.evaluate(KEPT_FOR_OFFLINE)
    fetch_old_extras = fetch_extras(host)
    deploy_next_build(host)
    wait_for_caches(page, 2)
    assert page.workers[0].evaluate(fetch_old_extras)


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("worker.js", "Could not download worker.js"),
        ("pyodide.asm.js", "Could not download pyodide.asm.js"),
        ("pyodide.asm.wasm", "Could not download pyodide.asm.wasm"),
        ("library.pack", "Could not download library.pack"),
        ("llm_usage*.whl", "Could not download llm_usage"),
    ],
)
def test_a_failed_download_is_reported_and_tried_again(new_page, host, name, reason):
    [path] = assets_of(host).glob(name)
    hidden = path.rename(path.with_name("hidden"))
    page = new_page()
    page.goto(host.url)
    expect(page.locator("#status")).to_contain_text(reason)
    expect(page.locator("html[data-ready]")).to_have_count(0)
    hidden.rename(path)
    paste(page, USAGE)
    expect(page.locator("[data-bucket=input_fresh]")).to_have_text("731")


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("pyodide.asm.wasm", "could not run Python's WebAssembly"),
        ("library.pack", "Could not download library.pack"),
        ("llm_usage*.whl", "Python could not start"),
    ],
)
def test_a_damaged_file_is_reported(new_page, host, name, reason):
    [path] = assets_of(host).glob(name)
    path.write_bytes(path.read_bytes()[:5000])
    page = new_page()
    page.goto(host.url)
    expect(page.locator("#status")).to_contain_text(reason)


def test_it_carries_the_licences_of_what_it_bundles(host):
    text = (assets_of(host) / "licenses.txt").read_text("utf-8-sig")
    titles = " ".join(re.findall(r"^={80}\n(.+)\n={80}$", text, re.MULTILINE)).lower()
    bundled = (
        "pyodide cpython emscripten micropip msgspec jinja2 markupsafe dateutil chardet tzdata"
    )
    assert [name for name in bundled.split() if name not in titles] == []
    assert "Mozilla Public License Version 2.0" in text
    assert "PYTHON SOFTWARE FOUNDATION LICENSE" in text
