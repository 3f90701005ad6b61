"""The same work on a Dask cluster. Rows stay on the workers; only sums come back."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from normalizer.errors import InputError
from normalizer.ledger.runners import Runner, WorkerError

PATIENCE = 30  # seconds, for a worker that is being restarted


class _Cluster(Runner):
    def __init__(self, client: Any) -> None:
        self.client = client
        self.workers = max(2, sum(client.nthreads().values()))

    def start(self, work: Callable[..., Any], *arguments: Any) -> Any:
        # Dask keeps each call's recipe, and runs it again if the worker that held its value dies.
        return self.client.submit(work, *arguments, pure=False)

    def finish(self, handle: Any) -> Any:
        return handle

    def pick(self, select: Callable[..., Any], finished: Any, *arguments: Any) -> Any:
        return self.start(select, finished, *arguments)

    def fetch(self, finished: Any) -> Any:
        wait = 1
        while True:
            try:
                return finished.result(wait)
            except TimeoutError:
                if finished.status == "error":
                    raise
            wait = 2 * wait if finished.done() else 1  # a large value takes a while to arrive
            try:
                self.client.wait_for_workers(1, PATIENCE)
            except TimeoutError:
                raise WorkerError(
                    f"The cluster has had no worker for {PATIENCE} seconds, so there is no total."
                ) from None


@contextmanager
def cluster_runner(address: str) -> Iterator[Runner]:
    try:
        from distributed import CancelledError, Client, KilledWorker
    except ImportError:
        raise InputError("--scheduler needs the dask extra: pip install '.[dask]'.") from None
    try:
        client = Client(address, timeout=10, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address}: {error}") from None
    with client:
        if not client.nthreads():  # type: ignore[no-untyped-call]
            raise InputError(f"The Dask scheduler at {address} has no workers.")
        try:
            yield _Cluster(client)
        except (KilledWorker, CancelledError, ImportError) as error:
            raise WorkerError(f"The cluster failed, so there is no total: {error}") from None
