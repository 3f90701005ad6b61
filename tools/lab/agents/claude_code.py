from tools.lab.scene import Scene

CHILD = {"description": "Look", "prompt": "Say hello.", "subagent_type": "general-purpose"}


def run(scene: Scene) -> None:
    [claude] = scene.installed.glob("node_modules/@anthropic-ai/claude-code-*/claude")
    scene.env |= {
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "DISABLE_AUTOUPDATER": "1",
        "DISABLE_TELEMETRY": "1",
        "DISABLE_ERROR_REPORTING": "1",
        "CLAUDE_CODE_ENABLE_TELEMETRY": "1",
        "CLAUDE_CODE_ENHANCED_TELEMETRY_BETA": "1",
        "OTEL_LOGS_EXPORTER": "otlp",
        "OTEL_TRACES_EXPORTER": "otlp",
        "OTEL_EXPORTER_OTLP_PROTOCOL": "http/json",
        "OTEL_EXPORTER_OTLP_ENDPOINT": scene.url,
    }
    sonnet, child = ("--model", "claude-sonnet-4-5"), ("Agent", CHILD | {"model": "haiku"})
    fast = "--model", "claude-opus-5", "--settings", '{"fastMode": true}'
    stream = claude, "--output-format", "stream-json", "--verbose", "-p"
    scene.run("stream-json/1-child.jsonl", *stream, "Ask a child.", *sonnet, tool=child)
    scene.run(
        "stream-json/2-resume.jsonl", *stream, "Go on.", *sonnet, "-c", "--include-partial-messages"
    )
    scene.run("stream-json/3-compact.jsonl", *stream, "/compact", *sonnet, "-c")
    scene.run("stream-json/4-fork.jsonl", *stream, "Try again.", *sonnet, "-c", "--fork-session")
    scene.run("stream-json/5-fast.jsonl", *stream, "Say hello.", *fast)
    result = claude, "--output-format", "json", "-p"
    waited_for = "Agent", child[1] | {"run_in_background": False}
    scene.run("json/1-child.json", *result, "Ask a child.", *sonnet, tool=waited_for)
    scene.run("json/2-resume.json", *result, "Go on.", *sonnet, "-c")
    scene.run("json/3-fork.json", *result, "Try again.", *sonnet, "-c", "--fork-session")
    scene.run("json/4-fast.json", *result, "Say hello.", *fast)
    scene.keep(".claude/projects")
