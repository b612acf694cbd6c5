"""A model of a camera for the kinematic simulator, and the noise of any simulated one."""

import dataclasses
import math

import cv2
import numpy as np

from radiation_core.transforms import Floats, apply, from_xyz_rpy, invert
from radiation_missions.robot.camera import CameraFrame
from radiation_missions.robot.records import Command, Observation, Pose2D, Simulator
from radiation_missions.simulation.scenario import Camera, Scenario
from world_builder.recipe.plates import Plate, plates_of
from world_builder.site.records import Site

_COARSE = 4  # pixels along a block that shares one ray
_SOLID, _FLOOR, _SKY = (185, 180, 150), (120, 120, 120), (205, 215, 230)
_LIGHT = 0.8
_BLUR = 0.6  # pixels
_DEPTH_NOISE = 0.002  # m at 1 m. It grows with the square of the depth.
_COLOUR_NOISE = 2.0  # of 255


class ModelCamera:
    """Traces the collision shapes in flat colours, and draws the plates in perspective."""

    def __init__(self, scenario: Scenario, site: Site) -> None:
        self._camera, self._solids = scenario.camera or Camera(), scenario.solids
        self._plates, self._files = plates_of(site), site.files

    def frame(self, time: float, pose: Pose2D, rise: float = 0.0) -> CameraFrame:
        camera, (width, height) = self._camera, self._camera.size
        focal, mount = width / 2 / math.tan(camera.angle / 2), from_xyz_rpy(*camera.place)
        mount[2, 3] += rise
        colour, depth = np.empty((height, width, 3), np.uint8), np.empty((height, width), "f4")
        frame = CameraFrame(
            time, colour, depth, (focal, focal), (width / 2 - 0.5, height / 2 - 0.5), mount
        )
        at = pose.matrix() @ mount
        for fine, coarse in zip((colour, depth), self._trace(frame, at), strict=True):
            fine[:] = coarse.repeat(_COARSE, axis=0).repeat(_COARSE, axis=1)
        for plate in self._plates:
            self._draw(frame, plate, apply(invert(at), plate.corners))
        return frame._replace(colour=cv2.GaussianBlur(colour, (0, 0), _BLUR))

    def _trace(self, frame: CameraFrame, at: Floats) -> tuple[np.ndarray, Floats]:
        blocks = np.indices(frame.depth[::_COARSE, ::_COARSE].shape)[::-1]
        rays = frame.rays(blocks.reshape(2, -1).T * _COARSE + (_COARSE - 1) / 2) @ at[:3, :3].T
        reach, eye = self._camera.reach, at[:3, 3]
        floor = np.where(rays[:, 2] < -eye[2] / reach, eye[2] / np.abs(rays[:, 2]), np.inf)
        ends = eye + rays * np.minimum(floor, reach)[:, None]
        found = self._solids.crossings(np.tile(eye, (len(rays), 1)), ends, threads=1)
        is_hit, depth = np.diff(found.offsets) > 0, floor.copy()
        depth[is_hit] = found.enter[found.offsets[:-1][is_hit]] / np.linalg.norm(
            rays[is_hit], axis=1
        )
        kinds = np.where(is_hit, 0, np.where(np.isfinite(floor), 1, 2))
        colours = np.array([_SOLID, _FLOOR, _SKY], np.uint8)[kinds]
        return colours.reshape(*blocks.shape[1:], 3), depth.reshape(blocks.shape[1:])

    def _draw(self, frame: CameraFrame, plate: Plate, corners: Floats) -> None:
        normal = np.cross(corners[3] - corners[0], corners[1] - corners[0])
        if not 0.15 < corners[:, 0].min() < self._camera.reach or normal @ corners[0] >= 0:
            return
        pixels = frame.pixels(corners)
        left, top = np.floor(pixels.min(axis=0)).clip(0).astype(int)
        right, bottom = np.minimum(np.ceil(pixels.max(axis=0)) + 1, self._camera.size).astype(int)
        if right <= left or bottom <= top:
            return
        texture = cv2.imdecode(
            np.frombuffer(self._files[plate.texture], np.uint8), cv2.IMREAD_COLOR
        )
        # Each pixel takes in its whole footprint on the plate.
        sides = np.linalg.norm(pixels[[1, 3]] - pixels[0], axis=1)
        wide, high = np.minimum(np.ceil(1.5 * sides), texture.shape[1::-1]).astype(int).tolist()
        texture = cv2.resize(texture, (wide, high), interpolation=cv2.INTER_AREA)
        own = np.array([[0, 0], [wide, 0], [wide, high], [0, high]], np.float32) - 0.5
        warp = cv2.getPerspectiveTransform(own, (pixels - (left, top)).astype(np.float32))
        size, part = (right - left, bottom - top), np.s_[top:bottom, left:right]
        drawn = cv2.warpPerspective(texture, warp, size, borderMode=cv2.BORDER_REPLICATE)
        covers = cv2.warpPerspective(np.ones((high, wide), np.uint8), warp, size) > 0
        rays = frame.rays(np.indices(covers.shape)[::-1].reshape(2, -1).T + np.array([left, top]))
        depth = (normal @ corners[0] / (rays @ normal)).reshape(covers.shape)
        covers &= depth < frame.depth[part] + 0.03
        frame.colour[part][covers], frame.depth[part][covers] = (
            _LIGHT * drawn[covers],
            depth[covers],
        )


class WithCamera:
    """A `Simulator` whose pictures have a sensor's noise. They come from `model`, if any."""

    def __init__(
        self, simulator: Simulator, scenario: Scenario, model: ModelCamera | None, seed: int
    ) -> None:
        self.track, self.truth, self.began = simulator.track, simulator.truth, simulator.began
        self.lift = self._rise = 0.0
        self._simulator, self._camera, self._model = simulator, scenario.camera or Camera(), model
        self._lowest = scenario.detectors[0].position[2]
        self._rng = np.random.default_rng([seed, 6])

    def step(self, command: Command) -> Observation:
        self._simulator.lift = self.lift
        now = self._simulator.step(command)
        for reading in now.readings:  # The camera rides with the detector.
            self._rise = reading.position[2] - self._lowest
        if not self._camera.is_due(now.time):
            return now
        pose, rise = self.track[-1], self._rise

        def look() -> CameraFrame:
            if self._model:
                return self._noisy(self._model.frame(now.time, pose, rise))
            assert now.look
            frame = now.look()
            return self._noisy(frame._replace(mount=from_xyz_rpy(z=rise) @ frame.mount))

        return dataclasses.replace(now, look=look if self._model or now.look else None)

    def _noisy(self, frame: CameraFrame) -> CameraFrame:
        one, other = self._rng.standard_normal((2, *frame.depth.shape), np.float32)
        spread = _DEPTH_NOISE * np.nan_to_num(frame.depth, posinf=0, neginf=0) ** 2
        colour = (frame.colour + _COLOUR_NOISE * other[..., None] + 0.5).clip(0, 255)
        return frame._replace(colour=colour.astype(np.uint8), depth=frame.depth + spread * one)
