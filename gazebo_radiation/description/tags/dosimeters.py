"""Reading <rad:dosimeter> and its YAML entries."""

import math

from gazebo_radiation.description.records import Dosimeter, Part, View
from gazebo_radiation.description.tags.detectors import (
    read_frame,
    read_topic,
    read_update_rate,
    topic_word,
)
from gazebo_radiation.description.tags.settings import TagSettings
from gazebo_radiation.physics.quantities import Response
from radiation_core.detector.model import DetectorModel
from radiation_core.units import ABSORBED_DOSE, ABSORBED_DOSE_RATE, DOSE, DOSE_RATE

KEYS = (
    "name",
    "pose",
    "update_rate",
    "topic",
    "frame_id",
    "quantity",
    "rate_alarm",
    "dose_alarm",
    "fault_dose",
)
# For each quantity: the field of its readings, and the kinds of its rate and its sum.
_QUANTITIES = {
    "h10": ("usv_h", DOSE_RATE, DOSE),
    "silicon": ("ugy_h", ABSORBED_DOSE_RATE, ABSORBED_DOSE),
}


def read_dosimeter(part: Part, settings: TagSettings) -> Dosimeter:
    path = "/".join(map(topic_word, filter(None, part.name.split("::"))))
    quantity = settings.choice("quantity", list(_QUANTITIES))
    unit, rate, dose = _QUANTITIES[quantity]
    return Dosimeter(
        **vars(part),
        topic=read_topic(settings, f"radiation/{path}"),
        frame_id=read_frame(part, settings),
        view=View(Response(quantity)),
        update_rate=read_update_rate(settings),
        noise=False,
        meter=DetectorModel(unit, None),
        rate_alarm=settings.positive("rate_alarm", rate, math.inf),
        dose_alarm=settings.positive("dose_alarm", dose, math.inf),
        fault_dose=settings.positive("fault_dose", dose, math.inf),
    )
