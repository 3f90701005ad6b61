import json

from normalizer.stand_in.replies import Served
from tools.lab.scene import Scene

LOOK = "bash", {"command": "true"}


def _direct(call: Served) -> None:
    if not call.request.get("tools"):
        call.tags["purpose"] = "compaction"
    elif call.tool and "compact" in call.tags["step"]:
        call.counts.input_fresh += 1_000_000  # overflows the context


def run(scene: Scene) -> None:
    scene.direct = _direct
    scene.env["PI_OFFLINE"] = "1"
    urls = {"anthropic": scene.url, "openai": f"{scene.url}/v1", "google": f"{scene.url}/v1beta"}
    providers = {name: {"baseUrl": url} for name, url in urls.items()}
    scene.write(".pi/agent/models.json", json.dumps({"providers": providers}))
    scene.write(".pi/agent/settings.json", json.dumps({"compaction": {"keepRecentTokens": 1}}))
    ask = scene.installed / "node_modules/.bin/pi", "--mode", "json", "--model"
    first = scene.run("json/1-tool.jsonl", *ask, "anthropic/claude-sonnet-4-5", "Look.", tool=LOOK)
    session = json.loads(first.splitlines()[0])["id"]
    scene.run("json/2-resume.jsonl", *ask, "openai/gpt-5.4", "-c", "Go on.")
    scene.run("json/3-compact.jsonl", *ask, "openai/gpt-5.2", "-c", "Go on.", tool=LOOK)
    scene.run("json/4-fork.jsonl", *ask, "google/gemini-2.5-pro", "--fork", session, "Go on.")
    scene.keep(".pi/agent/sessions")
