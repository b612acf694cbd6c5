"""Reading what a detector responds to, and its electronics."""

import functools
import itertools
import math
import re
from dataclasses import replace

from gazebo_radiation.description.sdf.xml_tree import Element
from gazebo_radiation.description.tags.presets import PRESETS, preset_element
from gazebo_radiation.description.tags.settings import TagSettings
from gazebo_radiation.physics.crystals import Crystal
from gazebo_radiation.physics.efficiency import (
    Compensated,
    Curve,
    Efficiency,
    EfficiencyTable,
    Flat,
)
from gazebo_radiation.physics.elements import HIGHEST_ENERGY
from gazebo_radiation.physics.pulses import CALIBRATION_ENERGY, Pulses
from gazebo_radiation.physics.quantities import PARTICLES, Response
from gazebo_radiation.physics.substances import composed
from radiation_core import units
from radiation_core.detector.dead_time import DeadTime
from radiation_core.detector.model import DetectorModel
from radiation_core.errors import InputError, unknown

KEYS = (
    *("preset", "unit", "calibration", "effective_area", "efficiency", "crystal", "resolution"),
    *("threshold", "window", "channels", "full_scale", "particles", "particle_area"),
    *("background", "dead_time", "saturation", "relative_noise", "time_constant"),
)
_UNITS = {"cps": "cps", "uSv/h": "usv_h", "usv_h": "usv_h"}
_CALIBRATION = units.Kind(
    "calibration",
    "cps/(µSv/h)",
    {
        form.format(counts, dose): counts_size / dose_size
        for counts, counts_size in units.COUNT_RATE.spellings.items()
        for dose, dose_size in units.DOSE_RATE.spellings.items()
        for form in ("{}/({})", "{}per{}", "{}/{}")
    }
    | units.COUNT_RATE.spellings,
)
_MOST_CHANNELS = 16384
_shared_crystal = functools.lru_cache(maxsize=64)(Crystal)  # each works out its tables once


