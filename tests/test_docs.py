"""Every example in the README and the manual runs, and prints what it is shown to print."""

import os
import re
import socket
import subprocess
import sys
from pathlib import Path
from urllib.request import urlopen

import pytest

from normalizer.money.statements.load import load_statement
from tests.money.cells import rates_in
from tools import ROOT, reference

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(language):
    return [
        pytest.param(code, id=f"{page.name}-{number}")
        for page in PAGES
        for number, code in enumerate(
            re.findall(f"```{language}\n(.*?)```", page.read_text(), re.S)
        )
    ]


def test_there_is_no_other_kind_of_example():
    languages = {name for page in PAGES for name in re.findall(r"```(\w+)", page.read_text())}
    assert languages == {"python", "console", "csv", "sh", "text"}


@pytest.mark.parametrize("code", blocks("python"))
def test_python(code, tmp_path):
    subprocess.run([sys.executable, "-W", "error", "-c", code], cwd=tmp_path, check=True)


@pytest.mark.parametrize("session", blocks("console"))
def test_commands(session, tmp_path):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    for step in re.split(r"(?m)^\$ ", session)[1:]:
        command, *shown = step.splitlines()
        options = {"cwd": tmp_path, "env": os.environ | {"PATH": path}, "encoding": "utf-8"}
        done = subprocess.run(command, shell=True, capture_output=True, **options)
        assert done.returncode == ("reconcile" in command), done.stderr
        assert [line for line in shown if line not in done.stdout] == []


@pytest.mark.parametrize("table", blocks("csv"))
def test_tables(table):
    if table.startswith("model"):
        assert rates_in(table, "rates").layers
    elif table.startswith("sku"):
        export = "ChargePeriodStart,ChargePeriodEnd,BilledCost,ChargeDescription\n"
        export += "2026-09-01,2026-09-02,1.50,Gemini 3 Pro input\n"
        [report] = load_statement([("export", export)], ("skus", table.encode())).reports
        assert [line.model for line in report.lines] == ["gemini-3-pro"]
    else:
        assert load_statement([("statement", table)]).reports[0].lines


def test_the_set_up_commands():
    """`test` is what runs this, and test_installed.py runs the first two."""
    [block] = blocks("sh")
    lines = [line.partition("#")[0].strip() for line in block.values[0].splitlines()]
    serve = lines.pop(2).split()
    assert lines == [
        "pip install '.[prices]'",
        "llm-usage report --agents --rates genai-prices",
        "python3 build.py test",
    ]
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with subprocess.Popen(
        [*serve, "--port", str(port)], cwd=ROOT, stdout=subprocess.PIPE
    ) as server:
        try:
            assert any(line.startswith(b"Serving") for line in server.stdout)
            with urlopen(f"http://127.0.0.1:{port}/") as page:
                assert b"12,000 tokens in" in page.read()
        finally:
            server.terminate()


@pytest.mark.parametrize(("name", "text"), reference.pages().items(), ids=reference.pages())
def test_the_reference_is_up_to_date(name, text):
    assert (ROOT / "docs" / name).read_text("utf-8") == text


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / (file or page.name)
        assert target.exists()
        if heading:
            titles = re.findall(r"(?m)^#+ (.*)", target.read_text())
            assert heading in [re.sub(r"[^\w ]", "", t.lower()).replace(" ", "-") for t in titles]
