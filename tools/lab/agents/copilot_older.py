"""A version that logs no calls, only a total that starts again with each resume."""

from tools.lab.agents.copilot import CHILD, set_up
from tools.lab.scene import Scene


def run(scene: Scene) -> None:
    ask = *set_up(scene), "claude-sonnet-4-5", "-p"
    scene.run("json/1-child.jsonl", *ask, "Ask a child.", tool=CHILD)
    scene.run("json/2-resume.jsonl", *ask, "Go on.", "--continue")
    scene.run("json/3-new.jsonl", *ask, "Say hello.")
    scene.keep(".copilot/session-state", only="events.jsonl")
