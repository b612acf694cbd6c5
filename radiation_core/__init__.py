"""What the suite's packages share: errors, units, files, readings and grids."""

from radiation_core.errors import InputError, RunError
from radiation_core.reading import Flag, Reading

__all__ = ["Flag", "InputError", "Reading", "RunError"]
