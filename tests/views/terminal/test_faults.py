"""Under a cap on memory and time, each fault gives the right result or a clear message."""

import csv
import gzip
import json
import os
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from normalizer.ledger.runners import WorkerError, local_runner
from tests import logs

GOOD = json.dumps({"model": "m", "usage": {"input_tokens": 7, "output_tokens": 3}}) + "\n"
COMMAND = [sys.executable, "-m", "normalizer"]


def capped():
    resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))


@pytest.fixture
def report(run):
    def counted(*paths):
        done = run("report", *paths, "--format", "json", preexec_fn=capped)
        requests = json.loads(done.stdout)["total"]["requests"] if done.stdout else None
        return done.returncode, requests, " ".join(done.stderr.split())

    return counted


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    path = tmp_path_factory.mktemp("large") / "log.jsonl"
    logs.write_mixed(path, 2_000)
    # With their first word escaped, these lines are never routine, so reading them takes a while.
    path.write_text(path.read_text().replace('{"timestamp"', '{"\\"": 1, "timestamp"') * 60)
    return path


@pytest.mark.parametrize("lines", [150, 9_000])
def test_a_cut_gzip(report, write_log, lines):
    data = gzip.compress("".join(GOOD.replace("7", str(n)) for n in range(lines)).encode())
    code, requests, said = report(write_log(data[: len(data) // 2]))
    assert (code, lines / 9 < requests < lines, "file is cut" in said) == (1, True, True)


@pytest.mark.parametrize("filler", [b"\0", b"\n", b"a", b"{}\n"])
def test_a_gzip_that_expands_enormously(report, write_log, filler):
    bomb = gzip.compress(filler * 20_000_000) * 200
    code, requests, said = report(write_log(GOOD), write_log(bomb, name="bomb.gz"))
    assert (code, requests, "bomb.gz" in said) == (1, 1, True)


def test_a_100_mb_line(report, write_log):
    huge = GOOD.replace('"model"', f'"text": "{"x" * 100_000_000}", "model"')
    assert report(write_log(GOOD, huge, GOOD))[:2] == (0, 3)
    assert report(write_log(huge, GOOD))[:2] == (0, 2)


@pytest.mark.parametrize("opening", ["[", '{"a":'])
def test_deep_nesting(report, write_log, run, opening):
    deep = '{"a":' + opening * 200_000 + "\n"
    assert report(write_log(GOOD, deep, GOOD))[:2] == (1, 2)
    assert "100 levels" in run("explain", input=deep).stderr


def test_a_binary_file(report, write_log, run):
    path = write_log(bytes(range(256)) * 99, name="photo.png")
    code, requests, said = report(path)
    assert (code, requests, "binary" in said) == (2, None, True)
    assert run("explain", path).returncode == 2


def test_an_unreadable_file_in_a_folder(report, write_log, tmp_path):
    write_log(GOOD)
    (tmp_path / "gone.jsonl").symlink_to(tmp_path / "nowhere")
    code, requests, said = report(tmp_path)
    assert (code, requests, "gone.jsonl" in said) == (1, 1, True)


def test_a_closed_pipe(write_log):
    path = write_log(GOOD * 5_000)
    with subprocess.Popen([*COMMAND, "records", path], stdout=-1, stderr=-1) as process:
        process.stdout.readline()
        process.stdout.close()
        assert process.stderr.read() == b""


def test_a_full_disk_leaves_the_old_file(run, write_log, tmp_path):
    path, old = write_log(GOOD * 50), write_log("old", name="out.html")
    small = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))  # noqa: E731
    done = run("report", path, "-o", old, preexec_fn=small)
    assert (done.returncode, "out.html" in done.stderr, old.read_text()) == (2, True, "old")
    assert sorted(tmp_path.iterdir()) == [path, old]


@pytest.mark.skipif(sys.platform != "linux", reason="finds the workers through /proc")
@pytest.mark.parametrize(
    ("victim", "code", "words"), [("all", 130, "Interrupted"), ("worker", 2, "died")]
)
def test_ctrl_c_and_a_crashed_worker(large, tmp_path, victim, code, words):
    command = [*COMMAND, "report", large, "--jobs", "2", "-o", tmp_path / "out.csv"]
    with subprocess.Popen(command, stderr=-1, text=True, start_new_session=True) as process:
        children = Path(f"/proc/{process.pid}/task/{process.pid}/children")
        while len(workers := children.read_text().split()) < 2:
            time.sleep(0.01)
        time.sleep(0.1)
        if victim == "all":
            os.killpg(process.pid, signal.SIGINT)
        else:
            os.kill(int(workers[-1]), signal.SIGKILL)
        said = process.communicate(timeout=60)[1]
    assert (process.returncode, words in said, "Traceback" in said) == (code, True, False)
    assert list(tmp_path.iterdir()) == []


def test_markup_formulas_and_escapes_stay_text(run, write_log):
    names = ["=cmd|'/c calc'!A1", "@SUM(1)", "\x1b]0;title\x07\x9b2J\u202e", "<img src=x>"]
    path = write_log(*(json.loads(GOOD) | {"model": name, "team": name} for name in names))
    printed = {
        form: run("report", path, "--by", "model,team", "--format", form).stdout
        for form in ("table", "json", "csv", "html")
    }
    printed["records"] = run("records", path, "--format", "csv").stdout
    for form in ("table", "json", "csv", "records"):
        assert printed[form].replace("\n", "").isprintable()
    for form in ("csv", "records"):
        cells = [cell for row in csv.reader(printed[form].splitlines()) for cell in row]
        assert "'@SUM(1)" in cells
        assert not any(cell.startswith(("=", "@")) for cell in cells)
    assert sorted(row["team"] for row in json.loads(printed["json"])["rows"]) == sorted(names)
    assert ("&lt;img" in printed["html"], "<img" in printed["html"]) == (True, False)


@pytest.mark.skipif(sys.platform != "linux", reason="finds the workers through /proc")
@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_a_signal_to_the_command_alone_leaves_nothing_behind(large, tmp_path, stop):
    command, settings = [*COMMAND, "report", "--jobs", "2"], os.environ | {"TMPDIR": str(tmp_path)}
    with (
        large.open("rb") as piped,
        subprocess.Popen(
            command,
            stdin=piped,
            stderr=-1,
            env=settings,
            preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL),
        ) as process,
    ):
        children = Path(f"/proc/{process.pid}/task/{process.pid}/children")
        while len(children.read_text().split()) < 2:
            time.sleep(0.01)
        process.send_signal(stop)
        # The workers share the pipe, so it closes only when they have ended too.
        assert process.communicate(timeout=60)[1] == b""
    if stop != signal.SIGKILL:
        assert (process.returncode, list(tmp_path.iterdir())) == (128 + stop, [])


def large_result(lifetime):
    signal.setitimer(signal.ITIMER_REAL, lifetime)
    return bytes(60_000_000)


@pytest.mark.parametrize("lifetime", [0.05, 0.1, 0.2])
def test_workers_that_end_halfway_through_a_result(lifetime):
    def work():
        with local_runner(2) as runner:
            handles = [runner.start(large_result, lifetime) for _ in range(4)]
            while True:
                runner.finish(handles.pop(0))
                time.sleep(lifetime)
                handles.append(runner.start(large_result, lifetime))

    with pytest.raises(WorkerError, match="died"):
        work()


@pytest.mark.parametrize("mode", [0o600, 0o640])
def test_a_private_file_stays_private(run, write_log, mode):
    path, old = write_log(GOOD), write_log("old", name="out.csv")
    old.chmod(mode)
    run("report", path, "-o", old, umask=0o022)
    assert (old.stat().st_mode & 0o777, "requests" in old.read_text()) == (mode, True)
