"""Declaring a setting once, for Python, parameter files, ROS, the command line and the manual."""

import dataclasses
import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

from radiation_core.errors import InputError, Place, unknown
from radiation_core.units import Kind, parse_quantity

AnySettings = TypeVar("AnySettings", bound="Settings")


class Range(NamedTuple):
    """The finite numbers from `low` to `high`. If it `is_open`, `low` itself is left out."""

    low: float
    high: float = math.inf
    is_open: bool = False

    def holds(self, number: float) -> bool:
        is_above = number > self.low if self.is_open else number >= self.low
        return math.isfinite(number) and is_above and number <= self.high

    def __str__(self) -> str:
        if self.high < math.inf:
            return f"from {self.low:g} to {self.high:g}"
        return f"above {self.low or 'zero'}" if self.is_open else f"{self.low:g} or more"


NOT_NEGATIVE = Range(0)
POSITIVE = Range(0, is_open=True)


@dataclass(frozen=True)
class Setting:
    """What users may write for one field of some `Settings`.

    Attributes:
        default: As it is written. Other values must have its type. A tuple is a list of texts,
            NaN is a number that is not given, and None takes any value.
        kind: If given, the value is written with a unit, and the field holds the number. If the
            default is `auto`, the field is None for that word.
        has_unit: The field keeps its text, whose unit is read later.
        is_changeable: Whether a running node takes a new value.
    """

    default: Any
    description: str
    within: Range | None = None
    choices: Collection[str] = ()
    kind: Kind | None = None
    has_unit: bool = False
    is_changeable: bool = False

    def parse(self, written: Any, place: Place | None) -> Any:
        """Return the field's value for what was written, or raise an InputError."""
        value, wanted = written, type(self.default)
        if self.kind:
            is_auto = written == self.default == "auto"
            value = None if is_auto else parse_quantity(str(written), self.kind, place)
        elif self.has_unit or (wanted is float and type(written) is int):
            value = wanted(written)
        elif wanted is tuple and isinstance(written, list | tuple):
            value = tuple(written)
            if not all(isinstance(text, str) for text in value):
                raise InputError(place, f"{written!r} is not of the type list of str")
        elif self.default is not None and type(written) is not wanted:
            name = "list of str" if wanted is tuple else wanted.__name__
            raise InputError(place, f"{written!r} is not of the type {name}")
        self.check(value, place)
        return value

    def check(self, value: Any, place: Place | None) -> None:
        """Refuse a field's value that is out of range, or none of the choices."""
        if self.choices and value not in self.choices:
            raise unknown(place, "choice", value, self.choices)
        is_absent = value is None or (value != value and self.default != self.default)
        if self.within and not is_absent and not self.within.holds(value):
            unit = f" {self.kind.unit}" if self.kind and self.kind.unit != "%" else ""
            raise InputError(place, f"{value:.12g}{unit} is not {self.within}")


def setting(default: Any, description: str, within: Range | None = None, **more: Any) -> Any:
    """Return a field of a `Settings` dataclass. The arguments are those of `Setting`."""
    declared = Setting(default, description, within, **more)
    return dataclasses.field(default=declared.parse(default, None), metadata={"setting": declared})


def parameter(name: str) -> Place:
    return Place(f"parameter {name}")


@dataclass(frozen=True)
class Settings:
    """The base of a frozen dataclass whose fields are made by `setting`. It checks each alone."""

    def __post_init__(self) -> None:
        for name, declared in self.declared().items():
            declared.check(getattr(self, name), parameter(name))

    @classmethod
    def declared(cls) -> dict[str, Setting]:
        return {field.name: field.metadata["setting"] for field in dataclasses.fields(cls)}

    @classmethod
    def parse(cls: type[AnySettings], written: Mapping[str, Any]) -> AnySettings:
        """Read the values of parameters, by name. Those of other names are passed over."""
        known = {name: each for name, each in cls.declared().items() if name in written}
        return cls(**{k: each.parse(written[k], parameter(k)) for k, each in known.items()})

    def part(self, kind: type[AnySettings]) -> AnySettings:
        """Return the settings of one of the classes that this one extends, and no others."""
        return kind(**{name: getattr(self, name) for name in kind.declared()})
