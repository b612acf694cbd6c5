"""The settings of one source, material or detector, from its tag and from the YAML file."""

from collections.abc import Iterable, Sequence

from gazebo_radiation.scene.elements import Element
from radiation_core.errors import InputError, Place, unknown
from radiation_core.units import Kind, parse_number, parse_quantity


class Settings:
    """Keys and their values. An attribute, a child tag and a YAML key all count alike."""

    def __init__(self, what: str, keys: Sequence[str], place: Place) -> None:
        self.what = what
        self.place = place
        self._keys = keys
        self._entries: dict[str, Element] = {}

    @classmethod
    def of(cls, element: Element, what: str, keys: Sequence[str], text_key: str = "") -> "Settings":
        settings = cls(what, keys, element.place)
        settings.update(element, text_key)
        return settings

    def update(self, element: Element, text_key: str = "") -> None:
        """Take an element's settings over the present ones. Its own text is that of `text_key`."""
        entries = [element.make(key, text) for key, text in element.attributes.items()]
        entries += element.children
        if element.text and not text_key:
            raise InputError(
                element.place,
                f"{element.text[:40]!r} has no key. A {self.what} takes: {', '.join(self._keys)}.",
            )
        if element.text:
            entries.append(element.make(text_key, element.text))
        seen = set()
        for entry in entries:
            key = entry.tag.removeprefix("rad:")
            if key.startswith("xmlns"):
                continue
            if key not in self._keys:
                raise unknown(entry.place, f"{self.what} setting", entry.tag, self._keys)
            if key in seen:
                raise InputError(entry.place, f"{key!r} is given twice")
            seen.add(key)
            self._entries[key] = entry

    def __contains__(self, key: str) -> bool:
        return key in self._entries

    def __getitem__(self, key: str) -> Element:
        if key not in self._entries:
            raise InputError(self.place, f"this {self.what} needs {key!r}")
        return self._entries[key]

    def place_of(self, key: str) -> Place:
        return self._entries[key].place if key in self._entries else self.place

    def discard(self, keys: Iterable[str]) -> None:
        for key in keys:
            self._entries.pop(key, None)

    def text(self, key: str, default: str | None = None) -> str:
        if default is not None and key not in self:
            return default
        entry = self[key]
        if entry.children or entry.attributes or not entry.text:
            raise InputError(entry.place, f"{key!r} needs one plain value")
        return entry.text

    def choice(self, key: str, choices: Sequence[str]) -> str:
        """Return one of the choices, whose first is the default."""
        text = self.text(key, choices[0])
        if text.lower() not in choices:
            raise unknown(self[key].place, key, text, choices)
        return text.lower()

    def number(self, key: str, default: float | None = None) -> float:
        if default is not None and key not in self:
            return default
        return parse_number(self.text(key), self[key].place)

    def quantity(self, key: str, kind: Kind, default: float | None = None) -> float:
        if default is not None and key not in self:
            return default
        return parse_quantity(self.text(key), kind, self[key].place)

    def positive(self, key: str, kind: Kind, default: float | None = None) -> float:
        value = self.quantity(key, kind, default)
        if value == 0 and key in self:
            raise InputError(self[key].place, f"{key!r} must be more than zero")
        return value

    def series(self, key: str, kind: Kind | None = None) -> tuple[float, ...]:
        """Return numbers parted by spaces. With a kind, one unit follows: `0 90 180 deg`."""
        words, place = self.text(key).split(), self[key].place
        if kind is None:
            return tuple(parse_number(word.rstrip(","), place) for word in words)
        units = [word for word in words if word[0].isalpha() or word[0] in "°%"]
        if len(set(units)) != 1:
            raise InputError(place, f"{key!r} needs numbers and one unit, such as {kind.unit!r}")
        numbers = [word.rstrip(",") for word in words if word not in units]
        return tuple(parse_quantity(f"{number} {units[0]}", kind, place) for number in numbers)
