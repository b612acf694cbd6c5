"""The values in a builder's YAML file. Sizes are in m unless they say otherwise."""

import re
from collections.abc import Iterable, Sequence

from PIL import ImageColor

from radiation_core.errors import InputError, Place, unknown
from radiation_core.units import ANGLE, LENGTH, parse_number, parse_quantity
from radiation_core.yaml_files import Entry
from world_builder.site.records import TagText

LONGEST = 1e5  # m
Rgb = tuple[int, ...]


class Section:
    """A mapping whose keys are all known, unless `keys` is None. `what` names it in messages."""

    def __init__(self, entry: Entry, what: str, keys: Sequence[str] | None) -> None:
        if not isinstance(entry.value, dict):
            example = f", such as `{keys[0]}: ...`" if keys else ""
            raise InputError(entry.place, f"{what} needs keys with values{example}")
        self.what, self.place, self.entries = what, entry.place, entry.value
        for key, value in self.entries.items():
            if keys is not None and key not in keys:
                raise unknown(value.place, f"setting of {what}:", key, keys)

    def __contains__(self, key: str) -> bool:
        return key in self.entries

    def __getitem__(self, key: str) -> Entry:
        self.require(key)
        return self.entries[key]

    def require(self, *keys: str) -> None:
        for key in keys:
            if key not in self.entries:
                raise InputError(self.place, f"{self.what} needs {key!r}")

    def error(self, key: str, cause: str) -> InputError:
        return InputError(self[key].place, f"{key!r} {cause}")

    def section(self, key: str, keys: Sequence[str] | None) -> "Section":
        """Return a mapping in this one. One that is not given is empty."""
        return Section(self.entries.get(key, Entry({}, self.place)), repr(key), keys)

    def list(self, key: str) -> Sequence[Entry]:
        value = self[key].value if key in self else []
        if not isinstance(value, list):
            raise self.error(key, "needs a list, with `- ` before each entry or in [brackets]")
        return value

    def text(self, key: str, default: str | None = None) -> str:
        if default is not None and key not in self:
            return default
        if not isinstance(value := self[key].value, str) or not value:
            raise self.error(key, "needs one plain value")
        return value

    def count(self, key: str, default: int | None = None) -> int:
        if default is not None and key not in self:
            return default
        return self._whole(key, parse_number(self.text(key), self[key].place))

    def counts(self, key: str, length: int) -> tuple[int, ...]:
        return tuple(self._whole(key, number) for number in self.numbers(key, length))

    def _whole(self, key: str, number: float) -> int:
        if number < 1 or number % 1:
            raise self.error(key, f"needs a whole number, 1 or more, not {number:g}")
        return int(number)

    def length(self, key: str, default: float | None = None, zero: bool = False) -> float:
        if default is not None and key not in self:
            return default
        text, place = self.text(key), self[key].place
        bare = not text[-1].isalpha()
        value = parse_number(text, place) if bare else parse_quantity(text, LENGTH, place)
        if not (0 if zero else 1e-4) <= value <= LONGEST:
            raise self.error(key, f"must be from {'0' if zero else '0.1 mm'} to 100 km, not {text}")
        return value

    def sizes(self, key: str, *lengths: int) -> tuple[float, ...]:
        sizes = self.numbers(key, *lengths)
        if not 1e-4 <= min(sizes) <= max(sizes) <= LONGEST:
            raise self.error(key, "needs numbers from 0.0001 to 100,000")
        return sizes

    def angle(self, key: str) -> float:
        """Return an angle in rad, or 0 if it is not given."""
        text = self.text(key, "0 rad").replace("−", "-")
        size = parse_quantity(
            text.removeprefix("-"), ANGLE, self[key].place if key in self else None
        )
        return -size if text.startswith("-") else size

    def numbers(self, key: str, *lengths: int) -> tuple[float, ...]:
        """Return a list of one of the given lengths. Spaces may part the numbers, as in SDF."""
        words = _words(self[key])
        if len(words) not in lengths:
            wanted = " or ".join(map(str, lengths))
            raise self.error(key, f"needs {wanted} numbers, and has {len(words)}")
        numbers = tuple(parse_number(word, self[key].place) for word in words)
        if max(map(abs, numbers)) > 1e7:
            raise self.error(key, "has a number beyond the limit of 10,000,000")
        return numbers

    def pose(self, key: str = "pose") -> tuple[float, ...]:
        """Return x, y, z, roll, pitch and yaw. The angles may be left out."""
        return (*(self.numbers(key, 3, 6) if key in self else ()), *(0.0,) * 6)[:6]

    def colour(self, key: str, default: tuple[float, ...]) -> tuple[float, ...]:
        """Return a colour to paint with, in shares of 1."""
        if key not in self:
            return default
        return tuple(round(level / 255, 4) for level in (*read_colour(self[key], 4), 255)[:4])

    def material(self, key: str = "material") -> TagText:
        """Return the settings of a <rad:material>, which may be just a name."""
        return _material(self[key], key)

    def texts(self, keys: Iterable[str]) -> TagText:
        """Return those of the keys that are given, for a tag. A list is parted by spaces."""
        values = {key: self[key] for key in keys if key in self}
        return {
            key: entry.value if isinstance(entry.value, str) else " ".join(_words(entry))
            for key, entry in values.items()
        }


def _material(entry: Entry, what: str) -> TagText:
    if isinstance(entry.value, str):
        return {"name": entry.value}
    keys = ("name", "mu", "composition", "density", "priority", "thickness", "filling")
    section = Section(entry, f"the {what}", keys)
    return {
        key: section.material(key) if key == "filling" else section.text(key)
        for key in keys
        if key in section
    }


def _words(entry: Entry) -> list[str]:
    if isinstance(entry.value, str):
        return [word.rstrip(",") for word in entry.value.split()]
    if isinstance(entry.value, list) and all(isinstance(e.value, str) for e in entry.value):
        return [str(element.value) for element in entry.value]
    raise InputError(entry.place, "this needs a plain value, or a list of them")


def read_colour(entry: Entry, most: int = 3) -> Rgb:
    """Read a CSS name, `"#0000ff"` or `[0, 0, 255]`. With `most` at 4, an opacity may follow."""
    place, value = entry.place, entry.value
    if value == "":
        raise InputError(place, 'this needs a colour. Put one that starts with # in quotes: "#00f"')
    if isinstance(value, str) and not re.fullmatch(r"[\d.]+([\s,]+[\d.]+)+", value):
        try:
            levels = ImageColor.getrgb(value if value[0] == "#" else value.replace(" ", ""))
        except ValueError:
            raise _unknown_colour(place, value) from None
    else:
        words = value.replace(",", " ").split() if isinstance(value, str) else _words(entry)
        levels = tuple(int(w) if re.fullmatch(r"[0-9]{1,3}", w) else 256 for w in words)  # type: ignore[assignment]
    if not 3 <= len(levels) <= most or max(levels) > 255:
        raise InputError(place, "a colour needs red, green and blue, as whole numbers up to 255")
    return tuple(levels)


def _unknown_colour(place: Place, word: str) -> InputError:
    cause = unknown(place, "colour", word, ImageColor.colormap).cause
    return InputError(place, f'{cause} Give a CSS name, "#0000ff" or [0, 0, 255].')
