"""A site: what every builder makes, and what ageing reads back and changes.

Lengths are in m and angles in rad. A pose is x, y, z, roll, pitch and yaw, as in SDF. Names are
any text, and unique among their siblings. A file is named by its key in `Site.files`.
"""

from dataclasses import dataclass, field
from typing import TypeAlias

from radiation_core.grid import Grid

Pose: TypeAlias = tuple[float, ...]
Colour: TypeAlias = tuple[float, ...]  # red, green, blue and opacity, each from 0 to 1
TagText: TypeAlias = dict[str, "str | TagText"]  # of a <rad:...> tag, as text with units

ORIGIN: Pose = (0.0,) * 6
GREY: Colour = (0.7, 0.7, 0.68, 1.0)


@dataclass(frozen=True)
class BoxGeometry:
    size: tuple[float, ...]


@dataclass(frozen=True)
class CylinderGeometry:
    """Centred on its pose, along z."""

    radius: float
    length: float


@dataclass(frozen=True)
class SphereGeometry:
    radius: float


@dataclass(frozen=True)
class PlaneGeometry:
    """All that lies below its xy plane. It is drawn as a rectangle of `size`."""

    size: tuple[float, ...]


@dataclass(frozen=True)
class MeshGeometry:
    """A mesh file in any format that Gazebo reads. `meshes.to_obj` makes one."""

    file: str
    scale: tuple[float, ...] = (1.0, 1.0, 1.0)


SiteGeometry: TypeAlias = (
    BoxGeometry | CylinderGeometry | SphereGeometry | PlaneGeometry | MeshGeometry
)


@dataclass(frozen=True)
class SiteSolid:
    """A shape, posed in its item's frame.

    To give the physics engine a light shape, use two: the true one with its material and
    `collides=False`, and the light one with no material and `visible=False`.

    Attributes:
        material: The settings of its <rad:material>. With none it shields nothing.
        colour: With none, a mesh keeps the look that its file gives it.
        texture: An image, laid on by a mesh's UVs and multiplied by the colour.
    """

    name: str
    shape: SiteGeometry
    pose: Pose = ORIGIN
    material: TagText | None = None
    colour: Colour | None = GREY
    texture: str | None = None
    collides: bool = True
    visible: bool = True


@dataclass(frozen=True)
class SiteSource:
    """A source, posed in its item's frame or in the world.

    Attributes:
        settings: Those of its <rad:source>, but for the name and pose. A `volume` or `surface`
            names a solid of its item, and then the pose is not used.
    """

    name: str
    settings: TagText
    pose: Pose = ORIGIN


@dataclass(frozen=True)
class Item:
    """A thing that stands still in the world: a wall, a drum, a tree.

    Attributes:
        id: What makes it a container, with a row in the inventory.
        model: A user's SDF model, placed at the item's pose, from `own_models.Importer`.
        material: For those shapes of `model` that have none of their own.
        separate: Whether it is a Gazebo model of its own, which can be moved or removed alone.
            An item with a `model` always is. The others are merged, since many models are slow.
        mapped: Whether it is drawn into the Nav2 map. The ground is not, nor what is in the
            map's base already.
    """

    name: str
    kind: str
    pose: Pose = ORIGIN
    solids: tuple[SiteSolid, ...] = ()
    sources: tuple[SiteSource, ...] = ()
    id: str | None = None
    contents: str = ""
    model: str | None = None
    material: TagText | None = None
    separate: bool = False
    mapped: bool = True


@dataclass(frozen=True)
class MapLayout:
    """The Nav2 map. A cell is occupied if an item stands in it between the two `heights`.

    Attributes:
        base: An image of the grid, from `occupancy.to_png`, on which the items are drawn.
    """

    grid: Grid
    heights: tuple[float, ...] = (0.02, 0.5)
    base: str | None = None


@dataclass(frozen=True)
class GeographicOrigin:
    """Where the origin lies on WGS 84, in degrees and m. The world's x is east and y is north."""

    latitude: float
    longitude: float
    elevation: float = 0.0


@dataclass(frozen=True)
class Site:
    """A whole world.

    Attributes:
        sources: Those that belong to no item.
        files: Meshes, textures and models, by relative path, such as `meshes/wall.obj`.
        date: The day to which sources have decayed, as `2030-01-31`.
        start: Where a robot starts: x, y and yaw.
        goal: Where it is to go: x and y.
    """

    name: str
    map: MapLayout
    items: tuple[Item, ...] = ()
    sources: tuple[SiteSource, ...] = ()
    files: dict[str, bytes] = field(default_factory=dict, repr=False)
    date: str | None = None
    origin: GeographicOrigin | None = None
    start: tuple[float, ...] | None = None
    goal: tuple[float, ...] | None = None
