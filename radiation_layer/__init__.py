"""What readings say about a place: an estimate of the rate, and a cost grid for Nav2."""

from radiation_layer.estimator import Estimator
from radiation_layer.layer import Layer
from radiation_layer.settings import LayerSettings
from radiation_layer.survey import Measurement

__all__ = ["Estimator", "Layer", "LayerSettings", "Measurement"]
