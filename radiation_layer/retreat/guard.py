"""Readings and poses in, the order to go home out. The node is a shell over this."""

import math

from radiation_core.reading import UNITS, Flag, Reading
from radiation_core.readings import fault_of
from radiation_layer.retreat.dose_integrator import DoseIntegrator
from radiation_layer.retreat.settings import RetreatSettings
from radiation_layer.retreat.way_back import Point, WayBack

_TURNING = 5.0  # s at the present rate, for stopping and turning round
_REPEAT = 2.0  # s between goals. One that was sent to Nav2's action cannot be heard, only replaced.
_AT_HOME = 0.5  # m, twice Nav2's usual goal tolerance
_PROGRESS = 0.25  # m
_PATIENCE = 30.0  # s without that much progress towards home


class Guard:
    """Orders a retreat, and holds to it until `reset`. `now` is the node's time, in s.

    Attributes:
        budget: In counts or µSv, as are `dose` and `way_back`.
        unit: The readings' unit.
        home: x, y and yaw. None until the first pose, unless the settings give it.
        reason: Why the robot must go home. Empty while it need not.
        overruled: How many other goals have come during this retreat.
    """

    def __init__(self, settings: RetreatSettings) -> None:
        self.budget, self.unit = settings.allowance()
        self.home = settings.home_pose()
        self.reason = ""
        self.overruled = 0
        self._settings, self._overload = settings, settings.overload()
        self._meter = DoseIntegrator()
        self._way: WayBack | None = None
        self._way_dose = 0.0
        self._start: Point | None = None
        self._point: Point | None = None
        self._now: float | None = None
        # Ages in s are summed step by step, so that a clock which goes back holds nothing up.
        self._silence = self._pose_age = self._stalled = 0.0
        self._goal_age = self._nearest = math.inf

    @property
    def dose(self) -> float:
        """The sum of the readings, and the time since the last of them at the latest rate."""
        return self._meter.dose + (self._meter.rate or 0.0) * self._silence

    @property
    def way_back(self) -> float:
        """The dose that is kept in hand for turning round and getting home."""
        return self._way_dose + self._meter.expected * _TURNING

    @property
    def is_home(self) -> bool:
        return self._distance() <= _AT_HOME

    @property
    def is_lost(self) -> bool:
        return self._point is None or self._pose_age > self._settings.silence_timeout

    def add_reading(self, reading: Reading, now: float) -> None:
        """Add a reading to the dose. One that cannot be used counts as silence."""
        if reading.unit != self.unit and reading.unit in UNITS:
            given, wanted = UNITS[reading.unit][0], UNITS[self.unit][1]
            self.refuse(f"it is in {given}, and the budget is in {wanted}")
        elif fault := fault_of(reading, self.unit):
            self.refuse(fault)
        else:
            self._advance(now)
            self._silence = 0.0
            self._meter.add(reading, now)
            if reading.flags & Flag.SATURATED:
                self._lose_count("the detector was saturated")
            elif reading.value >= self._overload:
                level = f"{self._overload:g} {UNITS[self.unit][0]}"
                self._lose_count(f"a reading reached overload_rate, {level}")

    def refuse(self, cause: str) -> None:
        """Note a message that was no usable reading."""
        self._meter.doubts["refused"] = f"a reading was refused: {cause}"

    def add_pose(self, x: float, y: float, yaw: float) -> None:
        self.home = self.home or (x, y, yaw)
        self._start = self._start or (x, y)
        self._point, self._pose_age = (x, y), 0.0
        self._way = self._way or WayBack(self.home[:2], self._settings.return_speed)
        if self._meter.rate is not None:
            self._way_dose = self._way.follow(self._point, self._meter.expected)

    def hear_other_goal(self) -> None:
        """Note that somebody has sent the robot elsewhere. In a retreat, `step` overrules it."""
        if self.reason:
            self.overruled += 1
            self._goal_age = math.inf

    def step(self, now: float) -> bool:
        """Let time pass, and return whether to send `home` as the goal now."""
        self._advance(now)
        if self._silence > (timeout := self._settings.silence_timeout):
            self._lose_count(f"no usable reading came for {timeout:g} s")
        if not self.reason and self.dose + self.way_back >= self.budget:
            self.reason = "the budget is spent, allowing for the way back"
        if not self.reason or self.is_home:
            self._nearest, self._stalled = math.inf, 0.0
        elif self._distance() < self._nearest - _PROGRESS:
            self._nearest, self._stalled = self._distance(), 0.0
        # The first goal goes out even at home, to replace the one that Nav2 has.
        is_due = self._goal_age == math.inf or (self._goal_age >= _REPEAT and not self.is_home)
        if not (self.reason and self.home and is_due):
            return False
        self._goal_age = 0.0
        return True

    def reset(self) -> None:
        """End the retreat and count from zero. Home and the way to it are kept."""
        self._meter.reset()
        self.reason, self.overruled, self._goal_age, self._stalled = "", 0, math.inf, 0.0

    def failures(self) -> list[str]:
        """Say how the budget is not being kept."""
        notes = {
            "the dose is over the budget": self.dose > self.budget,
            "there is no home to go to": self.reason and self.home is None,
            f"no nearer to home in {_PATIENCE:g} s": self._stalled > _PATIENCE,
        }
        return [note for note, holds in notes.items() if holds]

    def doubts(self) -> list[str]:
        """Say why the dose or the way back may be wrong. Those of the dose stay until `reset`."""
        lost = ["the robot has no pose, so the way back is not known"] * self.is_lost
        return [*self._meter.doubts.values(), *lost]

    def _lose_count(self, cause: str) -> None:
        self._meter.doubts["lost"] = f"the dose may be far too low: {cause}"
        self.reason = self.reason or "the dose can no longer be counted"

    def _distance(self) -> float:
        if self._point is None or self.home is None or self.is_lost:
            return math.inf
        return math.dist(self._point, self.home[:2])

    def _advance(self, now: float) -> None:
        # A simulated clock shows zero until it is first heard.
        elapsed, self._now = max(now - (self._now or now), 0.0), now
        self._pose_age += elapsed
        self._goal_age += elapsed
        self._stalled += elapsed
        # A robot that has not set out may wait for its detector to start.
        has_left = self._start and self._point and math.dist(self._start, self._point) > _AT_HOME
        if self._meter.rate is not None:
            self._silence += elapsed
        elif has_left:
            self._lose_count("the robot set out before the first usable reading")
