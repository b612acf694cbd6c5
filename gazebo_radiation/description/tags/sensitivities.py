"""Reading a detector's sensitivity to direction, and its collimator."""

import importlib
import importlib.util
import itertools
import math
import re
from collections.abc import Sequence
from pathlib import Path

from gazebo_radiation.description.sdf.xml_tree import Element
from gazebo_radiation.description.tags.settings import TagSettings
from radiation_core.detector.sensitivity import (
    Function,
    Gaussian,
    Pinhole,
    Sensitivity,
    Slot,
    Tabulated,
)
from radiation_core.errors import InputError
from radiation_core.units import ANGLE, SHARE

_SENSITIVITY_KEYS = {
    "uniform": [],
    "gaussian": ["fwhm", "sigma", "centre"],
    "table": ["angles", "factors"],
}
_COLLIMATOR_KEYS = {
    "none": [],
    "pinhole": ["half_angle", "leakage"],
    "slot": ["half_width", "half_height", "leakage"],
}
_FUNCTION = re.compile(r"(\w+(?:\.\w+)*):(\w+)")


def read_sensitivity(element: Element, may_run_code: bool) -> Sensitivity | None:
    if match := _FUNCTION.fullmatch(element.text):
        if not may_run_code:
            raise InputError(
                element.place,
                "a world or robot file may not run code. Name the function in the YAML file.",
            )
        return _function(element, match[1], match[2])
    kind, settings = _typed(element, "sensitivity", _SENSITIVITY_KEYS)
    if kind == "gaussian":
        return _gaussian(settings)
    if kind == "table":
        return _table(settings, settings.series("angles", ANGLE), settings.series("factors"))
    return None


def read_collimator(element: Element) -> Sensitivity | None:
    kind, settings = _typed(element, "collimator", _COLLIMATOR_KEYS)
    if (leakage := settings.quantity("leakage", SHARE, 0.0)) > 1:
        raise InputError(settings.place_of("leakage"), "'leakage' is over 100%")

    def angle(key: str, most: int) -> float:
        if (value := settings.positive(key, ANGLE)) > math.radians(most + 0.01):
            raise InputError(settings.place_of(key), f"{key!r} is over {most} deg")
        return value

    if kind == "slot":
        return Slot(angle("half_width", 180), angle("half_height", 90), leakage)
    return Pinhole(angle("half_angle", 180), leakage) if kind == "pinhole" else None


def _typed(element: Element, what: str, keys: dict[str, list[str]]) -> tuple[str, TagSettings]:
    every_key = list(dict.fromkeys(itertools.chain(*keys.values())))
    settings = TagSettings.of(element, what, ["type", *every_key], text_key="type")
    settings.text("type")
    kind = settings.choice("type", list(keys))
    for key in every_key:
        if key in settings and key not in keys[kind]:
            raise InputError(settings[key].place, f"a {kind} {what} takes no {key!r}")
    return kind, settings


def _gaussian(settings: TagSettings) -> Gaussian:
    if ("fwhm" in settings) == ("sigma" in settings):
        raise InputError(settings.place, "a gaussian sensitivity needs either 'fwhm' or 'sigma'")
    if "sigma" in settings:
        sigma = settings.positive("sigma", ANGLE)
    else:
        sigma = settings.positive("fwhm", ANGLE) / math.sqrt(8 * math.log(2))
    return Gaussian(sigma, settings.quantity("centre", ANGLE, 0.0))


def _table(settings: TagSettings, angles: Sequence[float], factors: Sequence[float]) -> Tabulated:
    if len(angles) != len(factors):
        raise InputError(settings.place, f"{len(angles)} angles have {len(factors)} factors")
    rising = all(a < b for a, b in itertools.pairwise(angles))
    if not rising or angles[0] != 0 or abs(angles[-1] - math.pi) > 0.01:
        raise InputError(settings["angles"].place, "the angles must rise from 0 to 180 deg")
    if min(factors) < 0:
        raise InputError(settings["factors"].place, "a factor is negative")
    return Tabulated(tuple(angles), tuple(factors))


def _function(element: Element, module_name: str, name: str) -> Function:
    """Find the module beside the YAML file, or else on Python's path."""
    path = (element.folder or Path()) / f"{module_name}.py"
    try:
        spec = importlib.util.spec_from_file_location(module_name, path) if path.is_file() else None
        if spec and spec.loader:
            module = importlib.util.module_from_spec(spec)
            spec.loader.exec_module(module)
        else:
            module = importlib.import_module(module_name)
        function = getattr(module, name)
    except Exception as error:  # the user's code may raise anything
        cause = f"cannot load {element.text}: {type(error).__name__}: {error}"
        raise InputError(element.place, cause) from error
    return Function(function, element.text, element.place)
