"""Adding the SceneBroadcaster system to a world that lacks it, as Nav2's headless ones do."""

import logging
import time

from gazebo_radiation.gazebo.client import list_worlds
from gazebo_radiation.gazebo.modules import message
from gazebo_radiation.gazebo.requester import Requester
from gazebo_radiation.gazebo.topics import Subscriber

_LOG = logging.getLogger("gazebo_radiation")
_BROADCASTER = {
    "filename": "gz-sim-scene-broadcaster-system",
    "name": "gz::sim::systems::SceneBroadcaster",
}
_COMMANDS = {"filename": "gz-sim-user-commands-system", "name": "gz::sim::systems::UserCommands"}
_LIGHT = "radiation_sensors_light"
_LIGHT_SDF = f"""<sdf version="1.8"><light type="point" name="{_LIGHT}">
<diffuse>0 0 0 1</diffuse><specular>0 0 0 1</specular></light></sdf>"""
_ENOUGH_STATISTICS = 20  # Gazebo sends 10 a second while its update loop turns.
_TRIES, _PAUSE = 10, 0.5  # s

LINE = '<plugin filename="{filename}" name="{name}"/>'.format(**_BROADCASTER)


class MissingBroadcaster(Subscriber):
    """Watches a world that offers no state, and adds the system once it is surely not loading.

    A broadcaster that the world has makes its offer in the first update. So it is missing if
    updates go by, which the world's statistics show.
    """

    def __init__(self, requester: Requester, world: str) -> None:
        self.world = world
        self._requester = requester
        self._statistics = 0
        self._has_tried = False
        super().__init__()
        self.subscribe_raw(f"/world/{world}/stats", "world_stats.WorldStatistics", self._count)

    def add_when_due(self) -> str:
        """Add the system if it is time to, and say what there is to wait for."""
        if self._has_tried:
            return f"the world {self.world} has no SceneBroadcaster. Add to its <world>: {LINE}"
        if self._statistics >= _ENOUGH_STATISTICS:
            self._has_tried = True
            if self._add():
                _LOG.warning(f"The world {self.world} had no SceneBroadcaster, so one was added.")
        return "waiting for the world to load"

    def _count(self, data: bytes) -> None:
        self._statistics += 1

    def _add(self) -> bool:
        can_spawn = f"/world/{self.world}/create" in self._requester.services()
        plugins = [_BROADCASTER] if can_spawn else [_BROADCASTER, _COMMANDS]
        if not self._ask("entity/system/add", "entity_plugin_v.EntityPlugin_V", plugins=plugins):
            return False
        # The broadcaster offers nothing until it sees a new entity. A dark light changes no sensor.
        for _ in range(_TRIES):
            self._ask("create", "entity_factory.EntityFactory", sdf=_LIGHT_SDF)
            time.sleep(_PAUSE)
            self._ask("remove", "entity.Entity", name=_LIGHT, type="LIGHT")
            time.sleep(_PAUSE)
            if self.world in list_worlds(self._requester):
                return True
        return False

    def _ask(self, service: str, kind: str, **fields: object) -> bool:
        name, request = f"/world/{self.world}/{service}", message(kind)(**fields)
        reply = self._requester.request(name, request, "boolean.Boolean")
        return reply is not None and bool(reply.data)
