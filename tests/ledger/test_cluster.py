"""A Dask cluster on loopback gives one process's results."""

import json
import os
import signal
import time

import pytest
from distributed import Client, LocalCluster

from normalizer.jobs import read_log
from normalizer.ledger.cluster import cluster_runner
from normalizer.ledger.runners import Runner, WorkerError
from normalizer.ledger.totals import Grain
from normalizer.reading.files import find_files
from tests import logs

# Dask leaves the sockets of a killed worker for the garbage collector.
pytestmark = pytest.mark.filterwarnings(
    "ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning"
)


@pytest.fixture(scope="module")
def cluster():
    with LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as made:
        yield made


@pytest.fixture
def folder(tmp_path):
    path = tmp_path / "logs" / "a.jsonl"
    path.parent.mkdir()
    logs.write_mixed(path, 4_000)
    usage = {"gen_ai.usage.input_tokens": 9, "gen_ai.usage.output_tokens": 1}
    span = {"traceId": "t", "timestamp": logs.START, "attributes": usage}
    repeats = path.read_text().splitlines()[::7]
    spans = [span | {"spanId": "child", "parentSpanId": "top"}, span | {"spanId": "top"}]
    path.with_name("b.jsonl").write_text("\n".join([*repeats, *map(json.dumps, spans)]))
    return path.parent


@pytest.mark.parametrize(
    "command",
    [
        ["report", "--by", "day,team"],
        ["reconcile", "--statement", "statement.csv"],
        ["compare", "--split", "2026-09-15"],
    ],
)
def test_each_command_gives_the_same_result(cluster, folder, run, tmp_path, command):
    (tmp_path / "rates.csv").write_text(logs.RATE_TABLE)
    (tmp_path / "statement.csv").write_text("date,amount\n2026-09,12.34\n")
    arguments = [*command, folder, "--rates", "rates.csv", "--format", "json"]
    alone, shared = run(*arguments), run(*arguments, "--scheduler", cluster.scheduler_address)
    assert json.loads(alone.stdout)["total"]
    assert (shared.returncode, shared.stdout) == (alone.returncode, alone.stdout)


def test_a_worker_that_is_killed_midway_changes_nothing(cluster, folder):
    files = find_files([folder])
    expected = read_log(files, ["team"], Runner()).totals(Grain())
    with Client(cluster, set_as_default=False) as client:
        victim = min(client.run(os.getpid).values())
    done = []

    def kill_after_five_tasks(size):
        done.append(size)
        if len(done) == 5:
            os.kill(victim, signal.SIGKILL)

    with cluster_runner(cluster.scheduler_address) as runner:
        log = read_log(files, ["team"], runner, kill_after_five_tasks, size=200_000)
        assert log.totals(Grain()) == expected
    assert (len(done) > 10, expected.lines.duplicates) == (True, 573)


def test_a_cluster_that_loses_every_worker_gives_up(cluster, folder, monkeypatch):
    monkeypatch.setattr("normalizer.ledger.cluster.PATIENCE", 1)
    with cluster_runner(cluster.scheduler_address) as runner:
        cluster.scale(0)
        while cluster.scheduler.workers:
            time.sleep(0.05)
        with pytest.raises(WorkerError, match="no worker"):
            read_log(find_files([folder]), [], runner)
    cluster.scale(2)
    cluster.wait_for_workers(2)
