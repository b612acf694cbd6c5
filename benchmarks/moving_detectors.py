"""What it costs to follow a moving detector, in processor time for each simulated second.

A detector of 10 Hz circles among 1,000 drums, with no Gazebo. Its poses come 60 times a second.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from gazebo_radiation import load_scene
from gazebo_radiation.sensing.sampler import Sampler
from radiation_core.transforms import from_xyz_rpy

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "test/support"))

SECONDS, TICKS, RADIUS = 5, 60, 2.0


def store(sources, carried):
    from sdf_text import box, collision, detector, model, mu, source, world

    places = [(i % 40 * 0.9, i // 40 * 1.5, 0.44) for i in range(1000)]
    cylinder = "<cylinder><radius>0.29</radius><length>0.88</length></cylinder>"
    parts = [collision(cylinder, mu(9), at, f"drum{i}") for i, at in enumerate(places)]
    holders = np.random.default_rng(0).integers(0, 1000, sources)
    parts += [source(at=places[i], name=f"s{n}") for n, i in enumerate(holders)]
    shield = collision(box(0.4, 0.3, 0.1), mu(20), (0, 0, -0.2)) if carried else ""
    return world(model("store", *parts), model("robot", detector(), shield))


def cost(scene, speed):
    sampler = Sampler(scene)
    sampler.rehearse()
    began = time.process_time()
    for now in np.arange(SECONDS * TICKS + 1) / TICKS:
        turn = speed * now / RADIUS
        x, y = 18 + RADIUS * np.cos(turn), 18 + RADIUS * np.sin(turn)
        scene.set_pose("robot", from_xyz_rpy(x, y, 0.5, yaw=turn))
        sampler.advance(now)
    return (time.process_time() - began) / SECONDS


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for sources, carried in (3, False), (100, False), (100, True):
            (path := Path(folder, "store.sdf")).write_text(store(sources, carried))
            scene = load_scene(path)
            costs = [
                f"{1000 * min(cost(scene, speed) for _ in range(3)):.0f} ms at {speed:g} m/s"
                for speed in (0, 0.5, 2)
            ]
            print(f"{sources} sources{', a shield on the robot' * carried}: {', '.join(costs)}")
