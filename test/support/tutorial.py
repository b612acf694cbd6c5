"""Following the tutorial, command by command."""

import contextlib
import re
import subprocess

from manual import commands, examples
from radiation_core.processes import Child

FILES = {"plan.pbm": "text", "room.yaml": "yaml", "robot.sdf": "xml", "send_goal.py": "python"}


def follow_the_tutorial(folder, env):
    """Save its files in `folder`, and run its commands there, in this environment."""
    for name, language in FILES.items():
        (folder / name).write_text(examples("tutorial.md", language)[0], encoding="utf-8")
    with contextlib.ExitStack() as terminals:
        for line in commands("tutorial.md"):
            words = re.sub(r"^\./run( exec)?", lambda match: "" if match[1] else "gzrad", line)
            shell = ["bash", "-c", f"cd '{folder}' && exec {words}"]
            if re.match(r" (gz sim|radiation_)", words):
                terminals.enter_context(Child(line, shell, env))
                continue
            for _ in range(5):  # As a reader would, spawn again if Gazebo was not up yet.
                done = subprocess.run(shell, env=env, capture_output=True, text=True, timeout=400)
                assert done.returncode == 0, (line, done.stderr)
                if "gz service" not in line or "true" in done.stdout:
                    break
