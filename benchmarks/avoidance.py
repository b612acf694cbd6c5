"""The aware robot's dose over the unaware robot's, seed by seed, in every world.

./run exec python benchmarks/avoidance.py rooms scatter drift open explore -o /tmp/avoidance

The priors were chosen on seeds below 100, and the steering on seeds below 2,100, so these start at
3,000. An interrupted run goes on.
"""

import argparse
import json
import subprocess
from pathlib import Path

import numpy as np

from radiation_core.resources import share_path
from radiation_missions.trials.statistics import paired_ratio

ROOMS = ["avoid", "--rooms"]
LANCASTER = [
    *("avoid", "--world", share_path("worlds/lancaster.sdf"), "--field", "known"),
    *("--start", "-2.5", "-1.3", "--goal", "2.5", "-1.3", "--lower", "2 cps", "--upper", "10 cps"),
]
# Each has its options and methods. Where there is one world, the unaware robot runs only once.
TRIALS = {
    "rooms": (ROOMS, "ours"),
    "rooms_peers": (ROOMS, "paper,oracle"),
    "rooms_curve": ([*ROOMS, "--estimator", "interpolation"], "ours"),
    "rooms_gp": ([*ROOMS, "--estimator", "gaussian_process"], "ours"),
    "rooms_navfn": ([*ROOMS, "--neutral-cost", "50", "--lane"], "ours"),
    "scatter": ([*ROOMS, "--nuclides"], "ours"),
    "drift": ([*ROOMS, "--drift", "10cm"], "ours"),
    "explore": (["explore"], "ours"),
    "explore_ceiling": (["explore", "--ceiling", "250 cps"], "ours"),
    "explore_peers": (["explore"], "paper,oracle"),
    "open": (["avoid"], "ours,paper,oracle"),
    "open_curve": (["avoid", "--estimator", "interpolation"], "ours"),
    "open_known": (["avoid", "--field", "known"], "paper"),
    "open_navfn": (["avoid", "--neutral-cost", "50"], "ours,paper"),
    "open_navfn_lane": (["avoid", "--neutral-cost", "50", "--lane"], "ours"),
    "open_centred": (["avoid", "--mount", "centred"], "ours,paper,oracle"),
    "plant_room": (["avoid", "--world", "plant_room"], "ours"),
    "arena": (["avoid", "--world", "arena"], "ours"),
    "drum_store": (["avoid", "--world", "drum_store"], "ours"),
    "drum_store_lane": (["avoid", "--world", "drum_store", "--lane"], "ours"),
    "lancaster": (LANCASTER, "ours,paper"),
}


def runs(arguments, methods, seeds, options):
    """Return each method's doses, times, successes and coverages, by seed."""
    command = ["gzrad", "trial", *arguments, "--methods", methods, "--seeds", str(seeds), "--json"]
    command += ["--sim", options.sim]
    command += ["--first-seed", str(options.first_seed), "-o", options.output]
    found = json.loads(subprocess.check_output([*command, "--workers", options.workers]))["runs"]
    return {
        method: np.array(
            [
                (r["dose"], r["time"], r["success"], r["coverage"] or 1)
                for r in found
                if r["method"] == method
            ]
        ).T
        for method in methods.split(",")
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trials", nargs="+", choices=TRIALS)
    parser.add_argument("-o", "--output", type=Path, required=True)
    parser.add_argument("--first-seed", type=int, default=3000)
    parser.add_argument("--seeds", type=int, default=100)
    parser.add_argument("--sim", choices=["kinematic", "gazebo"], default="kinematic")
    parser.add_argument("--workers", default="1")
    options = parser.parse_args()
    for name in options.trials:
        arguments, methods = TRIALS[name]
        varies = "--rooms" in arguments or "explore" in arguments
        unaware = runs(arguments, "unaware", options.seeds if varies else 1, options)["unaware"]
        for method, own in runs(arguments, methods, options.seeds, options).items():
            (doses, times, successes, seen), base = own, np.broadcast_to(unaware, own.shape)
            shares = doses / base[0]
            total, interval = paired_ratio("total", doses, base[0]).values()
            low, high = interval or (np.nan, np.nan)
            print(
                f"{name} {method}: total {total:.3f}",
                f"({low:.3f} to {high:.3f}), median {np.median(shares):.3f},",
                f"90th percentile {np.quantile(shares, 0.9):.2f},",
                f"over 1.5 {(shares > 1.5).mean():.0%}, over 2.2 {(shares > 2.2).mean():.0%},",
                f"worst {shares.max():.2f}, time {times.sum() / base[1].sum():.2f},",
                f"coverage {seen.sum() / base[3].sum():.3f},",
                f"succeeded {successes.sum():.0f} of {len(doses)} (unaware {base[2].sum():.0f}),",
                f"median dose {np.median(doses):.4g} against {np.median(base[0]):.4g}",
                flush=True,
            )


if __name__ == "__main__":
    main()
