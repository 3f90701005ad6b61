"""`report` on logs of each form, beside a ten-line script. Totals are held to the writer's own."""

import json
import os
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from tests import forms, logs
from tests.benchmarks._timing import COMMAND, judge, prepare, race

SCRIPTS = [sys.executable, Path(__file__).with_name("_scripts.py")]


def lines(form, count):
    return partial(forms.write_lines, form=form, count=count)


# Each with its writer, its script, and the most CPU time that one process may take against that.
ROWS = {
    "hosts": (lines("hosts", 300_000), "wrapped", 1.2),
    "optional-keys": (lines("optional_keys", 250_000), "wrapped", 1.2),
    "strings": (lines("strings", 250_000), "strings", 1.2),
    "streams": (lines("streams", 25_000), "streams", 0.5),
    "rollouts": (partial(forms.write_rollouts, count=80_000), "rollouts", 1.2),
    "spans": (lines("spans", 15_000), "spans", 1.2),
    "table": (partial(forms.write_table, count=600_000), "table", 1.5),
}


def measure(name):
    write, script, most = ROWS[name]
    truth = write(log := Path(f"{name}.{'csv' if name == 'table' else 'log'}"), seed=31)
    by = "model" if name == "rollouts" else "team,model"
    report = [*COMMAND, "report", log, "--by", by, "--format", "json"]
    commands = {"one process": [*report, "--jobs", 1], "script": [*SCRIPTS, script, log]}
    print(name)
    cpu, outputs = race(commands, rounds=3, cpu=True)
    wall, more = race({"all cores": report, "script": commands["script"]}, rounds=3)
    for output in (outputs["one process"], more["all cores"]):
        result, names = json.loads(output), ("requests", *logs.BUCKETS)
        assert [result["total"][n] for n in names] == [truth[n] for n in names]
    print(f"  with all cores, {wall['script'] / wall['all cores']:.2f} times the script's speed")
    return judge(
        f"{name}: CPU time against the script", cpu["one process"] / cpu["script"], most=most
    )


def main():
    prepare()
    with TemporaryDirectory() as scratch:
        os.chdir(scratch)
        return any([measure(name) for name in sys.argv[1:] or ROWS])  # noqa: C419 (all must run)


if __name__ == "__main__":
    sys.exit(main())
