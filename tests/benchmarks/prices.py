"""Both public price lists, read by us and by their own calculators, on the same replies.

`python prices.py [RECORDED.jsonl]`. LITELLM_PYTHON names a Python that already has LiteLLM.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
import warnings
from collections import Counter
from contextlib import suppress
from datetime import UTC, datetime
from decimal import Decimal
from functools import reduce
from itertools import combinations
from pathlib import Path
from statistics import median
from typing import NamedTuple

import genai_prices
from msgspec.structs import replace

from normalizer import InputError, Usage, load_rates, normalize, price, read
from normalizer.formats.providers import provider_at
from tests.benchmarks._timing import judge
from tools import ROOT

LITELLM = "litellm==1.116.0"
NOW = datetime.now(UTC)
LAB_HOSTS = {
    "openai": "api.openai.com",
    "anthropic": "api.anthropic.com",
    "google": "generativelanguage.googleapis.com",
}
# What each calculator calls a host or a dialect, where that is not our name for it.
GENAI_IDS = {"bedrock": "aws", "xai": "x-ai", "voyage": "voyageai"}
FLAVORS = {"openai-media": "images", "gemini": "default", "bedrock-converse": "default"}
LITELLM_IDS = {
    "aiplatform": "vertex_ai",
    "generativelanguage": "gemini",
    "bedrock-mantle": "bedrock_mantle",
}


class Reply(NamedTuple):
    host: str
    dialect: str
    body: dict
    usage: Usage

    @property
    def model(self):
        return self.usage.served_model or self.usage.model


def as_body(usage, last_event):
    """The calculators read no streams, so they get the last event with the stream's final usage."""
    names = ("modelVersion", "usageMetadata") if usage.dialect == "gemini" else ("model", "usage")
    values = usage.served_model or usage.model, usage.raw
    return last_event.get("response", last_event) | dict(zip(names, values, strict=True))


def recorded(path):
    for case in map(json.loads, path.read_text().splitlines()):
        host, text = case["host"], case["text"]
        with suppress(InputError):  # a few hold no usage, or several requests
            usage = normalize(text, provider=provider_at(host) or provider_at(f"x.{host}") or host)
            events = re.findall(r"(?m)^(?:data: ?)?(\{.*\})\s*$", text) or ["{}"]
            body = json.loads(events[-1])
            body = body if case["kind"] == "body" else as_body(usage, body)
            yield Reply(host, case["dialect"], body, usage)


def from_the_lab():
    for path in sorted(ROOT.glob("tests/programs/*/billed.jsonl")):
        for usage in read(path):
            yield Reply(LAB_HOSTS[usage.provider], usage.dialect, as_body(usage, {}), usage)


def genai_arguments(reply):
    """Those of `calc_price`. It is told the host, the format, the tier and the time."""
    usage = reply.usage
    provider = GENAI_IDS.get(usage.provider, usage.provider)
    flavor = FLAVORS.get(reply.dialect, reply.dialect.removeprefix("openai-"))
    tier = usage.service_tier or "standard"
    context = dict.fromkeys(("service_tier", "speed", "processing"), tier)
    for one in (flavor, "default"):
        with suppress(LookupError, ValueError):
            found = genai_prices.extract_usage(reply.body, provider_id=provider, api_flavor=one)
            return {
                "usage": found.usage,
                "model_ref": reply.model or "",
                "provider_id": provider,
                "genai_request_timestamp": usage.timestamp or NOW,
                "price_context": None if tier == "standard" else context,
            }
    return None


def genai_cost(reply):
    with suppress(LookupError, ValueError):
        if arguments := genai_arguments(reply):
            return genai_prices.calc_price(**arguments).total_price
    return None


def litellm_python():
    if given := os.environ.get("LITELLM_PYTHON"):
        return Path(given)
    folder = Path(sys.prefix, "litellm")
    if not list(folder.glob("bin/litellm")):
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([folder / "bin" / "pip", "install", "-q", LITELLM], check=True)
    return folder / "bin" / "python"


def litellm_costs(replies, python):
    """With an empty environment, since it otherwise looks for keys and fetches its price file."""
    asked = [
        {
            "body": reply.body,
            "dialect": reply.dialect,
            "provider": LITELLM_IDS.get(reply.host.partition(".")[0], reply.usage.provider),
            "model": reply.model,
            "tier": reply.usage.service_tier,
        }
        for reply in replies
    ]
    with tempfile.TemporaryDirectory() as home:
        done = subprocess.run(
            [python, "-P", "-W", "ignore", Path(__file__).resolve().with_name("_litellm.py")],
            env={"HOME": home, "LITELLM_LOCAL_MODEL_COST_MAP": "True"},
            cwd=home,
            input=json.dumps(asked),
            stdout=subprocess.PIPE,
            text=True,
            check=True,
        )
    return [cost and Decimal(str(cost)) for cost in json.loads(done.stdout.splitlines()[-1])]


def without(*details):
    return lambda reply, usage: replace(
        usage, details={name: n for name, n in usage.details.items() if name not in details}
    )


def headline_only(reply, usage):
    if usage.headline:
        usage = replace(usage, parts=())
        usage.take(usage.headline)
    return usage


