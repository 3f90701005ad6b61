"""What the coding agents write beyond the lab's runs: failures, older versions, their folders."""

import json
import os
import shutil

import pytest

from normalizer import read
from normalizer.counts import summed
from normalizer.formats.sources.registry import SOURCES
from tests import outputs
from tests.calls.test_gateways import NONE, codes
from tests.emitters import Call
from tests.outputs import NOON_MS, UNSPLIT, WHOLE, at
from tools.lab import FIXTURES

pytestmark = pytest.mark.filterwarnings("ignore::normalizer.LogWarning")
SMALL, LARGE = Call(5, 60, 0, 7, 0), Call(90, 9_000, 400, 80, 0)


def sizes(path):
    return sorted(record.buckets for record in read(path) if record.total)


def pi_usage(c):
    usage = {"input": c.fresh, "output": c.made, "cacheRead": c.read, "cacheWrite": c.write}
    return usage | {"totalTokens": c.total, "cost": {"total": 0.25}}


def pi(type_, n, **more):
    return {"type": type_, "id": f"e{n}", "parentId": None, "timestamp": at(n)} | more


def pi_reply(c, n, reason="stop", **more):
    about = {"role": "assistant", "api": "a", "provider": "anthropic", "model": "first"}
    message = about | {"usage": pi_usage(c), "stopReason": reason, "timestamp": NOON_MS + n}
    return pi("message", n, message=message | more)


def test_pis_calls_outside_the_conversation_have_their_own_models(write_log):
    tool = {"role": "toolResult", "usage": pi_usage(LARGE), "timestamp": NOON_MS + 5}
    path = write_log(
        pi("session", 0, cwd="/shop"),
        pi("model_change", 1, provider="openai", modelId="stale"),
        pi_reply(UNSPLIT, 2),
        pi("branch_summary", 3, usage=pi_usage(SMALL)),
        pi_reply(UNSPLIT, 4),
        pi("message", 5, message=tool),
        pi("model_change", 6, provider="openai", modelId="second"),
        pi("compaction", 7, firstKeptEntryId="e4", usage=pi_usage(SMALL)),
        pi("usage", 8, kind="cache_warm", provider="openai", model="warm", usage=pi_usage(SMALL)),
    )
    assert [r.model for r in read(path)] == ["first", "first", "first", "unnamed", "second", "warm"]
    assert codes(path) == set()


@pytest.mark.parametrize(("reason", "found"), [("error", set()), ("aborted", {"no-usage-sent"})])
def test_pis_failed_call_is_free_and_a_cancelled_one_is_a_warning(write_log, reason, found):
    path = write_log(pi_reply(SMALL, 1), pi_reply(NONE, 2, reason))
    assert (len(list(read(path))), codes(path)) == (1, found)


def test_pis_fork_without_reply_ids_counts_once(write_log, tmp_path):
    write_log(pi("session", 0, cwd="/shop"), pi_reply(SMALL, 2), name="a.jsonl")
    write_log(pi("session", 1, cwd="/shop"), pi_reply(SMALL, 2), pi_reply(SMALL, 3), name="b.jsonl")
    assert (sizes(tmp_path), codes(tmp_path)) == ([SMALL] * 2, set())


def test_kimi_clis_subagents_count_once_in_their_session(write_log, tmp_path):
    folder = "sessions/hash/s1"
    children = outputs.kimi_status(SMALL, 1, depth=1), outputs.kimi_status(LARGE, 2, depth=2)
    write_log(outputs.kimi_status(WHOLE), *children, name=f"{folder}/wire.jsonl")
    write_log(outputs.kimi_status(SMALL, 1), name=f"{folder}/subagents/a/wire.jsonl")
    assert sizes(tmp_path) == [SMALL, UNSPLIT, LARGE]
    assert {record.tags["session"] for record in read(tmp_path)} == {"s1"}


def event(kind, n, **data):
    return {"type": kind, "id": f"event-{n}", "timestamp": at(n), "data": data}


def copilot_usage(c):
    usage = {"inputTokens": c.sent, "cacheReadTokens": c.read, "cacheWriteTokens": c.write}
    return usage | {"outputTokens": c.made}


def run_of(n, replies, **totals):
    metrics = {
        model: {
            "requests": {"count": len(calls)},
            "usage": copilot_usage(Call(*map(sum, zip(*calls, strict=True)))),
        }
        for model, calls in totals.items()
    }
    yield from (
        event("assistant.message", n + i, outputTokens=c.made) for i, c in enumerate(replies)
    )
    if totals:
        yield event("session.shutdown", n + 9, sessionStartTime=NOON_MS, modelMetrics=metrics)


START = event("session.start", 0, sessionId="s1", context={"cwd": "/shop"})


@pytest.mark.parametrize("restarts", [True, False])
@pytest.mark.parametrize(("first", "second"), [(SMALL, LARGE), (LARGE, SMALL)])
def test_copilots_totals_restart_or_go_on(write_log, restarts, first, second):
    later = {"a": [second]} if restarts else {"a": [first, second], "b": [UNSPLIT]}
    earlier = run_of(10, [first, UNSPLIT], a=[first], b=[UNSPLIT])
    path = write_log(START, *earlier, *run_of(20, [second], **later))
    records = list(read(path))
    assert summed(r for r in records if r.model == "a").total == SMALL.total + LARGE.total
    assert [r.buckets for r in records if r.model == "b"] == [UNSPLIT]
    assert (sum(r.requests for r in records), codes(path)) == (3, set())
    assert {(r.provider, r.tags["project"]) for r in records} == {("github-copilot", "/shop")}


