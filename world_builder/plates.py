"""The released path of `plate_image`."""

from world_builder.recipe.plates import plate_image

__all__ = ["plate_image"]