def cache_as_fresh(reply, usage):
    if "num_cached_tokens" not in usage.raw:
        return usage
    return replace(usage, input_fresh=usage.total_input, input_cache_read=0)


def less_input(usage, tokens):
    return replace(usage, input_fresh=usage.input_fresh - tokens)


def listed_modalities_only(reply, usage):
    listed = [one.get("tokenCount", 0) for one in usage.raw.get("promptTokensDetails", ())]
    return less_input(usage, usage.raw["promptTokenCount"] - sum(listed)) if listed else usage


def audio_as_inside(reply, usage):
    """The total shows that the audio is beside prompt_tokens."""
    return less_input(usage, usage.input_fresh - usage.details["input_audio"])


def no_audio(reply, usage):
    return without("input_audio")(reply, less_input(usage, usage.details["input_audio"]))


def no_hidden_reasoning(reply, usage):
    is_hidden = usage.dialect == "openai-chat" and usage.provider == "google"
    return replace(usage, output_reasoning=0) if is_hidden else usage


# Each mistake of theirs. It explains a difference only if making it gives their very figure.
MISTAKES = {
    "the biller's stated charge is ignored": lambda reply, usage: replace(usage, is_charge=False),
    "searches are left out": without("web_searches", "file_searches"),
    "a compaction's or an adviser's tokens are left out": headline_only,
    "a tier is priced as standard": lambda reply, usage: replace(usage, service_tier=None),
    "a region is priced as global": lambda reply, usage: replace(usage, region=None),
    "Mistral's num_cached_tokens are priced as fresh": cache_as_fresh,
    "Mistral's audio is left out": no_audio,
    "Mistral's text beside audio is left out": audio_as_inside,
    "Gemini's input of no listed modality is left out": listed_modalities_only,
    "Gemini's reasoning in Chat Completions is left out": no_hidden_reasoning,
}


def agrees(ours, theirs):
    return ours is not None and abs(ours - theirs) < Decimal("1e-10")  # LiteLLM has floats


def kind_of(reply, theirs, cost_of):
    if agrees((ours := cost_of(reply.usage)).amount, theirs):
        return "the same"
    for count in (1, 2):
        for names in combinations(MISTAKES, count):
            with suppress(KeyError):  # this reply has nothing to make that mistake with
                usage = reduce(lambda u, name: MISTAKES[name](reply, u), names, reply.usage)
                if agrees(cost_of(usage).amount, theirs):
                    return " and ".join(names)
    if not theirs and ours.unpriced and not ours.by_bucket:
        return "a model without token rates is taken as free"
    fees_only = all(not item.tokens for item in ours.unpriced)
    if ours.unpriced and fees_only and agrees(sum(ours.by_bucket.values()), theirs):
        return "a fee that has no rate is taken as 0"
    print(f"  {reply.host}, {reply.model}, {reply.usage.buckets}: {theirs} against {ours}")
    return "UNEXPLAINED"


def compare(title, replies, costs, rates, at=None):
    def cost_of(usage):
        return price(usage, rates, at=at or usage.timestamp or NOW)

    ours = [cost_of(reply.usage).amount is not None for reply in replies]
    both = [one for one in zip(replies, costs, ours, strict=True) if one[1] is not None]
    kinds = Counter((kind_of(reply, cost, cost_of), is_ours) for reply, cost, is_ours in both)
    print(f"{title}: of {len(replies)} replies we price {sum(ours)}, and they {len(both)}")
    for (kind, is_ours), count in kinds.most_common():
        print(f"  {count:4} {kind}{'' if is_ours else ' (we name it as unpriced)'}")
    unexplained = kinds["UNEXPLAINED", True] + kinds["UNEXPLAINED", False]
    return judge("differences of no listed kind", unexplained, most=0)


def speed(replies, rates):
    """Both get usage that is already read, and both have looked up every model before."""
    work = [(reply.usage, genai_arguments(reply)) for reply in replies if genai_cost(reply)]
    taken = {"ours": [], "theirs": []}
    for _ in range(11):
        start = time.process_time()
        for usage, _ in work:
            price(usage, rates)
        middle = time.process_time()
        for _, arguments in work:
            genai_prices.calc_price(**arguments)
        taken["ours"].append(middle - start)
        taken["theirs"].append(time.process_time() - middle)
    ours, theirs = (1e6 * median(times) / len(work) for times in taken.values())
    print(f"  µs of CPU a reply: ours {ours:.1f}, theirs {theirs:.1f}")
    return judge("price against calc_price", theirs / ours, least=5)


def main():
    warnings.simplefilter("ignore")  # some recorded counts contradict each other
    path = Path(sys.argv[1]) if sys.argv[1:] else ROOT.parent / "shared/cases/recorded.jsonl"
    replies = [*from_the_lab(), *(recorded(path) if sys.argv[1:] or path.exists() else ())]
    rates = load_rates("genai-prices")
    missed = compare(rates.name, replies, [*map(genai_cost, replies)], rates)
    python = litellm_python()
    [file] = python.parents[1].glob("lib/*/site-packages/litellm/model_prices_and_*.json")
    # Its calculator prices everything as of now.
    missed |= compare("LiteLLM", replies, litellm_costs(replies, python), load_rates(file), NOW)
    return missed | speed(replies, rates)


if __name__ == "__main__":
    sys.exit(main())
