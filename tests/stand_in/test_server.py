"""The command, its file, and requests that no SDK would send."""

import json
import signal
import subprocess
import sys
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path

import pytest

from normalizer.stand_in.server import StandIn

CALL = b'{"model": "m", "input": "hi"}'


def post(port, body, path="/v1/responses", headers=None):
    with closing(HTTPConnection("127.0.0.1", port, timeout=20)) as connection:
        connection.request("POST", path, body, headers or {})
        reply = connection.getresponse()
        return reply.status, json.loads(reply.read())


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_the_command_appends_as_it_goes_and_stops_cleanly(stop, tmp_path, billed):
    (tmp_path / "billed.jsonl").write_text('{"request_id": "earlier"}\n')
    command = [sys.executable, "-m", "normalizer", "stand-in", "--port", "0", "-o", "billed.jsonl"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=tmp_path, **pipes) as process:
        try:
            url = process.stdout.readline().split()[1]
            _, reply = post(int(url.removeprefix("http://127.0.0.1:")), CALL)
            assert [line["request_id"] for line in billed()] == ["earlier", reply["id"]]
        finally:
            process.send_signal(stop)
        assert f"export OPENAI_BASE_URL={url}/v1\n" in process.stdout.read()
        assert process.stderr.read() == "Calls billed to billed.jsonl: 1.\n"
    assert process.returncode == 0


def test_a_busy_port_and_an_unwritable_file(server, run, tmp_path):
    done = run("stand-in", "--port", server.server_port, "-o", "new.jsonl")
    assert (done.returncode, "Cannot use port" in done.stderr) == (2, True)
    assert not (tmp_path / "new.jsonl").exists()
    done = run("stand-in", "--port", 0, "-o", "missing/new.jsonl")
    assert (done.returncode, "Cannot write missing/new.jsonl" in done.stderr) == (2, True)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_call_that_cannot_be_written_down_is_not_answered():
    with StandIn("/dev/full") as server:
        status, reply = post(server.server_port, CALL)
    assert (status, reply["error"]["type"], server.calls) == (500, "server_error", 0)


@pytest.mark.parametrize(
    ("body", "headers"),
    [
        (b"", {}),
        (b"{", {}),
        (b"[]", {}),
        (b'{"model": "\xff", "input": "hi"}', {}),
        (b'{"model": 1, "input": "hi"}', {}),
        (b'{"model": "m", "input": "hi", "stream": "yes"}', {}),
        (b'{"model": "m", "input": "hi", "service_tier": {"a": 1}}', {}),
        pytest.param(b'{"a":' * 100_000, {}, id="deep"),
        (b"", {"Content-Length": "-1"}),
        (b"", {"Content-Length": "many"}),
        (b"", {"Content-Length": str(10**12)}),
    ],
)
def test_a_bad_body_is_refused_and_free(server, billed, body, headers):
    status, reply = post(server.server_port, body, headers=headers)
    assert (status, reply["error"]["type"], billed()) == (400, "invalid_request_error", [])


def test_a_body_in_chunks(server):
    assert post(server.server_port, iter([CALL[:9], CALL[9:]]))[0] == 200


def test_a_gemini_stream_is_an_array_unless_events_are_asked_for(server, billed):
    path = "/v1beta/models/g:streamGenerateContent"
    _, chunks = post(server.server_port, b'{"contents": [{}]}', path)
    assert chunks[-1]["usageMetadata"] == billed()[0]["raw"]
