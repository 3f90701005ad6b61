"""The everyday questions, through the command. The rates are invented."""

import csv
import json
import os
import shutil
from datetime import UTC, datetime, timedelta
from decimal import Decimal

import pytest

from normalizer import report
from tests.homes import FOLDERS, PROGRAMS, settle_agents
from tools import ROOT

RATES = "--rates", "rates.csv"
TABLE = """model,input,cache_read,cache_write,output
gpt-a,2,0.5,,10
gpt-b,1,0.25,,4
claude-a,3,0.3,4,15
"""


def line(model, time="2026-09-07T12:00:00Z", sent=1_000_000, cached=0, **more):
    usage = {"prompt_tokens": sent, "completion_tokens": 0}
    usage |= {"prompt_tokens_details": {"cached_tokens": cached}}
    return {"timestamp": time, "response": {"model": model, "usage": usage}} | more


@pytest.fixture
def ask(run, write_log):
    """The JSON of a command, with the table as its rates."""
    write_log(TABLE, name="rates.csv")
    return lambda *words, **options: json.loads(
        run(*words, *RATES, "--format", "json", **options).stdout
    )


@pytest.fixture
def log(write_log):
    return write_log(
        line("gpt-a", "2026-09-06T23:30:00Z", team="a"),
        line("gpt-b", team="b"),
        line("gpt-b", sent=3_000_000, team="c"),
        line("new", team="c"),
    )


@pytest.fixture
def home(tmp_path):
    """The environment of a user who has run every agent."""
    settle_agents(tmp_path)
    (tmp_path / ".claude/projects/notes.md").write_text("Not a log.")
    return {"HOME": str(tmp_path), "PYTHONPATH": str(ROOT), "COLUMNS": "80"}


def pairs(found, key):
    return [(row[key], row["cost"]) for row in found["rows"]]


def test_the_agents_cost_what_they_were_billed(run, home):
    words = "report", "--agents", "--rates", "genai-prices", "--by", "agent,project"
    done = run(*words, "--format", "json", "--strict", env=home)
    found = json.loads(done.stdout)
    assert {row["project"] for row in found["rows"]} == {"/home/user/shop"}
    costs = {agent: Decimal(cost) for agent, cost in pairs(found, "agent")}
    assert [*costs] == [*FOLDERS]
    for agent in ("claude-code", "codex"):  # the others leave some calls out of their folders
        billed = report(PROGRAMS / agent / "billed.jsonl", rates="genai-prices")
        assert costs[agent] == billed.total["cost"]
    assert (done.returncode, "notes.md" in done.stderr) == (0, False)
    assert all(f"{agent} in" in " ".join(done.stderr.split()) for agent in FOLDERS)


def test_an_agents_own_setting_moves_its_folder(run, home, tmp_path):
    shutil.move(tmp_path / ".codex", tmp_path / "moved")
    words = "report", "--agents", "--by", "session", "--where", "agent=codex", "--format", "json"
    assert run(*words, env=home).returncode == 2
    found = json.loads(run(*words, env=home | {"CODEX_HOME": "~/moved"}).stdout)
    assert [row["requests"] for row in found["rows"]] == [4, 1, 2, 3, 1]


@pytest.mark.parametrize("by", ["model", "agent,project", "session"])
def test_the_table_comes_first_and_fits(run, home, by):
    words = "report", "--agents", "--rates", "genai-prices", "--by", by
    _, table, *_ = run(*words, env=home).stdout.split("\n\n")
    assert (max(map(len, table.splitlines())) <= 80, "Requests" in table) == (True, True)


def test_only_a_name_that_is_too_long_gets_its_own_line(run, write_log):
    log = write_log(line("gpt-a", team="a"), line("gpt-a", team="x" * 50))
    shown = run("report", log, "--by", "team", env=os.environ | {"COLUMNS": "80"}).stdout
    short, long, figures, total = shown.split("\n\n")[1].splitlines()[-4:]
    assert (long, figures, total[:6]) == ("x" * 50, " " + short[1:], "Total ")


def test_no_rates_a_default_and_layers(run, ask, log, write_log):
    assert "--rates genai-prices" in " ".join(run("report", log).stdout.split())
    done = run("report", log, env=os.environ | {"LLM_USAGE_RATES": "rates.csv"})
    assert "costing 6.00 plus" in done.stdout
    write_log("model,input,output\ngpt-a,1,1\n", name="first.csv")
    more = "--rates", "first.csv", "--alias", "new=gpt-b", "--discount", "rates.csv=50%"
    assert pairs(ask("report", log, *more), "model") == [
        ("gpt-a", "1"),
        ("gpt-b", "2"),
        ("new", "0.5"),
    ]


def test_weeks_zones_conditions_and_the_top(ask, log):
    assert pairs(ask("report", log, "--by", "week"), "week") == [
        ("2026-W36", "2"),
        ("2026-W37", "4"),
    ]
    tokyo = ask("report", log, "--by", "week", "--zone", "local", env=os.environ | {"TZ": "JST-9"})
    assert pairs(tokyo, "week") == [("2026-W37", "6")]
    found = ask("report", log, "--where", "model=GPT-*", "--where", "team!=b")
    assert pairs(found, "model") == [("gpt-a", "2"), ("gpt-b", "3")]
    found = ask("report", log, "--by", "team", "--top", "1")
    assert (pairs(found, "team"), found["others"]["cost"]) == ([("c", "3")], "3")


