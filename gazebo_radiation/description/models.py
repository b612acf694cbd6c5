"""From a <model> element, with its includes expanded, to its bodies and radiation parts."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import takewhile
from operator import eq

from gazebo_radiation.description.records import Detector, Material, Model, Part, Solid
from gazebo_radiation.description.sdf.frames import IDENTITY, Scope
from gazebo_radiation.description.sdf.geometries import Geometry, read_geometry
from gazebo_radiation.description.sdf.tag_checks import is_detector
from gazebo_radiation.description.sdf.urdf import LUMP
from gazebo_radiation.description.sdf.uris import UriResolver
from gazebo_radiation.description.sdf.xml_tree import Element
from gazebo_radiation.description.tags import detectors, dosimeters, sources
from gazebo_radiation.description.tags.materials import read_material
from gazebo_radiation.description.tags.settings import TagSettings
from gazebo_radiation.description.tags.skins import layers
from gazebo_radiation.description.tags.yaml_config import Config, PatternRule, matching
from gazebo_radiation.geometry.shapes import Shape
from radiation_core.errors import InputError, Place
from radiation_core.transforms import Floats, invert

_MERGED_LINK = re.compile(rf".*{LUMP}(.+)_(?:collision|visual)(?:_\d+)?")
_KEYS = {"source": sources.KEYS, "detector": detectors.KEYS, "dosimeter": dosimeters.KEYS}
_MEANT_TO_EMIT = ("activity", "nuclide", "energy")


@dataclass(frozen=True)
class _Anchor:
    """A model, link or frame, on which things can stand.

    Attributes:
        names: Its scoped name, after those of the models round it.
        scope: Where its `relative_to` names are looked up, and `frame` is its name there.
    """

    names: tuple[str, ...]
    element: Element
    scope: Scope
    frame: str

    def place(self, name: str, holder: Element, place: Place) -> Part:
        """Return a part that stands here, at the <pose> in `holder`."""
        body = self.scope.body(self.frame)
        pose = self.scope.pose_of(holder, self.frame)
        if body:
            pose = invert(self.scope.pose(body, place)) @ pose
        model = self.names[-2] if self.frame else self.names[-1]
        return Part(_scoped(self.names[-1], name), _scoped(model, body), pose, place)


@dataclass
class _Draft:
    """A source or detector that the YAML file may yet change."""

    anchor: _Anchor
    name: str
    settings: TagSettings
    is_optional: bool = False  # A source that only wildcards ask for is made if they describe one.

    def part(self) -> Part:
        holder = self.anchor.element.make("holder")
        if "pose" in self.settings:
            holder.children.append(self.settings["pose"])
        return self.anchor.place(self.name, holder, self.settings.place)


def _scoped(*names: str) -> str:
    return "::".join(filter(None, names))


class ModelReader:
    """Reads models, with one YAML file laid over their tags."""

    def __init__(self, config: Config, resolver: UriResolver) -> None:
        self._config = config
        self._resolver = resolver

    def read(self, element: Element, pose: Floats) -> Model:
        """Read a top-level model, whose pose in the world is given."""
        model = Model(element.name, [Part(element.name, "", pose, element.place)])
        anchors = list(
            self._visit(_Anchor((element.name,), element, Scope(element), ""), model, None)
        )
        self._add_radiation(model, anchors)
        return model

    def read_world(self, world: Element) -> Model:
        """Read what stands in the world itself, which the YAML file calls `world`."""
        model = Model("")
        # A running Gazebo does not say where the world's frames were, so none can be named.
        own = replace(world, children=world.find_all("rad:source"))
        self._add_radiation(model, [_Anchor(("",), own, Scope(own), "")])
        return model

    def _visit(self, anchor: _Anchor, model: Model, material: Element | None) -> Iterator[_Anchor]:
        """Add a model's bodies and solids, and yield its anchors, outermost first."""
        yield anchor
        own = anchor.element.find("rad:material")
        material, solids_before = own or material, len(model.solids)
        if anchor.element.tag == "link":
            for holder in anchor.element.find_all("collision", "visual"):
                self._add_solid(model, anchor, holder, holder.find("rad:material") or material)
            if anchor.element.find("visual") and not anchor.element.find("collision"):
                own = material
        for member in anchor.element.find_all("link", "model", "frame"):
            names = (*anchor.names, _scoped(anchor.names[-1], member.name))
            pose = anchor.scope.pose(member.name, member.place)
            if member.tag != "frame":
                model.bodies.append(Part(names[-1], anchor.names[-1], pose, member.place))
            if member.tag == "model":
                inner = _Anchor(names, member, anchor.scope.nested(member.name), "")
            else:
                inner = _Anchor(names, member, anchor.scope, member.name)
            yield from self._visit(inner, model, material)
        if own is not None and len(model.solids) == solids_before and read_material(own)[0]:
            model.warnings.append(
                f"{own.place}: this material fills nothing in {anchor.names[-1]}, which has no "
                'collision shape. To fill its visual shapes, add fill="visual".'
            )

    def _material(self, anchor: _Anchor, holder: Element, tag: Element | None) -> Material | None:
        names = [*anchor.names, _scoped(anchor.names[-1], holder.attributes.get("name", ""))]
        if merged := _MERGED_LINK.fullmatch(holder.attributes.get("name", "")):
            names.insert(-1, _scoped(anchor.names[-2], merged[1]))
        rules = matching(self._config.materials, names)
        for rule in rules:
            rule.used = True
        if rules:
            tag = rules[-1].element
        if tag is None:
            return None
        material, fill = read_material(tag)
        return material if fill == holder.tag or tag in holder.children else None

    def _add_solid(
        self, model: Model, anchor: _Anchor, holder: Element, tag: Element | None
    ) -> None:
        material = self._material(anchor, holder, tag)
        if material is None and holder.tag == "visual":
            return
        part = anchor.place(holder.attributes.get("name", holder.tag), holder, holder.place)
        element = holder.find("geometry") or holder.make("geometry")
        kind = element.children[0].tag if element.children else "empty"
        collides = holder.tag == "collision"
        try:
            geometry = read_geometry(
                element, self._resolver, model.warnings, bool(material), collides
            )
        except InputError as error:
            if material is not None:
                raise
            model.warnings.append(f"{error} ({part.name} has no material, so no dose changes.)")
            geometry = Geometry(_failing(error), IDENTITY)
        pose = part.pose @ geometry.pose
        solid = Solid(
            part.name, part.body, pose, part.place, kind, geometry.shape, material, collides
        )
        model.solids += layers(solid, geometry, model.warnings)

    def _add_radiation(self, model: Model, anchors: list[_Anchor]) -> None:
        config, warnings = self._config, model.warnings
        for draft in _drafts("source", config.sources, anchors, warnings):
            source = sources.read_source(draft.part(), draft.settings, model, self._resolver)
            model.sources.append(source)
        for draft in _drafts("detector", config.detectors, anchors, warnings):
            detector = detectors.read_detector(draft.part(), draft.settings, config)
            model.detectors.append(_with_frame(detector, draft.settings, anchors, warnings))
        for draft in _drafts("dosimeter", config.dosimeters, anchors, warnings):
            dosimeter = dosimeters.read_dosimeter(draft.part(), draft.settings)
            model.detectors.append(_with_frame(dosimeter, draft.settings, anchors, warnings))


