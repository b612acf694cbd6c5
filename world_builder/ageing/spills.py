"""A breached container's spill: a disc on the floor, with the activity that the container loses."""

from dataclasses import replace

import numpy as np

from world_builder.ageing.floor import SPILL_RADIUS as RADIUS
from world_builder.ageing.state import AgeingState
from world_builder.ageing.strengths import STRENGTHS, scaled, strength_of
from world_builder.site.meshes import Triangles, to_obj
from world_builder.site.poses import at
from world_builder.site.records import Item, MeshGeometry, SiteSolid, SiteSource

_HEIGHT, _FARTHEST = 0.002, 3.0  # m
_MESH = "meshes/spill.obj"
_KEPT = ("nuclide", "energy", *STRENGTHS, "date", "particles", "cutoff", "tolerance")
_STAIN = (0.16, 0.1, 0.05, 1.0)


def spill(
    state: AgeingState, item: Item, share: float, heading: float, random: np.random.Generator
) -> None:
    """Move a share of each source inside a container to the nearest open floor that is found.

    The search starts towards `heading`, an angle from the world's x in rad.
    """
    inside = [source for source in item.sources if "surface" not in source.settings]
    if not share or (item.id is None and not inside):
        return
    if item.id is None or (level := state.floor().level) is None:
        state.warn(f"{item.name} is breached, but only a container on a level floor spills")
        return
    nearest = state.boxes.radius(state.as_built(item)) + RADIUS
    steps = np.linspace(0, 1, 200)
    angles = heading + random.uniform(-np.pi, np.pi, len(steps)) * np.minimum(4 * steps, 1)
    offsets = zip((nearest + _FARTHEST * steps**2).tolist(), angles.tolist(), strict=True)
    place = state.floor().claim(item.pose, offsets, RADIUS)
    if place is None:
        state.warn(f"no floor is open near {item.name}, so its spill lies under it, shielded")
    sources = tuple(
        SiteSource(
            source.name,
            {k: v for k, v in scaled(source, share).settings.items() if k in _KEPT}
            | {"disc": f"{RADIUS}"},
            at(z=_HEIGHT),
        )
        for source in inside
    )
    state.files.setdefault(_MESH, to_obj(_puddle()))
    turned = at(z=_HEIGHT, yaw=round(random.uniform(-np.pi, np.pi), 3))
    stain = SiteSolid("stain", MeshGeometry(_MESH), turned, colour=_STAIN, collides=False)
    x, y = place or item.pose[:2]
    name, pose = f"spill_{item.name}", at(x, y, level)
    while name in state.items:
        name += "_"
    state.items[name] = Item(name, "spill", pose, (stain,), sources, separate=item.separate)
    left = (scaled(source, 1 - share) if source in inside else source for source in item.sources)
    kept = tuple(s for s in left if share < 1 or "surface" in s.settings)
    state.items[item.name] = replace(item, sources=kept)
    strengths = [strength_of(source) for source in sources]
    state.record("spill", item, pose, radius=RADIUS, share=share, sources=strengths)


def _puddle() -> Triangles:
    """A flat fan with an uneven edge, within the disc."""
    angles, edge = np.linspace(0, 2 * np.pi, 64, endpoint=False), np.arange(64)
    waves = 0.07 * np.sin(3 * angles) + 0.05 * np.sin(5 * angles + 1) + 0.02 * np.sin(11 * angles)
    rim = RADIUS * (0.86 + waves) * np.array([np.cos(angles), np.sin(angles), 0 * angles])
    faces = np.column_stack([0 * edge + 64, edge, np.roll(edge, -1)])
    return Triangles(np.vstack([rim.T, np.zeros(3)]).round(5), faces)
