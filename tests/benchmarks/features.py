"""Each command and form of input, small and large. They have no peer but `report`."""

import gzip
import json
import os
import sys
from decimal import Decimal
from pathlib import Path
from tempfile import TemporaryDirectory

from tests import logs
from tests.benchmarks._timing import COMMAND, judge, peak, prepare, race

READ = "import sys, normalizer; print(sum(1 for _ in normalizer.read(sys.argv[1])))"


def by_user(users):
    """One request for each user, so that the groups are all of the work."""
    truth = logs.write_mixed(log := Path("log.jsonl"), users, seed=42)
    lines = enumerate(log.read_bytes().splitlines(keepends=True))
    log.write_bytes(b"".join(b'{"customer":"user-%d",%s' % (n, line[1:]) for n, line in lines))
    command = [
        *COMMAND,
        "report",
        log,
        "--rates",
        "rates.csv",
        "--by",
        "customer",
        "--format",
        "json",
    ]
    _, outputs = race({f"report by {users:,} customers": command}, rounds=3)
    [found] = map(json.loads, outputs.values())
    assert sum(Decimal(row["cost"]) for row in found["rows"]) == truth["cost"]
    print(f"  {len(found['rows']):,} rows, and at most {peak(command) / 1e6:.0f} MB")


def main():
    prepare()
    with TemporaryDirectory() as scratch:
        os.chdir(scratch)
        Path("rates.csv").write_text(logs.RATE_TABLE)
        for count in (100, 100_000):
            print(f"{count:,} requests")
            logs.write_mixed(log := Path("log.jsonl"), count, seed=41)
            lines = log.read_bytes().splitlines()
            Path("log.gz").write_bytes(gzip.compress(log.read_bytes(), 1))
            Path("log.json").write_bytes(b"[" + b",\n".join(lines) + b"]")
            Path("data.json").write_bytes(b'{"data": ' + Path("log.json").read_bytes() + b"}")
            Path("paste.txt").write_bytes(b"\n".join(lines[: count // 100]))
            priced = "--rates", "rates.csv"
            commands = {
                "report": [*COMMAND, "report", log, *priced],
                "report, gzip": [*COMMAND, "report", "log.gz", *priced],
                "report, JSON array": [*COMMAND, "report", "log.json", *priced],
                "report, in a data key": [*COMMAND, "report", "data.json", *priced],
                "report, one process": [*COMMAND, "report", log, *priced, "--jobs", 1],
                "report, as HTML": [*COMMAND, "report", log, *priced, "--format", "html"],
                "allocate": [*COMMAND, "allocate", log, "--amount", 100, "--by", "team"],
                "records": [*COMMAND, "records", log],
                "normalizer.read": [sys.executable, "-c", READ, log],
                "explain, a hundredth of them": [*COMMAND, "explain", "paste.txt"],
            }
            seconds, outputs = race(commands, rounds=3)
            assert int(outputs["normalizer.read"]) == outputs["records"].count("\n") == count
        by_user(200_000)
    base = seconds["report, one process"]
    names = "records", "normalizer.read"
    return any([judge(f"{name} against report", seconds[name] / base, most=2.5) for name in names])  # noqa: C419


if __name__ == "__main__":
    sys.exit(main())
