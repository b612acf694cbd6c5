"""What an item has suffered, and ageing.json, which keeps that for the next generation."""

import json
from dataclasses import dataclass, field
from typing import Any

from radiation_core.errors import InputError, Place
from world_builder.site.file_format import plain_fields, read_item
from world_builder.site.records import Item

NAME = "ageing.json"
FORMAT, VERSION = "gazebo_radiation ageing", 1
Point = tuple[float, ...]


@dataclass(frozen=True)
class Bump:
    """A bulge, or a dent if its `height` is negative. A `ring` runs all round a cylinder."""

    centre: Point
    normal: Point
    radius: float
    height: float
    ring: bool = False


@dataclass(frozen=True)
class Rust:
    """Rust that spreads from an `origin`.

    Attributes:
        colours: Of the oldest and of the newest rust, as levels up to 255.
        patches: For each generation, the share of the surface that it took, and its depth now in m.
    """

    origin: Point
    normal: Point
    colours: tuple[tuple[int, ...], ...]
    patches: tuple[Point, ...] = ()

    @property
    def share(self) -> float:
        return min(sum(share for share, _ in self.patches), 1.0)

    def loss(self, wall: float) -> float:
        """Return the mean depth over the whole surface, of a wall of that thickness."""
        return sum(share * min(depth, wall) for share, depth in self.patches)


@dataclass(frozen=True)
class Wear:
    """An item's appearance and shielding follow from this alone. Points are in its surface's frame.

    Attributes:
        new: The item's solids as they were built.
        seed: Of its own noise.
        pattern: Of the noise that it shares with other copies.
        turn: Of that pattern about a cylinder's axis, in rad.
        fade: How far its paint has gone to the colour `stain`, from 0 to 1.
    """

    new: Item
    seed: int
    pattern: int
    turn: float
    roughness: float
    mottle: float
    bumps: tuple[Bump, ...] = ()
    rust: Rust | None = None
    fade: float = 0.0
    stain: tuple[int, ...] = ()
    breached: bool = False


@dataclass
class History:
    """`retired` names the containers that were removed, whose IDs are never given again."""

    generation: int = 0
    retired: list[str] = field(default_factory=list)
    wear: dict[str, Wear] = field(default_factory=dict)


def history_json(history: History) -> bytes:
    document = {"format": FORMAT, "version": VERSION, **vars(history)}
    return json.dumps(document, default=plain_fields, allow_nan=False).encode() + b"\n"


def read_history(content: bytes, place: Place) -> History:
    try:
        data = json.loads(content)
        if (data["format"], data["version"]) != (FORMAT, VERSION):
            cause = f"this is version {data['version']}, and this gazebo_radiation reads {VERSION}"
            raise InputError(place, cause)
        wear = {name: _wear(entry) for name, entry in data["wear"].items()}
        return History(int(data["generation"]), list(data["retired"]), wear)
    except (AttributeError, KeyError, RecursionError, TypeError, ValueError) as error:
        raise InputError(place, f"the file is damaged ({error}). Age the world anew.") from None


def _wear(data: dict[str, Any]) -> Wear:
    parts = {
        "new": read_item(data["new"]),
        "bumps": tuple(Bump(**_frozen(bump)) for bump in data.get("bumps", ())),
        "rust": Rust(**_frozen(data["rust"])) if "rust" in data else None,
    }
    return Wear(**_frozen(data) | parts)


def _frozen(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _frozen(inner) for key, inner in value.items()}
    return tuple(map(_frozen, value)) if isinstance(value, list) else value
