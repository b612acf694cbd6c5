"""The settings of one source, material or detector, from its tag and from the YAML file."""

import datetime
from collections.abc import Sequence

from gazebo_radiation.description.sdf.xml_tree import Element
from radiation_core.errors import InputError, Place, unknown
from radiation_core.units import Kind, parse_date, parse_number, parse_quantity


class TagSettings:
    """Keys and their values. An attribute, a child tag and a YAML key all count alike.

    Attributes:
        skipped: A warning for each key that a wildcard gave, and that does not suit this part.
    """

    def __init__(self, what: str, keys: Sequence[str], place: Place) -> None:
        self.what = what
        self.place = place
        self.skipped: list[str] = []
        self._keys = keys
        self._by_wildcard: dict[str, bool] = {}
        self._entries: dict[str, Element] = {}
        self._updates: dict[str, int] = {}  # in which update each key was last given

    @classmethod
    def of(
        cls, element: Element, what: str, keys: Sequence[str], text_key: str = ""
    ) -> "TagSettings":
        settings = cls(what, keys, element.place)
        settings.update(element, text_key)
        return settings

    def update(self, element: Element, text_key: str = "", wildcard: bool = False) -> None:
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
        seen, number = set(), max(self._updates.values(), default=0) + 1
        for entry in entries:
            key = entry.tag.removeprefix("rad:")
            if key.startswith("xmlns"):
                continue
            if key not in self._keys:
                raise unknown(entry.place, f"{self.what} setting", entry.tag, self._keys)
            if key in seen:
                raise InputError(entry.place, f"{key!r} is given twice")
            seen.add(key)
            self._entries[key], self._updates[key] = entry, number
            self._by_wildcard[key] = wildcard

    def refuse(self, cause: str, *keys: str) -> None:
        """Raise an error if one of the keys is given. A wildcard is for the parts it suits."""
        for key in filter(self.__contains__, keys):
            error = InputError(self[key].place, f"{key!r} {cause}")
            if not self._by_wildcard[key]:
                raise error
            self.skipped.append(
                f"{error}. It is skipped for each {self.what} that it does not suit."
            )
            del self._entries[key]

    def __contains__(self, key: str) -> bool:
        return key in self._entries

    def __getitem__(self, key: str) -> Element:
        if key not in self._entries:
            raise InputError(self.place, f"this {self.what} needs {key!r}")
        return self._entries[key]

    def place_of(self, key: str) -> Place:
        return self._entries[key].place if key in self._entries else self.place

    def one_of(self, *keys: str) -> str:
        """Name the one of several rival keys that is given, or none. A later update wins."""
        given = sorted((key for key in keys if key in self), key=self._updates.__getitem__)
        if len(given) > 1 and self._updates[given[-1]] == self._updates[given[-2]]:
            cause = f"a {self.what} has {given[-2]!r} or {given[-1]!r}, not both"
            raise InputError(self[given[-1]].place, cause)
        return given[-1] if given else ""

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

    def choices(self, key: str, choices: Sequence[str]) -> tuple[str, ...]:
        """Return some of the choices, parted by spaces or commas, or none if the key is absent."""
        words = self.text(key, "").lower().replace(",", " ").split()
        for word in words:
            if word not in choices:
                raise unknown(self[key].place, f"word in {key}", word, choices)
        return tuple(choice for choice in choices if choice in words)

    def date(self, key: str) -> datetime.datetime:
        return parse_date(self.text(key), self[key].place)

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
