"""From a user's files to a `Replay`. What a bag recorded holds, unless another file is given."""

import dataclasses
from pathlib import Path

import numpy as np

from radiation_analysis.logs.bag import BagOptions
from radiation_analysis.logs.formats import read_log
from radiation_analysis.logs.log import Log
from radiation_analysis.logs.track import ColumnChoices
from radiation_analysis.maps.costs import choose_thresholds
from radiation_analysis.maps.sizing import choose_sizes
from radiation_analysis.replay.parameter_file import read_parameters
from radiation_analysis.replay.recorded_run import MAP, RecordedRun, TimedMap
from radiation_analysis.replay.replaying import Replay
from radiation_core.errors import InputError, Place
from radiation_core.grid import OCCUPIED
from radiation_core.reading import UNITS
from radiation_layer import LayerSettings
from world_builder.export import occupancy
from world_builder.plan.nav2_maps import read_nav2_map


def read_survey(path: Path, choices: ColumnChoices, bag: BagOptions, run: RecordedRun) -> Log:
    """Return, in the order of time, the readings of one topic or of all that the layer took."""
    topics = [bag.topic] if bag.topic or not run.topics else run.topics
    logs = []
    for topic in topics:
        options = dataclasses.replace(bag, topic=topic)
        log = read_log(path, choices.column, choices.unit, options, choices.height_column)
        logs.append(log.replace(detectors=topic) if topic else log)
    log = logs[0]
    if len(logs) > 1:
        log = Log.of((each for own in logs for each in own), log.frame)
        log.warnings = [text for own in logs for text in own.warnings]
    return log.select(np.argsort(log.times, kind="stable"))


def prepared(log: Log, run: RecordedRun, parameters: Path | None, plan: Path | None) -> Replay:
    """Choose the settings, the grid and the walls. Doubts about them join the log's warnings."""
    maps, settings = run.maps, read_parameters(parameters) if parameters else run.settings
    if plan:
        maps = [_read_map(plan)]
    elif maps and maps[-1].frame != log.frame:
        log.warnings.append(f"{MAP} is not used, since it is not in the frame {log.frame!r}")
        maps = []
    # The layer knows no grays, and its estimate is the same under any name of the unit.
    taken = log.replace(points=np.nan_to_num(log.points))
    taken.unit = "cps" if log.unit == "cps" else "usv_h"
    if settings and (unit := settings.thresholds().unit) != taken.unit:
        cause = f"the thresholds are in {UNITS[unit][0]}, and the readings in {log.label}"
        raise InputError(Place(str(parameters or "--unit")), cause)
    if settings is None:
        settings = _usual_settings(taken)
    if not maps:
        sizes = settings.resolution, settings.radius, settings.scale
        return Replay(taken, choose_sizes(log.points, *sizes)[0], settings, [], run.fits)
    grid = maps[-1].grid
    if outside := np.count_nonzero(~grid.contains(log.points[:, :2])):
        cause = f"{outside:,} of the {len(log):,} readings lie outside the map"
        if outside == len(log):
            raise InputError(Place(str(plan or MAP)), f"{cause}. Is it in their frame?")
        log.warnings.append(cause)
    return Replay(taken, grid, settings, [each for each in maps if each.grid == grid], run.fits)


def _usual_settings(log: Log) -> LayerSettings:
    """Return the thresholds and the sizes that `gzrad survey` would choose."""
    grid, radius, scale = choose_sizes(log.points, None, None, None)
    rates = (f"{rate!r} {log.label}" for rate in choose_thresholds(None, None, log)[:2])
    return LayerSettings(next(rates), next(rates), radius, scale, resolution=grid.resolution)


def _read_map(path: Path) -> TimedMap:
    plan = read_nav2_map(path)
    grid, shades = plan.sheet.as_map(plan.occupied, None)
    walls = np.where(shades == occupancy.OCCUPIED, OCCUPIED, 0).astype(np.int8)
    return TimedMap(-np.inf, "", grid, walls)
