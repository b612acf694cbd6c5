"""One inspection of a store, and a second after it has changed."""

import base64
import contextlib
import functools
import tempfile
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from radiation_core.errors import Place
from radiation_core.reading import Flag
from radiation_missions.assay.activities import assayed
from radiation_missions.assay.model import check_manifest
from radiation_missions.missions.inspection.containers import MISSING, Container
from radiation_missions.missions.inspection.custom_finders import load_finder
from radiation_missions.missions.inspection.driving import STEERING
from radiation_missions.missions.inspection.findings import findings
from radiation_missions.missions.inspection.inventory import Inventory, Visit
from radiation_missions.missions.inspection.manifest import Listed, Manifest, read_manifest
from radiation_missions.missions.inspection.mission import Inspection
from radiation_missions.missions.inspection.settings import InspectionSettings
from radiation_missions.missions.search.area import cells_within
from radiation_missions.simulation.backends import check_simulator, simulate_alone
from radiation_missions.simulation.recording import recording
from radiation_missions.simulation.scenario import Scenario
from radiation_missions.simulation.scoring import Run, run_mission
from radiation_missions.trials.entrants import briefing_of, entered
from radiation_missions.trials.inspect import scoring
from radiation_missions.trials.inspect.camera import ModelCamera, WithCamera
from radiation_missions.trials.inspect.scenarios import (
    InspectTrial,
    kinds_of,
    scenario_of,
    settings_for,
    store_of,
)
from radiation_missions.trials.runs import Job, MissionOutcome
from world_builder.site.records import Site

PLACED, AIMED = 0.1, 5.0  # m and degrees, within which a container counts as placed
_POSE = ("x", "y", "z", "yaw")


@dataclass(frozen=True)
class InspectOutcome(MissionOutcome):
    """One run. Its dose is what the collimated detector counted.

    Attributes:
        success: Whether every visit ended with no collision, and read and placed each plate that
            could be seen, once.
        visits: Each visit's scores and findings.
        flags: The first visit's, against the manifest.
        changes: For each kind, how many there were, were found, and were made up.
        manifest: Each ID's strength, or else the fields of its `Listed`.
        inventory: The SQLite file, compressed and in base64.
        assays: For each visit, its warnings, and each container's activity and deviation.
    """

    visits: list[dict[str, Any]]
    flags: dict[str, int]
    changes: dict[str, list[int]]
    manifest: dict[str, Any] | None
    tracks: list[list[list[float]]]
    inventory: str
    assays: list[dict[str, Any]] = field(default_factory=list)

    def with_activities(self, visits: list[Visit]) -> list[Visit]:
        """Give the visits of its inventory the activities that the run found for them."""
        for each, assay in zip(visits, self.assays, strict=False):
            each.doubts = assay["doubts"]
            for container, amounts in zip(each.containers, assay["amounts"], strict=True):
                container.activity, container.activity_deviation = amounts
        return visits

    def listed(self) -> Manifest | None:
        rows = (self.manifest or {}).items()
        return {k: Listed(**v) if isinstance(v, dict) else Listed(v) for k, v in rows} or None

    def database(self) -> bytes:
        return zlib.decompress(base64.b64decode(self.inventory))


def check(trial: InspectTrial, seed: int) -> None:
    """Find what is wrong with the settings, before any run begins."""
    load_finder(trial.finder)
    check_simulator(trial.sim, trial.drift or trial.yaw_drift)
    check_manifest(read_manifest(trial.manifest) if trial.manifest else {})
    if isinstance(trial.world, Path):
        for site in store_of(trial, seed).sites:
            settings_for(site)


def run_inspection(trial: InspectTrial, job: Job) -> InspectOutcome:
    store, runs, scores, flags = store_of(trial, job.seed), [], [], {}
    with tempfile.TemporaryDirectory(prefix="gzrad-inspect-") as scratch:
        path = Path(scratch) / "inventory.db"
        with contextlib.closing(Inventory(path, create=True)) as inventory:
            for number, site in enumerate(store.sites):
                scenario = scenario_of(trial, site, Path(scratch) / str(number))
                runs.append(
                    visit(trial, site, scenario, inventory, _part(job, number), store.manifest)
                )
                in_view = scoring.visible(site, scenario, area_of(trial, scenario))
                visits = assayed(inventory, store.manifest)
                scores.append(scoring.score_visit(visits[-1], site, in_view))
                found = findings(inventory, store.manifest, visits)
                scores[-1]["findings"] = [finding._asdict() for finding in found]
                if store.manifest and not number:
                    flags = scoring.score_flags(site, store.manifest, found)
                if not runs[-1].reached_goal:
                    break
            first = inventory.visits()[0]
        stored = base64.b64encode(zlib.compress(path.read_bytes())).decode()
    finished, collided = runs[-1].reached_goal, any(run.collided for run in runs)
    return InspectOutcome(
        seed=job.seed,
        method=job.method,
        success=finished and not collided and all(map(_is_right, scores)),
        dose=sum(run.dose for run in runs),
        doubtful_dose=sum(run.doubtful_dose for run in runs),
        time=round(sum(run.time for run in runs), 6),
        finished=finished,
        collided=collided,
        visits=scores,
        flags=flags,
        changes=scoring.score_changes(store.sites, first, in_view, found) if runs[1:] else {},
        manifest=store.manifest and {name: _plain(each) for name, each in store.manifest.items()},
        tracks=[run.track[::2].round(2).tolist() for run in runs],
        inventory=stored,
        assays=list(map(_assay_of, visits)),
    )


