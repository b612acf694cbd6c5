"""What a becquerel in each container gives at the counts, with the shielding of all of them."""

import dataclasses
import math
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from gazebo_radiation import load_scene
from gazebo_radiation.description.records import View
from gazebo_radiation.physics.nuclides import find_nuclide
from gazebo_radiation.physics.quantities import MonteCarlo
from gazebo_radiation.physics.substances import NAMED
from gazebo_radiation.transport.field import Field
from radiation_core.errors import unknown
from radiation_core.grid import Grid
from radiation_core.readings import Readings
from radiation_core.transforms import Floats, from_xyz_rpy
from radiation_missions.missions.inspection.containers import Container
from radiation_missions.missions.inspection.manifest import Listed, Manifest
from radiation_missions.missions.inspection.settings import InspectionSettings
from world_builder.recipe.catalogue import DRUM_SKIN
from world_builder.site.poses import at
from world_builder.site.records import (
    BoxGeometry,
    CylinderGeometry,
    Item,
    MapLayout,
    Site,
    SiteSolid,
    SiteSource,
    TagText,
)
from world_builder.site.sdf import world_sdf

_NOMINAL = 1e9  # Bq
_SLAB, _AROUND = 0.3, 3.0  # m: the floor's thickness, and how far it reaches beyond the counts
_TRANSPORT = MonteCarlo(0.05, is_banked=True)  # At 0.1 its noise would hide a hollow container.
_STRAY = 0.08  # of a rate: a standard error
_DETECTOR = """<sdf version="1.9" xmlns:rad="urn:gazebo-radiation:1" xmlns:gz="http://gazebosim.org/schema">
<model name="assay"><link name="link"><sensor name="gamma" type="custom" gz:type="radiation">
<rad:detector><effective_area>{} cm2</effective_area></rad:detector>
</sensor></link></model></sdf>"""

Contents = Sequence[tuple[Container, Listed]]


def check_manifest(manifest: Manifest) -> None:
    """Refuse a nuclide or a filling that is not known, at its line."""
    for listed in manifest.values():
        if listed.nuclide:
            find_nuclide(listed.nuclide, listed.place)
        if listed.filling and listed.filling not in ("none", *NAMED):
            raise unknown(listed.place, "filling", listed.filling, ["none", *NAMED])


def responses(
    containers: Contents, counts: Readings, settings: InspectionSettings, transport: bool = True
) -> Floats:
    """Return the cps (counts, containers) for 1 Bq, over a floor of concrete.

    Args:
        transport: Whether scatter is transported. Build-up is quicker, and up to a third too low.
    """
    places = np.vstack([counts.points, [container.centre for container, _ in containers]])[:, :2]
    low, high = places.min(axis=0) - _AROUND, places.max(axis=0) + _AROUND
    (x, y), (width, depth) = (low + high) / 2, high - low
    slab = SiteSolid("body", BoxGeometry((width, depth, _SLAB)), material={"name": "concrete"})
    items = [_item(number, *pair) for number, pair in enumerate(containers)]
    items.append(Item("floor", "floor", at(x, y, -_SLAB / 2), (slab,)))
    site = Site("assay", MapLayout(Grid.covering(low, high, 1.0)), tuple(items))
    with tempfile.TemporaryDirectory(prefix="gzrad-assay-") as folder:
        world, detector = Path(folder, "world.sdf"), Path(folder, "detector.sdf")
        world.write_text(world_sdf(site), encoding="utf-8")
        detector.write_text(_DETECTOR.format(settings.effective_area), encoding="utf-8")
        scene = load_scene(world)
        scene.spawn(detector)
    view: View = scene.view("gamma")[0].with_transport(_TRANSPORT if transport else None)
    view = dataclasses.replace(view, sensitivity=settings.detector.sensitivity)
    poses = [
        from_xyz_rpy(x, y, z, pitch=-math.asin(up), yaw=math.atan2(left, ahead))
        for (x, y, z), (ahead, left, up) in zip(
            counts.points.tolist(), counts.axes.clip(-1, 1).tolist(), strict=True
        )
    ]
    names = [source.name.rpartition("::")[2].partition(".")[0] for source in scene.sources]
    order = [names.index(item.name) for item in items[:-1]]
    return _by_source(scene.placed_field(), np.array(poses), view)[:, order] / _NOMINAL


def _by_source(field: Field, poses: Floats, view: View) -> Floats:
    """Return each source's rate at each pose.

    A collimator may look straight at one of the bank's heavy collisions. That count's error is
    large, and it is transported on its own.
    """
    parts, (values, errors, _) = field.by_source(poses, view)
    if (rows := errors > _STRAY * np.maximum(values, np.median(values))).any():
        alone = view.with_transport(dataclasses.replace(_TRANSPORT, is_banked=False))
        parts[rows] = field.by_source(poses[rows], alone)[0]
    return parts


def _item(number: int, container: Container, listed: Listed) -> Item:
    kind = container.kind
    skin: TagText = {**DRUM_SKIN, **({"thickness": f"{listed.wall} m"} if listed.wall else {})}
    if (name := str(listed.filling)) != "none":
        density: TagText = {"density": f"{listed.density} g/cm3"} if listed.density else {}
        skin["filling"] = {"name": name, **density}
    turn = (0.0, 0.0, 0.0, 0.0, math.pi / 2 * (kind.plate == "end"), 0.0)
    body = SiteSolid("body", CylinderGeometry(kind.radius, kind.length), turn, skin)
    load = {"nuclide": str(listed.nuclide), "activity": f"{_NOMINAL} Bq", "volume": "body"}
    pose = at(container.x, container.y, container.z, yaw=container.yaw)
    return Item(f"container_{number}", "container", pose, (body,), (SiteSource("load", {**load}),))
