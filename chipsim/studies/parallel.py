"""Spreading independent jobs over the processor's cores."""

import signal
import time
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import BrokenExecutor
from itertools import chain
from typing import TypeVar

from chipsim.errors import RunError

Job = TypeVar("Job")
Outcome = TypeVar("Outcome")

_WORKER_START_SECONDS = 1.5  # about what a new process takes to import numba and load the kernels


def map_jobs(function: Callable[[Job], Outcome], jobs: Iterable[Job]) -> Iterator[Outcome]:
    """Yield `function(job)` for each job, in order. All three must be picklable.

    The first jobs run in this process. So a short list starts no workers, bad input is refused at
    once, and the kernels that those jobs need are compiled once, not once for each core.
    """
    waiting, began = iter(jobs), time.perf_counter()
    for job in waiting:
        if time.perf_counter() - began < _WORKER_START_SECONDS:
            yield function(job)
        else:
            yield from map_on_workers(function, chain([job], waiting))


def map_on_workers(
    function: Callable[[Job], Outcome], jobs: Iterable[Job], workers: int | None = None
) -> Generator[Outcome, None, None]:
    """Do the same on this many workers, or one for each core. A single worker is this process."""
    import joblib

    # Ctrl-C reaches the whole process group. This process hears it, and ends the workers.
    deaf = {"initializer": signal.signal, "initargs": (signal.SIGINT, signal.SIG_IGN)}
    with joblib.parallel_config("loky", **deaf):
        pool = joblib.Parallel(n_jobs=workers or -1, return_as="generator")
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*adjusting the input task")  # if it is cut short
            yield from pool(map(joblib.delayed(function), jobs))
    except BrokenExecutor as error:
        raise RunError("a worker process died, perhaps for want of memory; use fewer") from error
