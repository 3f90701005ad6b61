"""What a user would write instead of `report`: `python _scripts.py NAME LOG`.

They only add headline counts: no cache, copies, prices or groups.
"""

import csv
import json
import sys
from pathlib import Path


def _headlines(reply):
    if usage := reply.get("usageMetadata"):
        return usage["promptTokenCount"], usage["candidatesTokenCount"]
    usage = reply.get("usage") or reply.get("usage_metadata") or reply
    usage = usage.get("billed_units") or usage
    names = ("prompt_tokens", "input_tokens", "inputTokens", "prompt_eval_count")
    sent = next(usage[name] for name in names if name in usage)
    names = ("completion_tokens", "output_tokens", "outputTokens", "eval_count")
    return sent, next(usage[name] for name in names if name in usage)


def wrapped(file):
    return (_headlines(json.loads(line)["response"]) for line in file)


def strings(file):
    return (_headlines(json.loads(json.loads(line)["response"])) for line in file)


def streams(file):
    for line in file:
        for event in json.loads(line)["body"].split("\n"):
            if event.startswith("data: {"):
                chunk = json.loads(event[6:])
                if usage := chunk.get("usage") or chunk.get("message", {}).get("usage"):
                    yield usage.get("prompt_tokens") or usage.get("input_tokens", 0), 0


def rollouts(file):
    for line in file:
        payload = json.loads(line).get("payload") or {}
        if payload.get("type") == "token_count" and payload.get("info"):
            yield _headlines(payload["info"]["last_token_usage"])


def spans(file):
    for line in file:
        for group in json.loads(line)["resourceSpans"]:
            for span in (span for scope in group["scopeSpans"] for span in scope["spans"]):
                values = {entry["key"]: entry["value"] for entry in span["attributes"]}
                if sent := values.get("gen_ai.usage.input_tokens"):
                    made = values["gen_ai.usage.output_tokens"]
                    yield int(sent["intValue"]), int(made["intValue"])


def table(file):
    return ((int(r["prompt_tokens"]), int(r["completion_tokens"])) for r in csv.DictReader(file))


if __name__ == "__main__":
    path, sent, made = Path(sys.argv[2]), 0, 0
    for log in sorted(path.iterdir()) if path.is_dir() else [path]:
        with log.open(newline="") as opened:
            for more_sent, more_made in globals()[sys.argv[1]](opened):
                sent, made = sent + more_sent, made + more_made
    print(sent, made)
