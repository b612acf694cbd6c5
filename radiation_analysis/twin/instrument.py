"""The instrument of a survey: what it responds to, and how it counts."""

from dataclasses import dataclass, replace

import numpy as np

from gazebo_radiation.description.records import Detector, Part, View
from gazebo_radiation.description.sdf.xml_tree import Element
from gazebo_radiation.description.tags import detectors
from gazebo_radiation.description.tags.presets import PRESETS
from gazebo_radiation.description.tags.settings import TagSettings
from gazebo_radiation.physics.efficiency import Efficiency
from gazebo_radiation.physics.quantities import Response
from gazebo_radiation.scene.scene import Scene
from radiation_core.detector.dead_time import DeadTime
from radiation_core.errors import InputError, Place, unknown
from radiation_core.transforms import Floats

_OPTION = Place("--detector")
_QUANTITIES = {"usv_h": "h10", "ugy_h": "kerma"}
_NATURAL = 0.1  # µSv/h or µGy/h


@dataclass(frozen=True)
class Instrument:
    """A view of the field, for readings in one unit.

    Attributes:
        scale: What turns the view's value into that unit.
        calibration: The cps for each unit, if that is known.
        background: What it shows in a usual place, if that is known.
        turn: Its rotation, for readings that do not say where they looked.
    """

    view: View
    scale: float = 1.0
    calibration: float | None = None
    dead_time: DeadTime = DeadTime()  # noqa: RUF009  It is frozen.
    background: float | None = _NATURAL
    turn: Floats | None = None


def instrument_of(scene: Scene, name: str | None, unit: str) -> Instrument:
    """Return the world's detector of that name, a preset, or an ideal meter of dose."""
    if name is None:
        if unit == "cps":
            known = ", ".join([*(each.name for each in scene.detectors[:5]), *PRESETS])
            cause = f"readings in counts need the instrument's response. Name one of: {known}."
            raise InputError(_OPTION, cause)
        return Instrument(View(Response(_QUANTITIES[unit])))
    detector, turn = _found(scene, name)
    view, meter = detector.view, detector.meter
    efficiency = view.response.efficiency
    if unit == "cps":
        if efficiency is None:
            cause = f"{detector.name} has no efficiency. Give it a <preset> or an <effective_area>."
            raise InputError(_OPTION, cause)
        background = meter.background * (meter.calibration or 1.0)
        return Instrument(view, 1.0, 1.0, meter.dead_time, background or None, turn)
    if not isinstance(efficiency, Efficiency):
        view = replace(view, response=Response(_QUANTITIES[unit]))
        return Instrument(view, 1.0, meter.calibration, meter.dead_time, turn=turn)
    if unit != "usv_h":
        raise InputError(_OPTION, f"{detector.name} does not read in µGy/h. Leave this option out.")
    calibration = meter.calibration if meter.unit == unit else efficiency.calibration()
    if not calibration:
        raise InputError(_OPTION, f"{detector.name} counts nothing at 662 keV, so gives no µSv/h")
    return Instrument(view, 1 / calibration, calibration, meter.dead_time, turn=turn)


def _found(scene: Scene, name: str) -> tuple[Detector, Floats]:
    if any(f"::{each.name}".endswith(f"::{name}") for each in scene.detectors):
        detector = scene.detector(name)
        return detector, scene.pose_of(detector)[:3, :3]
    if name.lower() not in PRESETS:
        names = [*(each.name for each in scene.detectors), *PRESETS]
        raise unknown(_OPTION, "detector or preset", name, names)
    settings = TagSettings.of(Element("", _OPTION, {"preset": name}), "detector", detectors.KEYS)
    part = Part(name, "", np.eye(4), _OPTION)
    return detectors.read_detector(part, settings, scene.config), np.eye(3)
