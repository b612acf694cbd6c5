"""The estimator that the settings name."""

from collections.abc import Callable

from radiation_core.grid import Grid
from radiation_layer.estimator import Estimator
from radiation_layer.prediction.estimate_cache import interpolation
from radiation_layer.settings import LayerSettings


def chosen_estimator(grid: Grid, settings: LayerSettings) -> Estimator:
    """Make an empty estimator. Those that predict are slow to import, so only when chosen."""
    if settings.estimator == "sources":
        from radiation_layer.prediction.sources import SourceFit

        return SourceFit(grid, settings)
    if settings.estimator == "gaussian_process":
        from radiation_layer.prediction.gaussian_process import GaussianProcess

        return GaussianProcess(grid, settings)
    return interpolation(grid, settings)


def prepare(settings: LayerSettings, say: Callable[[str], object]) -> None:
    """Do now what would otherwise hold up the first mask."""
    if settings.estimator == "sources":
        from radiation_layer.prediction.sources import compile_now

        say("Loading the source fit")
        compile_now()
