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
from radiation_core.units import DOSE, DOSE_RATE

KEYS = (
    "name",
    "pose",
    "update_rate",
    "topic",
    "frame_id",
    "rate_alarm",
    "dose_alarm",
    "fault_dose",
)


def read_dosimeter(part: Part, settings: TagSettings) -> Dosimeter:
    path = "/".join(map(topic_word, filter(None, part.name.split("::"))))
    return Dosimeter(
        **vars(part),
        topic=read_topic(settings, f"radiation/{path}"),
        frame_id=read_frame(part, settings),
        view=View(Response("h10")),
        update_rate=read_update_rate(settings),
        noise=False,
        meter=DetectorModel("usv_h", None),
        rate_alarm=settings.positive("rate_alarm", DOSE_RATE, math.inf),
        dose_alarm=settings.positive("dose_alarm", DOSE, math.inf),
        fault_dose=settings.positive("fault_dose", DOSE, math.inf),
    )
