"""The released paths of the tracking modules, which are in `missions.tracking`."""

import importlib
import sys

__path__: list[str] = []
for _name in ("lqr", "model", "motors", "pilot", "steering", "tracker", "trajectory", "waypoints"):
    _module = importlib.import_module(f"radiation_missions.missions.tracking.{_name}")
    sys.modules[f"{__name__}.{_name}"] = globals()[_name] = _module
