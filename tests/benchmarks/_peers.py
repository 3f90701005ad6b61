"""What a user would write instead of `report`: `python _peers.py loop|genai-prices LOG`."""

import json
import sys
from pathlib import Path


def loop(lines):
    """Only sums the headline counts: no cache, prices, groups or duplicates."""
    sent = made = 0
    for line in lines:
        reply = json.loads(line)["response"]
        if usage := reply.get("usage"):
            sent += usage.get("prompt_tokens") or usage["input_tokens"]
            made += usage.get("completion_tokens") or usage["output_tokens"]
        else:
            sent += reply["usageMetadata"]["promptTokenCount"]
            made += reply["usageMetadata"]["candidatesTokenCount"]
    print(sent, made)


def genai_prices(lines):
    from genai_prices import extract_usage

    sent = cost = 0
    for line in lines:
        reply = json.loads(line)["response"]
        if "usageMetadata" in reply:
            found = extract_usage(reply, provider_id="google")
        elif "object" in reply:
            flavor = "responses" if reply["object"] == "response" else "chat"
            found = extract_usage(reply, provider_id="openai", api_flavor=flavor)
        else:
            found = extract_usage(reply, provider_id="anthropic")
        sent += found.usage.input_tokens
        cost += found.calc_price().total_price
    print(sent, cost)


if __name__ == "__main__":
    with Path(sys.argv[2]).open("rb") as file:
        {"loop": loop, "genai-prices": genai_prices}[sys.argv[1]](file)
