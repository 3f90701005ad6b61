import csv
import json
from decimal import Decimal

import pytest

from normalizer.views.sample_month import LOG, RATES, SPLIT, STATEMENT, sample_files
from tests.emitters import Call, anthropic, chat
from tests.logs import BUCKETS

CALL = Call(1_500, 8_000, 2_500, 600, 900)
TABLE = "model,from,until,tier,input,cache_read,cache_write,output,currency\n"
TABLE += "gpt-x,,2026-09-15,,2,0.2,2.5,10,EUR\ngpt-x,2026-09-15,,,1,0.1,1.25,5,EUR\n"


@pytest.fixture
def month(write_log):
    for name, text in sample_files().items():
        write_log(text, name=name)
    return [LOG, "--rates", RATES]


def line(time, **more):
    return {"timestamp": time, "model": "gpt-x", "usage": chat(CALL)} | more


def test_explain(run):
    done = run("explain", "--format", "json", "--shown", "22,500", input=json.dumps(chat(CALL)))
    found = json.loads(done.stdout)
    [record] = found["records"]
    assert (done.returncode, tuple(record[name] for name in BUCKETS), record["raw"]) == (
        0,
        CALL,
        chat(CALL),
    )
    assert {"code", "level", "message", "arithmetic"} <= record["findings"][0].keys()
    assert found["explanations"][0]["code"] == "cache-counted-twice"


@pytest.mark.parametrize(
    ("text", "code", "words"),
    [
        (json.dumps(chat(CALL)), 0, "12,000 tokens in, 1,500 out."),
        (json.dumps(chat(CALL, total_tokens=14_000)), 0, "warning: total_tokens holds 500"),
        (json.dumps(chat(CALL, prompt_tokens=9, total_tokens=1_509)), 1, "contradict"),
        ('{"a":', 2, "line 1"),
        ("", 2, "empty"),
    ],
)
def test_explains_exit_codes(run, text, code, words):
    done = run("explain", input=text)
    assert (done.returncode, words in (done.stderr if code == 2 else done.stdout)) == (code, True)


def test_each_request_takes_the_rate_of_its_day_and_the_rest_is_named(run, write_log):
    write_log(TABLE, name="rates.csv")
    times = "2026-09-14T23:59:59Z", "2026-09-15T00:00:00Z", None
    log = write_log(*map(line, times), line(times[0], service_tier="flex"))
    done = run("report", log, "--rates", "rates.csv", "--by", "day", "--format", "json")
    found = json.loads(done.stdout)
    rows = [
        (row["day"], row["requests"], row["cost"], row["unpriced_requests"])
        for row in found["rows"]
    ]
    assert rows == [
        ("2026-09-14", 2, "0.02585", 1),
        ("2026-09-15", 1, "0.012925", 0),
        (None, 1, None, 1),
    ]
    assert (done.returncode, found["total"]["cost"]) == (0, "0.038775")
    assert "flex" in done.stderr
    assert "--date" in done.stderr
    assert "unpriced in 2 requests" in run("report", log, "--rates", "rates.csv").stdout.replace(
        "\n", " "
    )


def test_zones_ranges_and_the_date_of_undated_records(run, write_log):
    log = write_log(line("2026-09-14T22:30:00Z"), line("2026-09-14T21:30:00Z"), line(None))
    options = "--zone", "Europe/Berlin", "--from", "2026-09-15", "--date", "2026-09-20"
    rows = csv.DictReader(
        run("report", log, "--by", "day", *options, "--format", "csv").stdout.splitlines()
    )
    assert [(row["day"], row["requests"], row["cost"]) for row in rows] == [
        ("2026-09-15", "1", ""),
        ("2026-09-20", "1", ""),
    ]


def test_standard_input_and_an_unknown_key(run):
    text = json.dumps(line(None, team="a")) + "\n{cut"
    done = run("report", "--by", "team", input=text)
    assert (done.returncode, "standard input:2" in done.stdout) == (1, True)
    done = run("report", "--by", "teem", input=text)
    assert (done.returncode, done.stdout, done.stderr.endswith("dialect, team.\n")) == (2, "", True)


def test_a_blank_rate_table_never_replaces_a_file(run, month, tmp_path):
    assert run("rates", LOG, "-o", "mine.csv").returncode == 0
    rows = list(csv.DictReader((tmp_path / "mine.csv").read_text().splitlines()))
    assert [(row["model"], row["input"]) for row in rows] == [
        (f"{name}-example", "") for name in ("claude", "gemini", "gpt")
    ]
    assert run("rates", LOG, "-o", "mine.csv").returncode == 2


