"""The slanted walls on which the short-cut factor was fitted. None is in the validation."""

import argparse
import os
from pathlib import Path

from cases import plain
from compare import ratios, stored, transport

TABLE = Path(__file__).with_name("slants.csv")
ANGLES = [30, 50, 65]
SERIES = [
    (nuclide, material, depth)
    for nuclide in ("Ir-192", "Cs-137", "Co-60")
    for material in ("concrete", "steel", "lead")
    for depth in (3, 7)
]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--run", action="store_true", help="have Geant4 compute the table again")
    parser.add_argument("--processes", type=int, default=os.cpu_count())
    options = parser.parse_args()
    rows = [[plain(n, "wall", m, depth, angle) for angle in ANGLES] for n, m, depth in SERIES]
    if options.run:
        transport([case for row in rows for case in row], TABLE, 20_000, options.processes)
    print(f"Our dose over Geant4's at {ANGLES} degrees, by mean free paths along the ray")
    for series, row in zip(SERIES, rows, strict=True):
        print(*series, *(f"{ratios(case, stored(TABLE)[case.label])[1]:.2f}" for case in row))


if __name__ == "__main__":
    main()
