from pathlib import Path

from tools.lab.scene import Scene

CHILD = (
    "task",
    {
        "name": "look",
        "description": "Look",
        "prompt": "Say hello.",
        "agent_type": "general-purpose",
        "mode": "sync",
    },
)


def set_up(scene: Scene) -> tuple[Path | str, ...]:
    """Returns the command, up to the model's name."""
    copilot = max(scene.installed.glob("node_modules/@github/copilot-linux-*/copilot"))
    scene.env |= {
        "COPILOT_OFFLINE": "true",
        "COPILOT_PROVIDER_API_KEY": "made-up",
        "COPILOT_PROVIDER_TYPE": "anthropic",
        "COPILOT_PROVIDER_BASE_URL": scene.url,
    }
    return copilot, "--no-auto-update", "--allow-all-tools", "--output-format", "json", "--model"


def run(scene: Scene) -> None:
    ask = set_up(scene)
    scene.env["COPILOT_OTEL_FILE_EXPORTER_PATH"] = str(scene.out / "otel.jsonl")
    scene.run("json/1-child.jsonl", *ask, "claude-sonnet-4-5", "-p", "Ask a child.", tool=CHILD)
    scene.env |= {
        "COPILOT_PROVIDER_TYPE": "openai",
        "COPILOT_PROVIDER_BASE_URL": f"{scene.url}/v1",
        "COPILOT_PROVIDER_WIRE_API": "responses",
    }
    scene.run("json/2-resume.jsonl", *ask, "gpt-5.4", "--continue", "-p", "Go on.")
    scene.run(
        "json/3-compact.jsonl", *ask, "gpt-5.4", "--continue", "-p", "/compact"
    )  # takes a minute
    scene.run("json/4-new.jsonl", *ask, "gpt-5.2", "-p", "Say hello.")
    scene.keep(".copilot/session-state", only="events.jsonl")