def _assay_of(done: Visit) -> dict[str, Any]:
    amounts = [[each.activity, each.activity_deviation] for each in done.containers]
    return {"doubts": done.doubts, "amounts": amounts}


def _plain(listed: Listed) -> Any:
    given = {k: v for k, v in vars(listed).items() if v is not None and k != "place"}
    return listed.strength if list(given) == ["strength"] else given


def _part(job: Job, number: int) -> Job:
    """Return the job of one visit. The second has a bag beside the first's."""
    bag = job.bag.with_name(f"{job.bag.name}_later") if job.bag and number else job.bag
    return job._replace(seed=2 * job.seed + number, bag=bag)


def visit(
    trial: InspectTrial,
    site: Site,
    scenario: Scenario,
    inventory: Inventory,
    job: Job,
    manifest: Manifest | None = None,
) -> Run:
    area, settings = area_of(trial, scenario), settings_for(site)
    told = {name: Listed(**kind._asdict()) for name, kind in kinds_of(site).items()}
    told |= {name: each for name, each in (manifest or {}).items() if each.radius}
    model = ModelCamera(scenario, site) if trial.sim == "kinematic" else None
    with (
        simulate_alone(trial.sim, scenario, job.seed) as simulator,
        recording(job.bag, scenario) as recorder,
    ):
        seeing = WithCamera(simulator, scenario, model, job.seed)
        # A collimator often sees nothing but deep shadow. That share of the dose is reported.
        drive = functools.partial(
            run_mission, scenario, simulator=seeing, tolerated=Flag.OUT_OF_DATA, recorder=recorder
        )
        if not job.guest:
            finder = load_finder(trial.finder)
            return drive(Inspection(inventory, settings, scenario.grid, None, area, finder, told))
        limits = STEERING.speed, STEERING.turn_rate
        briefing = briefing_of("inspect", job.seed, scenario, *limits, area=area)
        with entered(job.guest, briefing) as guest:
            run = drive(guest)
            _enter(inventory, settings, guest.answer("containers", _POSE), run.reached_goal)
        return run


def _enter(
    inventory: Inventory,
    settings: InspectionSettings,
    told: Sequence[Mapping[str, Any]],
    is_finished: bool,
) -> None:
    """Store a guest's containers as a visit. Those that it no longer lists are missing."""
    earlier = [each for visit in inventory.visits()[-1:] for each in visit.containers]
    containers = []
    for number, row in enumerate(told):
        name = None if row.get("id") is None else str(row["id"])
        x, y, z, yaw = (float(row[key]) for key in _POSE)
        containers.append(container := Container(number, name, x, y, z, yaw, kind=settings.kind))
        if row.get("strength") is not None:
            container.strength, container.deviation = float(row["strength"]), row.get("deviation")
    names = {None, *(each.id for each in containers)}
    gone = enumerate((each for each in earlier if each.id not in names), len(containers))
    containers += [replace(each, number=number, state=MISSING) for number, each in gone]
    inventory.save(replace(inventory.begin(settings), is_finished=is_finished), containers)


def area_of(trial: InspectTrial, scenario: Scenario) -> np.ndarray:
    if trial.polygon is None:
        return np.ones(scenario.grid.shape, np.bool_)
    return cells_within(scenario.grid, trial.polygon, Place("--area"))


def _is_right(score: dict[str, Any]) -> bool:
    is_placed = (
        max(score["errors"], default=0) <= PLACED and max(score["angles"], default=0) <= AIMED
    )
    is_once = not score["wrong_ids"] and not score["duplicates"]
    return is_placed and is_once and score["recorded"] == score["visible"]
