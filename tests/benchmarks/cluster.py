"""What a Dask cluster on loopback costs, beside the same cores used as local processes."""

from pathlib import Path
from tempfile import TemporaryDirectory

from distributed import LocalCluster

from normalizer.ledger.runners import cores
from tests import logs
from tests.benchmarks._timing import COMMAND, prepare, race


def main():
    prepare()
    settings = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with TemporaryDirectory() as scratch, LocalCluster(n_workers=cores(), **settings) as cluster:
        for count in (100_000, 1_000_000):
            print(f"{count:,} requests, {cores()} cores")
            logs.write_mixed(log := Path(scratch, "log.jsonl"), count, seed=31)
            report = [*COMMAND, "report", log, "--format", "json"]
            shared = [*report, "--scheduler", cluster.scheduler_address]
            _, outputs = race({"local processes": report, "cluster": shared}, rounds=3)
            assert outputs["cluster"] == outputs["local processes"]


if __name__ == "__main__":
    main()
