"""Run real programs against the stand-in, and hold what they wrote to what it billed."""

from tools import CACHE, ROOT

FIXTURES = ROOT / "tests" / "programs"
INSTALLED = CACHE / "lab" / "installed"
RUNS = CACHE / "lab" / "runs"
BILLED = "billed.jsonl"