def _tagged(anchor: _Anchor, what: str) -> Iterator[_Draft]:
    """Yield the sources, detectors or dosimeters whose tags stand on an anchor."""
    if what == "detector":
        for sensor in filter(is_detector, anchor.element.find_all("sensor")):
            yield _Draft(anchor, sensor.name, detectors.sensor_settings(sensor))
    else:
        for index, tag in enumerate(anchor.element.find_all(f"rad:{what}")):
            name = tag.attributes.get("name", f"{what}_{index}" if index else what)
            yield _Draft(anchor, name, TagSettings.of(tag, what, _KEYS[what]))


def _with_frame(
    detector: Detector, settings: TagSettings, anchors: list[_Anchor], warnings: list[str]
) -> Detector:
    """Find the link or frame that a detector's `frame_id` names, under any prefix."""
    if "frame_id" not in settings or not detector.body or detector.frame_id == "world":
        return detector
    wanted, own = _words(detector.frame_id)[::-1], _words(detector.name)

    def likeness(anchor: _Anchor) -> tuple[int, int]:
        words = _words(anchor.names[-1])
        return _shared(wanted, words[::-1]), _shared(own, words)

    anchor, place = max(anchors, key=likeness), settings.place_of("frame_id")
    if likeness(anchor)[0]:
        return replace(detector, frame=anchor.place("", anchor.element.make("holder"), place))
    # As for Gazebo's own sensors, whose frames are often in the URDF alone.
    warnings.append(
        f"{place}: the model has no link or frame {detector.frame_id!r}, so {detector.name} is "
        "read at that frame's origin, and TF must hold its mount"
    )
    return replace(detector, frame=Part(detector.frame_id, detector.body, detector.pose, place))


