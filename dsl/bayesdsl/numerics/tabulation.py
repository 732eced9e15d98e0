"""Log likelihoods that are costly to evaluate, tabulated once and then interpolated."""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from bayesdsl.numerics.arrays import Floats, Ints, clamp, typed

FINE, ROUGH = 8, 6  # points in a stencil; results under the two differ by more than the finer one's error
_KNEE = 1000.0  # depths past this are interpolated by their logs, so that a steep wall cannot set off ripples


class SinhGrid(NamedTuple):
    """The points centre + width * sinh(k * step), which resolve a peak and its far tails alike."""

    centre: float
    width: float
    step: float
    first: int
    last: int

    @staticmethod
    def covering(centre: float, width: float, step: float, low: float, high: float) -> "SinhGrid":
        """The grid that reaches from `low` to `high`."""
        first, last = np.arcsinh((np.array([low, high]) - centre) / width) / step
        return SinhGrid(centre, width, step, int(np.floor(first)), int(np.ceil(last)))

    def points(self) -> Floats:
        """In rising order."""
        return typed(self.centre + self.width * np.sinh(self.step * np.arange(self.first, self.last + 1)))

    def position(self, x: Floats) -> Floats:
        """The fractional index of each x among the points."""
        return np.arcsinh((x - self.centre) / self.width) / self.step - self.first


@cache
def _to_powers(stencil: int) -> Floats:
    """For each cell of a stencil, the matrix from its values to the coefficients of powers within that cell."""
    return np.array([np.linalg.inv(np.vander(np.arange(stencil) - cell)) for cell in range(stencil - 1)])


@dataclass(frozen=True, eq=False)
class Interpolant:
    """Local Lagrange interpolation of rows of values on one grid. Past its ends, the last slope continues."""

    grid: SinhGrid
    coefficients: Floats  # (power, row, cell), with a linear cell beyond each end
    tops: Floats  # of each row

    @staticmethod
    def of(grid: SinhGrid, values: Floats, stencil: int = FINE) -> "Interpolant":
        """From values shaped (row, point), or one row of them."""
        tops = np.atleast_2d(values).max(axis=1)
        values = np.arcsinh(np.maximum(values - tops[:, None], -1e200) / _KNEE)
        cells = np.arange(values.shape[1] - 1)
        starts = np.clip(cells + 1 - stencil // 2, 0, values.shape[1] - stencil)
        windows = values[:, starts[:, None] + np.arange(stencil)] - values[:, :-1, None]
        coefficients = np.zeros((stencil, len(values), len(cells) + 2))
        coefficients[:, :, 1:-1] = np.einsum("cps,rcs->prc", _to_powers(stencil)[cells - starts], windows)
        coefficients[-2, :, 0], coefficients[-2, :, -1] = values[:, 1] - values[:, 0], values[:, -1] - values[:, -2]
        coefficients[-1, :, 0], coefficients[-1, :, 1:] = 2 * values[:, 0] - values[:, 1], values
        return Interpolant(grid, coefficients, tops)

    def __call__(self, x: Floats, rows: Ints | int = 0) -> Floats:
        """The values at x, where `rows` broadcasts against x."""
        position, cells = clamp(self.grid.position(x), -1e6, 1e6), self.coefficients.shape[2]
        cell = clamp(np.floor(position), -1, cells - 2)
        offset, flat = position - cell, cell.astype(np.int64) + (1 + rows * cells)
        total: Floats = self.coefficients[0].take(flat)
        for coefficient in self.coefficients[1:]:
            total *= offset
            total += coefficient.take(flat)
        return typed(self.tops[rows] + _KNEE * np.sinh(clamp(total, -500, 0.01)))
