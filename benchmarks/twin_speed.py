"""The time and the memory of `gzrad locate --world`, beside `probe` with every drum as a source.

Each command runs twice, and the second run, which finds its scatter in the cache, is timed.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "test/support"))


def measured(runs, *arguments):
    """Return the last run's processor time in s, its most memory in GB, and what it printed."""
    for _ in range(runs):
        with tempfile.TemporaryFile() as out:
            child = subprocess.Popen(["gzrad", *map(str, arguments), "--json"], stdout=out)
            _, status, used = os.wait4(child.pid, 0)
            assert status == 0
            out.seek(0)
            printed = out.read()
    return used.ru_utime + used.ru_stime, used.ru_maxrss / 1e6, printed


def main():
    from drum_stores import random_store, write_survey

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--drums", type=int, default=1000)
    parser.add_argument("--readings", type=int, default=10_000)
    parser.add_argument("--transport", choices=["on", "off"], default="on")
    parser.add_argument(
        "--tolerance", default="20%", help="At 10%%, so many sources overfill the cache."
    )
    options, rng = parser.parse_args(), np.random.default_rng(0)
    physics = "--transport", options.transport, "--tolerance", options.tolerance
    runs, side = 1 + (options.transport == "on"), int((options.drums / 2.3) ** 0.5)
    store = random_store(rng, side, 2 * side)
    count = options.drums
    store = store._replace(
        places=store.places[:count],
        fillings=store.fillings[:count],
        activities=store.activities[:count] + 1e6,
    )
    tour = store.tour[store.tour[:, 1] < store.places[:, 1].max() + 1]
    places = tour[np.sort(rng.choice(len(tour), options.readings))]
    places[:, :2] += rng.normal(0, 0.03, (len(places), 2))
    with tempfile.TemporaryDirectory() as scratch:
        true, world, survey = (Path(scratch, name) for name in ("true.sdf", "world.sdf", "a.csv"))
        true.write_text(store.sdf(nuclide="Cs-137"))
        world.write_text(store.sdf())
        write_survey(survey, places, places[:, 0])
        base, memory, printed = measured(runs, "probe", true, "--points", survey, *physics)
        print(f"probe, {len(store.places)} sources: {base:.0f} s, {memory:.2f} GB", flush=True)
        values = json.loads(printed)["values"] * rng.normal(1, 0.05, len(places))
        for stride in (10, 1):
            write_survey(survey, places[::stride], values[::stride])
            given = survey, "--world", world, "--nuclide", "Cs-137", "-o", Path(scratch, "twin")
            seconds, memory, printed = measured(runs, "locate", *given, *physics)
            total = sum(each["activity"] for each in json.loads(printed)["sources"])
            print(
                f"locate, {len(places[::stride])} readings: {seconds:.0f} s, "
                f"{seconds / base:.2f} times probe's, {memory:.2f} GB; "
                f"{total / store.activities.sum():.2f} of the activity",
                flush=True,
            )


if __name__ == "__main__":
    main()
