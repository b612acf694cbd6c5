"""What readings say about a place: an estimate of the rate, and a cost grid for Nav2."""

from radiation_core.readings import Measurement
from radiation_layer.estimator import Estimator
from radiation_layer.layer import Layer
from radiation_layer.settings import LayerSettings

__all__ = ["Estimator", "Layer", "LayerSettings", "Measurement"]
