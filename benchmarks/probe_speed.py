"""The whole of `gzrad probe --points`, less its start-up, beside Open3D on the same rays.

It needs the peers, as kernel.py does. We are timed from the CSV file to the JSON text, with
build-up, and Open3D only up to its lists of hits. Start-up is the same command for one point.
Both run on one core, take turns, and are given in processor time.
"""

import argparse
import contextlib
import gc
import io
import os
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from gazebo_radiation.commands.probe import command
from kernel_peers import Open3D
from kernel_scenes import HEIGHT, RADIUS, store

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "test/support"))


def world_text(scene, sources):
    from sdf_text import box, collision, material, model, nuclide, world

    drum = f"<cylinder><radius>{RADIUS}</radius><length>{HEIGHT}</length></cylinder>"
    concrete, width = material("concrete"), scene.width
    shapes = [drum] * 1000 + [box(0.2, width, 3), box(width, 0.2, 3)] * 2
    places = scene.poses[:, :3, 3].tolist()
    solids = [collision(shapes[i], concrete, at, f"c{i}") for i, at in enumerate(places)]
    held = [nuclide(at=at, name=f"s{i}") for i, at in enumerate(sources.tolist())]
    return world(model("store", *solids, *held))


def probe(world, points):
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        arguments = [str(world), "--points", str(points), "--json", "--transport", "off"]
        command.main(arguments, standalone_mode=False)


def seconds(call, *arguments):
    gc.collect()  # Else a run would pay for the garbage of the one before it.
    began = time.process_time()
    call(*arguments)
    return time.process_time() - began


def prepare(folder, scene, count, rays):
    """Write the world and two files of points. Return the rays' starts and directions."""
    random = np.random.default_rng(0)
    sources = scene.poses[random.choice(1000, count, replace=False), :3, 3]
    half = scene.width / 2
    points = random.uniform([-half, -half, 0.05], [half, half, 2 * HEIGHT], (rays // count, 3))
    (folder / "store.sdf").write_text(world_text(scene, sources))
    for name, rows in ("many", points), ("one", points[:1]):
        np.savetxt(folder / f"{name}.csv", rows, "%.4f", ",", header="x,y,z", comments="")
    starts = np.repeat(sources, len(points), axis=0)
    steps = np.tile(points, (count, 1)) - starts
    return starts, steps / np.linalg.norm(steps, axis=1, keepdims=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rays", type=int, default=300_000)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--sources", type=int, nargs="+", default=[1, 3, 10, 100])
    options = parser.parse_args()
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    scene = store(1000)
    peer = Open3D(*scene.triangles())
    for count in options.sources:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            theirs = peer.prepare(*prepare(folder, scene, count, options.rays), 1)
            runs = [(probe, folder / "store.sdf", folder / f"{n}.csv") for n in ("one", "many")]
            seconds(*runs[0])
            times = [[seconds(*run) for run in (*runs, [theirs])] for _ in range(options.repeats)]
        start, whole, other = np.min(times, axis=0)
        print(
            f"{count} sources, {options.rays // count:,} points: {whole - start:.2f} s after a "
            f"start-up of {start:.2f} s; Open3D {other:.2f} s; ratio {other / (whole - start):.1f}"
        )
