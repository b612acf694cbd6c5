"""From a <model> element, with its includes expanded, to its carriers and radiation parts."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from gazebo_radiation.geometry.shapes import Shape
from gazebo_radiation.scene import detectors, dosimeters, sources
from gazebo_radiation.scene.config import Config, Rule, matching
from gazebo_radiation.scene.elements import Element
from gazebo_radiation.scene.frames import IDENTITY, Scope
from gazebo_radiation.scene.geometries import Geometry, read_geometry
from gazebo_radiation.scene.layers import layers
from gazebo_radiation.scene.materials import read_material
from gazebo_radiation.scene.parts import Material, Model, Part, Solid
from gazebo_radiation.scene.settings import Settings
from gazebo_radiation.scene.spelling import is_detector
from gazebo_radiation.scene.urdf import LUMP
from gazebo_radiation.scene.uris import Finder
from radiation_core.errors import InputError, Place
from radiation_core.transforms import Floats, invert

_MERGED_LINK = re.compile(rf".*{LUMP}(.+)_(?:collision|visual)(?:_\d+)?")


@dataclass(frozen=True)
class _Site:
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
        carrier = self.scope.carrier(self.frame)
        pose = self.scope.pose_of(holder, self.frame)
        if carrier:
            pose = invert(self.scope.pose(carrier, place)) @ pose
        model = self.names[-2] if self.frame else self.names[-1]
        return Part(_scoped(self.names[-1], name), _scoped(model, carrier), pose, place)


@dataclass
class _Draft:
    """A source or detector that the YAML file may yet change."""

    site: _Site
    name: str
    settings: Settings

    def part(self) -> Part:
        holder = self.site.element.make("holder")
        if "pose" in self.settings:
            holder.children.append(self.settings["pose"])
        return self.site.place(self.name, holder, self.settings.place)


def _scoped(*names: str) -> str:
    return "::".join(filter(None, names))


class ModelReader:
    """Reads models, with one YAML file laid over their tags."""

    def __init__(self, config: Config, finder: Finder) -> None:
        self._config = config
        self._finder = finder

    def read(self, element: Element, pose: Floats) -> Model:
        """Read a top-level model, whose pose in the world is given."""
        model = Model(element.name, [Part(element.name, "", pose, element.place)])
        sites = list(self._visit(_Site((element.name,), element, Scope(element), ""), model, None))
        self._add_radiation(model, sites)
        return model

    def read_world(self, world: Element) -> Model:
        """Read what stands in the world itself, which the YAML file calls `world`."""
        model = Model("")
        # A running Gazebo does not say where the world's frames were, so none can be named.
        own = replace(world, children=world.find_all("rad:source"))
        self._add_radiation(model, [_Site(("",), own, Scope(own), "")])
        return model

    def _visit(self, site: _Site, model: Model, material: Element | None) -> Iterator[_Site]:
        """Add a model's carriers and solids, and yield its sites, outermost first."""
        yield site
        own = site.element.find("rad:material")
        material, solids_before = own or material, len(model.solids)
        if site.element.tag == "link":
            for holder in site.element.find_all("collision", "visual"):
                self._add_solid(model, site, holder, holder.find("rad:material") or material)
            if site.element.find("visual") and not site.element.find("collision"):
                own = material
        for member in site.element.find_all("link", "model", "frame"):
            names = (*site.names, _scoped(site.names[-1], member.name))
            pose = site.scope.pose(member.name, member.place)
            if member.tag != "frame":
                model.carriers.append(Part(names[-1], site.names[-1], pose, member.place))
            if member.tag == "model":
                inner = _Site(names, member, site.scope.nested(member.name), "")
            else:
                inner = _Site(names, member, site.scope, member.name)
            yield from self._visit(inner, model, material)
        if own is not None and len(model.solids) == solids_before and read_material(own)[0]:
            model.warnings.append(
                f"{own.place}: this material fills nothing in {site.names[-1]}, which has no "
                'collision shape. To fill its visual shapes, add fill="visual".'
            )

    def _material(self, site: _Site, holder: Element, tag: Element | None) -> Material | None:
        names = [*site.names, _scoped(site.names[-1], holder.attributes.get("name", ""))]
        if merged := _MERGED_LINK.fullmatch(holder.attributes.get("name", "")):
            names.insert(-1, _scoped(site.names[-2], merged[1]))
        rules = matching(self._config.materials, names)
        for rule in rules:
            rule.used = True
        if rules:
            tag = rules[-1].element
        if tag is None:
            return None
        material, fill = read_material(tag)
        return material if fill == holder.tag or tag in holder.children else None

    def _add_solid(self, model: Model, site: _Site, holder: Element, tag: Element | None) -> None:
        material = self._material(site, holder, tag)
        if material is None and holder.tag == "visual":
            return
        part = site.place(holder.attributes.get("name", holder.tag), holder, holder.place)
        element = holder.find("geometry") or holder.make("geometry")
        kind = element.children[0].tag if element.children else "empty"
        collides = holder.tag == "collision"
        try:
            geometry = read_geometry(
                element, self._finder, model.warnings, bool(material), collides
            )
        except InputError as error:
            if material is not None:
                raise
            model.warnings.append(f"{error} ({part.name} has no material, so no dose changes.)")
            geometry = Geometry(_failing(error), IDENTITY)
        pose = part.pose @ geometry.pose
        solid = Solid(
            part.name, part.carrier, pose, part.place, kind, geometry.shape, material, collides
        )
        model.solids += layers(solid, geometry, model.warnings)

    def _add_radiation(self, model: Model, sites: list[_Site]) -> None:
        tagged = [
            _Draft(
                site,
                tag.attributes.get("name", f"source_{index}" if index else "source"),
                Settings.of(tag, "source", sources.KEYS),
            )
            for site in sites
            for index, tag in enumerate(site.element.find_all("rad:source"))
        ]
        for draft in _lay_over(tagged, self._config.sources, sites, "source", sources.KEYS):
            model.sources.append(
                sources.read_source(draft.part(), draft.settings, model, self._finder)
            )
        tagged = [
            _Draft(site, sensor.name, detectors.sensor_settings(sensor))
            for site in sites
            for sensor in filter(is_detector, site.element.find_all("sensor"))
        ]
        for draft in _lay_over(tagged, self._config.detectors, sites, "detector", detectors.KEYS):
            detector = detectors.read_detector(draft.part(), draft.settings, self._config)
            model.detectors.append(detector)
        tagged = [
            _Draft(
                site,
                tag.attributes.get("name", f"dosimeter_{index}" if index else "dosimeter"),
                Settings.of(tag, "dosimeter", dosimeters.KEYS),
            )
            for site in sites
            for index, tag in enumerate(site.element.find_all("rad:dosimeter"))
        ]
        rules = self._config.dosimeters
        for draft in _lay_over(tagged, rules, sites, "dosimeter", dosimeters.KEYS):
            model.detectors.append(dosimeters.read_dosimeter(draft.part(), draft.settings))


