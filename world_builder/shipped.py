"""The worlds whose recipes come with the package."""

from radiation_core.errors import Place, unknown
from radiation_core.resources import share_path
from world_builder.cad.build import build_cad
from world_builder.plan.build import build_site
from world_builder.recipe.world_settings import Built
from world_builder.terrain.build import build_terrain

NAMES = ("arena", "drum_store", "plant_room", "outdoor")


def build_shipped(name: str) -> Built:
    if name not in NAMES:
        raise unknown(Place("--world"), "world", name, NAMES)
    recipe = share_path(f"worlds/recipes/{name}.yaml")
    if name == "plant_room":
        return build_cad(recipe.with_suffix(".obj"), recipe)
    build = build_terrain if name == "outdoor" else build_site
    return build(recipe.with_suffix(".png"), recipe)
