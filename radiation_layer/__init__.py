"""What readings say about a place: an estimate of the rate, and a cost grid for Nav2."""

from radiation_layer.layer import Layer
from radiation_layer.settings import LayerSettings

__all__ = ["Layer", "LayerSettings"]
