"""The inspection: map the store, circle its piles, measure each container, look for the rest."""

import functools
import itertools
import math

import cv2
import numpy as np
from numpy.typing import NDArray

from radiation_core.grid import Grid
from radiation_core.reading import ROUGH, Flag, Reading
from radiation_core.readings import Readings
from radiation_core.transforms import Floats, apply, invert
from radiation_layer.inference.forward_model import ForwardModel
from radiation_layer.inference.strengths import are_blanks, fit_strengths
from radiation_missions.missions.exploration.mission import Exploration
from radiation_missions.missions.inspection import containers as states
from radiation_missions.missions.inspection.circling import circle, viewpoint
from radiation_missions.missions.inspection.containers import Container, centre_behind, merge
from radiation_missions.missions.inspection.driving import STEERING, Driver, Steps
from radiation_missions.missions.inspection.inventory import Inventory, Visit
from radiation_missions.missions.inspection.lift import Lift
from radiation_missions.missions.inspection.manifest import Manifest
from radiation_missions.missions.inspection.piles import SPACING, Pile, find_piles
from radiation_missions.missions.inspection.plate_finder import PlateFinder, find_frames
from radiation_missions.missions.inspection.settings import NEAREST, InspectionSettings
from radiation_missions.missions.inspection.sightings import sight
from radiation_missions.missions.inspection.surfaces import surface
from radiation_missions.robot.camera import CameraFrame
from radiation_missions.robot.records import Command, Observation

_SETTLING = 0.3  # s, before a picture or a count is taken to be from a robot at rest
_LOW = (0.06, 0.3)  # m. What the camera sees between these heights, the lidar may pass over.
_ASIDE = np.radians([0, 20, -20, 40, -40])
_BLANKS, _BLANK = np.radians([90, 135, 180, 225, 270]), 1.0  # from facing a pile, and s
_RANGE = 4.0  # m, of the depths that are kept
_NEAR, _ABOVE = 1.4, 0.3  # m from the camera, and over it
_STRAYING = 0.1  # The counts' scatter about the fit, above which it is doubted


