"""What a spectrum with build-up costs for each ray, and what a large dose map needs."""

import json
import os
import resource
import subprocess
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np

from gazebo_radiation import load_scene
from gazebo_radiation.physics.emission import Emission

DRUM = (
    "<geometry><cylinder><radius>0.29</radius><length>0.88</length></cylinder></geometry>"
    '<rad:material name="steel" thickness="1.5 mm" filling="concrete"/>'
)
ONE_LINE = "<energy>662 keV</energy>"
IRIDIUM = Emission(1, "activity", ("gamma",), (("Ir-192", 1),)).radiation("gamma", None)[0]
TWENTY_LINES = f"<nuclide>Ir-192</nuclide><cutoff>{IRIDIUM[-20] - 0.001} keV</cutoff>"


def store(folder, nature):
    """Write a store of 1,000 steel drums of concrete, with sources in ten of them."""
    places = [f"<pose>{i % 40 * 0.9} {i // 40 * 1.5} 0.44 0 0 0</pose>" for i in range(1000)]
    drums = [f'<collision name="d{i}">{pose}{DRUM}</collision>' for i, pose in enumerate(places)]
    sources = [
        f'<rad:source name="s{i}">{places[i]}{nature}<activity>1 GBq</activity></rad:source>'
        for i in np.random.default_rng(0).choice(1000, 10, replace=False)
    ]
    path = Path(folder) / "store.sdf"
    link = f'<link name="l">{"".join(drums + sources)}</link>'
    path.write_text(
        f'<sdf version="1.9"><world name="w"><model name="m">{link}</model></world></sdf>'
    )
    return path


def cost_of_a_ray(folder):
    one, many = (load_scene(store(folder, nature)) for nature in (ONE_LINE, TWENTY_LINES))
    points = np.random.default_rng(1).uniform([0, 0, 0.1], [36, 37, 0.8], (10_000, 3))
    runs = {
        "one line, no build-up": (one, False),
        "one line with build-up": (one, True),
        "20 lines with build-up": (many, True),
    }
    times = {name: [] for name in runs}
    for _ in range(6):
        for name, (scene, buildup) in runs.items():
            start = time.process_time()
            scene.field(points, quantity="h10", buildup=buildup, transport=False)
            times[name].append((time.process_time() - start) / (10 * len(points)))
    first = min(next(iter(times.values())))
    for name, each in times.items():
        print(f"{name}: {1e6 * min(each):.2f} µs a ray, {min(each) / first:.2f} times the first")


def large_map(folder):
    bounds = ["--bounds", "-2", "-2", "38", "38", "--resolution", "0.04"]
    command = ["gzrad", "map", store(folder, TWENTY_LINES), "--z", "0.5", "-o", folder, "--json"]
    command += ["--transport", "off"]
    start = time.perf_counter()
    shape = json.loads(subprocess.check_output([*command, *bounds], stderr=subprocess.DEVNULL))[
        "shape"
    ]
    wall, usage = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    cores = (usage.ru_utime + usage.ru_stime) / wall
    print(
        f"a map of {shape[0]} × {shape[1]} cells: {wall:.1f} s on {cores:.2f} of {os.cpu_count()} "
        f"cores, start-up and picture included; {usage.ru_maxrss / 1000:.0f} MB at most"
    )


if __name__ == "__main__":
    warnings.simplefilter("ignore")  # most of the store is deeper than the scatter tables reach
    with tempfile.TemporaryDirectory() as scratch:
        cost_of_a_ray(scratch)
        large_map(scratch)
