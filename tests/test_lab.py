"""The lab's own parts: its comparison can fail, its fixtures are clean, and it refuses to leak."""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest

from tools import ROOT
from tools.lab import BILLED, FIXTURES
from tools.lab.compare import differences
from tools.lab.manifest import Gap, Output
from tools.lab.scrub import Scrubber
from tools.lab.thin import thinned


def call(number, **changes):
    buckets = {"input_fresh": 900, "input_cache_read": 70, "input_cache_write": 20}
    buckets |= {"output_visible": 8, "output_reasoning": 3}
    facts = {"request_id": f"msg_{number:028}", "model": f"m{number}", "service_tier": "flex"}
    return {"llm_usage_record": 1} | facts | buckets | changes


SECOND = {"calls": {"model": ["m2"]}}
HALVES = {"input_cache_read": 0, "input_cache_write": 0, "output_visible": 0, "output_reasoning": 0}


@pytest.mark.parametrize(
    ("second", "gap"),
    [
        ([], {"times": 0}),
        ([call(2), call(3, model="m2")], {"times": 2}),
        ([call(2, model=None)], {"lacks": "model"}),
        ([call(2, service_tier=None)], {"lacks": "tier"}),
        (
            [call(2, input_fresh=800), call(3, model="m2", input_fresh=100, **HALVES)],
            {"lacks": "requests"},
        ),
        (
            [call(2, input_fresh=970, input_cache_read=0)],
            {"moves": {"input_cache_read": "input_fresh"}},
        ),
        ([call(2, output_reasoning=0)], {"moves": {"output_reasoning": "nowhere"}}),
        ([call(2, output_visible=9)], {"adds": {"output_visible": 1}}),
    ],
)
def test_a_difference_fails_unless_it_is_declared(write_log, tmp_path, second, gap):
    write_log(call(1), call(2), name=BILLED)
    write_log(call(1, model="vendor/m1"), *second)
    assert differences(tmp_path, Output("", "log.jsonl"))
    assert not differences(tmp_path, Output("", "log.jsonl", misreports=[Gap("", **SECOND, **gap)]))
    if gap != {"lacks": "requests"}:  # the others are held to be there, not merely allowed
        assert differences(tmp_path, Output("", BILLED, misreports=[Gap("", **SECOND, **gap)]))


def test_a_gap_must_be_about_some_call(write_log, tmp_path):
    write_log(call(1), name=BILLED)
    assert differences(tmp_path, Output("", BILLED, cannot_tell=[Gap("", **SECOND, times=0)]))


def test_scrubbing_keeps_counts_and_names_at_any_depth():
    def line(text, folder, host):
        inner = {"content": text, "usage": {"input_tokens": 5}}
        return {
            "name": "chat gpt-5",
            "cwd": f"{folder}/shop",
            "project": folder.replace("/", "-"),
            "json": json.dumps(inner),
            "python": repr(inner),
            "attributes": [{"key": "host.name", "value": {"stringValue": host}}],
        }

    scrubber = Scrubber({"/data/run": "/home/user"})
    assert scrubber.value(line("Hello.", "/data/run", "box")) == line("(text)", "/home/user", "x")


def test_thinning_keeps_calls_their_ancestors_and_one_of_each_kind():
    counts = [{"key": "gen_ai.usage.input_tokens"}]
    spans = [{"spanId": n, "name": "work", "attributes": []} for n in "abc"]
    spans += [
        {"spanId": n, "parentSpanId": "c", "name": "chat", "attributes": counts} for n in "de"
    ]
    thinned([{"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]}])
    assert [span["spanId"] for span in spans] == list("acde")


def test_the_fixtures_are_small_and_hold_no_prompt_or_real_path():
    files = {path: path.read_bytes() for path in FIXTURES.rglob("*") if path.is_file()}
    assert 0 < sum(map(len, files.values())) < 2_600_000
    leak = re.compile(rb"Say hello|You are |made-up reply|tmp[/-]lab-\w{8}|\.cache/lab|pyenv")
    assert [
        path
        for path, data in files.items()
        if leak.search(bytes(path.relative_to(FIXTURES)) + data)
    ] == []


@pytest.mark.skipif(sys.platform != "linux", reason="the lab needs Linux")
@pytest.mark.parametrize("unshare", [None, "false"])
def test_it_refuses_to_run_without_isolation(tmp_path, unshare):
    if unshare:
        (tmp_path / "unshare").symlink_to(shutil.which(unshare))
    options = {"cwd": ROOT, "env": os.environ | {"PATH": str(tmp_path)}, "text": True}
    done = subprocess.run(
        [sys.executable, "-m", "tools.lab", "llm"], capture_output=True, **options
    )
    assert (done.returncode, done.stdout) == (1, "")
    assert "only where they cannot reach the network" in done.stderr
