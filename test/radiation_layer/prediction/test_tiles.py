import numpy as np

from radiation_layer.prediction.tiles import Tiles


def test_tiles_hold_what_a_whole_grid_would():
    random, whole, tiles = np.random.default_rng(0), np.zeros((150, 211)), Tiles((150, 211), 1)
    for value in range(1, 40):
        window = tuple(slice(*sorted(random.integers(0, n + 1, 2).tolist())) for n in whole.shape)
        whole[window] += value
        slots = tiles.slots(*window)
        tiles.arrays[0][slots] += value

    slots, found = np.flatnonzero(tiles.arrays[0]), np.zeros(whole.shape)
    found.put(tiles.indices(slots), tiles.arrays[0][slots])
    np.testing.assert_array_equal(found, whole)


def test_a_track_across_a_large_grid_takes_little_memory():
    tiles = Tiles((4000, 4000), 1)
    for row in range(0, 3980, 10):
        tiles.slots(slice(row, row + 21), slice(2000, 2021))

    assert tiles.arrays[0].size < 4000**2 / 50
