"""The parts of a world. Names are scoped, as `model::link::collision`.

Each part is fixed to a `body`: a link, a model, or the world, whose name is empty. Its `pose` is
in the body's frame.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from gazebo_radiation.geometry.shapes import Shape
from gazebo_radiation.physics.cubature import SourcePoints
from gazebo_radiation.physics.emission import Emission
from gazebo_radiation.physics.quantities import UNITS, MonteCarlo, Response
from gazebo_radiation.physics.schedules import Schedule
from gazebo_radiation.physics.substances import Medium
from radiation_core.detector.model import DetectorModel
from radiation_core.detector.sensitivity import Sensitivity
from radiation_core.errors import Place
from radiation_core.transforms import Floats


@dataclass(frozen=True)
class Material:
    """What fills a solid: a substance, or a coefficient in 1/m. `density` is in g/cm³.

    With a `thickness`, in m, it is only a skin, round a `filling` that is empty if None.
    """

    name: str
    medium: Medium
    density: float | None = None
    priority: float = 0.0
    thickness: float | None = None
    filling: "Material | None" = None

    @property
    def mu(self) -> float | None:
        return self.medium if isinstance(self.medium, float) else None

    def __str__(self) -> str:
        if self.mu is None:
            return f"{self.name} ({self.density:g} g/cm³)"
        return f"{self.name} (mu {self.mu:g} 1/m)" if self.name else f"mu {self.mu:g} 1/m"


@dataclass(frozen=True, eq=False)
class Part:
    name: str
    body: str
    pose: Floats
    place: Place


@dataclass(frozen=True, eq=False)
class Solid(Part):
    """A collision shape, or a visual one that has a material. With none it is transparent.

    `shape` reads a mesh's file when first called, which for a transparent solid may be never.
    A wall has its whole shape, of which its filling, another solid, takes `hollow` m³.
    """

    kind: str
    shape: Callable[[], Shape]
    material: Material | None
    collides: bool = True
    hollow: float = 0.0
    outline: Callable[[], Shape] | None = None  # for floor plans, where `shape` may be no solid

    @property
    def mass(self) -> float | None:
        """In kg, less any filling. None without a density, and for the ground."""
        if not (self.material and self.material.density) or self.kind in ("plane", "heightmap"):
            return None
        return (self.shape().volume - self.hollow) * self.material.density * 1000


@dataclass(frozen=True)
class Extent:
    """Where a source that is no point lies, in its own frame, and how exactly to sum it.

    Attributes:
        shape: The one that it fills, if it is a volume.
    """

    label: str
    cloud: SourcePoints
    tolerance: float
    shape: Shape | None = None


@dataclass(frozen=True, eq=False)
class Source(Part):
    """A source whose rays are traced. With no `self_shielding`, the solid round it is as air."""

    emission: Emission
    extent: Extent | None = None
    self_shielding: bool = True
    schedule: Schedule | None = None

    def describe(self) -> str:
        text = f"{self.emission} over {self.extent.label}" if self.extent else str(self.emission)
        text += f", on {self.schedule}" if self.schedule else ""
        return text if self.self_shielding else f"{text}, not shielded by the solid that holds it"


@dataclass(frozen=True, eq=False)
class ImportedField(Part):
    """A source whose field is looked up. `outside` is `flag`, `zero` or `nearest`."""

    file: str
    lookup: Callable[[Floats], tuple[Floats, np.ndarray]]
    quantity: str
    outside: str
    schedule: Schedule | None = None

    def describe(self) -> str:
        text = f"the field in {self.file}, in {UNITS[self.quantity]}"
        return f"{text}, on {self.schedule}" if self.schedule else text


@dataclass(frozen=True, eq=False)
class View:
    """A question, and from which directions and within what range, in m, sources count for it.

    Attributes:
        averaged: Into a mean of how many places each value goes. A sum over a volume then needs
            its tolerance only on that mean.
    """

    response: Response
    sensitivity: Sensitivity | None = None
    range: float = math.inf
    averaged: int = 1

    def with_transport(self, settings: MonteCarlo | None) -> "View":
        return replace(self, response=replace(self.response, transport=settings))


@dataclass(frozen=True, eq=False)
class Detector(Part):
    """A detector.

    Attributes:
        update_rate: In Hz.
        channels: Its spectrum's number of channels, and their end in keV.
        frame: Where the frame called `frame_id` lies, if that is not the detector's own body.
    """

    topic: str
    frame_id: str
    view: View
    update_rate: float = 1.0
    noise: bool = True
    meter: DetectorModel = field(default_factory=DetectorModel)
    channels: tuple[int, float] | None = None
    frame: Part | None = None

    @property
    def scale(self) -> float:
        """What turns the view's value into the meter's unit."""
        return 1 / (self.meter.calibration or 1.0) if self.view.response.quantity == "cps" else 1.0

    def describe(self) -> str:
        response, counts = self.view.response, self.noise and self.meter.calibration
        is_plain = response.quantity != "cps" or response.particles == ("gamma",)
        return ", ".join(
            [
                f"{self.update_rate:g} Hz",
                f"frame {self.frame_id}",
                f"sensitivity {self.view.sensitivity or 'uniform'}",
                f"range {self.view.range:g} m" if self.view.range < math.inf else "no range limit",
                "Poisson counts" if counts else "no counting noise" if self.noise else "no noise",
                *([] if is_plain else [f"counts {' and '.join(response.particles)}"]),
                *([str(response.efficiency)] if response.efficiency else []),
                *self.meter.describe(),
            ]
        )


@dataclass(frozen=True, eq=False)
class Dosimeter(Detector):
    """An ideal meter of H*(10) or of dose in silicon. Its limits are in its `dose_unit`."""

    rate_alarm: float = math.inf
    dose_alarm: float = math.inf
    fault_dose: float = math.inf

    @property
    def dose_unit(self) -> str:
        return UNITS[self.view.response.quantity].removesuffix("/h")

    def describe(self) -> str:
        limits = {
            f"rate alarm at {self.rate_alarm:g} {self.dose_unit}/h": self.rate_alarm,
            f"dose alarm at {self.dose_alarm:g} {self.dose_unit}": self.dose_alarm,
            f"fault at {self.fault_dose:g} {self.dose_unit}": self.fault_dose,
        }
        given = [text for text, limit in limits.items() if limit < math.inf]
        kind = "dosimeter for silicon" if self.view.response.quantity == "silicon" else "dosimeter"
        return ", ".join([kind, f"{self.update_rate:g} Hz", *given])


@dataclass(eq=False)
class Model:
    """A top-level model with all that it nests, or the parts that stand in the world itself.

    Attributes:
        bodies: Each model's and link's pose in the model that holds it, parents first.
        fault: Why it is not as it was described, if it is not.
    """

    name: str
    bodies: list[Part] = field(default_factory=list)
    solids: list[Solid] = field(default_factory=list)
    sources: list[Source | ImportedField] = field(default_factory=list)
    detectors: list[Detector] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    static: bool = False
    fault: str = ""
