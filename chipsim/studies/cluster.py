"""Spreading independent jobs over the workers of a Dask cluster."""

import functools
import itertools
import operator
import pickle
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import CancelledError
from typing import Any

from chipsim.errors import RunError, SpecError
from chipsim.extras import needing_extra
from chipsim.studies.parallel import Job, Outcome

CONNECT_SECONDS = 10
FIRST_WORKER_SECONDS = 600  # a batch queue can be slow to start one
_JOBS_SENT_AHEAD = 4096


def _call(function: Callable[[Any], Outcome], pickled_job: bytes) -> Outcome:
    return function(pickle.loads(pickled_job))


def map_on_cluster(
    function: Callable[[Job], Outcome], jobs: Iterable[Job], address: str
) -> Generator[tuple[Job, Outcome], None, None]:
    """Yield each job with `function(job)`, as they finish. Dask redoes a lost worker's jobs."""
    with needing_extra("dask", "--scheduler"):
        import cloudpickle  # this can send a notebook's classes too
        import distributed
    dask: Any = distributed

    try:
        client = dask.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise SpecError(
            f"cannot reach a Dask scheduler at {address!r} ({error}); "
            "start one with `dask scheduler`, and give the address that it prints"
        ) from None
    with client:
        try:
            client.wait_for_workers(1, timeout=FIRST_WORKER_SECONDS)
            # As bytes, so that the scheduler needs no chipsim. As a task and not by `scatter`, so
            # that it is sent once and can still be made again if the workers that hold it are lost.
            packed = cloudpickle.dumps(functools.partial(_call, function))
            shared = client.submit(pickle.loads, packed, pure=False)
            waiting, sent, finished = iter(jobs), {}, dask.as_completed(loop=client.loop)

            def send(count: int) -> None:
                for job in itertools.islice(waiting, count):
                    future = client.submit(operator.call, shared, pickle.dumps(job), pure=False)
                    sent[future] = job
                    finished.add(future)

            send(_JOBS_SENT_AHEAD)
            for future in finished:
                yield sent.pop(future), future.result()
                send(1)
        except TimeoutError:
            raise SpecError(
                f"the scheduler at {address} has no workers; "
                f"start some with `dask worker {address}`"
            ) from None
        except (ImportError, AttributeError) as error:
            raise SpecError(
                f"a worker of {address} cannot load this chipsim ({error}); install it there"
            ) from None
        except (OSError, CancelledError, dask.KilledWorker, dask.client.ClosedClientError) as error:
            raise RunError(
                f"the cluster at {address} broke down ({type(error).__name__}); "
                "run the same command again to go on"
            ) from error
