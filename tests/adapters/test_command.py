"""`llm-usage check-adapter`, on programs in JavaScript and Python."""

import json
import sys

import pytest


def node(total):
    answer = f"(u) => console.log(JSON.stringify({{total_input: {total}}}))"
    lines = "require('fs').readFileSync(0, 'utf8').trim().split('\\n')"
    return "--", "node", "-e", f"{lines}.map((line) => JSON.parse(line)).forEach({answer})"


def test_a_right_program_passes_and_is_told_what_was_checked(run):
    total = "u.input_tokens + u.cache_read_input_tokens + u.cache_creation_input_tokens"
    done = run("check-adapter", "anthropic", *node(total))
    assert done.returncode == 0
    assert "makes no mistake" in done.stdout
    assert "Checked, since it returns them: total_input." in done.stdout


def test_one_that_only_renames_fails(run):
    done = run("check-adapter", "anthropic", *node("u.input_tokens"))
    assert done.returncode == 1
    assert "(cache-dropped)" in done.stdout
    assert "total_input is 1, and should be 2" in done.stdout
    done = run("check-adapter", "anthropic", "--format", "json", *node("u.input_tokens"))
    [mistake] = json.loads(done.stdout)["mistakes"]
    assert (mistake["code"], mistake["expected"]) == ("cache-dropped", {"total_input": 2})


@pytest.mark.parametrize(
    ("code", "status", "words"),
    [
        ("raise SystemExit('no such key')", 1, "exits with status 1: no such key"),
        ("print('starting')", 1, "not one line of JSON for each line"),
        ("pass", 1, "not one line of JSON for each line"),
        ("import time; time.sleep(99)", 2, "did not end within --timeout 2"),
    ],
)
def test_one_that_does_not_answer(run, code, status, words):
    done = run("check-adapter", "ollama", "--timeout", 2, "--", sys.executable, "-S", "-c", code)
    assert done.returncode == status
    assert words in " ".join((done.stdout + done.stderr).split())


def test_one_that_is_not_there(run):
    done = run("check-adapter", "anthropic", "--", "./no-such-program")
    assert done.returncode == 2
    assert "Cannot run ./no-such-program" in done.stderr
