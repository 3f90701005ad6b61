from tools.lab.scene import Scene

CHILD = "spawn_agent", {"systemPrompt": "Be brief.", "task": "Say hello."}


def run(scene: Scene) -> None:
    cline = max(scene.installed.glob("node_modules/@cline/cli-linux-*/bin/cline"))
    scene.env |= {"CLINE_NO_AUTO_UPDATE": "1", "CLINE_TELEMETRY_DISABLED": "1"}
    ask = cline, "--json", "--act", "--auto-approve", "true", "-P"
    for step, provider, model, tool in (
        ("1-child", "openai-compatible", "gpt-5.4", CHILD),
        ("2-new", "openai-native", "gpt-5.2", None),
    ):
        settings = "-k", "made-up", "-m", model, "-b", f"{scene.url}/v1"
        scene.run(f"auth/{step}.txt", cline, "auth", provider, *settings)
        scene.run(f"json/{step}.jsonl", *ask, provider, "Say hello.", tool=tool)
    scene.keep(".cline/data/sessions")
