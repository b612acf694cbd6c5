"""`gzrad world`: a group with a module for each subcommand."""

import importlib

import click

from radiation_core.errors import unknown

SUBCOMMANDS = ("age", "build", "cad", "terrain")


class _Subcommands(click.Group):
    """Imports only the subcommand that runs."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(SUBCOMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        if cmd_name not in SUBCOMMANDS:
            raise unknown(None, "command", cmd_name, SUBCOMMANDS)
        return importlib.import_module(f"{__package__}.{cmd_name}").command


@click.group("world", cls=_Subcommands)
def command() -> None:
    """Build a Gazebo world with its materials, sources and Nav2 map.

    Example: gzrad world build plan.png plan.yaml -o store
    """
