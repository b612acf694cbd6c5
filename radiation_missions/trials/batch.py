"""Many runs: one after another, on this machine's cores, or on a Dask cluster."""

import contextlib
import functools
import importlib.util
import logging
import os
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from radiation_core.cli import progress
from radiation_core.errors import InputError, Place, RunError
from radiation_missions.trials.isolation import IsolatedError, call_alone
from radiation_missions.trials.runs import Failure, Job
from radiation_missions.trials.store import RunStore

_CONNECTING = 10.0  # s
_WORKER_VARIABLES = "distributed.nanny.pre-spawn-environ"
_TURN = threading.Lock()


def has_dask() -> bool:
    return importlib.util.find_spec("distributed") is not None


class Task(NamedTuple):
    """A job, the picklable function that does it, and where its outcome is kept."""

    run: Callable[[Job], Any]
    job: Job
    store: RunStore[Any]


def run_batch(tasks: Sequence[Task], workers: int | None, scheduler: str | None) -> list[Any]:
    """Return each task's outcome or `Failure`. An outcome is stored, and never repeated.

    With no `workers` given, there is one for each core, if Dask is there.
    """
    done = [task.store.load(task.job) for task in tasks]
    waiting = {
        index: functools.partial(_run, run, job, store.path(job, ".log").absolute())
        for index, (run, job, store) in enumerate(tasks)
        if done[index] is None
    }
    workers = min(workers or (_cores() if has_dask() else 1), len(waiting))
    if waiting and (scheduler or workers > 1):
        outcomes = _on_dask(waiting, workers, scheduler)
    else:
        outcomes = ((index, call()) for index, call in waiting.items())
    with contextlib.closing(outcomes), progress("trial", len(waiting), "run") as bar:
        for index, outcome in outcomes:
            if not isinstance(outcome, Failure):
                tasks[index].store.save(tasks[index].job, outcome)
            done[index] = outcome
            bar.update()
    return done


def _on_dask(calls: Mapping[int, Callable[[], Any]], workers: int, scheduler: str | None) -> Any:
    if not has_dask():
        option = Place("--scheduler" if scheduler else "--workers")
        raise InputError(option, "it needs the extra `dask`: pip install '.[dask]' in a checkout")
    import distributed

    with _client(workers, scheduler) as client:
        futures = {client.submit(call, pure=False): index for index, call in calls.items()}
        try:
            for future in distributed.as_completed(list(futures)):
                # A worker may take a finished run with it. The scheduler then has it run again.
                yield futures[future], future.result()
        except (distributed.KilledWorker, distributed.CancelledError, OSError) as error:
            raise RunError(f"Dask gave up: {error}\nRun the same command to go on.") from None


def _run(run: Callable[[Job], Any], job: Job, log: Path) -> Any:
    """A run on Gazebo changes the process's environment, so a worker's threads take turns."""
    with _TURN:
        if job.entrant is None:
            return run(job)
        try:
            return call_alone(functools.partial(run, job), job.entrant.folder, log)
        except IsolatedError as error:
            return Failure(job.seed, job.method, str(error))


@contextlib.contextmanager
def _client(workers: int, scheduler: str | None) -> Iterator[Any]:
    import dask.config
    import distributed

    # With this variable each array goes back to the kernel, which takes a third of a run's time.
    variables = dict(dask.config.get(_WORKER_VARIABLES))
    variables.pop("MALLOC_TRIM_THRESHOLD_", None)
    with dask.config.set({_WORKER_VARIABLES: variables}), contextlib.ExitStack() as running:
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
