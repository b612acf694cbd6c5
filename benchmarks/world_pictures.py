"""Render the manual's pictures of the worlds, with Gazebo's camera and no screen."""

import argparse
import os
import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "test/support"))

from photographs import Shot, photograph
from radiation_core.processes import isolated_environment
from world_builder import write_world
from world_builder.shipped import build_shipped

ROOT = Path(__file__).parents[1]
SIZE = (1120, 720)  # twice what is kept, to smooth the edges
SHOTS = {
    "arena": [
        Shot((-6.3, -2.2, 7.6), (-0.3, -0.1, 0.3), SIZE),
        Shot((-1.9, -0.9, 0.9), (0.3, 0.5, 0.4), SIZE, 1.2),
    ],
    "drum_store": [
        Shot((-15, -21, 31), (-1.5, -0.5, 0), SIZE),
        Shot((-3.6, -0.95, 1.1), (-1.4, 1.3, 1.2), SIZE, 1.2),
    ],
    "plant_room": [
        Shot((-7, -19, 27), (0, -1, 0), SIZE),
        Shot((2, -7.3, 1.8), (6, 1, 1.9), SIZE, 1.3),
    ],
    "outdoor": [
        Shot((-12, -44, 30), (0, -2, 0), SIZE),
        Shot((-15, -2, 1.2), (-4, 4, 1), SIZE, 1.3),
    ],
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(SHOTS), help=" or ".join(SHOTS))
    names = parser.parse_args().names
    isolated = isolated_environment()
    os.environ.clear()
    os.environ.update(isolated)
    for name in names:
        with tempfile.TemporaryDirectory() as folder:
            world = write_world(build_shipped(name).site, folder).world
            picture = Image.fromarray(np.hstack(photograph(world, SHOTS[name])))
        picture.reduce(2).save(ROOT / f"docs/images/world_{name}.jpg", quality=85)


if __name__ == "__main__":
    main()
