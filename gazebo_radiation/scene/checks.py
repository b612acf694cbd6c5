"""Things that are allowed in a world, and are probably not meant."""

from collections import Counter

import numpy as np

from gazebo_radiation.description.records import Material, Source, View
from gazebo_radiation.physics.quantities import Response
from gazebo_radiation.scene.floor_plan import solid_bounds
from gazebo_radiation.scene.scene import Scene
from gazebo_radiation.transport.field import Field
from radiation_core.errors import InputError
from radiation_core.transforms import Floats

_DEEP_SHADOW = 0.01
_FAR_OUTSIDE = 20.0  # m, or the world's own size if that is more
_THIN, _THIN_MU = 0.01, 0.1  # g/cm³ and 1/m: about ten times air's


def transparent_solids(scene: Scene) -> list[str]:
    names = [solid.name for solid in scene.solids if solid.material is None]
    if not names:
        return []
    listed = ", ".join(names[:5]) + (f" and {len(names) - 5} more" if len(names) > 5 else "")
    return [f"solids with no material are transparent, and shield nothing: {listed}"]


def buried_detectors(scene: Scene) -> list[str]:
    detectors, field = scene.detectors, scene.placed_field()
    points = np.array([scene.pose_of(detector)[:3, 3] for detector in detectors]).reshape(-1, 3)
    return [
        f"{detector.place}: the detector {detector.name} is inside {field.solids[index].name}, "
        "which shields it from all sides"
        for detector, index in zip(detectors, field.tracer.solid_at(points), strict=True)
        if index >= 0 and _shields(field.solids[index].material)
    ]


def _shields(material: Material | None) -> bool:
    """Tell a solid or a liquid from air and from an empty filling."""
    if material is None:
        return False
    return material.mu > _THIN_MU if material.mu is not None else (material.density or 0) > _THIN


def stray_sources(scene: Scene) -> list[str]:
    bounds = solid_bounds(scene)
    if bounds is None:
        return []
    allowed = max(_FAR_OUTSIDE, float(np.linalg.norm(bounds[1] - bounds[0])))
    warnings = []
    for source in scene.placed_field().sources:
        position = scene.pose_of(source)[:3, 3]
        distance = np.linalg.norm(position - np.clip(position, *bounds))
        if distance > allowed:
            warnings.append(
                f"{source.place}: the source {source.name} is far outside the world, "
                f"{distance:.0f} m from the box round its solids"
            )
    return warnings


def shared_topics(scene: Scene) -> list[str]:
    counts = Counter(detector.topic for detector in scene.detectors)
    return [
        f"{count} detectors have the topic {topic}. The node puts the model's name before it "
        "for all but the first."
        for topic, count in counts.items()
        if count > 1
    ]


def detector_errors(scene: Scene) -> list[InputError]:
    """Return why detectors cannot count some sources."""
    field, firsts = scene.placed_field(), {d.view.response: d for d in reversed(scene.detectors)}
    return [
        InputError(error.place, f"{error.cause} The detector {detector.name} asks for that.")
        for response, detector in firsts.items()
        for error in field.errors(response)
    ]


def deep_shadows(scene: Scene, points: Floats, doses: Floats) -> list[str]:
    """Warn of H*(10) values so well shielded that scatter round the shield could be the more."""
    if not all(
        isinstance(s, Source) and (s.emission.mixture or s.emission.energy) for s in scene.sources
    ):
        return []
    poses = np.tile(np.eye(4), (len(points), 1, 1))
    poses[:, :3, 3] = points
    bare = Field([], scene.sources, *scene.surroundings, scene.bodies)
    bare.set_strengths(scene.strengths.at(scene.time))
    unshielded, _ = bare.rates(poses, [View(Response("h10"))] * len(poses))
    if not (count := np.count_nonzero(doses < _DEEP_SHADOW * unshielded)):
        return []
    where = "here" if count == len(points) else f"at {100 * count / len(points):.2g}% of the points"
    return [
        f"the dose {where} is under {_DEEP_SHADOW:.0%} of the unshielded dose. Straight rays miss "
        "scatter round a corner or over a wall: if there is an open way, it can give a few percent "
        "of the unshielded dose. `--transport on` includes it."
    ]


def all_warnings(scene: Scene) -> list[str]:
    checks = transparent_solids, buried_detectors, stray_sources, shared_topics
    found = [warning for check in checks for warning in check(scene)]
    return [*scene.warnings, *found, *([] if scene.sources else ["the world has no source"])]
