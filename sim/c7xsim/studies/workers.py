"""Run many independent pieces of work: here, on all cores, or on a Dask cluster."""

import os
import signal
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from contextlib import contextmanager
from typing import TypeVar

from msgspec import Struct

from c7xsim.base.errors import InputError, Option

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")
Progress = Callable[[int, int], None]  # done, total


class Workers(Struct, frozen=True):
    """This says where work runs: in `jobs` processes here, or on the Dask cluster at `scheduler`."""

    jobs: int | None = 1  # None is every core
    scheduler: str | None = None
    progress: Progress | None = None

    def map(self, work: Callable[[Item], Outcome], items: Sequence[Item]) -> Iterator[Outcome]:
        """Yield the results in the items' order, however the work was spread."""
        report = self.progress or (lambda done, total: None)
        report(0, len(items))
        with self._executor(len(items)) as executor:
            for done, outcome in enumerate(executor.map(work, items) if executor else map(work, items), 1):
                yield outcome
                report(done, len(items))

    @contextmanager
    def _executor(self, count: int) -> Iterator[Executor | None]:
        jobs = min(count, self.jobs or os.cpu_count() or 1)
        if self.scheduler:
            with _cluster(self.scheduler) as executor:
                yield executor
        elif jobs <= 1:
            yield None
        else:
            from concurrent.futures import ProcessPoolExecutor  # slow to import

            # Only this process answers Ctrl-C, so that it can keep what is done.
            pool = ProcessPoolExecutor(jobs, initializer=signal.signal, initargs=(signal.SIGINT, signal.SIG_IGN))
            try:
                yield pool
            finally:
                pool.shutdown(cancel_futures=True)


@contextmanager
def _cluster(address: str) -> Iterator[Executor]:
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            Option("scheduler"), " needs Dask. In c7xsim's folder, run: pip install '.[cluster]'"
        ) from None
    try:
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise InputError(Option("scheduler", address), f": no Dask scheduler answers there ({error}).") from None
    with client:
        yield client.get_executor(pure=False)