def test_relative_days(ask, write_log):
    times = (datetime.now(UTC) - timedelta(days) for days in (0, 5, 9))
    log = write_log(*(line("gpt-a", time.isoformat()) for time in times))
    assert ask("report", log, "--since", "7d")["total"]["cost"] == "4"


@pytest.mark.parametrize(
    "command",
    ["report", "compare --split 2026-09-07", "compare --as gpt-b", "allocate --amount 1 --by team"],
)
def test_strict(run, ask, log, command):
    words = *command.split(), log, *RATES
    codes = [
        run(*words, *more).returncode
        for more in ([], ["--strict"], ["--strict", "--alias", "new=gpt-a"])
    ]
    assert codes == [0, 1, 0]


def test_warnings_in_brief_and_what_ifs_on_request(run, ask, write_log):
    log = write_log(line("gpt-a", cached=1_000), *(line(f"new-{n}") for n in range(30)))
    brief, full = (
        run("report", log, *RATES, *more).stdout for more in ([], ["--details", "--what-ifs"])
    )
    assert (brief.count("warning:"), full.count("warning:")) == (1, 31)
    assert ("each mistake" in brief, "each mistake" in full) == (False, True)


def test_explain_and_records_take_rates(run, ask, log):
    assert ask("explain", input=json.dumps(line("gpt-a", cached=400_000)))["cost"] == "1.4"
    rows = csv.DictReader(run("records", log, *RATES, "--format", "csv").stdout.splitlines())
    assert [row["cost"] for row in rows] == ["2", "1", "3", ""]


def test_a_table_of_what_is_unpriced_keeps_the_models_other_rows(run, ask, write_log):
    log = write_log(line("gpt-a"), line("gpt-a", service_tier="flex"), line("gpt-b"))
    rows = csv.DictReader(run("rates", log, *RATES, "--unpriced").stdout.splitlines())
    assert [(row["model"], row["tier"], row["input"]) for row in rows] == [
        ("gpt-a", "flex", ""),
        ("gpt-a", "standard", "2"),
    ]


def test_a_table_from_a_public_list_prices_as_the_list_does(run, tmp_path):
    logs = sorted(PROGRAMS.glob("*/billed.jsonl"))
    run("rates", *logs, "--rates", "genai-prices", "-o", "copy.csv")
    copied, listed = (report(*logs, rates=one) for one in (tmp_path / "copy.csv", "genai-prices"))
    assert (copied.total, listed.total["unpriced_requests"]) == (listed.total, 0)


def test_the_same_traffic_on_other_models(ask, write_log):
    usage = {"input_tokens": 1_000_000, "cache_creation_input_tokens": 1_000_000}
    usage |= {"cache_read_input_tokens": 1_000_000, "output_tokens": 0}
    claude = {"team": "a", "response": {"model": "claude-a", "usage": usage}}
    log = write_log(claude, line("gpt-a", team="b"), line("new", team="b"))
    found = ask("compare", log, "--as", "gpt-b,claude-a", "--by", "team")
    assert [(r["as"], r["before"], r["after"], r["unpriced_requests"]) for r in found["rows"]] == [
        ("gpt-b", "7.3", "2.25", 0),  # the writes become fresh input
        ("gpt-b", "2", "1", 1),
        ("claude-a", "7.3", "7.3", 0),
        ("claude-a", "2", "3", 1),
    ]
    assert len(found["assumptions"]) == 4


def test_a_logs_own_costs_are_checked_and_never_used(ask, write_log):
    """Rightly 2,000 × 2 + 8,000 × 0.5. Every third row also bills the cache as input."""
    costs = [0, *[0.008, 0.008, 0.024] * 100]
    times = (f"2026-09-07T12:{n // 60:02}:{n % 60:02}Z" for n in range(len(costs)))
    log = write_log(
        *(line("gpt-a", t, 10_000, 8_000, cost=float(c)) for t, c in zip(times, costs, strict=True))
    )
    found = ask("report", log)
    assert Decimal(found["total"]["cost"]) == 301 * Decimal("0.008")
    assert [one["code"] for one in found["findings"]] == ["stated-cost-differs"]
    found = ask("reconcile", log)
    assert [(c["code"], c["requests"], c["amount"]) for c in found["total"]["causes"]] == [
        ("cache-counted-twice", 100, "1.6"),
        ("stated-as-free", 1, "-0.008"),
    ]
    assert len(found["rows"]) == 3


def test_a_cost_around_several_calls_is_none_of_theirs(ask, write_log):
    calls = [line("gpt-a")["response"], line("gpt-b")["response"]]
    found = ask("report", write_log({"cost": 3, "calls": calls}))
    assert (found["total"]["cost"], found["findings"]) == ("3", [])
