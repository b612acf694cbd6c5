"""One declaration gives the field, the parameter and the option."""

from dataclasses import dataclass

import click
import pytest

from radiation_core.cli import setting_option
from radiation_core.errors import InputError
from radiation_core.settings import POSITIVE, Settings, setting
from radiation_core.units import LENGTH


@dataclass(frozen=True)
class Example(Settings):
    speed: float = setting(0.5, "In m/s.", POSITIVE)
    height: float | None = setting("auto", "Above the floor.", kind=LENGTH)
    mode: str = setting("slow", "How.", choices=("slow", "fast"))
    topics: tuple = setting(("odom",), "Which.")


def test_written_values_become_fields():
    assert Example() == Example(0.5, None, "slow", ("odom",))
    assert Example.parse({"speed": 2, "height": "30 cm", "topics": ["a"], "other": 1}) == Example(
        2.0, 0.3, "slow", ("a",)
    )


@pytest.mark.parametrize(
    ("written", "message"),
    [
        ({"speed": 0}, "parameter speed: 0 is not above zero"),
        ({"speed": float("nan")}, "nan is not above zero"),
        ({"speed": "fast"}, "not of the type float"),
        ({"height": 0.3}, "parameter height: '0.3' has no unit"),
        ({"mode": "fats"}, "Did you mean 'fast'"),
        ({"topics": [1]}, "list of str"),
    ],
)
def test_a_bad_value_is_refused_with_its_name_and_cause(written, message):
    with pytest.raises(InputError, match=message):
        Example.parse(written)


def test_python_is_held_to_the_same_range():
    with pytest.raises(InputError, match="parameter speed"):
        Example(speed=-1.0)


def test_an_option_reads_and_refuses_alike():
    command = click.command()(setting_option(Example, "height")(lambda height: height))

    assert command(["--height", "2 ft"], standalone_mode=False) == pytest.approx(0.6096)
    with pytest.raises(InputError, match="--height: '2' has no unit"):
        command(["--height", "2"], standalone_mode=False)
