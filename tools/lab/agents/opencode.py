import json
import shutil
import sqlite3
from contextlib import closing

from normalizer.stand_in.replies import Served
from tools.lab.scene import Scene

OFF = ("MODELS_FETCH", "AUTOUPDATE", "DEFAULT_PLUGINS", "LSP_DOWNLOAD", "SHARE")
CHILD = "task", {"description": "Look", "prompt": "Say hello.", "subagent_type": "general"}
CHILD_MODEL = "claude-haiku-4-5"


def _direct(call: Served) -> None:
    if "You are a title generator" in json.dumps(call.request):
        call.tags["purpose"] = "title"
    elif call.model == CHILD_MODEL:
        call.tags["purpose"] = "child"
    elif call.tool and "compact" in call.tags["step"]:
        call.counts.input_fresh += 1_000_000  # overflows the context


def run(scene: Scene) -> None:
    scene.direct = _direct
    opencode = max(scene.installed.glob("node_modules/opencode-linux-*/bin/opencode"))
    scene.env |= {f"OPENCODE_DISABLE_{name}": "true" for name in OFF}
    scene.env["GOOGLE_GENERATIVE_AI_API_KEY"] = "made-up"
    options = {"options": {"baseURL": f"{scene.url}/v1"}}
    config = {
        "provider": {"anthropic": options, "openai": options, "google": options},
        "agent": {"general": {"model": f"anthropic/{CHILD_MODEL}"}},
    }
    scene.write(".config/opencode/opencode.json", json.dumps(config))
    ask = opencode, "run", "--format", "json", "-m"
    first = scene.run("run-json/1-child.jsonl", *ask, "openai/gpt-5.4", "Ask a child.", tool=CHILD)
    resume = "Go on.", "--session", json.loads(first.splitlines()[0])["sessionID"]
    scene.run("run-json/2-resume.jsonl", *ask, "anthropic/claude-sonnet-4-5", *resume)
    scene.run("run-json/3-flex.jsonl", *ask, "openai/gpt-5-flex", *resume)
    look = "glob", {"pattern": "*"}
    scene.run("run-json/4-compact.jsonl", *ask, "openai/gpt-5.2", *resume, tool=look)
    scene.run("run-json/5-fork.jsonl", *ask, "google/gemini-2.5-pro", *resume, "--fork")
    store = scene.home / ".local/share/opencode/opencode.db"
    for file in store.parent.glob("opencode.db*"):
        shutil.copy(file, scene.out)
    with closing(sqlite3.connect(store)) as database:
        sessions = database.execute("SELECT id FROM session").fetchall()
    for (session,) in sessions:
        scene.run(f"export/{session}.json", opencode, "export", session)
