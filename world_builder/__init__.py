"""Gazebo worlds with materials and sources. A builder makes a `Site`, and one writer stores it."""

from typing import TYPE_CHECKING, Any

from radiation_core.imports import lazy_attribute

if TYPE_CHECKING:
    from world_builder.ageing.changes import read_changes
    from world_builder.cad.build import build_cad
    from world_builder.export.writer import write_world
    from world_builder.plan.build import build_site
    from world_builder.site.file_format import read_site
    from world_builder.site.records import Site
    from world_builder.terrain.build import build_terrain

__all__ = [
    "Site",
    "build_cad",
    "build_site",
    "build_terrain",
    "read_changes",
    "read_site",
    "write_world",
]
_MODULES = {
    "Site": "site",
    "build_cad": "cad.build",
    "build_site": "plan.build",
    "build_terrain": "terrain.build",
    "read_changes": "ageing.changes",
    "read_site": "site.file_format",
    "write_world": "export.writer",
}


def __getattr__(name: str) -> Any:
    return lazy_attribute(__name__, _MODULES, name)
