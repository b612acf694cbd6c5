"""Volume sources: their error beside a brute-force sum, and what a map of them costs.

`errors` sums random yards of boxes, cylinders and ellipsoids. `store` maps the 1,000 drums of
`scatter_load.py`, and `demo` the demo's room, each with points in the drums and then with volumes.
"""

import argparse
import contextlib
import io
import os
import re
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np

from gazebo_radiation import load_scene
from radiation_analysis.commands.map import command
from radiation_core.reading import Flag
from scatter_load import store

ROOT = Path(__file__).parents[1]
sys.path.append(str(ROOT / "test/support"))
from sdf_text import world  # noqa: E402
from volume_worlds import brute_force, places_in, sdf_of, yard  # noqa: E402


def errors(folder, yards):
    found, flags = [], []
    for seed in range(100, 100 + yards):
        bodies = yard(seed, *[(3, 0.1), (3, 0.5), (6, 0.1), (6, 0.6)][seed % 4])
        (path := folder / "yard.sdf").write_text(sdf_of(bodies))
        scene, places = load_scene(path), places_in(bodies, 10, seed)
        ours = scene.estimate(places, *scene.view())
        found += list(100 * (ours.values / brute_force(bodies, places, 17) - 1))
        flags += list(ours.flags)
    plain = np.array(found)[np.array(flags) == 0]
    worst = np.abs(plain).max()
    print(
        f"{len(found)} places, of which {len(found) - len(plain)} are flagged. Of the rest, "
        f"{np.mean(np.abs(plain) <= 2):.1%} are within 2%, and the worst is {worst:.1f}% "
        f"off. The mean error is {plain.mean():.2f}%."
    )


def world_text(name, volumes):
    if name == "store":
        return world(*store(volumes=volumes), air="")
    text = (ROOT / "worlds/demo.sdf").read_text(encoding="utf-8")
    return re.sub('<rad:source name="waste">', r"\g<0><volume/>", text) if volumes else text


def map_seconds(folder, name, volumes, *options):
    """Return the processor time of `gzrad map` less its imports, with an empty scatter cache."""
    (path := folder / "world.sdf").write_text(world_text(name, volumes), encoding="utf-8")
    with (
        tempfile.TemporaryDirectory() as os.environ["GZRAD_CACHE"],
        contextlib.redirect_stdout(io.StringIO()),
        contextlib.redirect_stderr(io.StringIO()),
    ):
        start = time.process_time()
        command.main([str(path), "--z", "0.5", "-o", str(folder), *options], standalone_mode=False)
        return time.process_time() - start


def maps(folder, name, transport, resolution):
    map_seconds(folder, "demo", True, "--transport", transport, "--resolution", "1")  # Compiles.
    seconds = []
    for volumes in (False, True):
        options = "--transport", transport, "--resolution", resolution
        seconds.append(map_seconds(folder, name, volumes, *options))
        flags = np.load(folder / "flags.npy")
        print(
            f"{'volumes' if volumes else 'points'}: {seconds[-1]:.1f} s for {flags.size} cells, of "
            f"which {np.mean(flags & Flag.OUT_OF_DATA > 0):.1%} are flagged as beyond the data",
            flush=True,
        )
    print(f"volumes cost {seconds[1] / seconds[0]:.1f} times as much")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["errors", "store", "demo"])
    parser.add_argument("--yards", type=int, default=40)
    parser.add_argument("--transport", choices=["on", "off"], default="off")
    parser.add_argument("--resolution", default="0.05", help="of a map, in m")
    given = parser.parse_args()
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as scratch:
        if given.what == "errors":
            errors(Path(scratch), given.yards)
        else:
            maps(Path(scratch), given.what, given.transport, given.resolution)
