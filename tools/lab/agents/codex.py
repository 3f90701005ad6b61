import json
import os
import sys

from normalizer.stand_in.replies import Served
from tools.lab.scene import Scene

CHILD = {"message": "You are the child.", "model": "gpt-5.5", "fork_context": True}
TURNS = 8  # one for each run, and the child's
CONFIG = """
model = "gpt-5.4"
model_provider = "stand-in"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false

[model_providers.stand-in]
name = "Stand-in"
base_url = "URL/v1"
env_key = "OPENAI_API_KEY"
wire_api = "responses"

[otel]
exporter.otlp-http = { endpoint = "URL/v1/logs", protocol = "json" }
trace_exporter.otlp-http = { endpoint = "URL/v1/traces", protocol = "json" }
metrics_exporter = "none"
"""


def _direct(call: Served) -> None:
    """A parent that did not wait would exit before its child had called."""
    last = call.request["input"][-1]
    if "agent_id" in last.get("output", ""):
        child = json.loads(last["output"])["agent_id"]
        call.tool = "multi_agent_v1.wait_agent", {"targets": [child]}
    if call.model == CHILD["model"] and "child" in call.tags["step"]:
        call.tags["purpose"] = "child"
    elif not call.request.get("tools"):
        call.tags["purpose"] = "compaction"


def run(scene: Scene) -> None:
    scene.write(".codex/config.toml", CONFIG.replace("URL", scene.url))
    scene.direct = _direct
    codex = scene.installed / "node_modules/.bin/codex", "exec", "--json", "--skip-git-repo-check"
    first = scene.run("exec-json/1-new.jsonl", *codex, "Say hello.")
    thread = json.loads(first.splitlines()[0])["thread_id"]
    resume = "resume", thread, "Go on."
    scene.run("exec-json/2-resume.jsonl", *codex, "-m", "gpt-5.5", *resume)
    scene.run(
        "exec-json/3-compact.jsonl", *codex, "-c", "model_auto_compact_token_limit=20000", *resume
    )
    scene.run("exec-json/4-fork.jsonl", *codex, "fork", thread, "Try again.")
    scene.run("exec-json/5-flex.jsonl", *codex, "-c", 'service_tier="flex"', "Say hello.")
    scene.run("exec-json/6-resume-flex.jsonl", *codex, "resume", "--last", "Go on.")
    scene.run(
        "exec-json/7-child.jsonl",
        *codex,
        "Ask a child.",
        tool=("multi_agent_v1.spawn_agent", CHILD),
    )
    scene.keep(".codex/sessions")
    if (scene.out / "otlp-traces.jsonl").read_text().count('"session_task.turn"') < TURNS:
        print("Codex exited before it had sent a turn's span.", file=sys.stderr)
        sys.exit(os.EX_TEMPFAIL)
