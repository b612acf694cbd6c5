import numpy as np

from radiation_layer.prediction.tiles import Tiles


def test_tiles_hold_what_a_whole_grid_would():
    random, whole, tiles = np.random.default_rng(0), np.zeros((150, 211)), Tiles(1)
    for value in range(1, 40):
        (a, b), (c, d) = (sorted(random.integers(0, n + 1, 2).tolist()) for n in whole.shape)
        whole[a:b, c:d] += value
        slots = tiles.slots(range(a - 70, b - 70), range(c - 9, d - 9))
        tiles.arrays[0][slots] += value

    found, (slots, cells) = np.zeros((100, 150)), tiles.used(range(-50, 50), range(1, 151))
    found.put(cells, tiles.arrays[0][slots])
    np.testing.assert_array_equal(found, whole[20:120, 10:160])


def test_a_track_across_a_large_grid_takes_little_memory():
    tiles = Tiles(1)
    for row in range(0, 3980, 10):
        tiles.slots(range(row, row + 21), range(2000, 2021))

    assert tiles.arrays[0].size < 4000**2 / 50
