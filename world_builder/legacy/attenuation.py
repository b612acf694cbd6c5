"""Their attenuation table, in which a key is a part of a collision's full name."""

from gazebo_radiation.description.sdf.xml_tree import Element
from radiation_core.errors import Place
from radiation_core.yaml_files import Entry
from world_builder.legacy.notes import Notes, listed
from world_builder.legacy.settings import LegacyEntries, number
from world_builder.recipe.entries import Section

_AIR = "free_space"
_OPAQUE = 1e6  # 1/m: 0.1 mm passes exp(-100)


class AttenuationTable:
    """Gives collisions their materials, and remembers what did not match.

    Attributes:
        air: The coefficient between the solids, in 1/m.
    """

    def __init__(self, table: LegacyEntries, notes: Notes) -> None:
        self._table, self._notes = table, notes
        self._place = Place(str(table.path)) if table.path else None
        given = Section(Entry(dict(table.entries), Place("")), "the table", None)
        self._mu = {key: number(given, key) for key in sorted(table.entries)}
        self._used: set[str] = set()
        self._unmatched: list[str] = []
        key = self._key(_AIR)
        self.air = 0.0 if key is None else self._coefficient(key)

    def material(self, name: str) -> dict[str, str] | None:
        """Return the settings of the material of the collision that has this full name."""
        if (key := self._key(name)) is None:
            self._unmatched.append(name.partition("::")[0])
            return None
        return {"name": key, "mu": f"{self._coefficient(key)!r} 1/m"}

    def tag(self, name: str, collision: Element) -> Element | None:
        settings = self.material(name)
        return collision.make("rad:material", "", None, **settings) if settings else None

    def report(self) -> None:
        """Note the keys and the solids that found no partner."""
        if self._place is None:
            text = "no YAML file with `attenuation_factors` was found, so nothing shields"
            self._notes.add(None, text)
            return
        if unused := [key for key in self._mu if key not in self._used]:
            self._notes.add(self._place, f"these keys match no solid: {listed(unused, 20)}")
        if names := [name for name in self._unmatched if name != "ground_plane"]:
            text = f"these models have solids that match no key, and do not shield: {listed(names)}"
            self._notes.add(self._place, text)

    def _key(self, name: str) -> str | None:
        """Of several keys the last in ASCII order wins, but a negative one always blocks."""
        keys = [key for key in self._mu if key in name]
        self._used.update(keys)
        return max(keys, key=lambda key: (self._mu[key] < 0, key), default=None)

    def _coefficient(self, key: str) -> float:
        if self._mu[key] >= 0:
            return self._mu[key]
        text = f"{key!r} is negative, which blocks all radiation. It is now {_OPAQUE:g} 1/m."
        self._notes.add(self._table.entries[key].place, text)
        return _OPAQUE
