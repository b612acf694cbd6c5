"""What readings say about a place: an estimate of the rate, and a cost grid for Nav2."""

from typing import TYPE_CHECKING, Any

from radiation_core.imports import lazy_attribute
from radiation_core.readings import Measurement
from radiation_layer.estimator import Estimator
from radiation_layer.settings import LayerSettings

if TYPE_CHECKING:
    from radiation_layer.layer import Layer

__all__ = ["Estimator", "Layer", "LayerSettings", "Measurement"]


def __getattr__(name: str) -> Any:
    return lazy_attribute(__name__, {"Layer": "layer"}, name)
