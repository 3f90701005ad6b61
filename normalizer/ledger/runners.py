"""Where the work on a log runs: in this process, or in one process for each core."""

import gc
import os
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import Any


class WorkerError(RuntimeError):
    """A process that was reading part of the log died, so there is no total."""


class Runner:
    """Runs everything here and now. `start` gives a handle, which `finish` takes."""

    workers = 1

    def start(self, work: Callable[..., Any], *arguments: Any) -> Any:
        """Begin heavy work. Lists among the arguments may hold what `pick` returned."""
        return lambda: work(*arguments)

    def finish(self, handle: Any) -> Any:
        """Wait for started work, leaving its value wherever it is."""
        return handle()

    def pick(self, select: Callable[..., Any], finished: Any, *arguments: Any) -> Any:
        """Take a part of a finished value, again leaving it wherever it is."""
        return select(finished, *arguments)

    def fetch(self, finished: Any) -> Any:
        return finished


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def local_runner(workers: int) -> Iterator[Runner]:
    if workers < 2:
        yield Runner()
        return
    from normalizer.ledger.processes import Processes

    with closing(Processes(workers)) as runner:
        runner.open()
        yield runner


def collect_garbage_seldom() -> None:
    """A log makes millions of objects and hardly any cycles, so looking is mostly waste."""
    gc.set_threshold(500_000, 50, 1_000)