class Inspection:
    """A mission that goes on with an inventory's unfinished visit, or else makes a new one.

    Args:
        given_map: A whole map on the `grid`, from the user's own SLAM. With none, it explores.
        area: The cells to inspect, by default all.
        manifest: It gives the kinds of the containers that are not of the usual one.
    """

    def __init__(
        self,
        inventory: Inventory,
        settings: InspectionSettings,
        grid: Grid,
        given_map: NDArray[np.int8] | None = None,
        area: NDArray[np.bool_] | None = None,
        finder: PlateFinder = find_frames,
        manifest: Manifest | None = None,
    ) -> None:
        self._kinds = {name: each.kind(settings.kind) for name, each in (manifest or {}).items()}
        self.visit = inventory.begin(settings)
        self.cloud = inventory.cloud(self.visit)
        self._inventory, self._settings, self._finder = inventory, settings, finder
        self._area = np.ones(grid.shape, np.bool_) if area is None else area
        self._piles: list[Pile] | None = None
        if stored := inventory.map(self.visit):
            if stored[0] != grid:  # A robot that is started elsewhere lays its grid elsewhere.
                self._area = np.ones(stored[0].shape, np.bool_)
            grid, given_map, outlines = stored
            self._piles = [Pile(np.array(outline)) for outline in outlines]
        self.driver = Driver(grid)
        self._lift, self._shift = Lift(self.driver, settings.lift), np.zeros(3)
        self._explores = given_map is None
        if given_map is not None:
            self.driver.mapper.occupancy = given_map
        self._script = self._inspect()

    @property
    def done(self) -> bool:
        return self.visit.is_finished

    @property
    def lift(self) -> float:
        """The height that the lift is to have, in m over its lowest."""
        return self._lift.wanted

    def step(self, observation: Observation) -> Command:
        self.driver.now = observation
        if observation.scan is not None and not self._explores:
            self.driver.mapper.add(observation.pose, observation.scan)
        return next(self._script, Command())

    def _inspect(self) -> Steps[None]:
        driver, visit = self.driver, self.visit
        piles = self._piles if self._piles is not None else (yield from self._map())
        yield from self._visit_all()
        while left := [number for number in range(len(piles)) if number not in visit.piles_done]:
            number = min(left, key=lambda number: self._gap(piles[number].outline))
            is_reached = yield from circle(driver, piles[number], self._settings, self._scan_pile)
            if not any(piles[number].holds(container.centre) for container in visit.containers):
                x, y = piles[number].outline.mean(axis=0)
                cause = "no plate was seen on" if is_reached else "there was no way to"
                visit.doubts.append(f"{cause} what stands at ({x:.1f}, {y:.1f})")
            if is_reached and self._settings.effective_area and self._settings.fwhm:
                yield from self._count_blanks()
            visit.piles_done.append(number)
            self._inventory.save(visit, cloud=self.cloud)
            yield from self._visit_all()
        earlier = self._inventory.visits()[-2:-1]
        while sought := self._sought(earlier):
            yield from self._recheck(min(sought, key=lambda known: self._gap(known.centre[:2])))
            yield from self._visit_all()
        yield from self._lift.move(0.0)
        self._finish()

    def _map(self) -> Steps[list[Pile]]:
        driver = self.driver
        if self._explores:
            exploration = Exploration(driver.mapper.grid, STEERING, within=self._area)
            driver.mapper = exploration.mapper
            while not exploration.done:
                yield exploration.step(driver.now)
            self._explores = False
        grid, occupancy = driver.mapper.grid, driver.mapper.occupancy
        piles = find_piles(grid, occupancy, self._area)
        outlines = [pile.outline.round(3).tolist() for pile in piles]
        self._inventory.save_map(self.visit, grid, occupancy, outlines)
        return piles

    def _gap(self, points: Floats) -> float:
        return float(np.linalg.norm(points - self.driver.now.pose[:2], axis=-1).min())

    def _scan_pile(self) -> Steps[bool]:
        def tally() -> tuple[int, int]:
            return len(self.visit.containers), sum(bool(c.id) for c in self.visit.containers)

        # The lift goes up at one stop, while the pile does, and comes down at the next.
        before, levels = tally(), self._lift.levels
        lower = [level for level in levels if level <= self.lift + 1e-9]
        for level in lower[::-1] if len(lower) > 1 else levels:
            yield from self._lift.move(level)
            frame, camera = yield from self._look()
            if len(lower) == 1 and not _rises_on(frame, camera):
                break
        return tally() != before

    def _count_blanks(self) -> Steps[None]:
        """Turn away from the pile, and count the background that activities need."""
        facing = self.driver.now.pose.yaw
        for turn in _BLANKS:
            yield from self.driver.face(math.remainder(facing + turn, math.tau))
            self._inventory.save(self.visit, [], (yield from self._stand_and_count(_BLANK)))

    def _look(self) -> Steps[tuple[CameraFrame, Floats]]:
        """Stand still for a picture, and store what it shows. Return it and its camera's pose."""
        driver, since, readings = self.driver, self.driver.now.time + _SETTLING, []
        while True:
            yield Command()
            readings += _usable(driver.now, since)
            now = driver.now
            if now.time >= since and now.look and (frame := now.look()).time >= since:
                break
        camera = now.pose.matrix() @ frame.mount
        points, colours = frame.points(camera, 4, _RANGE)
        self.cloud.add(points, colours)
        is_low = (points[:, 2] > _LOW[0]) & (points[:, 2] < _LOW[1])
        is_near = np.linalg.norm(points - camera[:3, 3], axis=1) < _RANGE / 2
        driver.mapper.mark(points[is_low & is_near])
        sightings = [s for s in sight(frame, camera, self._finder) if self._is_in_area(s.position)]
        kinds = [self._kinds.get(each.id or "", self._settings.kind) for each in sightings]
        seen = list(map(functools.partial(merge, self.visit.containers), sightings, kinds))
        # The plates tell by how much the robot's pose is off just now, against the containers.
        read = [(c, each) for c, each in zip(seen, sightings, strict=True) if each.id]
        shifts = [c.centre - centre_behind(each, c.kind) for c, each in read]
        weights = [each.weight for _, each in read]
        self._shift = np.average(shifts, 0, weights) if any(weights) else np.zeros(3)
        self._inventory.save(self.visit, seen, self._pooled(readings))
        return frame, camera

    def _is_in_area(self, point: Floats) -> bool:
        grid = self.driver.mapper.grid
        return bool(grid.contains(point) and self._area[grid.cell_of(point)])

    def _face(self, container: Container) -> Steps[tuple[CameraFrame, Floats] | None]:
        """Go and look at a plate, straight if there is room before it, and else from aside."""
        settings, first = self._settings, container.yaw
        # A drum's plate may have been glimpsed through a gap. Its other side serves as well.
        sides = (0, math.pi) if container.kind.plate == "side" else (0,)
        for side, aside in itertools.product(sides, _ASIDE):
            container.yaw = math.remainder(first + side, math.tau)
            plate, yaw = container.plate[:2], container.yaw + aside
            out = np.array([math.cos(yaw), math.sin(yaw)])
            wanted = plate + settings.distance * out
            spot = viewpoint(self.driver, wanted, -out, settings.distance - NEAREST)
            if spot is not None and (yield from self.driver.go_to(spot)):
                break
        else:
            container.yaw = first
            return None
        yield from self.driver.face_towards(plate)
        yield from self._lift.bring_detector_to(container.z)
        return (yield from self._look())

    def _visit_all(self) -> Steps[None]:
        visit = self.visit
        while left := [c for c in visit.containers if not c.is_visited]:
            container = min(left, key=lambda c: self._gap(c.ahead(c.kind.depth + 1)[:2]))
            counts = Readings()
            if view := (yield from self._face(container)):
                frame, camera = view
                points, colours = frame.points(camera, 2, _RANGE)
                face = surface(points + self._shift, colours, container)
                jpeg = cv2.imencode(".jpg", frame.colour[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 80])
                self._inventory.save_view(visit, container, bytes(jpeg[1]), face)
                counts = yield from self._count(container)
            container.is_visited, container.seconds = True, float(counts.durations.sum())
            self._inventory.save(visit, [container], counts)

    def _count(self, container: Container) -> Steps[Readings]:
        """Close in, where the neighbours shine least into the detector, and count."""
        driver, settings = self.driver, self._settings
        here = np.array(driver.now.pose[:2])
        nearest = (container.ahead(container.kind.depth + NEAREST) - self._shift)[:2]
        way = np.linspace(here, nearest, round(math.dist(here, nearest) / SPACING) + 1)
        while len(way) > 2 and not driver.is_clear(way[1:]):
            way = way[:-1]
        if len(way) > 2:
            yield from driver.follow(way)
        yield from driver.face_towards((container.centre - self._shift)[:2])
        return (yield from self._stand_and_count(settings.longest_count))

    def _stand_and_count(self, longest: float) -> Steps[Readings]:
        driver, settings = self.driver, self._settings
        since, readings = driver.now.time + _SETTLING, []
        while driver.now.time < since + longest - 1e-6:
            yield Command()
            readings += _usable(driver.now, since)
            if sum(reading.dose for reading in readings) >= settings.precision**-2:
                break
        return self._pooled(readings)

    def _pooled(self, readings: list[Reading]) -> Readings:
        if not (seconds := sum(reading.duration for reading in readings)):
            return Readings()
        pose, shown = self.driver.now.pose.matrix(), sum(r.dose for r in readings) / seconds
        place, axis = apply(pose, readings[0].position), pose[:3, :3] @ readings[0].axis
        pooled = Readings(points=place + self._shift, axes=axis, values=[shown], durations=seconds)
        return self._settings.detector.corrected(pooled)

    def _sought(self, earlier: list[Visit]) -> list[Container]:
        """Return the containers of the last visit that this one has no record of yet."""
        known = [c for visit in earlier for c in visit.containers if c.state != states.MISSING]
        found = {container.id for container in self.visit.containers}
        return [container for container in known if container.id and container.id not in found]

    def _recheck(self, known: Container) -> Steps[None]:
        kind, containers = known.kind, self.visit.containers
        view = yield from self._face(known)
        if known.id in {container.id for container in containers}:
            return
        is_taken = any(
            other.id and math.dist(other.centre, known.centre) < kind.radius
            for other in containers
            if other.state == states.SEEN
        )
        inside = known.ahead(kind.depth - kind.radius)
        is_gone = is_taken or (view is not None and _sees_through(*view, inside, kind.radius))
        state = states.MISSING if is_gone else states.UNSEEN
        pose = known.x, known.y, known.z, known.yaw
        containers.append(
            Container(len(containers), known.id, *pose, state=state, is_visited=True, kind=kind)
        )
        self._inventory.save(self.visit, containers[-1:])

    def _finish(self) -> None:
        visit, counts = self.visit, self._inventory.counts(self.visit)
        seen = [container for container in visit.containers if container.state == states.SEEN]
        centres, detector = np.array([each.centre for each in seen]), self._settings.detector
        if seen and (counts := counts.select(~are_blanks(counts, centres, detector))):
            fit = fit_strengths(counts, centres, ForwardModel(), detector)
            for container, value, deviation in zip(seen, *fit[:2], strict=True):
                if container.seconds:
                    container.strength, container.deviation = float(value), float(deviation)
            if fit.noise > _STRAYING:
                visit.doubts.append(
                    f"the counts stray by {fit.noise:.0%} from the strengths. Containers shield "
                    "each other, or some that were not seen shine, so a strength may be another's"
                )
        if self._lift.has_failed:
            visit.doubts.append(
                "the lift did not go where it was told, so upper tiers may be missing"
            )
        visit.is_finished = True
        self._inventory.save(visit, seen, cloud=self.cloud)


def _usable(observation: Observation, since: float) -> list[Reading]:
    """Return the readings that began after a time, but for any that is saturated or stale."""
    begun = (
        reading for reading in observation.readings if reading.time - reading.duration >= since
    )
    return [reading for reading in begun if not reading.flags & ~(Flag.OUT_OF_DATA | ROUGH)]


def _rises_on(frame: CameraFrame, camera: Floats) -> bool:
    """Tell whether something near reaches up towards the top of the picture."""
    offsets = frame.points(camera, 8, _RANGE)[0] - camera[:3, 3]
    is_near = np.hypot(*offsets[:, :2].T) < _NEAR
    return bool(np.count_nonzero(is_near & (offsets[:, 2] > _ABOVE)) > 10)


def _sees_through(frame: CameraFrame, camera: Floats, point: Floats, radius: float) -> bool:
    """Tell whether the camera sees what lies behind a point and around it. A hole is no proof."""
    offsets = np.stack(np.meshgrid(0, *[np.linspace(-0.5, 0.5, 7) * radius] * 2), -1).reshape(-1, 3)
    points = apply(invert(camera), point) + offsets
    return bool((frame.depth_towards(points) > points[:, 0] + 0.02).mean() > 0.9)
