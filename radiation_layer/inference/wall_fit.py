"""Walls of unknown build: an attenuation for each piece of them, fitted with the sources."""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from radiation_core.grid import Grid
from radiation_core.transforms import Floats
from radiation_layer.inference import wall_paths
from radiation_layer.inference.forward_model import OWN_CONTAINER, Walls
from radiation_layer.inference.likelihood import Likelihood, Solution

_PIECE = 2.0  # m, the longest
_USUAL, _SPREAD = np.log(6.0), 1.2  # of ln(attenuation in 1/m): from plasterboard to lead
_STEPS, _LONGEST_STEP = 5, 1.0
_CONVERGED = 0.05  # of the cost


class FittedWalls(Walls):
    """A `Transmission` in which each piece of wall has an attenuation of its own.

    That is the one that a counter sees, with the scatter that gets through or round the wall.

    Attributes:
        logs: The logarithm of each piece's attenuation, in 1/m.
    """

    def __init__(self, grid: Grid, occupied: NDArray[np.bool_]) -> None:
        super().__init__(grid, occupied)
        tiles = np.floor(np.argwhere(occupied) * grid.resolution / _PIECE)
        keys = np.column_stack([tiles, ndimage.label(occupied, np.ones((3, 3)))[0][occupied]])
        pieces = np.zeros(grid.shape, np.int32)
        pieces[occupied] = np.unique(keys, axis=0, return_inverse=True)[1].ravel()
        self._pieces = np.pad(pieces, 1)
        self.logs = np.full(pieces.max() + 1, _USUAL)

    @property
    def cost(self) -> float:
        """Minus the logarithm of the prior density of `logs`."""
        return float((((self.logs - _USUAL) / _SPREAD) ** 2).sum() / 2)

    def depths(self, sources: Floats, points: Floats) -> Floats:
        return self._traced(sources, points, np.empty((0, 0)))[0]

    def slopes(self, sources: Floats, points: Floats, rates: Floats) -> Floats:
        """Return how the sum of the sources' `rates` (S, P) changes with `logs`: (P, pieces)."""
        return -self._traced(sources, points, np.ascontiguousarray(rates))[1]

    def _traced(self, sources: Floats, points: Floats, weights: Floats) -> tuple[Floats, Floats]:
        if self._strides is None:
            return np.zeros((len(sources), len(points))), np.zeros((len(points), 1))
        side, ends = self._grid.resolution, (self._cells(sources), self._cells(points))
        opacities, own = np.exp(self.logs) * side, OWN_CONTAINER / side
        return wall_paths.exact(self._strides, *ends, own, self._pieces, opacities, weights)


def fit_walls(likelihood: Likelihood, walls: FittedWalls, start: Floats) -> tuple[Solution, float]:
    """Fit the walls and the sources together. Return the solution, and its cost with the walls'."""
    best = likelihood.solve(start)
    cost, damping = best.cost + walls.cost, 0.01
    for _ in range(_STEPS):
        parameters, logs = best.parameters, walls.logs
        rates, slopes = likelihood.expected(parameters)
        own = walls.slopes(best.sources, likelihood.data.places, slopes[:, 5::4].T)
        seen = np.flatnonzero(own.any(axis=0) | (logs != _USUAL))
        if not seen.size:
            break
        excess = likelihood.excess(rates)
        trust = (1 + excess**2 / likelihood.data.tails) ** -0.5
        rows = np.hstack([slopes, own[:, seen]]) * (likelihood.weights(rates) * trust)[:, None]
        prior = np.hstack(
            [likelihood.prior_of(parameters), np.outer([_USUAL, _SPREAD], seen * 0 + 1)]
        )
        information = rows.T @ rows + np.diag(prior[1] ** -2)
        pull = (
            rows.T @ (excess * trust) + (prior[0] - np.r_[parameters, logs[seen]]) / prior[1] ** 2
        )
        step = np.linalg.solve(information + damping * np.diag(np.diag(information)), pull)
        if pull @ step < 2 * _CONVERGED:
            break
        step = step.clip(-_LONGEST_STEP, _LONGEST_STEP)
        walls.logs = logs.copy()
        walls.logs[seen] += step[len(parameters) :]
        tried = likelihood.solve(parameters + step[: len(parameters)])
        if tried.cost + walls.cost < cost:
            best, cost, damping = tried, tried.cost + walls.cost, damping / 5
        else:
            walls.logs, damping = logs, 30 * damping
    return best, cost
