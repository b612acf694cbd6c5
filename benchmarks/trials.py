"""The tables of docs/validation/missions.md. Interrupted, it goes on where it was.

./run exec python benchmarks/trials.py open known rooms explore gazebo -o /tmp/trials
"""

import argparse
import itertools
import json
import subprocess
from pathlib import Path

from radiation_core.report.page import figure_text

ROOMS = ["avoid", "--rooms"]
WIDE = ["--upper", "250 cps"]
CEILINGS = {10: 5, 50: 2}  # in upper thresholds, for each neutral cost


def open_ground(cost, upper, detector, field):
    return [
        *("avoid", "--neutral-cost", str(cost), "--upper", f"{upper} cps"),
        *("--mount", detector, "--field", field, "--ceiling", f"{CEILINGS[cost] * upper} cps"),
    ]


MOUNTS = ("offset", "centred")
GROUPS = {
    "open": [
        *(open_ground(50, 50, detector, "unknown") for detector in MOUNTS),
        *(open_ground(10, *case, "unknown") for case in itertools.product((50, 100), MOUNTS)),
    ],
    "known": [
        [*open_ground(10, *case, "known"), "--methods", "unaware,paper"]
        for case in itertools.product((50, 100), MOUNTS)
    ],
    "rooms": [
        ROOMS,
        [*ROOMS, *WIDE],
        [*ROOMS, *WIDE, "--estimator", "gaussian_process", "--methods", "unaware,ours,oracle"],
    ],
    "explore": [["explore"]],
    "gazebo": [
        [*options, "--seeds", "5", "--methods", "unaware,ours", "--sim", sim]
        for options in (open_ground(50, 50, "centred", "unknown"), ROOMS, ["explore"])
        for sim in ("kinematic", "gazebo")
    ],
}


def cell(figures, name):
    ends = figures.get(f"{name}_interval")
    span = f" ({figure_text(ends[0])} to {figure_text(ends[1])})" if ends else ""
    return figure_text(figures[name]) + span if name in figures else "-"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="+", choices=GROUPS)
    parser.add_argument("-o", "--output", type=Path, required=True)
    parser.add_argument("--workers", default="1")
    options = parser.parse_args()
    for group in options.groups:
        for number, (mission, *rest) in enumerate(GROUPS[group]):
            folder = options.output / f"{group}_{number}"
            command = ["gzrad", "trial", mission, "--seeds", "20", *rest, "-o", folder, "--json"]
            text = subprocess.check_output([*command, "--workers", options.workers])
            result = json.loads(text)
            unaware = [run["dose"] for run in result["runs"] if run["method"] == "unaware"]
            print(mission, *rest)
            for method, figures in result["summary"].items():
                doses = [run["dose"] for run in result["runs"] if run["method"] == method]
                near = sum(a <= 1.05 * b for a, b in zip(doses, unaware, strict=True))
                names = ("dose", "cut", "dose_to_oracle", "time", "coverage_to_unaware")
                print(
                    f"  {method:8}",
                    *(f"{name} {cell(figures, name)}," for name in names if name in figures),
                    f"range {min(doses):.0f} to {max(doses):.0f}, worst {figures['worst']:.2f},",
                    f"no worse {figures['no_worse']}, within 5% {near},",
                    f"succeeded {figures['successes']} of {figures['runs']}",
                    flush=True,
                )


if __name__ == "__main__":
    main()
