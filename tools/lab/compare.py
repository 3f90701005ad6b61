"""Hold what `llm-usage report` makes of an output to the bill, less the output's declared gaps."""

import json
import re
import subprocess
import sys
from collections import Counter, defaultdict
from pathlib import Path

import msgspec

from normalizer.counts import BUCKETS, DETAILS
from normalizer.stored import Record
from tools.lab import BILLED
from tools.lab.manifest import Calls, Gap, Output

# Figures by model and tier. A row has no "requests" where the output cannot count them.
Rows = dict[tuple[str | None, str], dict[str, int]]


def billed(folder: Path, output: Output) -> list[Record]:
    calls = msgspec.json.Decoder(Record).decode_lines((folder / BILLED).read_bytes())
    return [call for call in calls if picks(output.calls, call)]


def picks(calls: Calls, call: Record) -> bool:
    facts = call.tags | {"dialect": call.dialect, "model": call.model, "tier": call.service_tier}
    return all(facts.get(key) in values for key, values in calls.items())


def expected(calls: list[Record], gaps: list[Gap]) -> Rows:
    rows: defaultdict[tuple[str | None, str], Counter[str]] = defaultdict(Counter)
    uncounted = set()
    for call in calls:
        figures = Counter({name: getattr(call, name) for name in BUCKETS} | {"requests": 1})
        times, lacks = 1, set()
        for gap in (gap for gap in gaps if picks(gap.calls, call)):
            times *= gap.times
            lacks.add(gap.lacks)
            for source, target in gap.moves.items():
                count = call.details.get(source, figures[source])
                figures[DETAILS.get(source) or source] -= count
                figures[target] += count
            figures.update(gap.adds)
        del figures["nowhere"]
        tier = None if "tier" in lacks else call.service_tier
        key = _key(None if "model" in lacks else call.model, tier)
        for _ in range(times):
            rows[key].update(figures)
        if "requests" in lacks:
            uncounted.add(key)
    for key in uncounted & rows.keys():
        del rows[key]["requests"]
    return {key: dict(figures) for key, figures in rows.items()}


def _key(model: str | None, tier: str | None) -> tuple[str | None, str]:
    """`vendor/` and `vendor:` are forms of a name, and no tier is priced as the standard one."""
    return model and re.split("[/:]", model)[-1], tier or "standard"


def differences(folder: Path, output: Output) -> list[str]:
    calls, gaps = billed(folder, output), output.cannot_tell + output.misreports
    if idle := [gap for gap in gaps if not any(picks(gap.calls, call) for call in calls)]:
        return [f"no call was billed that this is about: {gap.says}" for gap in idle]
    command = "report", output.path, "--by", "model,tier", "--format", "json"
    done = subprocess.run(
        [sys.executable, "-m", "normalizer", *command], cwd=folder, capture_output=True, text=True
    )
    if not done.stdout:
        return [done.stderr.strip().rpartition("\n")[2]]
    report = json.loads(done.stdout)
    read: defaultdict[tuple[str | None, str], Counter[str]] = defaultdict(Counter)
    for row in report["rows"]:
        read[_key(row["model"], row["tier"])].update({n: row[n] for n in ("requests", *BUCKETS)})
    found = [flag["message"] for flag in report["findings"] if flag["level"] == "error"]
    wanted = expected(calls, gaps)
    for key in wanted | read:
        figures = wanted.get(key) or dict.fromkeys(read[key], 0)
        wrong = [
            f"{name} {read[key][name]:,}, not {n:,}"
            for name, n in figures.items()
            if read[key][name] != n
        ]
        if wrong:
            found.append(f"{key[0] or 'no model'} at {key[1]}: {'; '.join(wrong)}")
    return found
