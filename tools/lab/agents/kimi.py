from tools.lab.scene import Scene

CHILD = "Agent", {"description": "Look", "prompt": "Say hello."}
PROVIDER = """
[providers.{kind}]
type = "{kind}"
base_url = "{url}"
api_key = "made-up"

[models."{model}"]
provider = "{kind}"
model = "{model}"
max_context_size = 200000
"""


def run(scene: Scene) -> None:
    scene.env |= {"KIMI_DISABLE_TELEMETRY": "1", "KIMI_CODE_NO_AUTO_UPDATE": "1"}
    scene.write(
        ".kimi-code/config.toml",
        PROVIDER.format(kind="anthropic", url=scene.url, model="claude-sonnet-4-5")
        + PROVIDER.format(kind="openai", url=f"{scene.url}/v1", model="gpt-5.4"),
    )
    kimi = scene.installed / "node_modules/.bin/kimi"
    ask = kimi, "--output-format", "stream-json", "-m"
    scene.run("json/1-child.jsonl", *ask, "claude-sonnet-4-5", "-p", "Ask a child.", tool=CHILD)
    scene.run("json/2-resume.jsonl", *ask, "gpt-5.4", "-c", "-p", "Go on.")
    scene.run("json/3-fork.txt", kimi, "fork", "-y")
    scene.run("json/4-fork.jsonl", *ask, "gpt-5.4", "-c", "-p", "Go on.")
    scene.keep(".kimi-code/sessions", only="wire.jsonl")
