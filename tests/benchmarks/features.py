"""Each command and form of input, small and large. These have no peer, so there is no target."""

import gzip
import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from tests import logs
from tests.benchmarks._timing import COMMAND, prepare, race

READ = "import sys, normalizer; print(sum(1 for _ in normalizer.read(sys.argv[1])))"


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
            Path("paste.txt").write_bytes(b"\n".join(lines[: count // 100]))
            priced = "--rates", "rates.csv"
            commands = {
                "report": [*COMMAND, "report", log, *priced],
                "report, gzip": [*COMMAND, "report", "log.gz", *priced],
                "report, JSON array": [*COMMAND, "report", "log.json", *priced],
                "report, as HTML": [*COMMAND, "report", log, *priced, "--format", "html"],
                "allocate": [*COMMAND, "allocate", log, "--amount", 100, "--by", "team"],
                "records": [*COMMAND, "records", log],
                "normalizer.read": [sys.executable, "-c", READ, log],
                "explain, a hundredth of them": [*COMMAND, "explain", "paste.txt"],
            }
            _, outputs = race(commands, rounds=3)
            assert int(outputs["normalizer.read"]) == outputs["records"].count("\n") == count


if __name__ == "__main__":
    main()
