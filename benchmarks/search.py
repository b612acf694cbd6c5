"""The tables of docs/validation/missions.md. Interrupted, it goes on where it was.

./run exec python benchmarks/search.py thesis unknown outdoor -o /tmp/search
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path

import numpy as np


def trial(scene, seeds, methods, *more):
    return ["--scene", scene, "--seeds", str(seeds), "--methods", methods, *more]


FRESH = ("--first-seed", "500")  # The search was tuned on other seeds.
GROUPS = {
    "thesis": [
        *(trial(scene, n, name) for scene in "123" for name, n in (("paper", 50), ("ours", 20))),
        trial("all", 20, "ours"),
        # Its path is the same for every seed.
        *(trial(scene, 3, "boustrophedon") for scene in ("1", "2", "3", "all")),
    ],
    "random": [trial("random", 100, "ours", *FRESH)],
    "unknown": [trial("unknown", 200, "ours", *FRESH)],
    "outdoor": [trial("1", 10, "ours", *FRESH, "--world", "outdoor", "--weakest", "3000 cps")],
    "faults": [
        trial("random", 30, "ours", *FRESH, "--fault", fault)
        for fault in ("none", "position", "height")
    ],
    "gazebo": [
        trial("1", 5, "ours", "--sim", "gazebo"),
        trial("1", 1, "ours", "--sim", "gazebo", "--world", "outdoor", "--weakest", "3000 cps"),
    ],
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="+", choices=GROUPS)
    parser.add_argument("-o", "--output", type=Path, required=True)
    parser.add_argument("--workers", default="1")
    options = parser.parse_args()
    gzrad = [sys.executable, "-m", "radiation_core.cli.main", "trial", "search", "--json"]
    for group in options.groups:
        for number, own in enumerate(GROUPS[group]):
            more = ["-o", options.output / f"{group}_{number}", "--workers", options.workers]
            result = json.loads(subprocess.check_output([*gzrad, *own, *more]))
            print(*own)
            for method, figures in result["summary"].items():
                runs = [run for run in result["runs"] if run["method"] == method]
                plain = {k: round(v, 3) for k, v in figures.items() if isinstance(v, int | float)}
                empty = [not run["sources"] for run in runs if not run["truth"]]
                surplus = np.array([len(run["sources"]) - len(run["truth"]) for run in runs])
                warned = sum(bool(run["doubts"]) for run in runs if not run["success"])
                print(
                    f"  {method}: {plain}; too few {(surplus < 0).sum()}, too many",
                    f"{(surplus > 0).sum()}, failures with a warning {warned}, unfinished",
                    f"{sum(not run['finished'] for run in runs)}, collided",
                    f"{sum(run['collided'] for run in runs)}, empty {sum(empty)} of {len(empty)}",
                    flush=True,
                )


if __name__ == "__main__":
    main()
