"""The sampler's processor time with transported scatter, and its readings beside `probe`'s.

The world is a store of 1,000 drums of concrete. Detectors drive along its aisles, so that they
never come to the same place twice. No Gazebo runs: `live_load.py` has that.
"""

import argparse
import resource
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np

from gazebo_radiation import load_scene
from gazebo_radiation.physics.quantities import LIVE
from gazebo_radiation.sensing.sampler import Sampler
from radiation_core.reading import Flag
from radiation_core.transforms import from_xyz_rpy

sys.path.append(str(Path(__file__).parents[1] / "test/support"))
from sdf_text import collision, detector, material, model, pose, world

SPEED = 0.5  # m/s


def store(drums=1000, sources=100, volumes=False, columns=40, spacing=1.0):
    """Return the models of a store, with a floor, in rows of drums 1.5 m apart."""
    random = np.random.default_rng(0)
    holders = set(random.choice(drums, sources, replace=False).tolist())
    cylinder = "<cylinder><radius>0.29</radius><length>0.88</length></cylinder>"
    parts = []
    for i in range(drums):
        at = i % columns * 0.9 * spacing, i // columns * 1.5 * spacing, 0.44
        parts.append(collision(cylinder, material("concrete"), at, f"drum{i}"))
        if i in holders:
            held = f"<nuclide>{random.choice(['Cs-137', 'Co-60'])}</nuclide>"
            held += f"<activity>{10 ** random.uniform(8, 9):.3g} Bq</activity>"
            where = f"<volume>drum{i}</volume>" if volumes else pose(*at)
            parts.append(f'<rad:source name="s{i}">{held}{where}</rad:source>')
    floor = collision("<plane><normal>0 0 1</normal></plane>", material("concrete"), name="floor")
    return [model("store", floor, *parts)]


def scene_of(*models):
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "store.sdf")).write_text(world(*models, air=""))
        return load_scene(path)


def drive(sources, detectors, rate, volumes, seconds, checks, transport):
    meters = [
        model(f"robot{i}", detector(f"d{i}", rate, settings="<unit>uSv/h</unit>"))
        for i in range(detectors)
    ]
    scene = scene_of(*store(sources=sources, volumes=volumes), *meters)
    random = np.random.default_rng(1)
    starts = np.column_stack(
        [
            random.uniform(0, 25, detectors),
            1.5 * random.integers(0, 24, detectors) + random.uniform(0.5, 1, detectors),
            random.uniform(0.3, 0.8, detectors),
        ]
    )
    sampler, readings = Sampler(scene, noise=False, transport=LIVE if transport else None), []
    began = time.process_time()
    sampler.rehearse()
    ready = time.process_time()
    scene.scatter.waits = False  # As in the node, it cuts corners when it is busy.
    for step in range(round(seconds * 100) + 1):
        for i, (x, y, z) in enumerate(starts):
            scene.set_pose(f"robot{i}", from_xyz_rpy(x + SPEED * step / 100, y, z))
        if not step:
            sampler.rehearse()
            start = time.process_time()
        readings += [sample.truth for sample in sampler.advance(step / 100)]
    cores = (time.process_time() - start) / seconds
    uncertain = np.mean([bool(each.flags & Flag.UNCERTAIN) for each in readings])
    print(
        f"{sources} {'volume' if volumes else 'point'} sources, {detectors} detectors at {rate} Hz:"
        f" {cores:.2f} cores, after {ready - began:.0f} s to get ready; {uncertain:.0%} uncertain; "
        f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3:.0f} MB at most",
        flush=True,
    )
    if checks:
        chosen = [readings[i] for i in random.choice(len(readings), checks, replace=False)]
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            probed = scene.field([each.position for each in chosen], transport=transport)
        ratios = np.sort([each.value for each in chosen] / probed)
        print(f"  readings over probe: {' '.join(f'{ratio:.2f}' for ratio in ratios)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=["points", "volumes"])
    parser.add_argument("--seconds", type=float, default=10)
    parser.add_argument("--checks", type=int, default=30, help="readings to compare with probe")
    parser.add_argument("--transport", choices=["on", "off"], default="on")
    given = parser.parse_args()
    load = (100, 20, 100, False) if given.kind == "points" else (100, 4, 10, True)
    drive(*load, given.seconds, given.checks, given.transport == "on")
