"""What a material makes of a shape: one solid, or a skin and what fills it."""

import functools
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from gazebo_radiation.description.records import Solid
from gazebo_radiation.description.sdf.geometries import Geometry
from gazebo_radiation.description.tags.materials import empty_filling
from gazebo_radiation.geometry.meshes.pieces import MeshError
from gazebo_radiation.geometry.meshes.walls import hollow_out
from gazebo_radiation.geometry.shapes import Shape
from radiation_core.errors import InputError

_OUTLINE_THICKNESS = 0.002  # m


def layers(solid: Solid, geometry: Geometry, notes: list[str]) -> list[Solid]:
    """Return the solids that stand for one, innermost first. A shield's files are read now.

    That order lets a filling win over its wall even in a plane, where their volumes are equal.
    """
    material = solid.material
    if material is None:
        return [replace(solid, outline=functools.cache(lambda: _outline(geometry)))]
    sheet = geometry.sheet(material.thickness) if material.thickness and geometry.sheet else None
    if sheet is None:
        return list(_walls(solid, solid.shape(), notes))[::-1]
    if material.filling is not None:
        cause = f"{solid.name} is an open surface, so it holds no filling. Make that its own shape."
        raise InputError(solid.place, cause)
    return [replace(solid, shape=lambda: sheet)]


def _outline(geometry: Geometry) -> Shape:
    """A transparent solid only marks floor plans, so an open surface serves as a thin sheet."""
    try:
        return geometry.shape()
    except InputError:
        if geometry.sheet is None or (sheet := geometry.sheet(_OUTLINE_THICKNESS)) is None:
            raise
        return sheet


def _walls(solid: Solid, shape: Shape, notes: list[str]) -> Iterator[Solid]:
    material = solid.material
    if material is None or material.thickness is None:
        yield solid
        return
    try:
        outer, inner, shift, doubts = hollow_out(shape, material.thickness)
    except MeshError as error:
        raise InputError(solid.place, f"cannot give {solid.name} its thickness: {error}") from None
    notes.extend(f"{solid.place}: {solid.name}: {doubt}" for doubt in doubts)
    yield replace(solid, shape=lambda: outer, hollow=inner.volume)
    offset = np.eye(4)
    offset[2, 3] = shift
    inside = replace(
        solid,
        name=f"{solid.name}::filling",
        pose=solid.pose @ offset,
        shape=lambda: inner,
        material=material.filling or empty_filling(material.priority),
    )
    yield from _walls(inside, inner, notes)
