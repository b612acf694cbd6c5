"""From an item's wear to its solids: a body that shields and collides, and a mesh that is seen."""

import functools
import hashlib
from collections.abc import Callable, Hashable
from dataclasses import replace

import numpy as np

from radiation_core.transforms import Floats, apply, from_xyz_rpy, invert
from world_builder.ageing import deforming, paint
from world_builder.ageing.surfaces import TexturedSurface, cylinder_mesh, surface_of
from world_builder.ageing.thinning import thinned
from world_builder.ageing.wear import Wear
from world_builder.site.meshes import from_obj, to_obj
from world_builder.site.poses import at, compose
from world_builder.site.records import (
    GREY,
    CylinderGeometry,
    Item,
    MeshGeometry,
    PlaneGeometry,
    Pose,
    SiteSolid,
)

FOLDER = "aged/"
_WHITE = (1.0, 1.0, 1.0, 1.0)
_UNDER_A_LABEL = 0.001  # m of roughness that a label clears


def body_of(item: Item) -> SiteSolid | None:
    """Return the solid that ages: the first that is seen. A user's SDF model has none."""
    seen = (s for s in item.solids if s.visible and not isinstance(s.shape, PlaneGeometry))
    return None if item.model else next(seen, None)


def surface_pose(wear: Wear) -> Pose:
    """Return the frame of an item's wear, in the item's frame."""
    return compose(worn_body(wear).pose, at(yaw=wear.turn))


def worn_body(wear: Wear) -> SiteSolid:
    if (body := body_of(wear.new)) is None:
        raise ValueError(f"{wear.new.name} has no solid to wear")
    return body


class Appearances:
    """Makes meshes and textures, and adds them to a site's `files`.

    A file is named by its content: Gazebo never reads a name twice, and equal files are shared.
    """

    def __init__(self, files: dict[str, bytes]) -> None:
        self._files = files
        self._surface = functools.lru_cache(maxsize=32)(lambda shape: surface_of(shape, files))
        self._shared: dict[Hashable, str] = {}

    def surface(self, wear: Wear) -> TexturedSurface:
        return self._surface(worn_body(wear).shape)

    def label_points(self, wear: Wear) -> Floats:
        """Return the vertices of an item's label, in the frame of its wear."""
        for solid in wear.new.solids:
            if solid.name == "label" and isinstance(solid.shape, MeshGeometry):
                into = invert(from_xyz_rpy(*surface_pose(wear))) @ from_xyz_rpy(*solid.pose)
                return apply(into, from_obj(self._files[solid.shape.file]).vertices)
        return np.empty((0, 3))

    def solids(self, wear: Wear) -> tuple[SiteSolid, ...]:
        body, surface = worn_body(wear), self.surface(wear)
        tint = 1 - wear.mottle * np.random.default_rng(wear.seed).uniform(0, 0.25, 3)
        given = body.colour or GREY
        colour = (*(tint * given[:3]).round(4).tolist(), *given[3:])
        if wear.rust or wear.fade:
            texture = self._add(paint.worn_png(surface, wear, colour), "png")
            colour = (*_WHITE[:3], *given[3:])
        else:
            key = (surface.weights.shape, wear.pattern, wear.mottle)
            texture = self._share(key, lambda: paint.mottle_png(surface, wear), "png")

        def obj() -> bytes:
            whole = surface.mesh
            if isinstance(body.shape, CylinderGeometry) and not wear.bumps:
                whole = cylinder_mesh(body.shape, dense=False)  # Cameras pay for each triangle.
            moved = whole.vertices + deforming.shifts(whole.vertices, wear, surface.edge)
            return to_obj(whole._replace(vertices=moved.round(5)), smooth=True)

        mesh = self._share((body.shape, wear.pattern, wear.roughness, wear.bumps), obj, "obj")
        visual = SiteSolid(
            "aged", MeshGeometry(mesh), surface_pose(wear), None, colour, texture, collides=False
        )
        hidden = replace(thinned(body, surface, wear.rust), visible=False)
        solids = (hidden if s is body else self._following(s, wear) for s in wear.new.solids)
        return (*solids, visual)

    def _following(self, solid: SiteSolid, wear: Wear) -> SiteSolid:
        """Keep a label on top of the surface under it."""
        is_flat = not wear.bumps and wear.roughness <= _UNDER_A_LABEL
        if is_flat or solid.name != "label" or not isinstance(solid.shape, MeshGeometry):
            return solid
        points, edge = self.label_points(wear), self.surface(wear).edge
        near = [b for b in wear.bumps if np.abs(deforming.bump_shifts(points, b)).max() > 1e-9]
        outward = points * [1, 1, 0] / np.hypot(*points[:, :2].T)[:, None]
        lift = sum(deforming.sag(bump, edge) for bump in near) + wear.roughness / 2
        # The label has no rows between its edges, so it is raised to the highest point under it.
        heights = np.linspace(points[:, 2].min(), points[:, 2].max(), 9)
        under = [np.column_stack([points[:, :2], np.full(len(points), z)]) for z in heights]
        rises = [np.sum(deforming.shifts(row, wear, edge) * outward, axis=1) for row in under]
        moved = points + outward * (np.max(rises, axis=0) + lift)[:, None]
        mesh = from_obj(self._files[solid.shape.file])._replace(vertices=moved.round(5))
        name = self._add(to_obj(mesh, smooth=True), "obj")
        return replace(solid, shape=MeshGeometry(name), pose=surface_pose(wear))

    def _share(self, key: Hashable, make: Callable[[], bytes], suffix: str) -> str:
        if self._shared.get(key) not in self._files:
            self._shared[key] = self._add(make(), suffix)
        return self._shared[key]

    def _add(self, content: bytes, suffix: str) -> str:
        name = f"{FOLDER}{hashlib.sha256(content).hexdigest()[:16]}.{suffix}"
        self._files[name] = content
        return name
