"""Drawing a plan and building it, for tests."""

import numpy as np
from PIL import Image

from world_builder import build_site

WALLS = "walls: {drawn: black, model: wall, height: 2, material: {mu: 10 1/m}}"


def blank(rows=40, columns=60):
    return np.full((rows, columns, 3), 255, np.uint8)


def recipe(*legend, more="", scale=0.1):
    entries = "".join(f"\n  {entry}" for entry in legend)
    return f"version: 1\nscale: {scale}\nlegend:{entries}\n{more}\nfloor: {{material: none}}\n"


def build(folder, pixels, text, seed=0):
    Image.fromarray(pixels).save(folder / "plan.png")
    (folder / "plan.yaml").write_text(text, encoding="utf-8")
    return build_site(folder / "plan.png", folder / "plan.yaml", seed)
