"""Activities of drums from `gzrad locate --world`, in random stores whose model is a little wrong.

./run exec python benchmarks/twin_stores.py --seeds 50

The fit's constants were chosen on seeds below 100, so these start at 1,000.
"""

import argparse
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np

from radiation_analysis.logs.formats import read_log
from radiation_analysis.twin.job import Request, make_twin

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "test/support"))


def scored(seed, folder, physics, is_close):
    """Return the drums that matter and were right, the intervals that held, and the false ones."""
    from drum_stores import random_store, surveyed

    rng, survey = np.random.default_rng(seed), folder / "survey.csv"
    store, nuclide = random_store(rng, is_close=is_close), ("Cs-137", "Co-60")[seed % 2]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        shares = surveyed(store, folder, rng, nuclide, seed=seed + 1, **physics)
    start = time.process_time()
    asked = Request(folder / "world.sdf", nuclides=[nuclide], **physics)
    result = make_twin(read_log(survey), survey, asked)[0]
    truth = {f"drum_{n}::link::shape": each for n, each in enumerate(store.activities)}
    sources = [each for each in result["sources"] if each["kind"] in ("volume", "group")]
    singles = {each["object"]: each["activity"] for each in sources}
    right = [
        abs(singles.get(name, 0) / activity - 1) <= 0.25
        for (name, activity), share in zip(truth.items(), shares, strict=True)
        if share >= 0.1
    ]
    sums = [sum(truth[name] for name in each["objects"]) for each in sources]
    held = [
        each["activity_interval"][0] <= true <= each["activity_interval"][1]
        for each, true in zip(sources, sums, strict=True)
    ]
    called = {
        n for each, true in zip(sources, sums, strict=True) if not true for n in each["objects"]
    }
    false = [name in called for name, activity in truth.items() if not activity]
    others = len(result["sources"]) - len(sources)
    print(
        f"seed {seed}: {len(truth)} drums, right {sum(right)} of {len(right)}, held {sum(held)} of "
        f"{len(held)}, false {sum(false)} of {len(false)}, {others} points or patches, "
        f"{len(result['warnings'])} warnings, {time.process_time() - start:.1f} s",
        flush=True,
    )
    return right, held, false, [bool(others)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first-seed", type=int, default=1000)
    parser.add_argument("--seeds", type=int, default=50)
    parser.add_argument("--transport", choices=["on", "off"], default="on")
    parser.add_argument("--tour", choices=["close", "aisles"], default="close")
    parser.add_argument("--tolerance", type=float, default=0.1)
    options = parser.parse_args()
    physics = {"transport": options.transport == "on", "tolerance": options.tolerance}
    with tempfile.TemporaryDirectory() as folder:
        seeds = range(options.first_seed, options.first_seed + options.seeds)
        found = [scored(seed, Path(folder), physics, options.tour == "close") for seed in seeds]
    names = (
        "single and within 25%",
        "intervals that hold",
        "empty and called hot",
        "stores with a false point",
    )
    for name, parts in zip(names, zip(*found, strict=True), strict=True):
        each = np.concatenate(parts)
        print(f"{name}: {each.sum():.0f} of {len(each)}, {each.mean():.1%}")


if __name__ == "__main__":
    main()
