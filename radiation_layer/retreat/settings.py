"""The retreat's settings. Each is a parameter of its node, under the same name."""

from dataclasses import dataclass

from radiation_core.errors import InputError, Place
from radiation_core.settings import POSITIVE, Settings, setting
from radiation_core.units import DOSE, Kind, parse_any, parse_number
from radiation_layer.settings import overload_level

_COUNTS = Kind("number of counts", "counts", {"counts": 1.0})


@dataclass(frozen=True)
class RetreatSettings(Settings):
    """When a robot turns back, and where to."""

    budget: str = setting(
        "", "The dose to be home within, such as 50 uSv or 20000 counts.", has_unit=True
    )
    home: str = setting("start", "x y, or x y yaw, in m and rad. start: the first pose.")
    return_speed: float = setting(0.2, "The mean speed on the way home, in m/s.", POSITIVE)
    overload_rate: str = setting(
        "auto", "The rate from which a detector may go blind, or none.", has_unit=True
    )
    silence_timeout: float = setting(
        5.0, "The time with no reading that ends a mission, in s.", POSITIVE
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        self.overload()
        self.home_pose()

    def allowance(self) -> tuple[float, str]:
        """Return the budget in counts or µSv, and the unit of the readings that add up to it."""
        place = Place("parameter budget")
        if not self.budget:
            raise InputError(place, "it is required. Give one such as '50 uSv' or '20000 counts'.")
        dose, kind = parse_any(self.budget, [DOSE, _COUNTS], place)
        if dose == 0:
            raise InputError(place, f"{self.budget!r} is not above zero")
        return dose, "usv_h" if kind is DOSE else "cps"

    def overload(self) -> float:
        """Return `overload_rate` in the readings' unit. `none` is infinite."""
        return overload_level(self.overload_rate, self.allowance()[1], "budget's")

    def home_pose(self) -> tuple[float, float, float] | None:
        """Return x, y and yaw, or None if home is where the robot starts."""
        if self.home == "start":
            return None
        place, words = Place("parameter home"), self.home.replace(", ", " ").split()
        if len(words) not in (2, 3):
            raise InputError(place, f"{self.home!r} is not 'start', 'X Y' or 'X Y YAW'")
        x, y, yaw = (parse_number(word, place) for word in [*words, "0"][:3])
        return x, y, yaw
