"""The time of a route beside that of a map of its floor, and the memory of a million cells.

The map and the route run twice. The second run, which finds its scatter in the cache, is measured.
"""

import json
import tempfile
from pathlib import Path

from twin_speed import measured

RECIPES = Path(__file__).resolve().parents[1] / "worlds/recipes"


def main():
    with tempfile.TemporaryDirectory() as scratch:
        built = Path(scratch, "vault")
        measured(1, "world", "build", RECIPES / "vault.png", RECIPES / "vault.yaml", "-o", built)
        given = built / "world.sdf", "--tolerance", "10%", "-o", Path(scratch, "out")
        floor = "--z", 1, "--bounds", -1, -1, 11, 8
        base, *_ = measured(2, "map", *given, *floor)
        ends = "--start", 1.2, -0.6, "--goal", 9, 1.2, "--speed", 1
        seconds, *_ = measured(2, "route", *given, *floor, *ends)
        print(f"map {base:.1f} s, route {seconds:.1f} s: {seconds / base:.2f} times", flush=True)
        volume = "--volume", "--heights", 0, 2.6, "--bounds", 0, 0, 10, 7, "--resolution", 0.056
        seconds, memory, printed = measured(1, "map", *given, *volume)
        found = json.loads(printed)
        cells = found["shape"][0] * found["shape"][1] * found["layers"]
        print(f"a volume of {cells:,} cells: {seconds:.0f} s, {memory:.2f} GB")


if __name__ == "__main__":
    main()
