import json

from normalizer.stand_in.replies import Served
from tools.lab.scene import Scene

SETTINGS = {
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "privacy": {"usageStatisticsEnabled": False},
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
}
CHILD = "invoke_agent", {"agent_name": "generalist", "prompt": "Say hello."}
ROUTE = {
    "complexity_reasoning": "",
    "complexity_score": 1,
    "reasoning": "",
    "model_choice": "flash",
}


def _direct(call: Served) -> None:
    if '"complete_task"' in json.dumps(call.request.get("tools")):
        call.tool = "complete_task", {"result": {"response": "Hello."}}
        call.tags["purpose"] = "child"
    elif "responseJsonSchema" in call.request["generationConfig"]:
        call.text, call.tags["purpose"] = json.dumps(ROUTE), "routing"
    elif not call.request.get("tools"):
        call.tags["purpose"] = "compaction"
    elif call.tool and "compact" in call.tags["step"]:
        call.counts.input_fresh += 900_000  # nearly fills the context


def _session(scene: Scene, form: str, suffix: str) -> None:
    gemini = scene.installed / "node_modules/.bin/gemini", "-o", form
    pro, flash, resume = ("-m", "gemini-2.5-pro"), ("-m", "gemini-2.5-flash"), ("-r", "latest")
    scene.run(f"{form}/1-child.{suffix}", *gemini, *pro, "-p", "Ask a child.", tool=CHILD)
    scene.run(f"{form}/2-resume.{suffix}", *gemini, *resume, "-m", "auto", "-p", "Go on.")
    scene.run(
        f"{form}/3-compact.{suffix}",
        *gemini,
        *resume,
        *flash,
        "-p",
        "Go on.",
        tool=("glob", {"pattern": "*"}),
    )


def run(scene: Scene) -> None:
    scene.direct = _direct
    scene.write(".gemini/settings.json", json.dumps(SETTINGS))
    scene.env |= {
        "GEMINI_CLI_TRUST_WORKSPACE": "true",
        "GEMINI_TELEMETRY_ENABLED": "true",
        "GEMINI_TELEMETRY_TRACES_ENABLED": "true",
        "GEMINI_TELEMETRY_TARGET": "local",
        "GEMINI_TELEMETRY_OTLP_PROTOCOL": "http",
        "GEMINI_TELEMETRY_OTLP_ENDPOINT": scene.url,
    }
    _session(scene, "stream-json", "jsonl")
    # It writes telemetry to a file or sends it, never both.
    scene.env["GEMINI_TELEMETRY_OUTFILE"] = str(scene.out / "telemetry.log")
    _session(scene, "json", "json")
    scene.keep(".gemini/tmp")
