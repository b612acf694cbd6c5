"""A class or function of the user's, named as `module:Name`."""

import importlib
import re
import sys
import sysconfig
import traceback
from pathlib import Path
from typing import Any

from radiation_core.errors import InputError, Place

PACKAGES = (
    *("gazebo_radiation", "world_builder", "radiation_core"),
    *("radiation_layer", "radiation_analysis", "radiation_missions"),
)
_REFERENCE = re.compile(r"([^\W\d][\w.]*):(\w+)")


def is_reference(text: object) -> bool:
    return isinstance(text, str) and _REFERENCE.fullmatch(text) is not None


def load_reference(reference: str) -> Any:
    """Import what is named. Its module is installed, or else lies in the working folder."""
    place = Place(reference)
    if not is_reference(reference):
        raise InputError(place, "this is not of the form module:Name, as in my_method:Careful")
    module, name = reference.split(":")
    if (folder := str(Path.cwd())) not in sys.path:
        sys.path.append(folder)  # Last, so that a user's random.py does not replace Python's.
    try:
        found = importlib.import_module(module)
    except Exception as error:
        advice = " Leave out the .py." * module.endswith(".py")
        raise InputError(place, f"cannot import it: {blame(error)}.{advice}") from None
    if not callable(getattr(found, name, None)):
        file = getattr(found, "__file__", module)
        raise InputError(place, f"{file} has no class or function {name!r}")
    return getattr(found, name)


def source_files(reference: str) -> list[Path]:
    """List a loaded reference's package, and every other module that no library brought."""
    top = sys.modules[reference.partition(":")[0].partition(".")[0]]
    files = [file for folder in getattr(top, "__path__", ()) for file in Path(folder).rglob("*.py")]
    for module in list(sys.modules.values()):
        file = vars(module).get("__file__") if hasattr(module, "__dict__") else None
        if isinstance(file, str) and (module is top or _is_users(file)):
            files.append(Path(file))
    return sorted(file for file in set(files) if file.is_file())


def blame(error: BaseException) -> str:
    """Describe an error in one line, with the last place in the user's code that it passed."""
    frames = [f for f in traceback.extract_tb(error.__traceback__) if _is_users(f.filename)]
    where = f"{frames[-1].filename}:{frames[-1].lineno}: " if frames else ""
    return f"{where}{type(error).__name__}: {error}"


def _is_users(file: str) -> bool:
    ours = (Path(__file__).parents[1] / package for package in PACKAGES)
    libraries = (Path(sysconfig.get_path(name)) for name in ("stdlib", "purelib", "platlib"))
    path = Path(file)
    return path.is_absolute() and not any(map(path.is_relative_to, (*ours, *libraries)))
