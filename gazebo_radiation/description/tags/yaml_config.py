"""The YAML file: sources, materials and detectors by glob pattern on scoped names."""

import fnmatch
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from gazebo_radiation.description.sdf.xml_tree import Element
from radiation_core.errors import InputError, Place, unknown
from radiation_core.yaml_files import Entry, read_yaml

VERSION = 1
_SECTIONS = ("sources", "materials", "detectors", "dosimeters")
_KEYS = ("version", "air", "date", *_SECTIONS)


@dataclass(eq=False)
class PatternRule:
    """One entry: its pattern is the element's tag, and its settings are the element's content."""

    element: Element
    used: bool = False

    def __post_init__(self) -> None:
        self.plain = len(re.sub(r"[*?]|\[.*?\]", "", self.element.tag))  # how specific it is
        self.is_wildcard = self.plain != len(self.element.tag)
        self._match = re.compile(fnmatch.translate(self.element.tag)).match

    def level(self, names: Sequence[str]) -> int | None:
        """Return the index of the first name that matches. Names go from outermost inwards."""
        for index, name in enumerate(names):
            # The world's own name is empty. No wildcard matches it, only the word itself.
            if self._match(name) if name else self.element.tag == "world":
                return index
        return None


@dataclass
class Config:
    path: Path | None = None
    air: Element | None = None
    date: Element | None = None
    sources: list[PatternRule] = field(default_factory=list)
    materials: list[PatternRule] = field(default_factory=list)
    detectors: list[PatternRule] = field(default_factory=list)
    dosimeters: list[PatternRule] = field(default_factory=list)

    def without_wildcards(self) -> "Config":
        exact = {key: [r for r in getattr(self, key) if not r.is_wildcard] for key in _SECTIONS}
        return Config(self.path, self.air, self.date, **exact)

    def under(self, other: "Config") -> "Config":
        """Return these settings, as if another file's stood after them."""
        rules = {key: getattr(self, key) + getattr(other, key) for key in _SECTIONS}
        return Config(other.path, other.air or self.air, other.date or self.date, **rules)

    def unused(self) -> list[str]:
        """Warn of each pattern that has matched nothing so far."""
        return [
            f"{rule.element.place}: the pattern {rule.element.tag!r} matches nothing"
            for rule in (*self.sources, *self.materials, *self.detectors, *self.dosimeters)
            if not rule.used
        ]


def matching(rules: list[PatternRule], names: Sequence[str]) -> list[PatternRule]:
    """Return the rules that apply to a thing, weakest first: outer matches, then vague patterns."""
    levels = [(level, rule) for rule in rules if (level := rule.level(names)) is not None]
    return [rule for _, rule in sorted(levels, key=lambda pair: (pair[0], pair[1].plain))]


def read_config(path: Path | str | None) -> Config:
    if path is None:
        return Config()
    path = Path(path)
    root = _to_element("file", read_yaml(path), path.parent)
    for section in root.children:
        if section.tag not in _KEYS:
            raise unknown(section.place, "key", section.tag, _KEYS)
        if section.text and section.tag in _SECTIONS:
            raise InputError(section.place, f"{section.tag!r} needs entries of `pattern: settings`")
    version = root.find("version")
    if version is None:
        raise InputError(Place(str(path), 1), f"the file needs the line `version: {VERSION}`")
    if version.text != str(VERSION):
        raise InputError(
            version.place, f"this release reads version {VERSION}, not version {version.text!r}"
        )

    rules = {
        key: [PatternRule(entry) for section in root.find_all(key) for entry in section.children]
        for key in _SECTIONS
    }
    return Config(path, root.find("air"), root.find("date"), **rules)


def _to_element(key: str, entry: Entry, folder: Path) -> Element:
    """Give YAML the shape of our tags, so that one reader serves both."""
    element = Element(key, entry.place, folder=folder)
    if key == "pose":
        element.text = _pose_text(entry)
    elif isinstance(entry.value, dict):
        element.children = [_to_element(k, item, folder) for k, item in entry.value.items()]
    else:
        element.text = _to_text(entry)
    return element


def _pose_text(entry: Entry) -> str:
    """A pose is three or six numbers, or a mapping of some of them by name."""
    if not isinstance(entry.value, dict):
        text = _to_text(entry)
        return f"{text} 0 0 0" if len(text.split()) == 3 else text
    names = ["x", "y", "z", "roll", "pitch", "yaw"]
    for name in entry.value.keys() - names:
        raise unknown(entry.value[name].place, "key of a pose", name, names)
    return " ".join(_to_text(entry.value[name]) if name in entry.value else "0" for name in names)


def _to_text(entry: Entry) -> str:
    if isinstance(entry.value, dict):
        raise InputError(entry.place, "expected `key: value` lines here, without the dash")
    return " ".join(map(_to_text, entry.value)) if isinstance(entry.value, list) else entry.value
