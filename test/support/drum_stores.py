"""Random stores of drums that are active throughout, and surveys with a real one's faults."""

import itertools
from typing import NamedTuple

import numpy as np

from gazebo_radiation import load_scene
from sdf_text import box, collision, material, model, world

RADIUS, HEIGHT, PITCH = 0.29, 0.88, 0.7
FILLINGS = {"concrete": 1.6, "water": 1.0, "polyethylene": 0.5}


class Store(NamedTuple):
    """The drums' places (n, 2), fillings and activities in Bq, the hall's size, and a tour."""

    places: np.ndarray
    fillings: list
    activities: np.ndarray
    size: tuple
    tour: np.ndarray

    def sdf(self, errors=None, nuclide=None):
        """Return the world: as it is on paper, or with its true densities and its sources."""
        (length, width), parts = self.size, []
        for n, ((x, y), name) in enumerate(zip(self.places, self.fillings, strict=True)):
            density = FILLINGS[name] * (1 if errors is None else errors[n])
            filling = f'<filling name="{name}" density="{density} g/cm3"/>'
            steel = f'<rad:material name="steel" thickness="1.2 mm">{filling}</rad:material>'
            shape = f"<cylinder><radius>{RADIUS}</radius><length>{HEIGHT}</length></cylinder>"
            source = (
                f"<rad:source><nuclide>{nuclide}</nuclide><volume/>"
                f"<activity>{self.activities[n]} Bq</activity></rad:source>"
            )
            active = source * bool(nuclide and self.activities[n])
            parts.append(model(f"drum_{n}", collision(shape, steel), active, at=(x, y, HEIGHT / 2)))
        slabs = {
            "floor": ((length, width, 0.3), (length / 2, width / 2, -0.15)),
            "south": ((length, 0.3, 3), (length / 2, -0.15, 1.5)),
            "north": ((length, 0.3, 3), (length / 2, width + 0.15, 1.5)),
            "west": ((0.3, width, 3), (-0.15, width / 2, 1.5)),
            "east": ((0.3, width, 3), (length + 0.15, width / 2, 1.5)),
        }
        walls = [collision(box(*s), material("concrete"), at, n) for n, (s, at) in slabs.items()]
        return world(model("hall", *walls), *parts, air="")


def random_store(rng, rows=None, columns=None, is_close=True):
    """Return rows of one or two drums' depth between aisles. About a third of the drums are empty.

    A close tour goes round each row, 0.35 m from the drums, and reads every 0.1 m. The other keeps
    to the middles of the aisles, 0.8 m from them, and reads every 0.3 m.
    """
    rows, columns = rows or int(rng.integers(2, 4)), columns or int(rng.integers(3, 7))
    places, aisles, y = [], [0.8], 1.9
    for _ in range(rows):
        for _ in range(rng.integers(1, 3)):
            places += [(1.9 + PITCH * n, y) for n in range(columns) if rng.random() < 0.9]
            y += PITCH
        aisles.append(y - PITCH + 1.1)
        y += 2.2 - PITCH
    length = 3.8 + PITCH * (columns - 1)
    step, inset = (0.1, 0.45) if is_close else (0.3, 0.0)
    along, legs = np.arange(0.8 + inset, length - 0.7 - inset, step), []
    lines = {round(y, 6) for a, b in itertools.pairwise(aisles) for y in (a + inset, b - inset)}
    legs += [(along, np.full(len(along), y)) for y in sorted(lines)]
    across = np.arange(aisles[0] + inset + step, aisles[-1] - inset, step)
    legs += [(np.full(len(across), x), across) for x in (0.8 + inset, length - 0.8 - inset)]
    tour = np.column_stack([*np.hstack(legs), np.full(sum(len(x) for x, _ in legs), 0.5)])
    count = len(places)
    activities = 1e8 * 30 ** rng.random(count) * (rng.random(count) > 1 / 3)
    fillings = rng.choice(list(FILLINGS), count).tolist()
    places = np.array(places) + rng.uniform(-0.04, 0.04, (count, 2))
    return Store(places, fillings, activities, (length, aisles[-1] + 0.8), tour)


def surveyed(store, folder, rng, nuclide="Cs-137", **physics):
    """Write world.sdf and survey.csv. Return each drum's highest share of any reading.

    Every density is 10% off, up or down. Each reading has 5% of noise, and 5 cm in x and in y.
    """
    errors = rng.choice([0.9, 1.1], len(store.places))
    (folder / "true.sdf").write_text(store.sdf(errors, nuclide))
    (folder / "world.sdf").write_text(store.sdf())
    scene, poses = load_scene(folder / "true.sdf"), np.tile(np.eye(4), (len(store.tour), 1, 1))
    poses[:, :3, 3] = store.tour + rng.normal(0, (0.05, 0.05, 0), store.tour.shape)
    values = scene.field(poses[:, :3, 3], **physics) + 0.1
    parts = scene.placed_field().by_source(poses, scene.view(transport=False)[0])[0]
    write_survey(folder / "survey.csv", store.tour, values * rng.normal(1, 0.05, len(values)))
    shares = np.zeros(len(errors))
    shares[store.activities > 0] = (parts / parts.sum(axis=1, keepdims=True)).max(axis=0)
    return shares


def write_survey(path, places, values, column="usv_h"):
    rows = np.column_stack([places, values])
    np.savetxt(path, rows, "%.6g", ",", header=f"x,y,z,{column}", comments="")
    return path
