"""Render the manual's picture of one drum over five generations, with Gazebo and no screen."""

import os
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "test/support"))

from photographs import Shot, photograph
from radiation_core.processes import isolated_environment
from world_builder import build_site, write_world
from world_builder.ageing.generations import Ageing
from world_builder.ageing.recipe import read_recipe

PLAN = """\
version: 1
scale: 0.5
legend:
  drum: {drawn: blue, model: drum, filling: water, pose: [0, 0, 0, 0, 0, -2.1]}
"""
AGEING = """\
version: 1
interval: 3 years
dents: {chance: 100%, depth: 12 mm, radius: 15 cm, at: [0.17, -0.24, 0.7]}
bulges: {chance: 100%, height: 7 mm}
corrosion: {chance: 100%, growth: [5%, 9%], rate: 0.08 mm/year, at: [0.29, 0, 0.2]}
discolouring: {chance: 100%, growth: 9%}
"""
SEED, SPACING = 1, 20.5
SHOT = (-1.3, -1.7, 1.75), (0.03, -0.03, 0.24), (400, 600), 0.44


def main():
    isolated = isolated_environment()
    os.environ.clear()
    os.environ.update(isolated)
    with tempfile.TemporaryDirectory() as scratch:
        folder, pixels = Path(scratch), np.full((41, 41, 3), 255, np.uint8)
        pixels[20, 20] = (0, 0, 255)
        Image.fromarray(pixels).save(folder / "plan.png")
        (folder / "plan.yaml").write_text(PLAN)
        (folder / "ageing.yaml").write_text(AGEING)
        sites = [build_site(folder / "plan.png", folder / "plan.yaml").site]
        ageing = Ageing(sites[0], read_recipe(folder / "ageing.yaml"), SEED)
        for _ in range(5):
            ageing.advance()
            sites.append(ageing.site())
        # The generations stand far apart in one world, so that Gazebo starts only once.
        items = tuple(
            replace(i, name=f"{i.name}_{n}", pose=(i.pose[0] + SPACING * n, *i.pose[1:]))
            for n, site in enumerate(sites)
            for i in site.items
        )
        files = {name: data for site in sites for name, data in site.files.items()}
        world = write_world(replace(sites[0], items=items, files=files), folder / "all").world
        eye, target, size, angle = SHOT
        offsets = [np.array([SPACING * n, 0, 0]) for n in range(len(sites))]
        views = photograph(world, [Shot(eye + x, target + x, size, angle) for x in offsets])
    picture = Image.fromarray(np.hstack(views)).reduce(2)
    for n in range(len(sites)):
        caption = f"{3 * n} years" if n else "new"
        ImageDraw.Draw(picture).text(
            (200 * n + 8, 280), caption, "white", ImageFont.load_default(14)
        )
    picture.save(Path(__file__).parents[1] / "docs/images/ageing.jpg", quality=88)


if __name__ == "__main__":
    main()
