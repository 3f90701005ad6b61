"""`normalize` and `import normalizer`, beside genai-prices."""

import random
import sys
import time
from collections import Counter

from anthropic.types import Message
from genai_prices import extract_usage
from google.genai.types import GenerateContentResponse
from openai.types.chat import ChatCompletion
from openai.types.responses import Response

from normalizer import normalize
from tests import logs
from tests.benchmarks._timing import judge, prepare, race

REPLIES = 20_000
# genai-prices must be told these. We are not.
TOLD = {
    logs.chat: {"provider_id": "openai", "api_flavor": "chat"},
    logs.responses: {"provider_id": "openai", "api_flavor": "responses"},
    logs.anthropic: {"provider_id": "anthropic"},
    logs.gemini: {"provider_id": "google"},
}


SDK_TYPES = {
    logs.chat: lambda reply: ChatCompletion.construct(**reply),
    logs.responses: lambda reply: Response.construct(**reply),
    logs.anthropic: lambda reply: Message.construct(**reply),
    logs.gemini: GenerateContentResponse.model_validate,
}


def main():
    rng, truth, work, objects = random.Random(11), Counter(), [], []
    for number in range(REPLIES):
        model = rng.choice(list(logs.SHAPES))
        shape = logs.SHAPES[model]
        reply = shape(number, model, "Hello", *logs.call(rng, model, truth))
        work.append((reply, TOLD[shape]))
        objects.append(SDK_TYPES[shape](reply))
    sent = sum(truth[bucket] for bucket in logs.BUCKETS[:3])

    # One pass each, so that the time to learn shortcuts is counted. Only imports are not.
    normalize(work[0][0]), extract_usage(work[0][0], **work[0][1])
    start = time.perf_counter()
    assert sum(normalize(reply).total_input for reply, _ in work) == sent
    middle = time.perf_counter()
    assert sum(extract_usage(reply, **told).usage.input_tokens for reply, told in work) == sent
    ours, theirs = middle - start, time.perf_counter() - middle
    print(f"  µs a reply: ours {1e6 * ours / REPLIES:.1f}, theirs {1e6 * theirs / REPLIES:.1f}")
    missed = judge("normalize against extract_usage", theirs / ours, least=3)

    start = time.perf_counter()
    assert sum(normalize(reply).total_input for reply in objects) == sent
    ours = time.perf_counter() - start
    print(f"  µs an SDK's object: ours {1e6 * ours / REPLIES:.1f}; theirs takes only dicts")
    missed |= judge("the same on SDK objects", theirs / ours, least=3)

    prepare()
    imports = {
        name: [sys.executable, "-c", f"import {name}"] for name in ("normalizer", "genai_prices")
    }
    seconds, _ = race(imports, rounds=11)
    return missed | judge("import time", seconds["normalizer"] / seconds["genai_prices"], most=0.5)


if __name__ == "__main__":
    sys.exit(main())
