"""Reading a source from its <rad:source> and its YAML entries."""

from gazebo_radiation.scene.parts import Part, Source
from gazebo_radiation.scene.settings import Settings
from radiation_core.units import COUNT_RATE

KEYS = ("name", "pose", "rate_at_1m")


def read_source(part: Part, settings: Settings) -> Source:
    return Source(**vars(part), rate_at_1m=settings.quantity("rate_at_1m", COUNT_RATE))
