"""What a search believes of a place before it has read anything."""

from radiation_core.detector.dead_time import DeadTime
from radiation_core.detector.model import DetectorModel
from radiation_layer.inference.forward_model import ForwardModel, Walls
from radiation_layer.inference.likelihood import Prior
from radiation_layer.inference.pooling import BatchPool
from radiation_layer.inference.posterior import Posterior

_SHADOW_ERROR = 0.2
_BACKSCATTER = 0.5  # Concrete sends back up to about half of the photons that strike it.


def among_walls(
    walls: Walls,
    dead_time: DeadTime,
    noise: float | None,
    height: float | None = None,
    seed: int = 0,
) -> Posterior:
    """Return an empty posterior that allows for scatter. It fits a `noise` or `height` of None."""
    prior = Prior(height, noise, shadow_error=_SHADOW_ERROR, backscatter=_BACKSCATTER)
    return Posterior(
        BatchPool(DetectorModel(dead_time=dead_time)), ForwardModel(walls), prior, seed
    )
