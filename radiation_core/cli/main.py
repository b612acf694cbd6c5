"""`gzrad`: finds commands by entry point, and turns errors and signals into exit codes."""

import gc
import signal
import sys
from importlib.metadata import entry_points

import click

from radiation_core.errors import InputError, RunError, unknown
from radiation_core.imports import import_failure


class _Commands(click.Group):
    """Imports only the command that runs."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(entry_points(group="gzrad.commands").names)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        for point in entry_points(group="gzrad.commands", name=cmd_name):
            return point.load()
        raise unknown(None, "command", cmd_name, self.list_commands(ctx))


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="gazebo_radiation")
def gzrad() -> None:
    """Radiation for robots in ROS 2 and Gazebo.

    Example: gzrad demo
    """


def run(arguments: list[str] | None = None) -> int:
    """Run one command. Return 0, 1 if the run failed, 2 for bad input, or 130 after Ctrl-C."""
    try:
        return gzrad.main(arguments, prog_name="gzrad", standalone_mode=False) or 0
    except click.ClickException as error:
        error.show()
        return error.exit_code
    except (InputError, RunError) as error:
        click.echo(f"error: {error}", err=True)
        return 2 if isinstance(error, InputError) else 1
    except (click.Abort, KeyboardInterrupt):
        click.echo("interrupted", err=True)
        return 130
    except Exception as error:
        if not (cause := import_failure(error)):
            raise
        click.echo(f"error: {cause}", err=True)
        return 1


def main() -> None:
    # Both unwind as Ctrl-C does, so that child processes are ended. SIGINT is set too, because a
    # shell starts its background jobs with that signal ignored.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    # Importing numba makes a million objects. Searching them for garbage, as they come and again
    # on the way out, would take a quarter of a short command's time.
    gc.set_threshold(100_000)
    status = run()
    gc.freeze()
    sys.exit(status)


if __name__ == "__main__":
    main()
