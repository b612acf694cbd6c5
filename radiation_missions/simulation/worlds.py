"""The demo's scenarios: its own room, and the worlds that the builder makes."""

import contextlib
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image

from radiation_analysis.replay.parameter_file import read_parameters
from radiation_core.errors import Place, unknown
from radiation_core.grid import OCCUPIED, Grid
from radiation_core.resources import share_path
from radiation_layer import LayerSettings
from radiation_missions.robot.records import Pose2D
from radiation_missions.simulation import robots
from radiation_missions.simulation.scenario import Scenario
from world_builder import shipped, write_world
from world_builder.export.occupancy import FREE
from world_builder.site.records import PlaneGeometry

WORLDS = ("demo", *shipped.NAMES)


def demo_room() -> Scenario:
    """Return the errand of West et al. (2022), from x = -6 m to 6 m, in a room of drums."""
    return Scenario(
        world=share_path("worlds/demo.sdf"),
        robot=share_path("worlds/robots/rover.urdf.xacro"),
        robot_radius=robots.ROVER_RADIUS,
        robot_height=robots.ROVER_HEIGHT,
        start=Pose2D(-6.0, 0.0),
        goal=(6.0, 0.0),
        grid=Grid.covering((-8.2, -5.2), (8.2, 5.2), 0.05),
    )


def layer_settings(name: str) -> LayerSettings:
    """Return the layer for a world, from the file that the launch files read too."""
    if name not in WORLDS:
        raise unknown(Place("--world"), "world", name, WORLDS)
    return read_parameters(share_path(f"config/{name}_layer.yaml"))


@contextlib.contextmanager
def demo_scenario(name: str) -> Iterator[Scenario]:
    """Return the crossing of a world, whose files last as long as the context."""
    reads_dose = layer_settings(name).thresholds().unit == "usv_h"
    if name == "demo":
        yield demo_room()
        return
    site = shipped.build_shipped(name).site
    assert site.start is not None and site.goal is not None
    ground = [solid for item in site.items if item.kind == "ground" for solid in item.solids]
    is_uneven = not all(isinstance(solid.shape, PlaneGeometry) for solid in ground)
    with tempfile.TemporaryDirectory(prefix="gzrad-demo-") as temporary:
        folder = Path(temporary)
        world = write_world(site, folder / name).world
        with Image.open(world.with_name("map.pgm")) as image:
            plan = np.where(np.asarray(image)[::-1] == FREE, 0, OCCUPIED).astype(np.int8)
        yield Scenario(
            world=world,
            robot=robots.write_rover(folder, dose_rate=reads_dose, **robots.skids(is_uneven)),
            robot_radius=robots.ROVER_RADIUS,
            robot_height=robots.ROVER_HEIGHT,
            start=Pose2D(*site.start),
            goal=(site.goal[0], site.goal[1]),
            grid=site.map.grid,
            time_limit=400.0,
            plan=plan,
            is_uneven=is_uneven,
        )