@pytest.mark.parametrize("name", ["records.jsonl", "records.csv"])
def test_records_read_back_to_the_same_report(run, month, write_log, name):
    advice = [
        {"type": "advisor_message", "model": "gpt-example", "input_tokens": 9, "output_tokens": 1}
    ]
    usage = anthropic(CALL)
    odd = write_log(
        line(None, team="=1+1", usage=chat(CALL, novel_tokens=4)),
        line(
            1_790_000_000,
            model="claude-example",
            usage=usage | {"iterations": [usage | {"type": "message"}, *advice]},
        ),
        name="odd.jsonl",
    )
    assert run("records", LOG, odd, "-o", name).returncode == 0
    options = "--rates", RATES, "--by", "day,provider,model,tier,team", "--format", "json"
    saved, first = (
        json.loads(run("report", *logs, *options).stdout) for logs in ([name], [LOG, odd])
    )
    assert saved["rows"] == first["rows"] != []


def test_the_sample_months_log_lacks_the_lifetime_of_its_writes(run, month):
    done = run("reconcile", *month, "--statement", STATEMENT, "--format", "json")
    total = json.loads(done.stdout)["total"]
    [cause] = total["causes"]
    ours, theirs, gap, rest = (
        Decimal(total[key]) for key in ("ours", "theirs", "gap", "unexplained")
    )
    assert (done.returncode, cause["code"], cause["side"]) == (
        1,
        "long-writes-at-short-rate",
        "log",
    )
    assert Decimal(cause["amount"]) == 29_020_627 * (6 - Decimal("3.75")) / 10**6
    assert theirs - ours == gap == Decimal(cause["amount"]) + rest


def test_a_right_statement_agrees(run, month, write_log):
    write_log("Month;Amount\nSeptember 2026;311,71 $\n", name="right.csv")
    done = run("reconcile", *month, "--statement", "right.csv")
    assert (done.returncode, "agrees to within rounding" in done.stdout) == (0, True)


def test_compare_across_a_date_or_two_logs(run, month, write_log):
    total = json.loads(run("compare", *month, "--split", SPLIT, "--format", "json").stdout)["total"]
    effects = {effect["name"]: Decimal(effect["amount"]) for effect in total["effects"]}
    assert sum(effects.values()) == Decimal(total["after"]) - Decimal(total["before"])
    assert (max(effects, key=effects.get), effects["request volume"]) == ("cache share", 0)
    lines = sample_files()[LOG].splitlines(keepends=True)
    write_log(*(text for text in lines if text[15:25] < SPLIT), name="old.jsonl")
    write_log(*(text for text in lines if text[15:25] >= SPLIT), name="new.jsonl")
    done = run("compare", "old.jsonl", "--after", "new.jsonl", "--rates", RATES, "--format", "json")
    assert json.loads(done.stdout)["total"] == total


def test_allocate_prints_its_policy(run, month):
    done = run(
        "allocate",
        LOG,
        "--amount",
        "1,000.00",
        "--by",
        "team",
        "--basis",
        "requests",
        "--format",
        "json",
    )
    found = json.loads(done.stdout)
    assert [row["amount"] for row in found["rows"]] == ["210.87", "472.83", "316.3"]
    assert "in proportion to requests" in found["policy"]


def test_an_html_report_stands_alone(run, month, tmp_path):
    run("compare", *month, "--split", SPLIT, "--zone", "UTC+02:00", "-o", "why.html")
    page = (tmp_path / "why.html").read_text()
    assert ("Cost rose by" in page, "Days are in UTC+02:00" in page) == (True, True)
    assert not any(sign in page for sign in ("<script", "src=", "href="))


def test_a_result_never_replaces_an_input_and_is_never_read_as_usage(run, month, tmp_path):
    before = run("report", ".", "--format", "csv").stdout
    for name in (LOG, RATES):
        assert run("report", ".", "--rates", RATES, "-o", name).returncode == 2
        assert (tmp_path / name).read_text() == sample_files()[name]
    for name in ("sums.json", "sums.csv"):
        assert run("report", ".", "-o", name).returncode == 0
    assert run("report", ".", "--format", "csv").stdout == before


def test_no_text_or_secret_reaches_the_records(run, write_log):
    keys = "q", "user_msg", "transcript", "openai_key", "api_token", "time"
    entry = dict.fromkeys(keys, "SECRET") | {
        "url": "https://x.example/?key=SECRET",
        "said": "Is SECRET ok?",
    }
    path = write_log(
        entry | chat(CALL), entry | {"usage": chat(CALL, prompt="SECRET", extra=["SECRET"])}
    )
    done = run("records", path)
    assert (len(done.stdout.splitlines()), "SECRET" in done.stdout + done.stderr) == (2, False)


def test_a_key_may_be_spelt_as_the_tables_heading(run, write_log):
    path = write_log("Team Name,input_tokens,output_tokens\nAcme Inc.,3,1\n")
    assert (
        run("report", path, "--by", "Team Name", "--format", "csv")
        .stdout.splitlines()[1]
        .startswith("Acme Inc.,1,3")
    )


def test_an_unknown_key_lists_the_known_ones(run, write_log):
    done = run("report", write_log(line(None, team="a")), "--by", "teem")
    assert done.returncode == 2
    assert "'teem'" in done.stderr
    assert "team" in done.stderr
