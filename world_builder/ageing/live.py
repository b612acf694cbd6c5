"""Ageing a world while Gazebo runs it. Each model that changes is replaced by a new one."""

import contextlib
import tempfile
import time
from collections.abc import Callable, Collection
from dataclasses import replace
from pathlib import Path

from gazebo_radiation.gazebo.client import Client, State
from gazebo_radiation.gazebo.entities import agrees
from radiation_core.errors import InputError, Place, RunError
from radiation_core.transforms import from_xyz_rpy
from world_builder.ageing import decay, moves
from world_builder.ageing.changes import Change
from world_builder.ageing.generations import Ageing, open_world
from world_builder.ageing.recipe import Recipe
from world_builder.export.writer import write_world
from world_builder.site import file_format
from world_builder.site.folders import write_files
from world_builder.site.poses import from_matrix
from world_builder.site.records import Site
from world_builder.site.sdf import group_items, group_sdf, sdf_name

_MARK = "aged_live"  # a frame in each model that was replaced
_PATIENCE = 120.0  # s


class LiveWorld:
    """A built world that Gazebo has loaded from `world`.

    Gazebo reads new meshes from `folder` whenever it likes, so that is left in place.
    """

    def __init__(self, world: Path, client: Client) -> None:
        self.site, self._origin, self.warnings = open_world(world)
        self.folder: Path | None = None
        self._loaded, self._client = self.site, client
        self._written: set[str] = set()
        self._texts: dict[str, str] = {}
        self._ids: dict[str, int] = {}

    def apply(
        self, recipe: Recipe, processes: Collection[str], seed: int
    ) -> tuple[list[Change], list[str]]:
        """Pass a generation of some processes. Return its changes and warnings."""
        ageing, state = self._catch_up(recipe, seed)
        changes = ageing.advance(processes)
        site = ageing.site()
        texts = self._models(self._backdated(site))
        self.site = site
        self._replace(texts, state)
        return changes, ageing.warnings

    def snapshot(self, folder: Path) -> Path:
        """Write the world as it is now. Models that are not the site's are left out."""
        ageing, _ = self._catch_up(Recipe({}, share=0.0), 0)
        site = self.site
        if ageing.state.changes:
            ageing.advance(())
            site = ageing.site()
        return write_world(site, folder, [self._origin / file_format.NAME]).world

    def _catch_up(self, recipe: Recipe, seed: int) -> tuple[Ageing, State]:
        """Take in the items that someone else has moved or removed in Gazebo."""
        state = self._connect()
        ageing = Ageing(self.site, recipe, seed, self._origin)
        aged, groups = ageing.state, group_items(self.site.items)
        found = {name: entity.id for name, (entity, _) in state.models.items()}
        others = (pose for name, (_, pose) in state.models.items() if name not in groups)
        aged.robots = [pose[:2, 3].tolist() for pose in others if pose is not None]
        first_models = group_items(self._loaded.items).keys()
        returned = (first_models - self._texts.keys()) & found.keys()
        if returned or any(found.get(name, known) != known for name, known in self._ids.items()):
            # A reset has put the first models back, so all are replaced.
            self._texts = dict.fromkeys([*self._texts, *first_models], "")
        for name, (first, *_) in groups.items():
            if not self._texts.get(name) or name != sdf_name(first.name):
                continue
            item = aged.items[first.name]
            if name not in state.models:
                moves.take_away(aged, item)
            elif (pose := state.models[name][1]) is not None and not agrees(
                pose, from_xyz_rpy(*item.pose)
            ):
                moves.put(aged, item, from_matrix(pose))
        return ageing, state

    def _connect(self) -> State:
        if self._texts:
            return self._client.state()
        self._client.world = sdf_name(self.site.name)
        try:
            self._client.wait_for_world(10.0)
        except RunError:
            raise RunError(f"no Gazebo runs the world {self._client.world!r}") from None
        state, groups = self._client.state(), group_items(self.site.items)
        is_aged = any(_MARK in entity.sdf for entity, _ in state.models.values())
        if is_aged or not groups.keys() & state.models.keys():
            cause = "the running world is not this one, or an earlier node has aged it"
            raise InputError(Place(str(self._origin)), f"{cause}. Start Gazebo on this folder.")
        self.folder = Path(tempfile.mkdtemp(prefix="gzrad-ageing-"))
        self._texts = self._models(self.site)
        self._note_ids(state)
        return state

    def _backdated(self, site: Site) -> Site:
        """A running world's date is fixed, so its sources are made older by the time passed."""
        loaded = self._loaded
        passed = decay.days_between(loaded.date, str(site.date)) if loaded.date else 0.0
        if loaded.date:
            is_stuck = bool(passed) and any("nuclide" in s.settings for s in loaded.sources)
        else:
            sources = (s for item in site.items for s in decay.sources_of(item, site.files))
            is_stuck = any(s.settings.get("date", site.date) != site.date for s in sources)
        if is_stuck:
            raise InputError(
                Place(str(self._origin)),
                "sources cannot decay in this running world, which has no date or has sources in "
                "no model. Start Gazebo and this node on the output of "
                "`gzrad world age WORLD --generations 0`.",
            )
        # Sources that stood in no model are items by now, and Gazebo has them already.
        built = {item.name for item in loaded.items}
        site = replace(
            site, items=tuple(i for i in site.items if i.kind != "source" or i.name in built)
        )
        return decay.redated(site, lambda date: decay.later(str(date), -passed))

    def _models(self, site: Site) -> dict[str, str]:
        folder, groups = str(self.folder), group_items(site.items)
        new = {name: data for name, data in site.files.items() if name not in self._written}
        write_files(Path(folder), new)
        self._written |= new.keys()
        return {name: group_sdf(name, items, site.files, folder) for name, items in groups.items()}

    def _replace(self, texts: dict[str, str], state: State) -> None:
        """Swap models while the world is paused, so nothing falls and no reading misses one."""
        client = self._client
        old = {name for name, text in self._texts.items() if texts.get(name) != text}
        new = {n for n in texts if n in old or n not in self._texts or n not in state.models}
        self._texts |= dict.fromkeys(old | new, "")  # If this fails, the next call does it again.
        client.pause()
        try:
            self._until(lambda now: now.paused)
            for name in sorted((old | new) & state.models.keys()):
                client.remove(name)
            self._until(lambda now: not (old | new) & now.models.keys())
            for name in sorted(new):
                head, _, tail = texts[name].rpartition("</model>")
                client.spawn(f'{head}<frame name="{_MARK}"/></model>{tail}', name)
            now = self._until(lambda now: new <= now.models.keys())
            self._texts = texts
            self._note_ids(now)
        finally:
            if not state.paused:
                client.play()

    def _note_ids(self, state: State) -> None:
        self._ids = {n: entity.id for n, (entity, _) in state.models.items() if n in self._texts}

    def _until(self, condition: Callable[[State], bool]) -> State:
        deadline = time.monotonic() + _PATIENCE
        while (asked := time.monotonic()) < deadline:
            with contextlib.suppress(RunError):  # Gazebo is silent while it loads a large model.
                if condition(state := self._client.state()):
                    return state
            time.sleep(min(0.05 + time.monotonic() - asked, 1.0))
        raise RunError(f"Gazebo did not change its models within {_PATIENCE:g} s")
