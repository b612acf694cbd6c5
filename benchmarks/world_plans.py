"""Worlds from plans: the time to build them, and the drum store's speed in Gazebo.

Times are processor times, and the least of several runs. A build reads the files and writes the
whole folder, with Python's modules loaded already.
"""

import argparse
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
import psutil

from gazebo_radiation.gazebo.client import Client
from gazebo_radiation.gazebo.modules import message
from gazebo_radiation.gazebo.server import Server
from radiation_core.processes import isolated_environment
from radiation_core.transforms import from_xyz_rpy
from world_builder import build_site, write_world

ROOT = Path(__file__).parents[1]
RECIPE = """
version: 1
scale: 0.05
legend:
  walls: {drawn: black, model: wall, height: 3, material: concrete}
  drums: {drawn: blue, model: drum, filling: water, noise: {position: 0.02, angle: 10 deg}}
sources:
  - {in: D0001, nuclide: Cs-137, activity: 1 GBq}
"""
BALL = """<sdf version="1.9"><model name="ball"><link name="body"><collision name="body">
<geometry><sphere><radius>0.25</radius></sphere></geometry></collision></link>
<plugin filename="gz-sim-velocity-control-system" name="gz::sim::systems::VelocityControl">
<initial_linear>0.3 0 0</initial_linear></plugin></model></sdf>"""


def least(work, runs=5):
    times = []
    for _ in range(runs):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def facility(drums):
    """A hundred rooms with doors, and two diagonal and two round walls."""
    image = np.full((2000, 2000, 3), 255, np.uint8)
    for at in range(0, 2000, 200):
        image[at : at + 4], image[:, at : at + 4] = 0, 0
    for at in range(90, 2000, 200):
        image[at : at + 20, 4:], image[4:, at : at + 20] = 255, 255
    for offset in (0, 1000):
        cv2.line(image, (offset, 0), (offset + 999, 700), (0, 0, 0), 4)
        cv2.circle(image, (offset + 500, 1400), 350, (0, 0, 0), 4)
    return with_drums(image, drums)


def with_drums(image, drums):
    free = cv2.erode(image[..., 1], np.ones((15, 15), np.uint8))[8::16, 8::16]
    for row, column in np.random.default_rng(0).permutation(np.argwhere(free))[:drums] * 16 + 8:
        cv2.circle(image, (int(column), int(row)), 5, (255, 0, 0), cv2.FILLED)
    return image


def build_time(image, folder, runs=5):
    plan, recipe = folder / "plan.png", folder / "plan.yaml"
    cv2.imwrite(str(plan), image)
    recipe.write_text(RECIPE)
    return least(
        lambda: write_world(build_site(plan, recipe).site, tempfile.mkdtemp(dir=folder)), runs
    )


def label_with_opencv(path):
    grey = cv2.cvtColor(cv2.imread(str(path)), cv2.COLOR_BGR2GRAY)
    cv2.connectedComponentsWithStats(cv2.threshold(grey, 250, 1, cv2.THRESH_BINARY_INV)[1])


def builds(folder):
    for drums in (100, 500):
        ours = build_time(facility(drums), folder)
        theirs = least(lambda: label_with_opencv(folder / "plan.png"))
        print(
            f"2,000 × 2,000 pixels, {drums} drums: {ours:.3f} s, which is {ours / theirs:.1f} "
            f"times OpenCV's {theirs:.3f} s (target: under 10)"
        )
    blank = np.full((1200, 1200, 3), 255, np.uint8)
    few, many = (build_time(with_drums(blank.copy(), n), folder, 3) for n in (500, 5000))
    print(f"500 drums: {few:.2f} s. 5,000: {many:.2f} s, or {many / few:.1f} times (target: 12)")


def simulated_time(client):
    request = f"/world/{client.world}/state", message("empty.Empty")()
    reply = client.requester.request(*request, "serialized_map.SerializedStepMap", 30)
    return reply.stats.sim_time.sec + reply.stats.sim_time.nsec / 1e9


def store_in_gazebo(folder):
    recipe = ROOT / "worlds/recipes/drum_store.yaml"
    site = build_site(recipe.with_suffix(".png"), recipe).site
    run_store(write_world(site, folder / "store").world, site.start)


def run_store(world, place):
    env = isolated_environment()
    with Server(world, env) as server, Client(env) as client:
        client.wait_for_world(check=server.check)
        process = psutil.Process(server.pid)

        def used():
            return sum(sum(p.cpu_times()[:2]) for p in [process, *process.children(True)])

        print(f"the drum store loads in {used():.1f} s")
        client.spawn(BALL, "ball", from_xyz_rpy(*place[:2], 0.25))
        client.set_pace(1000, 0.01)
        client.play()
        time.sleep(2)
        start = simulated_time(client), used(), time.monotonic()
        time.sleep(10)
        end = simulated_time(client), used(), time.monotonic()
    simulated, processor, wall = np.subtract(end, start)
    print(
        f"with one moving body it runs at {simulated / processor:.1f} times real time by processor "
        f"time, and {simulated / wall:.1f} by the clock (target: 1)"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["builds", "gazebo"])
    only = parser.parse_args().only
    cv2.setNumThreads(1)
    with tempfile.TemporaryDirectory() as folder:
        if only != "gazebo":
            builds(Path(folder))
        if only != "builds":
            store_in_gazebo(Path(folder))


if __name__ == "__main__":
    main()
