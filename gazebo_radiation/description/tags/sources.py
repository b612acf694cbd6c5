"""Reading a source from its <rad:source> and its YAML entries."""

from dataclasses import replace

from gazebo_radiation.description.records import ImportedField, Model, Part, Source
from gazebo_radiation.description.sdf.uris import UriResolver
from gazebo_radiation.description.tags import source_extents
from gazebo_radiation.description.tags.schedules import read_schedule
from gazebo_radiation.description.tags.settings import TagSettings
from gazebo_radiation.physics import nuclides
from gazebo_radiation.physics.elements import HIGHEST_ENERGY, LOWEST_ENERGY
from gazebo_radiation.physics.emission import USUAL_CUTOFF, Emission
from gazebo_radiation.physics.quantities import PARTICLES, SOURCE_KINDS
from radiation_core.errors import InputError, Place
from radiation_core.units import ACTIVITY, ENERGY, parse_any, parse_shares

_FIELD_KEYS = ("field", "unit", "column", "origin", "spacing", "outside")
_EMISSION_KEYS = ("activity", "rate_at_1m", "nuclide", "energy", "particles", "date", "cutoff")
TRACED_KEYS = (*_EMISSION_KEYS, *source_extents.KEYS, "self_shielding")
KEYS = ("name", "pose", "schedule", *TRACED_KEYS, *_FIELD_KEYS)
_STRONGEST = 1e30


def lacking(settings: TagSettings) -> str:
    """Name what the settings need yet to make a source, or nothing."""
    if "field" in settings or "rate_at_1m" in settings:
        return ""
    if "activity" not in settings:
        return "an 'activity' or a 'rate_at_1m'"
    return "" if "nuclide" in settings or "energy" in settings else "a 'nuclide' or an 'energy'"


def read_source(
    part: Part, settings: TagSettings, model: Model, resolver: UriResolver
) -> Source | ImportedField:
    """Read a source of a model whose solids have been read."""
    schedule = read_schedule(settings["schedule"]) if "schedule" in settings else None
    if "field" in settings:
        return replace(_imported(part, settings, resolver, model.warnings), schedule=schedule)
    settings.refuse("goes with 'field'", *_FIELD_KEYS)
    emission = _emission(settings)
    part, extent = source_extents.read_extent(part, settings, model.solids)
    self_shielding = settings.choice("self_shielding", ["true", "false"]) == "true"
    return Source(
        **vars(part),
        emission=emission,
        extent=extent,
        self_shielding=self_shielding,
        schedule=schedule,
    )


def _emission(settings: TagSettings) -> Emission:
    strength_key, nature = (
        settings.one_of("activity", "rate_at_1m"),
        settings.one_of("nuclide", "energy"),
    )
    if not strength_key:
        raise InputError(settings.place, "this source needs an 'activity' or a 'rate_at_1m'")
    kinds = [ACTIVITY] if strength_key == "activity" else list(SOURCE_KINDS.values())
    strength, kind = parse_any(settings.text(strength_key), kinds, settings.place_of(strength_key))
    if strength > _STRONGEST:
        raise InputError(settings.place_of(strength_key), f"the {strength_key} is too large")
    quantity = next((name for name, known in SOURCE_KINDS.items() if known is kind), "activity")
    if quantity == "activity" and not nature:
        raise InputError(settings.place, "an activity needs a 'nuclide', or an 'energy'")
    if nature != "nuclide":
        settings.refuse("goes with 'nuclide'", "date", "cutoff")
    # A count rate does not say how it is shared among the kinds, so it is of one kind.
    several = nature == "nuclide" and quantity != "cps"
    particles = settings.choices("particles", PARTICLES) or (PARTICLES if several else ("gamma",))
    if len(particles) > 1 and not several:
        raise InputError(settings.place_of("particles"), "this source can be of one kind only")
    return Emission(
        strength,
        quantity,
        particles,
        mixture=read_mixture(settings.text("nuclide"), settings.place_of("nuclide"))
        if nature == "nuclide"
        else (),
        energy=_energy(settings, "energy", particles[0]) if nature == "energy" else None,
        date=settings.date("date") if "date" in settings else None,
        cutoff=_energy(settings, "cutoff", "gamma") if "cutoff" in settings else USUAL_CUTOFF,
    )


def _energy(settings: TagSettings, key: str, particle: str) -> float:
    energy = settings.positive(key, ENERGY)
    lowest, highest = (
        (500.0, 15_000.0) if particle == "neutron" else (LOWEST_ENERGY, HIGHEST_ENERGY)
    )
    if not lowest <= energy <= highest:
        cause = (
            f"{energy:g} keV is outside the data, which reach from {lowest:g} to {highest:g} keV"
        )
        raise InputError(settings.place_of(key), cause)
    return energy


def read_mixture(written: str, place: Place) -> tuple[tuple[str, float], ...]:
    mixture: dict[str, float] = {}
    for text, share in parse_shares(written, place):
        name = nuclides.find_nuclide(text, place)
        mixture[name] = mixture.get(name, 0.0) + share
    for parent in mixture:
        for daughter, activity in nuclides.family(parent)[0].items():
            if daughter != parent and daughter in mixture and activity > 0.05:
                cause = f"{daughter} comes with {parent} already, and would count twice. Remove it."
                raise InputError(place, cause)
    return tuple(mixture.items())


def _imported(
    part: Part, settings: TagSettings, resolver: UriResolver, notes: list[str]
) -> ImportedField:
    from gazebo_radiation.description.tags.field_files import read_field  # SciPy is slow to import

    settings.refuse("does not go with 'field'", *TRACED_KEYS)
    path = resolver.find(settings["field"], "field")
    outside = settings.choice("outside", ["flag", "zero", "nearest"])
    lookup, kind = read_field(path, settings, notes)
    quantity = next(name for name, known in SOURCE_KINDS.items() if known is kind)
    return ImportedField(
        **vars(part), file=path.name, lookup=lookup, quantity=quantity, outside=outside
    )