def _shared(first: list[str], second: list[str]) -> int:
    """Count the words with which both begin."""
    return sum(takewhile(bool, map(eq, first, second)))


def _words(name: str) -> list[str]:
    return name.replace("::", "/").split("/")


def _failing(error: InputError) -> Callable[[], Shape]:
    def shape() -> Shape:
        raise error

    return shape


def _drafts(
    what: str, rules: list[PatternRule], anchors: list[_Anchor], warnings: list[str]
) -> Iterator[_Draft]:
    """Apply YAML entries to tags. Each changes what stands under its match, or puts one there."""
    drafts = [draft for anchor in anchors for draft in _tagged(anchor, what)]

    def names(draft: _Draft) -> list[str]:
        return [*draft.anchor.names, _scoped(draft.anchor.names[-1], draft.name)]

    def applies(rule: PatternRule, draft: _Draft) -> bool:
        return rule.element.value("name", draft.name) == draft.name

    for rule in rules:
        for anchor in anchors:
            if rule.level(anchor.names) != len(anchor.names) - 1:
                continue
            under = [d for d in drafts if anchor.names[-1] in d.anchor.names and applies(rule, d)]
            if not under and _adds(rule, what):
                settings = TagSettings(what, _KEYS[what], rule.element.place)
                name = rule.element.value("name", what)
                drafts.append(_Draft(anchor, name, settings, is_optional=what == "source"))
    seen: dict[str, Place] = {}
    for draft in drafts:
        applied = [rule for rule in matching(rules, names(draft)) if applies(rule, draft)]
        for rule in applied:
            draft.settings.update(rule.element, wildcard=rule.is_wildcard)
        name, place = names(draft)[-1], draft.settings.place
        is_optional = draft.is_optional and all(rule.is_wildcard for rule in applied)
        if is_optional and (lacking := sources.lacking(draft.settings)):
            if given := next(filter(draft.settings.__contains__, _MEANT_TO_EMIT), None):
                at = draft.settings.place_of(given)
                warnings.append(f"{at}: this makes no new source, since that needs {lacking} too")
            continue
        for rule in applied:
            rule.used = True
        if seen.setdefault(name, place) is not place:
            raise InputError(place, f"the {what} {name!r} is there twice: see {seen[name]}")
        yield draft
        warnings += draft.settings.skipped


def _adds(rule: PatternRule, what: str) -> bool:
    """A detector is added only by name, so that `"*": {noise: none}` just changes settings."""
    is_named = rule.element.find("name") is not None
    return what == "source" or is_named or (what == "dosimeter" and not rule.is_wildcard)
