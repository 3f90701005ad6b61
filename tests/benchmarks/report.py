"""The commands on logs, beside their peers, with totals checked against the generator's own."""

import json
import os
import sys
from decimal import Decimal
from pathlib import Path
from tempfile import TemporaryDirectory

from tests import logs
from tests.benchmarks._timing import COMMAND, judge, peak, prepare, race
from tools import NODE_MODULES

LARGE, SMALL = 1_000_000, 100_000
PEERS = [sys.executable, Path(__file__).with_name("_peers.py")]


def check(output, truth):
    total = json.loads(output)["total"]
    assert {name: Decimal(total[name]) for name in truth} == truth


def report(log, *options):
    return [*COMMAND, "report", log, "--rates", "rates.csv", "--format", "json", *options]


def mixed(large, small):
    by = "--by", "day,model,team"
    commands = {
        "report by model": report("large.jsonl"),
        "report": report("large.jsonl", *by),
        "report, one process": report("large.jsonl", *by, "--jobs", 1),
        "json.loads loop": [*PEERS, "loop", "large.jsonl"],
        "report, a tenth": report("small.jsonl", *by),
        "json.loads loop, a tenth": [*PEERS, "loop", "small.jsonl"],
    }
    seconds, outputs = race(commands)
    check(outputs["report"], large)
    check(outputs["report by model"], large)
    check(outputs["report, a tenth"], small)
    assert outputs["report"] == outputs["report, one process"]
    slow, printed = race({"genai-prices, a tenth": [*PEERS, "genai-prices", "small.jsonl"]}, 1)
    assert int(printed["genai-prices, a tenth"].split()[0]) == sum(
        small[b] for b in logs.BUCKETS[:3]
    )
    peaks = [peak(report(log, *by)) for log in ("small.jsonl", "large.jsonl")]
    ours = seconds["report"]
    return [
        judge(
            "records a second against genai-prices", 10 * slow["genai-prices, a tenth"] / ours, 40
        ),
        judge("against a json.loads loop", seconds["json.loads loop"] / ours, least=2),
        judge("the same, by model", seconds["json.loads loop"] / seconds["report by model"], 2),
        judge("time for ten times the log", ours / seconds["report, a tenth"], most=11),
        judge("bytes of memory a request", (peaks[1] - peaks[0]) / (LARGE - SMALL), most=150),
    ]


def bills(truth):
    Path("right.csv").write_text(f"date,amount\n2026-09,{truth['cost']:.2f}\n")
    # An arbitrary gap on every day is the worst case: every cause is tried, and none fits.
    days = (f"2026-09-{day:02},{400 + day * 37 % 101}.17\n" for day in range(1, 31))
    Path("wrong.csv").write_text("date,amount\n" + "".join(days))
    log = "large.jsonl", "--rates", "rates.csv", "--format", "json"
    seconds, outputs = race(
        {
            "report": report("large.jsonl"),
            "reconcile": [*COMMAND, "reconcile", *log, "--statement", "right.csv"],
            "reconcile, unexplained": [*COMMAND, "reconcile", *log, "--statement", "wrong.csv"],
            "compare": [*COMMAND, "compare", *log, "--split", "2026-09-16"],
        }
    )
    assert json.loads(outputs["reconcile"])["agrees"]
    assert not json.loads(outputs["reconcile, unexplained"])["total"]["causes"]
    base = seconds.pop("report")
    return [
        judge(f"{name} against report", taken / base, most=1.5) for name, taken in seconds.items()
    ]


def transcripts(folder):
    truth = logs.write_transcripts(folder, 300, seed=23)
    [ccusage] = NODE_MODULES.glob("@ccusage/*/bin/ccusage*")
    ccusage.chmod(0o755)
    commands = {
        "report": report(folder, "--by", "day,model"),
        "ccusage": [ccusage, "claude", "daily", "--offline", "--json"],
    }
    seconds, outputs = race(commands, env=os.environ | {"CLAUDE_CONFIG_DIR": str(folder)})
    check(outputs["report"], truth)
    theirs = json.loads(outputs["ccusage"])["totals"]
    assert theirs["totalTokens"] == sum(truth[bucket] for bucket in logs.BUCKETS)
    return [judge("wall time against ccusage", seconds["report"] / seconds["ccusage"], most=0.8)]


def main():
    prepare()
    with TemporaryDirectory() as scratch:
        os.chdir(scratch)
        Path("rates.csv").write_text(logs.RATE_TABLE)
        large = logs.write_mixed(Path("large.jsonl"), LARGE, seed=21)
        small = logs.write_mixed(Path("small.jsonl"), SMALL, seed=22)
        return any([*mixed(large, small), *bills(large), *transcripts(Path(scratch, "claude"))])


if __name__ == "__main__":
    sys.exit(main())
