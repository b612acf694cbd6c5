"""What only Gazebo Classic acts on in a world: <population> and <state>.

Today's Gazebo ignores both, so each comes with a warning that a live world will differ.
"""

import zlib
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from gazebo_radiation.description.records import Model
from gazebo_radiation.description.sdf.frames import read_pose
from gazebo_radiation.description.sdf.includes import MAX_PARTS
from gazebo_radiation.description.sdf.xml_tree import Element
from radiation_core.errors import InputError, unknown
from radiation_core.transforms import Floats, invert

_DISTRIBUTIONS = ("random", "uniform", "grid", "linear-x", "linear-y", "linear-z")
_DIFFERS = "Today's Gazebo ignores it, so the running world will differ."


def with_classic_models(world: Element, warnings: list[str]) -> Element:
    """Return the world with its populations placed, and its state's insertions and deletions."""
    models = {}
    room = MAX_PARTS
    for population in world.find_all("population"):
        model = population.require("model")
        size = sum(e.tag in ("model", "link", "collision", "visual") for e in _walk(model, room))
        kind, positions = _positions(population, room // size)
        room -= size * len(positions)
        for number, position in enumerate(positions.tolist()):
            pose = population.make("pose", " ".join(map(repr, [*position, 0, 0, 0])))
            name = f"{model.name}_clone_{number}"
            models[name] = model.with_attributes(name=name).with_child(pose)
        chance = " Classic draws other places on each run." if kind in _DISTRIBUTIONS[:2] else ""
        warnings.append(f"{population.place}: this <population> is placed.{chance} {_DIFFERS}")
    # A world that Classic saved holds the clones already.
    present = {model.name for model in world.find_all("model")}
    children = [*world.children, *(m for name, m in models.items() if name not in present)]
    if state := world.find("state"):
        inserted = [m for tag in state.find_all("insertions") for m in tag.find_all("model")]
        inserted = [model for model in inserted if model.name not in present | models.keys()]
        deleted = {name.text for tag in state.find_all("deletions") for name in tag.children}
        kept = [c for c in children + inserted if c.tag != "model" or c.name not in deleted]
        if inserted or len(kept) != len(children):
            warnings.append(_state_warning(state))
        children = kept
    return replace(world, children=children)


def _walk(model: Element, most: int) -> Iterator[Element]:
    for count, element in enumerate(model.walk()):
        if count > 10 * most:
            raise InputError(model.place, f"more parts than the limit of {MAX_PARTS:,}")
        yield element


def _positions(population: Element, most: int) -> tuple[str, Floats]:
    """Place the models as Classic's Population.cc does. They are never turned."""
    distribution = population.require("distribution")
    kind = distribution.value("type", "random")
    if kind not in _DISTRIBUTIONS:
        raise unknown(distribution.place, "distribution", kind, _DISTRIBUTIONS)
    rows, columns = (int(distribution.numbers(tag, 1)[0]) for tag in ("rows", "cols"))
    count = rows * columns if kind == "grid" else int(population.numbers("model_count", 1)[0])
    if min(count, rows) < 1:
        raise InputError(population.place, "a population needs at least one model")
    if count > most:
        raise InputError(population.place, f"more parts than the limit of {MAX_PARTS:,}")
    pose, index = read_pose(population.find("pose")), np.arange(count)
    if kind == "grid":
        step = np.array(distribution.numbers("step", 0.5, 0.5, 0))
        offsets = np.column_stack([index % columns, index // columns, 0 * index]) * step
        half = offsets[-1] / 2
    elif kind.startswith("linear"):
        half = np.array(population.require("box").numbers("size", 1, 1, 1)) / 2
        axis = "xyz".index(kind[-1])
        offsets = np.tile(half, (count, 1))
        offsets[:, axis] = 2 * half[axis] * index / count
    else:
        offsets, half = _scattered(population, count, evenly=kind == "uniform")
    return kind, pose[:3, 3] - half + offsets @ pose[:3, :3].T


def _scattered(population: Element, count: int, evenly: bool) -> tuple[Floats, Floats]:
    """Return seeded places in the region, and how far its corner is from its pose."""
    seed = zlib.crc32(population.attributes.get("name", "").encode())
    shares = np.random.default_rng(seed).random((count, 3))
    if evenly:  # a Fibonacci lattice, at half height
        index = np.arange(count) + 0.5
        shares = np.column_stack([index / count, index * (5**0.5 - 1) / 2 % 1, np.full(count, 0.5)])
    if cylinder := population.find("cylinder"):
        radii = cylinder.numbers("radius", 1)[0] * np.sqrt(shares[:, 0])
        angles, heights = 2 * np.pi * shares[:, 1], cylinder.numbers("length", 1)[0] * shares[:, 2]
        return np.column_stack([radii * np.cos(angles), radii * np.sin(angles), heights]), np.zeros(
            3
        )
    size = np.array(population.require("box").numbers("size", 1, 1, 1))
    return shares * size, size / 2


def _state_warning(state: Element) -> str:
    return f"{state.place}: this <state> changes the world, and is applied. {_DIFFERS}"


class SavedState:
    """The world poses of models and links at the moment that Classic saved the world."""

    def __init__(self, world: Element) -> None:
        self._state = world.find("state")
        self._entries: dict[str, Element] = {}
        stack = [("", self._state)] if self._state else []
        while stack:
            scope, element = stack.pop()
            for child in element.find_all("model", "link"):
                self._entries[scope + child.name] = child
                stack.append((f"{scope}{child.name}::", child))

    def apply(self, model: Model) -> None:
        if self._state is None:
            return
        world = {"": np.eye(4)}
        for index, body in enumerate(model.bodies):
            world[body.name] = world[body.body] @ body.pose
            entry = self._entries.get(body.name)
            if entry is None or entry.find("pose") is None:
                continue
            saved = read_pose(entry.find("pose"))
            if np.abs(saved - world[body.name]).max() > 1e-3:
                model.warnings.append(_state_warning(self._state))
            if entry.numbers("scale", 1, 1, 1) != (1, 1, 1):
                model.warnings.append(
                    f"{entry.place}: the saved <scale> of {body.name} is not applied. "
                    "Check that its shapes have the sizes that you expect."
                )
            world[body.name] = saved
            model.bodies[index] = replace(body, pose=invert(world[body.body]) @ saved)
