"""The spectrum that a detector records while it stands at one place."""

import datetime
from dataclasses import dataclass

import numpy as np

from gazebo_radiation.description.records import Detector, View
from gazebo_radiation.scene.scene import Scene
from gazebo_radiation.sensing.display import Display
from gazebo_radiation.sensing.spectra import Spectrum, channel_rates, share_out
from radiation_core.transforms import Floats


@dataclass(frozen=True)
class Acquisition:
    """A spectrum, and how it was taken.

    Attributes:
        real_time: For how long it was taken, in s.
        live_time: The part of that in which a pulse would have been counted.
        date: The day to which the sources have decayed, if the world has one.
    """

    spectrum: Spectrum
    title: str
    real_time: float
    live_time: float
    is_saturated: bool
    date: datetime.datetime | None


def acquire(
    scene: Scene,
    detector: Detector,
    view: View,
    point: Floats,
    rate: float,
    seconds: float,
    seed: int | None,
) -> Acquisition:
    """Count at a point where the true rate is `rate` cps. With no seed, give expected counts."""
    pose, meter = scene.pose_of(detector), detector.meter
    pose[:3, 3] = point
    random = None if seed is None else np.random.default_rng(seed)
    _, counts, is_saturated = Display(meter, random).show([rate * detector.scale], [1.0], seconds)
    rates = channel_rates(scene.placed_field(), scene.sources, detector, view, pose, rate)
    gain = meter.calibration or 1.0
    true = rate + meter.background * gain
    shown = float(meter.expected(rate * detector.scale)[0]) * gain
    x, y, z = point
    return Acquisition(
        share_out(detector, rates, counts, random),
        f"{detector.name} at ({x:g}, {y:g}, {z:g}), simulated for {seconds:g} s",
        seconds,
        seconds * min(shown / true, 1.0) if true else seconds,
        is_saturated,
        scene.surroundings.date,
    )