class Instrument:
    """A detector's own settings, over those of its preset."""

    def __init__(self, own: TagSettings) -> None:
        self._own = own
        self._preset = TagSettings(own.what, (*KEYS, "sensitivity"), own.place)
        if "preset" in own:
            self._preset.update(preset_element(own.choice("preset", list(PRESETS)), own["preset"]))
        self._efficiency = self._read_efficiency()

    def settings_for(self, *keys: str) -> TagSettings:
        """Return the settings that decide a key, or a group of rival keys."""
        return self._own if any(key in self._own for key in keys) else self._preset

    def response(self) -> Response:
        own = self._own
        if self._unit() != "cps" and self._efficiency is None:
            self._own.refuse(
                "is for a counter. An ideal H*(10) meter counts all", "particles", "particle_area"
            )
            return Response("h10")
        particles = own.choices("particles", PARTICLES) or ("gamma",)
        area = None
        if particles == ("gamma",):
            self._own.refuse("needs beta, alpha or neutron among the 'particles'", "particle_area")
        elif "particle_area" in own or "effective_area" in own:
            key = "particle_area" if "particle_area" in own else "effective_area"
            area = own.positive(key, units.AREA)
        elif self._efficiency is not None:
            cause = "this efficiency is for photons. For other particles, give a 'particle_area'."
            raise InputError(own.place_of("particles"), cause)
        return Response("cps", self._efficiency, particles, area)

    def meter(self) -> DetectorModel:
        own, meter = self._own, DetectorModel(self._unit(), self._calibration())
        saturation = self._level(own, "saturation", meter) if "saturation" in own else math.inf
        if not saturation:
            raise InputError(own.place_of("saturation"), "'saturation' must be more than zero")
        if (noise := own.quantity("relative_noise", units.SHARE, 0.0)) > 1:
            raise InputError(own.place_of("relative_noise"), "'relative_noise' is over 100%")
        if meter.calibration is None:
            self._own.refuse("needs counts. Give the meter a 'calibration'", "dead_time")
        given = self.settings_for("dead_time")
        return replace(
            meter,
            background=self._background(meter),
            dead_time=_dead_time(given["dead_time"]) if "dead_time" in given else DeadTime(),
            saturation=saturation,
            relative_noise=noise if noise > 1e-9 else 0.0,
            time_constant=own.quantity("time_constant", units.TIME, 0.0),
        )

    def channels(self) -> tuple[int, float] | None:
        """Return the number of the spectrum's channels and their end in keV, if it has one."""
        own = self._own
        if self._efficiency is None or not self._efficiency.pulses.resolution:
            self._own.refuse(
                "is for a spectrum, which needs a 'resolution'", "channels", "full_scale"
            )
            return None
        count = own.number("channels", 1024)
        if count != int(count) or not 2 <= count <= _MOST_CHANNELS:
            cause = f"'channels' must be a whole number from 2 to {_MOST_CHANNELS}"
            raise InputError(own.place_of("channels"), cause)
        return int(count), own.positive("full_scale", units.ENERGY, 3072.0)

    def _unit(self) -> str:
        written = self._own.text("unit", "cps")
        if (unit := _UNITS.get(units.plain_unit(written))) is None:
            raise unknown(self._own.place_of("unit"), "detector unit", written, ["cps", "µSv/h"])
        return unit

    def _read_efficiency(self) -> Efficiency | None:
        crystal = self._crystal(self.settings_for("crystal"))
        given = self.settings_for("effective_area", "efficiency", "crystal")
        curve: Curve | None = crystal
        if key := given.one_of("effective_area", "efficiency"):
            is_flat = key == "effective_area"
            curve = Flat(given.positive(key, units.AREA)) if is_flat else _curve(given[key])
        if curve is None:
            cause = "needs a 'preset', an 'effective_area', an 'efficiency' or a 'crystal'"
            self._own.refuse(cause, "threshold", "window", "resolution")
            return None
        given = self.settings_for("resolution")
        resolution = given.positive("resolution", units.SHARE, 0.0)
        if resolution > 0.5:
            raise InputError(given.place_of("resolution"), "'resolution' is over 50%")
        if resolution and crystal is None:
            crystal = self._crystal(
                TagSettings.of(preset_element("nai", given["resolution"]), "", KEYS)
            )
        return Efficiency(
            curve,
            Pulses(crystal, resolution, self._window(self.settings_for("threshold", "window"))),
        )

    @staticmethod
    def _crystal(given: TagSettings) -> Crystal | None:
        if "crystal" not in given:
            return None
        keys = ("composition", "density", "diameter", "length")
        settings = TagSettings.of(given["crystal"], "crystal", keys, text_key="composition")
        name, density = settings.text("composition"), settings.positive("density", units.DENSITY)
        sizes = [settings.positive(key, units.LENGTH) for key in keys[2:]]
        if density > 25 or not all(1e-4 <= size <= 2 for size in sizes):
            cause = "a crystal has sizes from 0.1 mm to 2 m, and a density of up to 25 g/cm³"
            raise InputError(settings.place, cause)
        return _shared_crystal(name, composed(name, density, settings.place), *sizes)

    @staticmethod
    def _window(given: TagSettings) -> tuple[float, float]:
        if (key := given.one_of("threshold", "window")) == "window":
            edges = given.series(key, units.ENERGY)
        else:
            edges = given.quantity("threshold", units.ENERGY, 0.0), math.inf
        if len(edges) != 2 or edges[0] >= edges[1]:
            cause = "a window is two rising energies, such as '300 2500 keV'"
            raise InputError(given.place_of(key), cause)
        if edges[0] >= HIGHEST_ENERGY:
            raise InputError(given.place_of(key), "no pulse is over 10 MeV, so none would count")
        return edges[0], edges[1]

    def _calibration(self) -> float | None:
        if self._unit() == "cps":
            self._own.refuse("is for a dose meter. Add <unit>µSv/h</unit>.", "calibration")
            return 1.0
        if "calibration" in self._own:
            return self._own.positive("calibration", _CALIBRATION)
        return self._counts_per_dose(self._own, "unit") if self._efficiency else None

    def _counts_per_dose(self, given: TagSettings, key: str) -> float:
        efficiency = self._efficiency
        if efficiency is None:
            raise InputError(given.place_of(key), f"with no efficiency, give {key!r} in cps")
        curve, (low, high) = efficiency.curve, efficiency.pulses.window
        ends = (
            (curve.energies[0], curve.energies[-1])
            if isinstance(curve, EfficiencyTable)
            else (0, high)
        )
        if not max(low, ends[0]) < CALIBRATION_ENERGY <= ends[1] or not efficiency.calibration():
            advice = "a 'calibration'" if key == "unit" else f"{key!r} in cps"
            cause = (
                f"µSv/h are reckoned at 662 keV, which this detector does not cover. Give {advice}."
            )
            raise InputError(given.place_of(key), cause)
        return efficiency.calibration()

    def _level(self, given: TagSettings, key: str, meter: DetectorModel) -> float:
        """Read a count rate or a dose rate, and return it in the meter's unit."""
        kinds = [units.COUNT_RATE, units.DOSE_RATE]
        value, kind = units.parse_any(given.text(key), kinds, given.place_of(key))
        if kind is units.DOSE_RATE:
            return value * self._counts_per_dose(given, key) if meter.unit == "cps" else value
        if meter.calibration is None:
            raise InputError(given.place_of(key), f"with no 'calibration', give {key!r} in µSv/h")
        return value / meter.calibration

    def _background(self, meter: DetectorModel) -> float:
        given = self.settings_for("background")
        if "background" not in given:
            return 0.0
        level = self._level(given, "background", meter)
        if given is self._preset and self._efficiency is not None:
            usual = Pulses(window=self._window(self._preset))
            level *= self._efficiency.pulses.background_share() / usual.background_share()
        return level


def _curve(element: Element) -> Curve:
    settings = TagSettings.of(element, "efficiency", ("energies", "areas", "compensated"))
    if settings.one_of("compensated", "areas") == "compensated":
        settings.one_of("compensated", "energies")
        return Compensated(settings.positive("compensated", _CALIBRATION))
    energies, areas = (
        settings.series("energies", units.ENERGY),
        settings.series("areas", units.AREA),
    )
    if len(energies) != len(areas):
        raise InputError(settings.place, f"{len(energies)} energies have {len(areas)} areas")
    if len(energies) < 2 or not all(a < b for a, b in itertools.pairwise((0, *energies))):
        raise InputError(settings["energies"].place, "give two or more rising energies above zero")
    if not any(areas):
        raise InputError(settings["areas"].place, "every area is zero, so nothing would count")
    return EfficiencyTable(energies, areas)


def _dead_time(element: Element) -> DeadTime:
    settings = TagSettings.of(element, "dead time", ("time", "model"), text_key="time")
    written = settings.text("model", "paralysable")
    if not (match := re.fullmatch(r"(non[-_ ]?)?paraly[sz]able", written.lower())):
        models = ["paralysable", "non-paralysable"]
        raise unknown(settings.place_of("model"), "dead time model", written, models)
    return DeadTime(settings.quantity("time", units.TIME), not match[1])
