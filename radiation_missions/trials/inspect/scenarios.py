"""The store of an inspection trial, and the scenario of each visit."""

from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

from gazebo_radiation import load_scene
from radiation_core.errors import InputError, Place
from radiation_missions.missions.inspection.custom_finders import finder_file
from radiation_missions.missions.inspection.manifest import read_manifest
from radiation_missions.missions.inspection.settings import PLATES, InspectionSettings, Kind
from radiation_missions.missions.search.area import cells_within
from radiation_missions.robot.records import Pose2D
from radiation_missions.simulation import robots
from radiation_missions.simulation.scenario import Camera, Lidar, Scenario
from radiation_missions.trials.bounds import check_places
from radiation_missions.trials.inspect.stacks import stacks
from radiation_missions.trials.inspect.stores import ContainerStore, field, random_store
from world_builder import read_site, shipped, write_world
from world_builder.ageing.generations import Ageing
from world_builder.ageing.recipe import read_recipe
from world_builder.recipe.plates import plates_of
from world_builder.site.records import CylinderGeometry, Site

_GENERATIONS = 5  # between the drum store's two visits
_DRUM_AREA = (-16.2, -0.6, -5.0, -0.6, -5.0, 4.0, -16.2, 4.0)  # the first pile on the robot's left
_SECONDS_PER_M2 = 90.0
_LIFT, _EFFECTIVE_AREA = 1.0, 1.0  # m, as in the paper, and cm²


@dataclass(frozen=True)
class InspectTrial:
    """All that the runs share. The options of `gzrad trial inspect` describe each field."""

    sim: str = "kinematic"
    world: Path | str = "field"
    later: Path | None = None
    visits: int = 2
    start: tuple[float, float] | None = None
    area: tuple[float, ...] | None = None
    finder: Path | str | None = None
    transport: bool = True
    drift: float = 0.0
    yaw_drift: float = 0.0
    manifest: Path | None = None

    @property
    def polygon(self) -> tuple[float, ...] | None:
        return self.area or (_DRUM_AREA if self.world == "drum_store" else None)

    @property
    def other_files(self) -> list[Path]:
        """What the runs depend on, beside the world."""
        later = load_scene(self.later / "world.sdf").files if self.later else []
        return [*later, *filter(None, [finder_file(self.finder), self.manifest])]


def store_of(trial: InspectTrial, seed: int) -> ContainerStore:
    if isinstance(trial.world, Path):
        store = ContainerStore(
            [read_site(each) for each in (trial.world.parent, trial.later) if each]
        )
    elif trial.world == "drum_store":
        ageing = Ageing(_drum_store(trial), read_recipe(None), seed)
        store = ContainerStore([ageing.site()])
        if trial.visits > 1:
            for _ in range(_GENERATIONS):
                ageing.advance()
            store.sites.append(ageing.site())
    else:
        store = {"field": field, "random": random_store, "stacks": stacks}[trial.world](seed)
    if trial.manifest:
        store = store._replace(manifest=read_manifest(trial.manifest))
    return store._replace(sites=store.sites[: trial.visits])


def _drum_store(trial: InspectTrial) -> Site:
    """Return the building and what stands in the area. All 532 drums are slow to render."""
    site = shipped.build_shipped("drum_store").site
    grid = site.map.grid
    area = cells_within(grid, trial.polygon or (), Place("--area"))
    goods = [item for item in site.items if item.kind in ("drum", "pallet", "box")]
    outside = {item.name for item in goods if not area[grid.cell_of(item.pose[:2])]}
    return replace(site, items=tuple(item for item in site.items if item.name not in outside))


def kinds_of(site: Site) -> dict[str, Kind]:
    """Return what an operator knows: the size of each container, and where its plate is."""
    bodies = {str(plate.item.id): plate.item.solids[0] for plate in plates_of(site)}
    kinds = {
        name: Kind(
            round(body.shape.radius, 2), round(body.shape.length, 2), PLATES[not body.pose[4]]
        )
        for name, body in bodies.items()
        if isinstance(body.shape, CylinderGeometry)
    }
    if not kinds:
        raise InputError(Place("--world"), "it has no container with a `plate`")
    return kinds


def settings_for(site: Site) -> InspectionSettings:
    """Return the commonest kind of container, and the figures of our rover.

    Its lift gives up to three views at each stop, so half a lap with no news is enough.
    """
    usual = Counter(kinds_of(site).values()).most_common(1)[0][0]
    return InspectionSettings(*usual, quiet_turns=2, lift=_LIFT, effective_area=_EFFECTIVE_AREA)


def scenario_of(trial: InspectTrial, site: Site, folder: Path) -> Scenario:
    """Write a visit's world and robot into a new folder."""
    if not (start := trial.start or site.start):
        raise InputError(Place("--start"), "the world names no start, so this must")
    grid = site.map.grid
    scenario = Scenario(
        world=write_world(site, folder / "world").world,
        robot=robots.write_rover(folder, lidar=True, inspector=True, detector_xyz="0.2 0 0.3"),
        robot_radius=robots.ROVER_RADIUS,
        robot_height=robots.ROVER_HEIGHT,
        start=Pose2D(*start),
        goal=None,
        grid=grid,
        time_limit=_SECONDS_PER_M2 * grid.shape[0] * grid.shape[1] * grid.resolution**2,
        lidar=Lidar(),
        camera=Camera(),
        transport=trial.transport,
        drift=trial.drift,
        yaw_drift=trial.yaw_drift,
        lift=_LIFT,
        counts_at_rest=True,
    )
    check_places(scenario)
    return scenario
