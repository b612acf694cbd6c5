"""The node `radiation_ageing`: the processes of `gzrad world age`, as services."""

import functools
import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from rclpy.node import Node

from gazebo_radiation.gazebo.client import Client
from radiation_core.errors import InputError, Place
from radiation_core.ros.node import serve, spin
from radiation_core.ros.parameters import declare_settings, present_values
from radiation_core.settings import NOT_NEGATIVE, Settings, setting
from world_builder.ageing.generations import EVERYTHING
from world_builder.ageing.live import LiveWorld
from world_builder.ageing.recipe import for_process, read_recipe

_SERVICES = {
    "dent": "dents",
    "bulge": "bulges",
    "corrode": "corrosion",
    "discolour": "discolouring",
    "attach_sources": "sources",
    **{name: name for name in ("move", "add", "remove", "decay")},
}


@dataclass(frozen=True)
class AgeingNodeSettings(Settings):
    world: str = setting("", "The folder of the world that Gazebo was started on.")
    seed: int = setting(0, "Seed of the random numbers.", NOT_NEGATIVE)
    recipe: str = setting("", "The YAML file, read at each call.", is_changeable=True)
    items: str = setting("", "Patterns, parted by commas, of items to act on.", is_changeable=True)
    snapshot_folder: str = setting("", "Where ~/snapshot writes the world.", is_changeable=True)


class AgeingNode(Node):
    """Age a running world on request. Each answer's message is JSON, or else the error."""

    def __init__(self) -> None:
        super().__init__("radiation_ageing")
        if not (world := declare_settings(self, AgeingNodeSettings).world):
            raise InputError(Place("parameter world"), "give the folder that `gzrad world` made")
        self._client = Client()
        self._world = LiveWorld(Path(world).expanduser(), self._client)
        for text in self._world.warnings:
            self.get_logger().warning(text)
        self._serve("age", functools.partial(self._apply, None))
        for service, process in _SERVICES.items():
            self._serve(service, functools.partial(self._apply, process))
        self._serve("snapshot", self._snapshot)

    def destroy_node(self) -> None:
        self._client.close()
        super().destroy_node()

    def _apply(self, process: str | None, settings: AgeingNodeSettings) -> dict:
        path, place = settings.recipe.strip(), Place("parameter items")
        recipe = read_recipe(Path(path).expanduser() if path else None)
        items = tuple(filter(None, map(str.strip, settings.items.strip().split(","))))
        if process:
            recipe = for_process(recipe, process, items, place)
        elif items:
            recipe = replace(recipe, only=items, place=place)
        changes, warnings = self._world.apply(
            recipe, [process] if process else EVERYTHING, settings.seed
        )
        for text in warnings:
            self.get_logger().warning(text)
        return {"date": self._world.site.date, "changes": changes, "warnings": warnings}

    def _snapshot(self, settings: AgeingNodeSettings) -> dict:
        if not (folder := settings.snapshot_folder.strip()):
            raise InputError(Place("parameter snapshot_folder"), "set it to a new or empty folder")
        return {"world": str(self._world.snapshot(Path(folder).expanduser()))}

    def _serve(self, name: str, act: Callable[[AgeingNodeSettings], dict]) -> None:
        serve(
            self,
            f"~/{name}",
            lambda: json.dumps(act(AgeingNodeSettings.parse(present_values(self)))),
        )


def main() -> None:
    spin(AgeingNode)


if __name__ == "__main__":
    main()
