"""Worker processes, each on a pipe of its own.

The standard pool shares one pipe, and waits for ever if a worker ends halfway through a result.
"""

import signal
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from multiprocessing import Pipe, Process
from queue import SimpleQueue
from typing import Any

from normalizer.ledger.runners import Runner, WorkerError, collect_garbage_seldom

_STOPS = (signal.SIGINT, signal.SIGTERM)


class Processes(Runner):
    def __init__(self, workers: int) -> None:
        self.workers = workers
        self._processes: list[Process] = []
        self._pipes: list[Any] = []
        self._idle: SimpleQueue[Any] = SimpleQueue()
        self._threads = ThreadPoolExecutor(workers)

    def open(self) -> None:
        _hold_signals(True)  # one that came during a fork would be lost
        try:
            for _ in range(self.workers):
                ours, theirs = Pipe()
                self._pipes.append(ours)
                with theirs:
                    process = Process(target=_serve, args=(theirs, self._pipes), daemon=True)
                    process.start()
                self._processes.append(process)
                self._idle.put(ours)
        finally:
            _hold_signals(False)

    def close(self) -> None:
        for process in self._processes:
            process.kill()
        self._threads.shutdown(cancel_futures=True)
        for process, pipe in zip(self._processes, self._pipes, strict=False):
            process.join()
            pipe.close()

    def start(self, work: Callable[..., Any], *arguments: Any) -> Any:
        return self._threads.submit(self._call, work, arguments).result

    def _call(self, *task: Any) -> Any:
        pipe = self._idle.get()
        try:
            pipe.send(task)
            value, error = pipe.recv()
        except (EOFError, OSError):
            raise WorkerError(
                "A worker process died, perhaps for lack of memory, so there is no total. "
                "Try again with --jobs 1."
            ) from None
        finally:
            self._idle.put(pipe)
        if error:
            raise error
        return value


def _hold_signals(hold: bool) -> None:
    if sys.platform != "win32":
        signal.pthread_sigmask(signal.SIG_BLOCK if hold else signal.SIG_UNBLOCK, _STOPS)


def _serve(pipe: Any, parents_ends: list[Any]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    _hold_signals(False)
    collect_garbage_seldom()
    for end in parents_ends:  # or the pipe would stay open after the parent is killed
        end.close()
    with suppress(EOFError, OSError):
        while True:
            pipe.send(_outcome(*pipe.recv()))


def _outcome(work: Callable[..., Any], arguments: tuple[Any, ...]) -> tuple[Any, Exception | None]:
    try:
        return work(*arguments), None
    except Exception as error:
        return None, error
