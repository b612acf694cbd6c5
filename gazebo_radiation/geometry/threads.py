"""Run a function over chunks of a range, on threads that the whole process shares.

`ThreadPoolExecutor.map` would deadlock where calls nest, and would leave the caller's core idle.
"""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from threading import Lock
from typing import TypeVar

Result = TypeVar("Result")


def available_threads() -> int:
    """Return the number of cores that this process may run on."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def map_chunks(
    function: Callable[[slice], Result], count: int, chunk: int, threads: int | None = None
) -> list[Result]:
    """Return `function(part)` for consecutive slices of `range(count)`, in order.

    The calling thread works too and never waits for a task that has not started, so calls may
    nest. An exception, or Ctrl-C, stops the work after the chunks under way, and is raised here.

    Args:
        function: The work. It gains from threads only while it releases the GIL.
        count: The number of items. With none, the result is empty.
        chunk: The most items in a slice.
        threads: The most threads to use. By default, one for each core.
    """
    if chunk < 1 or (threads is not None and threads < 1):
        raise ValueError(f"chunk and threads must be at least 1, not {chunk} and {threads}")
    parts = [slice(start, min(start + chunk, count)) for start in range(0, count, chunk)]
    if len(parts) <= 1 or threads == 1:
        return [function(part) for part in parts]

    results: dict[int, Result] = {}
    waiting = list(reversed(range(len(parts))))
    lock = Lock()

    def take() -> int | None:
        with lock:
            return waiting.pop() if waiting else None

    def work() -> None:
        try:
            while (index := take()) is not None:
                results[index] = function(parts[index])
        finally:
            with lock:
                waiting.clear()

    others = min(threads or available_threads(), len(parts)) - 1
    tasks = [_pool(os.getpid()).submit(work) for _ in range(others)]
    try:
        work()
    finally:
        errors = [task.exception() for task in tasks if not task.cancel()]
    for error in errors:
        if error is not None:
            raise error
    return [results[index] for index in range(len(parts))]


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """Return one pool for each process, since threads do not survive a fork."""
    return ThreadPoolExecutor(available_threads(), thread_name_prefix=f"trace-{process}")
