"""SDF's pose semantics: `relative_to`, frames, joints, nested scopes and placement frames."""

import math

import numpy as np

from gazebo_radiation.description.sdf.xml_tree import Element, is_true, parse_numbers
from radiation_core.errors import InputError, Place, unknown
from radiation_core.transforms import Floats, from_quaternion, from_xyz_rpy, invert

MAX_CHAIN = 200
FARTHEST = 1e7  # m. UTM coordinates reach this; beyond it, a float is too coarse to trace with.
IDENTITY = np.eye(4)
IDENTITY.flags.writeable = False
_POSE_ATTRIBUTES = ("relative_to", "frame", "degrees", "rotation_format")


def read_pose(pose: Element | None) -> Floats:
    """Return the matrix of a <pose>, in the frame that it is written in."""
    if pose is None:
        return IDENTITY
    for name in pose.attributes:
        if name not in _POSE_ATTRIBUTES and ":" not in name:
            raise unknown(pose.place, "attribute of <pose>", name, _POSE_ATTRIBUTES)
    if pose.children:
        raise InputError(pose.place, "a pose is six numbers in a row: x y z roll pitch yaw")
    if not pose.text:
        return IDENTITY
    matrix = _pose_matrix(pose)
    if np.abs(matrix[:3, 3]).max() > FARTHEST:
        raise InputError(pose.place, f"this <pose> is farther than the limit of {FARTHEST:g} m")
    return matrix


def _pose_matrix(pose: Element) -> Floats:
    form = pose.attributes.get("rotation_format", "euler_rpy")
    if form == "quat_xyzw":
        numbers = parse_numbers(pose.text, 7, "<pose>", pose.place)
        if math.hypot(*numbers[3:]) < 1e-9:
            raise InputError(pose.place, "the quaternion of this <pose> is zero")
        return from_quaternion(numbers[:3], numbers[3:])
    if form != "euler_rpy":
        raise unknown(pose.place, "rotation_format", form, ["euler_rpy", "quat_xyzw"])
    numbers = parse_numbers(pose.text, 6, "<pose>", pose.place)
    degrees = pose.attributes.get("degrees", "false")
    if degrees.strip().lower() not in ("true", "false", "0", "1"):
        raise InputError(pose.place, f"degrees must be true or false, not {degrees!r}")
    in_degrees = is_true(degrees)
    return from_xyz_rpy(
        *numbers[:3], *(map(math.radians, numbers[3:]) if in_degrees else numbers[3:])
    )


def relative_to(element: Element) -> str:
    """Name the frame that an element's pose is written in. Before SDF 1.7 that was `frame`."""
    pose = element.find("pose")
    if pose is None:
        return ""
    return pose.attributes.get("relative_to") or pose.attributes.get("frame", "")


class Scope:
    """The named frames of one model, or of the world."""

    def __init__(self, element: Element) -> None:
        self.element = element
        self._own_name = "world" if element.tag == "world" else "__model__"
        self._members: dict[str, Element] = {}
        self._poses: dict[str, Floats] = {self._own_name: IDENTITY}
        self._nested: dict[str, Scope] = {}
        self._chain: list[str] = []
        # Before SDF 1.7 a joint could share a link's name. The link is the frame then.
        for member in element.find_all("link", "model", "frame", "joint"):
            first = self._members.setdefault(member.name, member)
            if first is not member and first.tag == member.tag:
                raise InputError(
                    member.place, f"the name {member.name!r} is used twice: see {first.place}"
                )
            if member.tag == "link":
                self._members[member.name] = member

    def nested(self, name: str) -> "Scope":
        if name not in self._nested:
            self._nested[name] = Scope(self._members[name])
        return self._nested[name]

    def pose(self, name: str, place: Place) -> Floats:
        """Return a named frame's pose in this scope's own frame."""
        if name not in self._poses:
            if name in self._chain:
                cycle = " -> ".join([*self._chain[self._chain.index(name) :], name])
                raise InputError(place, f"these frames are relative to each other: {cycle}")
            if len(self._chain) > MAX_CHAIN:
                raise InputError(
                    place, f"a chain of frames is longer than the limit of {MAX_CHAIN}"
                )
            self._chain.append(name)
            try:
                self._poses[name] = self._resolve(name, place)
            finally:
                self._chain.pop()
        return self._poses[name]

    def pose_of(self, element: Element, default_frame: str) -> Floats:
        """Return the pose of something that is no frame itself, such as a collision."""
        pose = element.find("pose")
        frame = relative_to(element) or default_frame or self._own_name
        return self.pose(frame, (pose or element).place) @ read_pose(pose)

    def body(self, name: str) -> str:
        """Name the link or model that a frame moves with. Empty means this scope itself."""
        for _ in range(MAX_CHAIN):
            member = self._members.get(name)
            if member is None:
                model, inner = self._split(name)
                return "::".join(filter(None, [model, model and self.nested(model).body(inner)]))
            if member.tag in ("link", "model"):
                return name
            name = _attached_to(member)
        raise InputError(self._members[name].place, f"the frame {name!r} is attached to itself")

    def _split(self, name: str) -> tuple[str, str]:
        model, _, inner = name.partition("::")
        member = self._members.get(model)
        return (model, inner) if member is not None and member.tag == "model" else ("", name)

    def _resolve(self, name: str, place: Place) -> Floats:
        member = self._members.get(name)
        if member is None:
            model, inner = self._split(name)
            if name == "sim_world":
                cause = "unknown frame 'sim_world'. For a Manchester world: gzrad import-legacy"
                raise InputError(place, cause)
            if not model:
                raise unknown(place, "frame", name, [self._own_name, *self._members])
            return self.pose(model, place) @ self.nested(model).pose(inner, place)
        pose = self.pose_of(member, _attached_to(member))
        if member.tag == "model" and (placement := member.attributes.get("placement_frame")):
            return pose @ invert(self.nested(name).pose(placement, member.place))
        return pose


def _attached_to(member: Element) -> str:
    return (
        member.value("child") if member.tag == "joint" else member.attributes.get("attached_to", "")
    )
