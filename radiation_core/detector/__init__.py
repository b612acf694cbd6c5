"""The model of a detector that the simulator, the layer and the analysis share."""
