"""The detectors that a simulated robot's mission hears, and what the layer is told of them."""

import dataclasses
import math
from collections.abc import Sequence

import numpy as np

from gazebo_radiation import Scene
from gazebo_radiation.description.records import Detector, Dosimeter, Source
from radiation_core.reading import Reading
from radiation_core.transforms import Floats, invert
from radiation_missions.robot.briefing import CarriedDetector
from radiation_missions.robot.records import BASE_FRAME

ROBOT_NAME = "robot"
_CAESIUM = np.array([661.7])  # keV, at which data sheets give a counter's sensitivity
_DECIMALS = 9


def heard_detectors(scene: Scene) -> list[Detector]:
    """Return the robot's gamma detectors that read in the unit of its first."""
    own = [
        each
        for each in scene.models[ROBOT_NAME].detectors
        if not isinstance(each, Dosimeter) and "gamma" in each.view.response.particles
    ]
    return [each for each in own if each.meter.unit == own[0].meter.unit]


def robots_detector(scene: Scene) -> Detector:
    """Return the detector at which the robot's dose is scored."""
    return heard_detectors(scene)[0]


def carried(scene: Scene, floor: Floats) -> tuple[CarriedDetector, ...]:
    """Describe the `heard_detectors` of a robot that stands on the floor at the pose `floor`."""
    detectors, found = heard_detectors(scene), []
    # A source that is given in cps gives that to any detector.
    is_told = any(isinstance(s, Source) and s.emission.quantity == "cps" for s in scene.sources)
    areas = [float(each.view.response.per_photon(_CAESIUM)[0]) for each in detectors]
    for detector, area in zip(detectors, areas, strict=True):
        mount = (invert(floor) @ scene.pose_of(detector)).round(_DECIMALS) + 0.0
        (ax, ay, az), (x, y, z) = mount[:3, [0, 3]].T.tolist()
        model = dataclasses.replace(detector.meter, sensitivity=detector.view.sensitivity)
        efficiency = area / areas[0] if model.unit == "cps" and not is_told and areas[0] else 1.0
        period = 1 / detector.update_rate
        found.append(
            CarriedDetector(detector.topic, (x, y, z), (ax, ay, az), period, model, efficiency)
        )
    return tuple(found)


def on_robot(reading: Reading, detector: CarriedDetector, has_lift: bool) -> Reading:
    """Put a reading in the frame of the robot's pose. One from a lift must name that already."""
    if has_lift:
        return reading
    return dataclasses.replace(
        reading, frame=BASE_FRAME, position=detector.position, axis=detector.axis
    )


def responses(detectors: Sequence[CarriedDetector]) -> tuple[str, ...]:
    """Return the layer's parameter `responses`, for those that are no ideal counter."""
    entries = []
    for detector in detectors:
        dead_time, options = detector.model.dead_time, []
        if dead_time.seconds:
            options += [f"dead_time={dead_time.seconds!r}s", f"paralysable={dead_time.paralysable}"]
        if detector.efficiency != 1:
            options.append(f"efficiency={detector.efficiency!r}")
        if options := options + _beam(detector):
            entries.append(" ".join([detector.name, *options]))
    return tuple(entries)


def _beam(detector: CarriedDetector) -> list[str]:
    """Describe a directional detector by where it falls to a half, in the level plane."""
    if detector.model.sensitivity is None:
        return []
    angles = np.linspace(0, math.pi, 721)
    shares = detector.model.sensitivity(
        np.column_stack([np.cos(angles), np.sin(angles), 0 * angles])
    )
    if not (low := np.flatnonzero(shares < shares[0] / 2)).size:
        return []
    leakage = min(max(shares[-1] / shares[0], 1e-3), 1.0)
    return [f"fwhm={math.degrees(2 * angles[low[0]]):g}deg", f"leakage={leakage:g}"]
