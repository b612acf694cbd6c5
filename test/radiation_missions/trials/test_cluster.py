"""Real Dask processes on loopback."""

import contextlib
import functools
import json
import os
import signal
import subprocess
import sys
import time

import pytest

from radiation_core.processes import Child
from radiation_missions.trials.batch import _on_dask

pytest.importorskip("distributed")

TRIAL = ["trial", "avoid", "--seeds", "4", "--methods", "unaware,paper", "--json"]
DASK = [sys.executable, "-m", "dask"]


def until(condition, *children):
    deadline = time.monotonic() + 200
    while not condition():
        assert time.monotonic() < deadline
        for child in children:
            child.check()
        time.sleep(0.05)


@pytest.fixture
def cluster(tmp_path):
    """The address of a scheduler, and its two workers."""
    file = tmp_path / "scheduler.json"
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    local += ["--scheduler-file", file]
    with contextlib.ExitStack() as running:
        scheduler = running.enter_context(
            Child("scheduler", [*DASK, "scheduler", "--port", "0", *local])
        )
        command = [*DASK, "worker", "--no-nanny", "--nthreads", "1", *local]
        workers = [running.enter_context(Child("worker", command)) for _ in range(2)]
        until(lambda: all("Registered to" in w.output() for w in workers), scheduler, *workers)
        yield json.loads(file.read_text())["address"], workers


def figures(text):
    result = json.loads(text)
    return result["runs"], result["summary"]


def test_two_workers_give_the_serial_figures_also_when_one_is_ended(gzrad, cluster, tmp_path):
    address, workers = cluster
    serial = figures(gzrad(*TRIAL, "--workers", 1, "-o", tmp_path / "serial")[1])

    whole = figures(gzrad(*TRIAL, "--scheduler", address, "-o", tmp_path / "whole")[1])
    command = [sys.executable, "-m", "radiation_core.cli.main", *TRIAL, "--scheduler", address]
    with subprocess.Popen([*command, "-o", tmp_path / "cut"], stdout=subprocess.PIPE) as batch:
        try:
            until(lambda: len(list(tmp_path.glob("cut/runs/*/*.json"))) >= 2)
            os.kill(workers[0].pid, signal.SIGKILL)
            assert len(list(tmp_path.glob("cut/runs/*/*.json"))) < 8
            cut = figures(batch.communicate(timeout=300)[0])
        finally:
            batch.kill()

    assert whole == serial
    assert cut == serial


def test_workers_on_this_machine_give_the_serial_figures(gzrad, tmp_path):
    trial = ["trial", "avoid", "--seeds", 2, "--methods", "paper", "--json"]

    serial, spread = (gzrad(*trial, "--workers", n, "-o", tmp_path / str(n)) for n in (1, 2))

    assert figures(spread[1]) == figures(serial[1])
    assert spread[2] == ""


def test_workers_on_this_machine_keep_freed_memory_and_one_thread_for_algebra(monkeypatch):
    names = "MALLOC_TRIM_THRESHOLD_", "OMP_NUM_THREADS"
    for name in names:
        monkeypatch.delenv(name, raising=False)

    told = dict(_on_dask({name: functools.partial(os.getenv, name) for name in names}, 1, None))

    assert told == {"MALLOC_TRIM_THRESHOLD_": None, "OMP_NUM_THREADS": "1"}
