"""The parts of a world. Names are scoped, as `model::link::collision`.

Each part rides on a `carrier`: a link, a model, or the world, whose name is empty. Its `pose` is
in the carrier's frame.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from gazebo_radiation.geometry.shapes import Shape
from radiation_core.errors import Place
from radiation_core.sensitivity import Sensitivity
from radiation_core.transforms import Floats


@dataclass(frozen=True)
class Material:
    """What fills a solid. `mu` is in 1/m, and `density` in g/cm³.

    With a `thickness`, in m, it is only a skin, round a `filling` that is empty if None.
    """

    name: str
    mu: float
    density: float | None = None
    priority: float = 0.0
    thickness: float | None = None
    filling: "Material | None" = None

    def __str__(self) -> str:
        return f"{self.name} (mu {self.mu:g} 1/m)" if self.name else f"mu {self.mu:g} 1/m"


@dataclass(frozen=True, eq=False)
class Part:
    name: str
    carrier: str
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

    @property
    def mass(self) -> float | None:
        """In kg, less any filling. None without a density, and for the ground."""
        if not (self.material and self.material.density) or self.kind in ("plane", "heightmap"):
            return None
        return (self.shape().volume - self.hollow) * self.material.density * 1000


@dataclass(frozen=True, eq=False)
class Source(Part):
    """A point source. `rate_at_1m` is in cps, unshielded."""

    rate_at_1m: float

    def describe(self) -> str:
        return f"{self.rate_at_1m:g} cps at 1 m"


@dataclass(frozen=True, eq=False)
class ImportedField(Part):
    """A source whose field is looked up. `outside` is `flag`, `zero` or `nearest`."""

    file: str
    lookup: Callable[[Floats], tuple[Floats, np.ndarray]]
    outside: str

    def describe(self) -> str:
        return f"the field in {self.file}"


@dataclass(frozen=True, eq=False)
class Detector(Part):
    """A detector. `update_rate` is in Hz, and sources beyond `range`, in m, are not counted."""

    topic: str
    frame_id: str
    update_rate: float = 1.0
    range: float = math.inf
    noise: bool = True
    sensitivity: Sensitivity | None = None

    def describe(self) -> str:
        return ", ".join(
            [
                f"{self.update_rate:g} Hz",
                f"frame {self.frame_id}",
                f"sensitivity {self.sensitivity or 'uniform'}",
                f"range {self.range:g} m" if self.range < math.inf else "no range limit",
                "Poisson counts" if self.noise else "no noise",
            ]
        )


@dataclass(eq=False)
class Model:
    """A top-level model with all that it nests, or the parts that stand in the world itself.

    Attributes:
        carriers: Each model's and link's pose in the model that holds it, parents first.
    """

    name: str
    carriers: list[Part] = field(default_factory=list)
    solids: list[Solid] = field(default_factory=list)
    sources: list[Source | ImportedField] = field(default_factory=list)
    detectors: list[Detector] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    static: bool = False
