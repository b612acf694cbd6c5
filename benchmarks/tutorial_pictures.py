"""Follow the tutorial, and keep its pictures for the manual."""

import os
import shutil
import sys
import tempfile
from pathlib import Path

from PIL import Image

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "test/support"))

from photographs import Shot, photograph  # noqa: E402
from radiation_core.processes import isolated_environment  # noqa: E402
from tutorial import follow_the_tutorial  # noqa: E402

KEPT = {"room": "room/preview.png", "field": "field/field.png", "drive": "drive/estimate.png"}
ROBOT = "<include><uri>{}/robot.sdf</uri><pose>-3.5 0 0 0 0 0</pose></include></world>"

if __name__ == "__main__":
    os.environ.update(isolated_environment())
    with tempfile.TemporaryDirectory() as name:
        follow_the_tutorial(folder := Path(name), dict(os.environ))
        for step, path in KEPT.items():
            shutil.copy(folder / path, ROOT / f"docs/images/tutorial_{step}.png")
        world = folder / "room/world.sdf"
        world.write_text(world.read_text().replace("</world>", ROBOT.format(folder)))
        (picture,) = photograph(world, [Shot((-4.3, 1.0, 0.9), (-2.6, -0.7, 0), (800, 450), 1.3)])
        Image.fromarray(picture).save(ROOT / "docs/images/tutorial_robot.jpg", quality=85)
