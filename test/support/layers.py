"""A layer on a small map, and readings for it."""

import dataclasses

import numpy as np

from radiation_core.grid import Grid
from radiation_core.reading import Reading
from radiation_layer import Layer, LayerSettings

GRID = Grid((-2.0, -1.0), 0.1, (30, 40))
FREE = np.zeros(GRID.shape, dtype=np.int8)


def make_layer(occupancy=FREE, **settings):
    warnings = []
    layer = Layer(LayerSettings(**{"estimator": "interpolation", **settings}), warnings.append)
    if occupancy is not None:
        layer.set_map(GRID, occupancy)
    return layer, warnings


def at(x, y, value, **fields):
    reading = Reading(1.0, 1.0, value, counts=value, frame="map", position=(x, y, 0.0))
    return dataclasses.replace(reading, **fields)


def rate_at(layer, x, y):
    return layer.estimate.rates()[layer.estimate.grid.cell_of((x, y))]


def cost_at(layer, x, y):
    return layer.mask()[layer.estimate.grid.cell_of((x, y))]
