"""`gzrad doctor`: what is installed, and the command that closes each gap."""

import dataclasses
import platform

import click

from radiation_core.cli import emit, json_option


@click.command("doctor")
@json_option
def command(as_json: bool) -> int:
    """Show what was found of ROS 2, Gazebo, Nav2 and the Python libraries, and how to fix each gap.

    It changes nothing. The exit status is 1 if a library that everything needs does not work.

    Example: gzrad doctor
    """
    from gazebo_radiation.installation.libraries import EVERYTHING, libraries
    from gazebo_radiation.installation.robotics import robotics

    findings = [*robotics(), *libraries()]
    ok = all(each.ok for each in findings if each.needed_for == EVERYTHING)
    width = max(len(each.name) for each in findings)
    lines = [f"ok   {'Python':{width}}  {platform.python_version()}"]
    for each in findings:
        lines.append(f"{'ok ' if each.ok else 'GAP'}  {each.name:{width}}  {each.found}")
        if not each.ok:
            lines.append(f"     It is needed for {each.needed_for}. To fix it: {each.fix}")
    checks = [dataclasses.asdict(each) for each in findings]
    result = {"ok": ok, "python": platform.python_version(), "checks": checks}
    emit(as_json, result, "\n".join(lines))
    return 0 if ok else 1
