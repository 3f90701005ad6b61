"""runtime.js and the worker, with probe_app.py in place of app.py."""

import ast
from pathlib import Path

import pytest
from playwright.sync_api import Error

from tools import ROOT
from tools.archives import read_zip, zipped

START = """async (assets) => {
    const { start } = await import(`./${assets}/runtime.js`);
    window.failures = [];
    window.python = start({ onProgress() {}, onFailure: (reason) => failures.push(reason) });
}"""
# The page does not start with these. Most serve the command line and the cluster.
NOT_FOR_THE_PAGE = (
    "click",
    "rich",
    "dask",
    "distributed",
    "http.server",
    "multiprocessing",
    "concurrent.futures.process",
    "normalizer",
    "genai_prices",
    "pyarrow",
    "openpyxl",  # which loads with the first workbook
)


@pytest.fixture
def page(new_page, host):
    [wheel] = host.folder.glob("assets-*/llm_usage*.whl")
    files = read_zip(wheel) | {"app.py": Path(__file__).with_name("probe_app.py").read_bytes()}
    del files["app.pyc"]
    wheel.write_bytes(zipped(files))
    (host.folder / "index.html").write_text('<link rel="icon" href="data:,"><input type="file">')
    page = new_page()
    page.goto(host.url)
    page.evaluate(START, wheel.parent.name)
    return page


def ask(page, do, extras=False, **arguments):
    script = "([message, extras]) => python.ask(message, {extras})"
    return page.evaluate(script, [{"do": do, **arguments}, extras])


def imported_modules():
    for path in [ROOT / "app.py", *(ROOT / "normalizer").rglob("*.py")]:
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield node.module


def test_early_asks_wait_and_each_gets_its_own_reply(page):
    asks = "Promise.all([1, 'é😀', 3].map((value) => python.ask({do: 'echo', value})))"
    assert page.evaluate(asks) == [1, "é😀", 3]


def test_garbage_is_collected_once_python_has_started(page):
    assert ask(page, "collects_garbage")


def test_an_exception_rejects_only_its_ask_and_a_crash_starts_a_fresh_python(page):
    message = "python.ask({do: 'complain', text: 'two\\nlines'}).catch((error) => error.message)"
    assert page.evaluate(message) == "two\nlines"
    assert page.evaluate("failures") == []
    outcomes = page.evaluate(
        "Promise.allSettled([python.ask({do: 'crash'}), python.ask({do: 'echo', value: 1})])"
    )
    assert [outcome["status"] for outcome in outcomes] == ["rejected", "rejected"]
    [reason] = page.evaluate("failures")
    assert reason.startswith("Python stopped unexpectedly")
    assert ask(page, "echo", value=2) == 2


def test_every_dropped_file_arrives_whatever_its_name(page):
    names = {
        "a.jsonl": "a.jsonl",
        "./a.jsonl": "(2) a.jsonl",
        "a.jsonl/inside": "(3) a.jsonl/inside",
        "a.jsonl/beside": "(3) a.jsonl/beside",
        "/../../up": "up",
        "constructor/__proto__": "constructor/__proto__",
        "月 1//é #?.csv": "月 1/é #?.csv",
        "": "unnamed",
    }
    drop = """(paths) => python.ask(
        {do: "where"}, {files: paths.map((path) => ({path, file: new File([path], "x")}))})"""
    first, second = page.evaluate(drop, list(names)), page.evaluate(drop, ["a.jsonl"])
    assert ask(page, "contents", folder=first) == {name: path for path, name in names.items()}
    assert ask(page, "contents", folder=second) == {"a.jsonl": "a.jsonl"}


def test_a_file_that_vanishes_is_an_error_and_not_a_crash(page, tmp_path):
    log = tmp_path / "log"
    log.write_text("line")
    page.locator("input").set_input_files(log)
    folder = page.evaluate(
        """python.ask({do: "where"},
            {files: [{path: "log", file: document.querySelector("input").files[0]}]})"""
    )
    assert ask(page, "contents", folder=folder) == {"log": "line"}
    log.unlink()
    with pytest.raises(Error, match="I/O error"):
        ask(page, "contents", folder=folder)
    assert page.evaluate("failures") == []


def test_the_extras_read_dates_zones_and_encodings(page):
    text = "Modèle;Coût\nbéta;2,50 €\n"
    assert list(ask(page, "failed_imports", modules=["dateutil"])) == ["dateutil"]
    reply = ask(page, "use_extras", extras=True, data=list(text.encode("cp1252")))
    assert reply == ["2026-07-04T21:00:00+09:00", text]


def test_trimming_the_library_left_everything_that_the_package_imports(page):
    modules = {name for name in imported_modules() if not name.startswith(NOT_FOR_THE_PAGE)}
    assert "msgspec" in modules
    assert ask(page, "failed_imports", extras=True, modules=sorted(modules)) == {}
