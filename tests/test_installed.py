"""From a wheel and from a git URL, in a clean environment elsewhere, every command runs."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from flit_core.buildapi import build_wheel

from normalizer.views.terminal.commands import commands
from tests.homes import settle_agents
from tools import ROOT

LOG = "month/log.jsonl", "--rates", "month/invented-rates.csv"
RUNS = {
    "example": (["month"], ""),
    "explain": (["month/log.jsonl"], "2,466 requests"),
    "records": (["month/log.jsonl"], '"llm_usage_record":1'),
    "rates": (["month/log.jsonl"], "gpt-example"),
    "report": ([*LOG, "--jobs", "2", "--zone", "Asia/Tokyo", "--format", "html"], "$311.71"),
    "reconcile": ([*LOG, "--statement", "month/statement.csv"], "The log is probably wrong"),
    "compare": ([*LOG, "--split", "16 Sep 2026"], "Cost rose by $97.98"),
    "allocate": ([*LOG, "--amount", "10", "--by", "team"], "$10.00"),
    "check-adapter": (["--help"], "JSON Lines"),
    "stand-in": (["--help"], "made-up LLM replies"),
    "self-test": ([], "Self-test passed"),
}


def interpreter(version):
    pyenv = sorted(Path.home().glob(f".pyenv/versions/{version}.*/bin/python"))
    for python in filter(None, [sys.executable, shutil.which(f"python{version}"), *pyenv]):
        if subprocess.run([python, "-V"], capture_output=True, text=True).stdout.startswith(
            f"Python {version}."
        ):
            return python
    return pytest.skip(f"Python {version} is not installed")


def wheel(folder, monkeypatch):
    monkeypatch.chdir(ROOT)
    return folder / build_wheel(str(folder))


def git_url(folder, monkeypatch):
    """A repository of the files as they are now, committed or not."""
    copy = folder / "repository"
    shutil.copytree(ROOT / "normalizer", copy / "normalizer")
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(ROOT / name, copy)
    for step in ("init -q", "add .", "-c user.name=t -c user.email=t@example.com commit -qm t"):
        subprocess.run(["git", *step.split()], cwd=copy, check=True)
    return f"git+{copy.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
@pytest.mark.parametrize("version", ["3.11", "3.13"])
def test_every_command_runs(version, source, tmp_path, monkeypatch):
    assert RUNS.keys() == commands.commands.keys()
    subprocess.run([interpreter(version), "-m", "venv", tmp_path / "env"], check=True)
    scripts = tmp_path / "env" / "bin"
    subprocess.run([scripts / "pip", "install", "-q", source(tmp_path, monkeypatch)], check=True)
    for name, (arguments, words) in RUNS.items():
        command = [scripts / "llm-usage", name, *arguments]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8")
        assert (done.returncode, words in done.stdout) == (name == "reconcile", True), done.stderr
    assert list((tmp_path / "env").glob("lib/*/site-packages/normalizer/py.typed"))


def test_one_install_and_one_command_give_the_agents_a_cost(tmp_path):
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "env"], check=True)
    scripts = tmp_path / "env" / "bin"
    subprocess.run([scripts / "pip", "install", "-q", ".[prices]"], cwd=ROOT, check=True)
    settle_agents(tmp_path)
    command = [scripts / "llm-usage", "report", "--agents", "--rates", "genai-prices"]
    shown = subprocess.check_output(command, env={"HOME": str(tmp_path)}, encoding="utf-8")
    assert re.match(r"\d+ requests: .* costing \$\d+\.\d\d\.\n", shown)