def test_copilots_run_that_never_exited_is_a_warning(write_log):
    assert codes(write_log(START, *run_of(10, [SMALL]))) == {"missing-count"}
    path = write_log(START, *run_of(10, [LARGE], a=[LARGE]), *run_of(20, [SMALL]))
    assert (sizes(path), codes(path)) == ([LARGE], {"calls-missing"})


def test_copilots_streamed_usage_is_a_call_that_its_total_repeats(write_log):
    usage = event("assistant.usage", 1, model="a", **copilot_usage(LARGE))
    [record] = read(write_log(START, usage, *run_of(10, [LARGE], a=[LARGE])))
    assert (record.buckets, record.provider, record.summed) == (LARGE, "github-copilot", False)


@pytest.mark.parametrize(
    "used", [copilot_usage(SMALL) | {"model": "a"}, {"input": 65, "cachedInput": 60, "output": 7}]
)
def test_copilots_compaction_is_on_top_of_its_total(write_log, used):
    compaction = event("session.compaction_complete", 1, compactionTokensUsed=used)
    assert sizes(write_log(START, compaction, *run_of(10, [LARGE], a=[LARGE]))) == [SMALL, LARGE]


def test_clines_task_keeps_what_a_restored_checkpoint_removed(write_log):
    entries = [
        {"ts": NOON_MS, "type": "say", "say": "text", "text": '{"usage": {"input_tokens": 9}}'},
        outputs.cline_task(SMALL, 1),
        outputs.cline_task(LARGE, 2, "deleted_api_reqs"),
        outputs.cline_task(UNSPLIT, 3, "subagent_usage"),
        outputs.cline_task(NONE, 4, cancelReason="streaming_failed"),
    ]
    path = write_log(json.dumps(entries), name="tasks/17/ui_messages.json")
    assert (sizes(path), codes(path)) == ([SMALL, UNSPLIT, LARGE], set())
    assert [record.tags["session"] for record in read(path)] == ["17"] * 3
    unfinished = entries[1] | {"text": '{"request": "Go on."}'}
    assert codes(write_log(unfinished)) == {"no-usage-sent"}


@pytest.mark.parametrize("sign", [{"apiProtocol": "anthropic"}, {"provider": "openai"}])
def test_a_task_whose_input_may_hold_the_cache_says_so(write_log, sign):
    path = write_log(outputs.cline_task(UNSPLIT, tokensIn=UNSPLIT.sent, **sign))
    assert (sizes(path), codes(path)) == ([UNSPLIT], {"cache-undecided"})
    assert sizes(write_log(outputs.cline_task(UNSPLIT, **sign))) == [UNSPLIT]


def test_clines_session_has_its_working_folder_in_its_prompt(write_log):
    file = next(FIXTURES.glob("cline/sessions/*/1*.messages.json"))
    session = json.loads(file.read_text()) | {"system_prompt": "4. Working Directory: /a b\n</env>"}
    assert {record.tags["project"] for record in read(write_log(session))} == {"/a b"}


def test_amps_ledger_repeats_the_messages_and_may_have_more(write_log, tmp_path):
    def entry(c, n, **more):
        return {
            "timestamp": at(n),
            "model": "m",
            "tokens": {"input": c.fresh, "output": c.made},
        } | more

    messages = [outputs.amp_message(UNSPLIT, 1), outputs.amp_message(LARGE, 3)]
    ledger = [entry(SMALL, 9, toMessageId=1), entry(UNSPLIT, 2, toMessageId=1), entry(LARGE, 4)]
    env = {"initial": {"trees": [{"uri": "file:///my%20shop"}]}}
    thread = {"id": "T-1", "env": env, "messages": messages}
    write_log(thread | {"usageLedger": {"events": ledger}}, name="T-1.json")
    write_log(thread | {"id": "T-2"}, name="fork.json")
    assert sizes(tmp_path) == [SMALL._replace(read=0), UNSPLIT, LARGE]
    assert codes(tmp_path) == {"cache-not-logged"}
    assert {record.tags["project"] for record in read(tmp_path)} == {"/my shop"}


def test_an_apps_own_thread_is_not_amps(write_log):
    reply = {"messageId": 1, "usage": {"input_tokens": 5, "output_tokens": 7}}
    [record] = read(write_log({"id": "chat-1", "messages": [reply]}))
    assert (record.total, record.tags.get("agent")) == (12, None)


def test_the_agents_folders_are_found_and_only_their_logs_are_read(run, write_log, tmp_path):
    for source, place in (
        ("pi/sessions", ".pi/agent/sessions"),
        ("kimi/sessions", ".kimi-code/sessions"),
        ("copilot/session-state", ".copilot/session-state"),
        ("cline/sessions", ".cline/data/sessions"),
    ):
        shutil.copytree(FIXTURES / source, tmp_path / place)
    write_log(outputs.helicone(WHOLE), name=".copilot/session-state/s/files/data.jsonl")
    write_log(outputs.kimi_status(WHOLE), name=".kimi/sessions/h/s/wire.jsonl")
    write_log(outputs.amp(WHOLE), name=".local/share/amp/threads/T-0.json")
    tasks = ".config/Code/User/globalStorage/saoudrizwan.claude-dev/tasks"
    write_log(outputs.cline_task(WHOLE), name=f"{tasks}/1/ui_messages.json")
    moves = {folder.setting for source in SOURCES.values() for folder in source.folders}
    home = {name: value for name, value in os.environ.items() if name not in moves}
    home |= dict.fromkeys(("HOME", "USERPROFILE"), str(tmp_path))
    done = run("report", "--agents", "--by", "agent,session", "--format", "json", env=home)
    requests = {}
    for row in json.loads(done.stdout)["rows"]:
        assert row["session"]
        requests[row["agent"]] = requests.get(row["agent"], 0) + row["requests"]
    assert requests == {"pi": 7, "kimi": 6, "copilot": 6, "cline": 5, "amp": 1}
