"""Whole processes, timed in turns so that a noisy moment hits every contender alike."""

import compileall
import os
import subprocess
import sys
import time
from statistics import median

from tools import ROOT

COMMAND = [sys.executable, "-m", "normalizer"]
_PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
unit = 1 if sys.platform == "darwin" else 1024
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * unit)
"""


def peak(command):
    """The bytes of memory of its largest process."""
    return int(subprocess.check_output([sys.executable, "-c", _PEAK, *map(str, command)]))


def prepare():
    # An installed package has its bytecode, and so do the peers.
    compileall.compile_dir(ROOT / "normalizer", quiet=1)


def race(commands, rounds=5, cpu=False, **options):
    """Each command's median seconds and its output. The first round only warms the caches."""
    clock = (lambda: sum(os.times()[2:4])) if cpu else time.perf_counter
    times, outputs = {name: [] for name in commands}, {}
    for _ in range(rounds + 1):
        for name, command in commands.items():
            start = clock()
            done = subprocess.run([*map(str, command)], capture_output=True, text=True, **options)
            times[name].append(clock() - start)
            assert done.returncode in (0, 1), done.stderr
            outputs[name] = done.stdout
    seconds = {name: median(taken[1:]) for name, taken in times.items()}
    for name, taken in seconds.items():
        print(f"  {name}: {taken:.3f} s")
    return seconds, outputs


def judge(title, figure, least=0, most=float("inf")):
    """Print a figure against its target. Returns whether it is missed."""
    target = f"at least {least}" if least else f"at most {most}"
    missed = not least <= figure <= most
    print(f"{title}: {figure:,.2f} ({target}: {'MISSED' if missed else 'met'})", flush=True)
    return missed
