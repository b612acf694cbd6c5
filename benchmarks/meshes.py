"""How many of a folder's meshes can be used, and how long a million triangles take to load.

Usage: python benchmarks/meshes.py [FOLDER ...]
"""

import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import trimesh

from gazebo_radiation.geometry.meshes.files import FORMATS, load_mesh, load_sheet
from radiation_core.errors import InputError, Place

PLACE = Place("benchmark")


def outcome(path):
    try:
        return "used, with a report" if load_mesh(path, PLACE)[1] else "used"
    except InputError:
        pass
    try:
        if load_sheet(path, PLACE, None, (1, 1, 1), 1e-4)[0] is not None:
            return "used only with a thickness"
    except InputError:
        pass
    return "refused"


def survey(folder):
    paths = [path for path in sorted(folder.rglob("*")) if path.suffix.lower() in FORMATS]
    distinct = {path.read_bytes(): path for path in paths}.values()
    print(f"{folder}: {len(distinct)} distinct files", dict(Counter(map(outcome, distinct))))


def time_loading():
    ring = trimesh.creation.torus(2, 0.5, major_sections=1000, minor_sections=500)
    with tempfile.TemporaryDirectory() as folder:
        for suffix in ("stl", "obj"):
            ring.export(path := Path(folder) / f"ring.{suffix}")
            start = time.process_time()
            mesh, _ = load_mesh(path, PLACE)
            print(f"{suffix}: {len(mesh.faces):,} triangles, {time.process_time() - start:.1f} s")


if __name__ == "__main__":
    for name in sys.argv[1:]:
        survey(Path(name))
    if not sys.argv[1:]:
        time_loading()
