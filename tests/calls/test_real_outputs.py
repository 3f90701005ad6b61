"""What holds of the programs' real outputs beyond their totals, which test_programs.py has."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from normalizer import LogWarning, parse, read
from normalizer.counts import summed
from normalizer.reading.files import find_files
from tests.emitters import Call, anthropic
from tests.ledger.test_log import buckets, totals
from tools.lab import FIXTURES

NEW = anthropic(Call(1_000, 2_000, 0, 300, 0))
ATTRIBUTES = [
    {"key": key, "value": {"intValue": str(count)}}
    for key, count in (("gen_ai.usage.input_tokens", 3_000), ("gen_ai.usage.output_tokens", 300))
]


def billed(program):
    return list(read(FIXTURES / program / "billed.jsonl"))


def new_kind_of(line):
    """A line as this program might write it in a later version."""
    for group, scope, items in (
        ("resourceLogs", "scopeLogs", "logRecords"),
        ("resourceSpans", "scopeSpans", "spans"),
    ):
        if group in line:
            item = {"traceId": "t", "spanId": "s", "name": "novel", "attributes": ATTRIBUTES}
            return {group: [line[group][0] | {scope: [{items: [item]}]}]}
    kept = ("timestamp", "sessionId", "session_id", "sessionID", "trace_id")
    return {key: line[key] for key in kept if key in line} | {
        "type": "novel",
        "stats": {"usage": NEW},
    }


@pytest.mark.parametrize(
    "path",
    [
        *("claude-code/projects", "claude-code/stream-json", "claude-code/otlp-logs.jsonl"),
        *("claude-code/otlp-traces.jsonl", "codex/sessions", "codex/exec-json"),
        *("codex/otlp-logs.jsonl", "codex/otlp-traces.jsonl", "gemini-cli/tmp"),
        *("gemini-cli/stream-json", "gemini-cli/otlp-logs.jsonl", "gemini-cli/otlp-traces.jsonl"),
        *("opencode/run-json", "litellm/spend-logs.jsonl", "litellm/standard-logging.jsonl"),
        *("mlflow/traces.jsonl", "langchain/langsmith-runs.jsonl"),
        *("pi/sessions", "pi/json", "kimi/sessions", "copilot/session-state", "cline/json"),
    ],
)
def test_a_new_kind_of_line_changes_no_total_and_gets_a_warning(tmp_path, path):
    shutil.copytree((FIXTURES / path).parent, tmp_path / "copy")
    own = tmp_path / "copy" / path.partition("/")[2]
    before = totals(own)
    file = next(file.path for file in find_files([own]) if file.path.endswith(".jsonl"))
    with open(file, "r+") as log:  # noqa: PTH123
        lines = log.readlines()
        log.write(json.dumps(new_kind_of(json.loads(lines[0]))) + "\n")
    after = totals(own)
    assert after.cells == before.cells
    [flag] = [flag for flag in after.flags if flag not in before.flags]
    assert (flag.code, flag.tokens, flag.places[0].line) == ("unknown-line", 3_300, len(lines) + 1)


@pytest.mark.parametrize(
    ("program", "outputs"),
    [
        ("claude-code", "projects otlp-logs.jsonl"),
        ("claude-code", "projects otlp-logs.jsonl otlp-traces.jsonl stream-json json"),
        ("claude-code", "otlp-logs.jsonl otlp-traces.jsonl"),
        ("codex", "sessions otlp-logs.jsonl"),
        ("cline", "sessions json"),
        ("gemini-cli", "tmp telemetry.log otlp-logs.jsonl"),
        ("pydantic-ai", "messages otlp-traces.jsonl"),
    ],
)
def test_several_outputs_of_the_same_calls_count_once(program, outputs):
    found, bill = totals(*(FIXTURES / program / name for name in outputs.split())), billed(program)
    assert (buckets(found), found.lines.requests) == (summed(bill).buckets, len(bill))
    assert [flag for flag in found.flags if flag.level != "note"] == []


@pytest.mark.parametrize(
    ("program", "own", "other"),
    [("pi", "sessions", "json"), ("copilot", "session-state", "otel.jsonl")],
)
def test_a_second_output_adds_nothing_to_the_agents_own(program, own, other):
    alone, both = (totals(*(FIXTURES / program / n for n in ns)) for ns in ([own], [own, other]))
    assert (buckets(both), both.lines.requests) == (buckets(alone), alone.lines.requests)


def test_a_forks_total_adds_nothing_to_the_calls_of_its_parent():
    logs = FIXTURES / "claude-code/otlp-logs.jsonl"
    found = totals(logs, FIXTURES / "claude-code/json")
    assert (buckets(found), found.flags) == (buckets(totals(logs)), [])


def test_a_span_without_the_tool_use_prompt_is_still_its_events_copy():
    logs, traces = (FIXTURES / f"gemini-cli/otlp-{name}.jsonl" for name in ("logs", "traces"))
    assert buckets(totals(logs, traces)) == buckets(totals(logs))


@pytest.mark.parametrize(
    "path",
    [
        "claude-code/stream-json",
        "gemini-cli/json",
        "codex/sessions",
        "kimi/sessions",
        "copilot/session-state",
    ],
)
def test_saved_records_beside_their_source_count_once(run, tmp_path, path):
    run("records", FIXTURES / path, "-o", "saved.jsonl")
    assert buckets(totals(FIXTURES / path, tmp_path)) == buckets(totals(FIXTURES / path))


def test_a_count_that_a_later_version_renames_is_not_lost(write_log):
    path = FIXTURES / "claude-code/otlp-logs.jsonl"
    renamed = path.read_text().replace('"cache_read_tokens"', '"cached_input_tokens"')
    assert buckets(totals(write_log(renamed))) == buckets(totals(path))


def test_chunks_that_were_logged_twice_count_once(write_log):
    path = FIXTURES / "langchain/chunks.jsonl"
    assert buckets(totals(write_log(path.read_text() * 2))) == buckets(totals(path))


def test_a_transcript_without_its_compaction_says_how_much_is_missing(tmp_path):
    ignored = shutil.ignore_patterns("model-calls")
    found = totals(
        shutil.copytree(FIXTURES / "claude-code/projects", tmp_path / "p", ignore=ignored)
    )
    [flag] = found.flags
    assert flag.code == "calls-missing"
    assert sum(buckets(found)) + flag.tokens == summed(billed("claude-code")).total
    with pytest.warns(LogWarning, match="more than the calls"):
        assert all(record.total for record in read(tmp_path))


@pytest.mark.parametrize("file", sorted(FIXTURES.glob("claude-code/projects/*/*.jsonl")))
def test_a_transcript_alone_has_no_contradiction(file):
    assert {flag.code for flag in totals(file).flags} <= {"calls-missing"}


@pytest.mark.parametrize(
    ("path", "facts"),
    [
        ("claude-code/projects", "session project served_model"),
        ("claude-code/otlp-logs.jsonl", "session stated_cost"),
        ("codex/sessions", "session project"),
        ("gemini-cli/tmp", "session project"),
        ("opencode/opencode.db", "session project stated_cost"),
        ("pi/sessions", "session project stated_cost"),
        ("kimi/sessions", "session project"),
        ("copilot/session-state", "session project"),
        ("copilot/otel.jsonl", "session timestamp"),
        ("litellm/spend-logs.jsonl", "stated_cost"),
        ("pydantic-ai/messages", "session served_model"),
    ],
)
def test_records_keep_what_their_source_says(path, facts):
    records = list(read(FIXTURES / path))
    for fact in facts.split():
        known = [getattr(record, fact, record.tags.get(fact)) is not None for record in records]
        assert sum(known) > 0.8 * len(records), fact


@pytest.mark.parametrize(
    "file",
    [
        file.path
        for path in (
            *("claude-code", "codex", "gemini-cli", "opencode/run-json", "langchain"),
            *("pi", "kimi", "cline", "copilot", "copilot-older"),
        )
        for file in find_files([FIXTURES / path])
        if file.path.endswith(".jsonl") and file.size < 200_000
    ],
    ids=lambda path: path[-40:],
)
@pytest.mark.filterwarnings("ignore")
def test_a_paste_and_a_file_agree(file):
    with open(file) as opened:  # noqa: PTH123
        pasted = parse(opened.read())
    assert sorted(r.buckets for r in pasted) == sorted(r.buckets for r in read(file) if r.total)


def test_a_database_is_read_while_its_program_writes_and_is_left_untouched(tmp_path):
    path = shutil.copy(FIXTURES / "opencode/opencode.db", tmp_path)
    whole = buckets(totals(path))
    with closing(sqlite3.connect(path, isolation_level=None)) as program:
        program.execute("PRAGMA journal_mode = WAL")
        rows = program.execute("SELECT * FROM message").fetchall()
        program.execute("DELETE FROM message")
        program.execute("DELETE FROM part")
        program.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        program.executemany(f"INSERT INTO message VALUES ({', '.join('?' * len(rows[0]))})", rows)
        program.execute("BEGIN IMMEDIATE")
        program.execute("DELETE FROM message")
        found = totals(tmp_path)
        assert (buckets(found), found.flags) == (whole, [])
        program.execute("ROLLBACK")
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    assert buckets(totals(tmp_path)) == whole
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


def test_a_damaged_database_is_an_error(write_log):
    found = totals(write_log((FIXTURES / "opencode/opencode.db").read_bytes()[:5_000]))
    assert [(flag.level, "database" in flag.message) for flag in found.flags] == [("error", True)]
