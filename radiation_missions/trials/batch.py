"""Many runs: one after another, on this machine's cores, or on a Dask cluster."""

import contextlib
import importlib.util
import logging
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from radiation_core.cli import progress
from radiation_core.errors import InputError, Place, RunError
from radiation_missions.trials.runs import Job
from radiation_missions.trials.store import Result, RunStore

_CONNECTING = 10.0  # s
_TURN = threading.Lock()


def has_dask() -> bool:
    return importlib.util.find_spec("distributed") is not None


def run_batch(
    run: Callable[[Job], Result],
    jobs: Sequence[Job],
    store: RunStore[Result],
    workers: int | None,
    scheduler: str | None,
) -> list[Result]:
    """Return the outcomes in the order of `jobs`. Each is stored as it ends, and never repeated.

    `run` must be picklable. With no `workers` given, there is one for each core, if Dask is there.
    """
    done = {job: outcome for job in jobs if (outcome := store.load(job))}
    waiting = [job for job in jobs if job not in done]
    workers = min(workers or (_cores() if has_dask() else 1), len(waiting))
    if waiting and (scheduler or workers > 1):
        outcomes = _on_dask(run, waiting, workers, scheduler)
    else:
        outcomes = (run(job) for job in waiting)
    with contextlib.closing(outcomes), progress("trial", len(waiting), "run") as bar:
        for outcome in outcomes:
            store.save(outcome)
            done[Job(outcome.seed, outcome.method)] = outcome
            bar.update()
    return [done[job] for job in jobs]


def _on_dask(
    run: Callable[[Job], Any], jobs: list[Job], workers: int, scheduler: str | None
) -> Any:
    if not has_dask():
        option = Place("--scheduler" if scheduler else "--workers")
        raise InputError(option, "it needs the extra `dask`: pip install '.[dask]' in a checkout")
    import distributed

    with _client(workers, scheduler) as client:
        futures = [client.submit(_run_alone, run, job, pure=False) for job in jobs]
        try:
            for future in distributed.as_completed(futures):
                # A worker may take a finished run with it. The scheduler then has it run again.
                yield future.result()
        except (distributed.KilledWorker, distributed.CancelledError, OSError) as error:
            raise RunError(f"Dask gave up: {error}\nRun the same command to go on.") from None


def _run_alone(run: Callable[[Job], Result], job: Job) -> Result:
    """A run on Gazebo changes the process's environment, so a worker's threads take turns."""
    with _TURN:
        return run(job)


@contextlib.contextmanager
def _client(workers: int, scheduler: str | None) -> Iterator[Any]:
    import distributed

    with contextlib.ExitStack() as running:
        cluster = scheduler or running.enter_context(
            distributed.LocalCluster(
                n_workers=workers,
                threads_per_worker=1,
                host="127.0.0.1",
                dashboard_address=None,
                scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False},
                memory_limit=None,
                silence_logs=logging.CRITICAL,
            )
        )
        try:
            client = distributed.Client(cluster, timeout=_CONNECTING)
        except (OSError, ValueError) as error:
            raise InputError(Place("--scheduler"), f"no Dask scheduler answers: {error}") from None
        yield running.enter_context(client)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
