"""How a skid-steer moves on level ground: sections 3.3 and 3.4 of Cihlář's thesis."""

import json
import math
from dataclasses import dataclass
from pathlib import Path

from radiation_missions.robot.records import Command, Torques

FITTED = Path(__file__).parent / "data/skid_steer.json"  # by benchmarks/skid_steer_fit.py
_SUBSTEP = 0.01  # s
_CRAWL = 0.02  # m/s or rad/s, over which the friction that is fed forward changes its sign


@dataclass(frozen=True)
class SkidSteer:
    """A robot's kinematics and dynamics, in SI units, for a speed v and a rate of turn w.

        mass v' = 2 (left + right) / wheel_radius - rolling_force sgn(v) - drag v
        inertia w' = 2 half_track (right - left) / wheel_radius
                     - skid_torque sat(w / (creep |v|)) - turn_drag w

    With `creep` at zero, sat is a sign, and this is the thesis's Coulomb and viscous model.

    Attributes:
        most_torque: That of one wheel's motor.
        rolling_radius, turning_half_track: What `wheel_radius` and `half_track` amount to in the
            kinematics, once the wheels slip.
        mass, inertia: Those that the motors feel, the wheels' spin included.
        creep: The curvature, in 1/m, up to which the tyres yield sideways and do not skid.
    """

    wheel_radius: float
    half_track: float
    most_torque: float
    rolling_radius: float
    turning_half_track: float
    mass: float
    rolling_force: float
    drag: float
    inertia: float
    skid_torque: float
    turn_drag: float
    creep: float

    @classmethod
    def fitted(cls) -> "SkidSteer":
        """Return the model of worlds/robots/skid_steer.urdf.xacro, as fitted to Gazebo."""
        return cls(**json.loads(FITTED.read_text(encoding="utf-8")))

    def velocity(self, left: float, right: float) -> Command:
        """Return the motion that the wheels' rates, in rad/s, give: equation 3.9."""
        radius = self.rolling_radius / 2
        return Command(radius * (left + right), radius * (right - left) / self.turning_half_track)

    def side_speeds(self, velocity: Command) -> tuple[float, float]:
        """Return the speeds of the left and the right wheels' rims, in m/s: equation 3.8."""
        apart = self.turning_half_track * velocity.turn
        return velocity.speed - apart, velocity.speed + apart

    def torques(self, force: float, moment: float) -> Torques:
        """Return the torques that push with `force`, in N, and turn with `moment`, in N m."""
        both, apart = force * self.wheel_radius / 4, moment * self.wheel_radius / 4
        return Torques(both - apart / self.half_track, both + apart / self.half_track)

    def holding(self, velocity: Command) -> Torques:
        """Return the torques that keep up a velocity."""
        speed, turn = velocity
        rolling = _saturated(speed / _CRAWL)
        skidding = _saturated(turn / max(self.creep * abs(speed), _CRAWL))
        return self.torques(
            self.rolling_force * rolling + self.drag * speed,
            self.skid_torque * skidding + self.turn_drag * turn,
        )

    def advance(self, velocity: Command, torques: Torques, duration: float) -> Command:
        """Return the velocity after `duration`, in s. The steps are implicit, so friction holds."""
        left, right = (self.most_torque * _saturated(each / self.most_torque) for each in torques)
        force = 2 * (left + right) / self.wheel_radius
        moment = 2 * (right - left) * self.half_track / self.wheel_radius
        count = max(math.ceil(duration / _SUBSTEP - 1e-9), 1)
        step, (speed, turn) = duration / count, velocity
        mass, inertia = self.mass + step * self.drag, self.inertia + step * self.turn_drag
        for _ in range(count):
            free = (self.mass * speed + step * force) / mass
            speed = _rubbed(free, step * self.rolling_force / mass, 0.0)
            free = (self.inertia * turn + step * moment) / inertia
            turn = _rubbed(free, step * self.skid_torque / inertia, self.creep * abs(speed))
        return Command(speed, turn)


def _saturated(value: float) -> float:
    return min(max(value, -1.0), 1.0)


def _rubbed(free: float, loss: float, width: float) -> float:
    """Solve x = free - loss sat(x / width)."""
    if abs(free) >= width + loss:
        return free - math.copysign(loss, free)
    return free * width / (width + loss)
