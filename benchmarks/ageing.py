"""What ageing costs: the drum store, ten times the drums, and the aged store in Gazebo."""

import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from world_builder import build_site, write_world
from world_builder.ageing.generations import Ageing, open_world
from world_builder.ageing.recipe import read_recipe
from world_builder.shipped import build_shipped
from world_plans import run_store

RECIPE = """\
version: 1
scale: 0.1
legend:
  drums: {drawn: blue, model: drum, filling: water, pallet: [2, 2], stack: 2}
"""
MOST_FOR_TEN_TIMES = 12


def hall(folder, rows):
    """Write a hall with 8 drums in each of 50 stacks a row."""
    pixels = np.full((30 * rows, 1500, 3), 255, np.uint8)
    pixels[15::30, 15::30] = (0, 0, 255)
    Image.fromarray(pixels).save(folder / "hall.png")
    (folder / "hall.yaml").write_text(RECIPE)
    site = build_site(folder / "hall.png", folder / "hall.yaml").site
    return write_world(site, folder / f"hall_{rows}").world


def aged(world, generations):
    """Return the processor time to read, age and write a world, and the new world."""
    started = time.process_time()
    ageing = Ageing(open_world(world)[0], read_recipe())
    for _ in range(generations):
        ageing.advance()
    new = write_world(ageing.site(), f"{world.parent}_aged").world
    return time.process_time() - started, new


def main():
    cv2.setNumThreads(1)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        site = build_shipped("drum_store").site
        store = write_world(site, folder / "store").world
        for generations in (1, 5):
            seconds, world = aged(store, generations)
            size = sum(path.stat().st_size for path in world.parent.rglob("*")) / 1e6
            print(f"the drum store, generations: {generations}: {seconds:.1f} s, {size:.0f} MB")
        run_store(world, site.start)
        few, many = (aged(hall(folder, rows), 1)[0] for rows in (1, 10))
        print(f"4,000 drums against 400: {many:.1f} s, {many / few:.1f} times as long")
    sys.exit(many / few > MOST_FOR_TEN_TIMES)


if __name__ == "__main__":
    main()
