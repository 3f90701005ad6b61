"""`normalize` and `import normalizer`, beside genai-prices."""

import random
import sys
import time
from collections import Counter

from genai_prices import extract_usage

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


def main():
    rng, truth, work = random.Random(11), Counter(), []
    for number in range(REPLIES):
        model = rng.choice(list(logs.SHAPES))
        shape = logs.SHAPES[model]
        work.append((shape(number, model, "Hello", *logs.call(rng, model, truth)), TOLD[shape]))
    sent = sum(truth[bucket] for bucket in logs.BUCKETS[:3])

    # One pass each, so that the time to learn shortcuts is counted.
    start = time.perf_counter()
    assert sum(normalize(reply).total_input for reply, _ in work) == sent
    middle = time.perf_counter()
    assert sum(extract_usage(reply, **told).usage.input_tokens for reply, told in work) == sent
    ours, theirs = middle - start, time.perf_counter() - middle
    print(f"  µs a reply: ours {1e6 * ours / REPLIES:.1f}, theirs {1e6 * theirs / REPLIES:.1f}")
    missed = judge("normalize against extract_usage", theirs / ours, least=3)

    prepare()
    imports = {
        name: [sys.executable, "-c", f"import {name}"] for name in ("normalizer", "genai_prices")
    }
    seconds, _ = race(imports, rounds=11)
    return missed | judge("import time", seconds["normalizer"] / seconds["genai_prices"], most=0.5)


if __name__ == "__main__":
    sys.exit(main())