def _failing(error: InputError) -> Callable[[], Shape]:
    def shape() -> Shape:
        raise error

    return shape


def _lay_over(
    drafts: list[_Draft], rules: list[Rule], sites: list[_Site], what: str, keys: tuple[str, ...]
) -> list[_Draft]:
    """Apply YAML entries. Each changes what stands under its match, or else puts one there."""

    def names(draft: _Draft) -> list[str]:
        return [*draft.site.names, _scoped(draft.site.names[-1], draft.name)]

    def applies(rule: Rule, draft: _Draft) -> bool:
        return rule.element.value("name", draft.name) == draft.name

    for rule in rules:
        for site in sites:
            if rule.level(site.names) != len(site.names) - 1:
                continue
            under = [draft for draft in drafts if site.names[-1] in draft.site.names]
            if not any(applies(rule, draft) for draft in under) and _adds(rule, what):
                name = rule.element.value("name", what)
                drafts.append(_Draft(site, name, Settings(what, keys, rule.element.place)))
    seen: dict[str, Place] = {}
    for draft in drafts:
        for rule in matching(rules, names(draft)):
            if applies(rule, draft):
                draft.settings.update(rule.element)
                rule.used = True
        name, place = names(draft)[-1], draft.settings.place
        if seen.setdefault(name, place) is not place:
            raise InputError(place, f"the {what} {name!r} is there twice: see {seen[name]}")
    return drafts


def _adds(rule: Rule, what: str) -> bool:
    """A detector is added only by name, so that `"*": {noise: none}` just changes settings."""
    if what == "dosimeter" and rule.plain == len(
        rule.element.tag
    ):  # or by a pattern with no wildcard
        return True
    return what == "source" or rule.element.find("name") is not None
