"""Draw the plant room, the outdoor site's heights and the vault's plan, in worlds/recipes/."""

import itertools
from pathlib import Path

import numpy as np
import trimesh
from PIL import Image, ImageDraw

RECIPES = Path(__file__).parents[1] / "worlds/recipes"


def box(low: tuple, high: tuple) -> trimesh.Trimesh:
    return trimesh.creation.box(bounds=np.array([low, high], dtype=float))


def rod(radius: float, start: tuple, end: tuple) -> trimesh.Trimesh:
    return trimesh.creation.cylinder(radius, segment=np.array([start, end], float), sections=12)


def vessel(radius: float, length: float, centre: tuple, axis: tuple) -> trimesh.Trimesh:
    """A cylinder with dished ends."""
    angles = np.linspace(0, np.pi / 2, 5)
    end = np.column_stack([radius * np.sin(angles), length / 2 - radius / 2 * (1 - np.cos(angles))])
    mesh = trimesh.creation.revolve(np.vstack([end * (1, -1), end[::-1]]), sections=24)
    mesh.apply_transform(trimesh.geometry.align_vectors((0, 0, 1), axis))
    return mesh.apply_translation(centre)


def plant_room() -> dict[str, trimesh.Trimesh]:
    parts = {
        "wall_north": box((-9.8, 8, 0), (9.8, 8.3, 5)),
        "wall_south": box((-9.8, -8.3, 0), (9.8, -8, 5)),
        "wall_west": box((-9.8, -8, 0), (-9.5, 8, 5)),
        "wall_east": box((9.5, -8, 0), (9.8, 8, 5)),
        "shield_long": box((0.5, -4.5, 0), (1.1, 3, 2.5)),
        "shield_short": box((-2.5, 2.4, 0), (0.5, 3, 2.5)),
        "deck": box((3.5, 3, 2.97), (9.5, 8, 3)),
        "vessel_1": vessel(0.9, 2.8, (-3.5, -1, 1.5), (0, 0, 1)),
        "vessel_2": vessel(0.7, 2.4, (-6.5, 5.8, 1.3), (0, 0, 1)),
        "vessel_3": vessel(0.6, 3.0, (5.5, -3.5, 0.9), (0, 1, 0)),
        "vessel_4": vessel(0.5, 1.6, (7.5, 6.2, 3.85), (0, 0, 1)),
        "pump_1": box((-7.6, -1.5, 0), (-6.6, -0.8, 0.7)),
        "pump_2": box((5.6, 5.6, 0), (6.6, 6.3, 0.7)),
        "cabinet": box((-3, -8, 0), (0, -7.4, 2)),
    }
    for number, y in enumerate((-4.4, -2.6), start=1):
        parts[f"plinth_{number}"] = box((5, y - 0.15, 0), (6, y + 0.15, 0.3))
    for number, (x, y, r) in enumerate([(-3.5, -1, 0.9), (-6.5, 5.8, 0.7)], start=3):
        parts[f"plinth_{number}"] = rod(r * 0.8, (x, y, 0), (x, y, 0.1))
    for number, (x, y) in enumerate(itertools.product((3.7, 9.2), (3.2, 7.7)), start=1):
        parts[f"column_{number}"] = box((x - 0.1, y - 0.1, 0), (x + 0.1, y + 0.1, 2.97))
    for step in range(15):
        y, z = -1.2 + 0.28 * step, 0.2 * (step + 1)
        parts[f"stair_{step + 1}"] = box((8.5, y, z - 0.02), (9.5, y + 0.28, z))
    rails = [((3.55, 3.05, z), end) for z in (3.5, 4.1) for end in ((8.5, 3.05, z), (3.55, 8, z))]
    rails += [((x, 3.05, 3), (x, 3.05, 4.1)) for x in (3.55, 5.2, 6.85, 8.5)]
    rails += [((3.55, y, 3), (3.55, y, 4.1)) for y in (4.7, 6.35, 7.95)]
    parts |= {f"rail_{n}": rod(0.025, *ends) for n, ends in enumerate(rails, start=1)}
    runs = [
        [(-3.5, -1, 2.9), (-3.5, -1, 3.6), (5.5, -1, 3.6), (5.5, -3.5, 3.6), (5.5, -3.5, 1.5)],
        [(-6.5, 5.8, 2.5), (-6.5, 5.8, 4.4), (7, 5.8, 4.4)],
        [(-4.4, -1.15, 0.6), (-6.6, -1.15, 0.6)],
        [(-7.1, -1.15, 0.7), (-7.1, -1.15, 2), (-7.1, 5.4, 2)],
        [(6.1, 5.95, 0.7), (6.1, 5.95, 3.5), (7.1, 5.95, 3.5)],
    ]
    pieces = itertools.chain.from_iterable(itertools.pairwise(run) for run in runs)
    return parts | {f"pipe_{n}": rod(0.08, *ends) for n, ends in enumerate(pieces, start=1)}


def as_obj(parts: dict[str, trimesh.Trimesh]) -> str:
    lines, count = ["# In mm. Drawn by tools/draw_recipes.py."], 1
    for name, mesh in parts.items():
        lines.append(f"o {name}")
        lines += ["v {:g} {:g} {:g}".format(*v) for v in (mesh.vertices * 1000).round(1) + 0.0]
        lines += ["f {} {} {}".format(*face) for face in mesh.faces + count]
        count += len(mesh.vertices)
    return "\n".join([*lines, ""])


def outdoor() -> np.ndarray:
    """Return shares of 5 m, every 0.5 m across 48 by 36 m: rolling ground, a mound and a bank."""
    x, y = np.meshgrid(np.linspace(-24, 24, 97), np.linspace(18, -18, 73))
    heights = 1 + 0.35 * np.sin(x / 6 + 1) * np.cos(y / 7) + 0.012 * x
    heights += 3.2 * np.exp(-((x + 9) ** 2 + (y - 11) ** 2) / 22)
    heights += 1.6 * np.exp(-(((x - 7) / 7) ** 4) - ((y + 10) / 1.8) ** 2)
    return heights / 5


def vault() -> Image.Image:
    """Return a store of 10 by 7 m with a labyrinth, at 10 cm to a pixel."""
    draw = ImageDraw.Draw(plan := Image.new("RGB", (120, 90), "white"))
    draw.rectangle((10, 10, 109, 79), outline="black", width=4)
    draw.rectangle((30, 28, 33, 79), "black")
    draw.rectangle((16, 76, 27, 79), "orange")
    draw.rectangle((50, 76, 59, 79), "cyan")
    draw.rectangle((106, 60, 109, 62), "green")
    for column, row in itertools.product((78, 90), (26, 38, 50)):
        draw.point((column, row), "blue")
    return plan


if __name__ == "__main__":
    (RECIPES / "plant_room.obj").write_text(as_obj(plant_room()))
    Image.fromarray(np.rint(outdoor() * 65535).astype(np.uint16)).save(RECIPES / "outdoor.png")
    vault().save(RECIPES / "vault.png")
