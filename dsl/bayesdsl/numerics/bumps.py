"""Integrals of a costly, single-peaked factor times a cheap one, for many rows at once and with no adaptation.

The costly factor's log is close to a parabola, so a few Chebyshev nodes give it everywhere. Arrays are (node, row).
"""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.polynomial import chebyshev

from bayesdsl.numerics.arrays import Floats, Mask, clamp, floats, typed

DEGREE = 128
# Gauss and Legendre's three points on (0, 1), and then its end.
_GAUSS_POINTS = floats([0.5 - 0.15**0.5, 0.5, 0.5 + 0.15**0.5, 1])[:, None, None]
_GAUSS_WEIGHTS = floats([5, 8, 5, 0])[:, None, None] / 18


@cache
def _series(degree: int) -> tuple[Floats, Floats]:
    """Chebyshev's extrema, rising, and the matrix from values there to coefficients."""
    nodes = -np.cos(np.pi * np.arange(degree + 1) / degree)
    return nodes, np.linalg.inv(chebyshev.chebvander(nodes, degree))


@cache
def _refinement(degree: int) -> Floats:
    return typed(chebyshev.chebvander(_series(DEGREE)[0], degree) @ _series(degree)[1])


@cache
def _running(degree: int) -> Floats:
    """The matrix from values at the nodes to the integral up to each."""
    nodes, coefficients = _series(degree)
    return typed(chebyshev.chebvander(nodes, degree + 1) @ chebyshev.chebint(coefficients, lbnd=-1))


class Bump(NamedTuple):
    """Log integrals, their errors, and the integrand at the nodes, scaled to integrate to 1 from -1 to 1."""

    log_value: Floats
    log_error: Floats
    points: Floats
    heights: Floats

    def expectation(self, values: Floats) -> Floats:
        """Of a function that has these values at the points."""
        return typed(_running(DEGREE)[-1] @ (self.heights * values))

    def quantiles(self, probabilities: Floats) -> Floats:
        """Shaped (probability, row), from a polynomial through the nearest log heights, or NaN where that is too
        rough.
        """
        nodes, masses, rows = _series(DEGREE)[0], _running(DEGREE) @ self.heights, np.arange(self.heights.shape[1])
        cell = np.clip((masses[:, None] < probabilities[:, None]).sum(axis=0) - 1, 0, DEGREE - 1)
        near = np.clip(cell - 2, 0, DEGREE - 5) + np.arange(6)[:, None, None]
        x, logs, gap = (
            nodes[near] - nodes[cell],
            np.log(np.maximum(self.heights[near, rows], 1e-300)),
            np.diff(nodes)[cell],
        )
        for order in range(1, 6):  # divided differences
            logs[order:] = (logs[order:] - logs[order - 1 : -1]) / (x[order:] - x[:-order])

        def mass_and_density(t: Floats) -> tuple[Floats, Floats]:
            places, total = _GAUSS_POINTS * t, logs[5]
            for k in reversed(range(5)):
                total = logs[k] + (places - x[k]) * total
            heights = np.exp(np.minimum(total, 50))
            return t * (_GAUSS_WEIGHTS * heights).sum(axis=0), heights[-1] + 1e-300

        wanted, whole = probabilities[:, None] - masses[cell, rows], masses[cell + 1, rows] - masses[cell, rows]
        t, (own, _) = gap * wanted / np.maximum(whole, 1e-300), mass_and_density(gap)
        for _ in range(3):
            mass, density = mass_and_density(t := clamp(t, 0, gap))
            t -= (mass - wanted) / density
        places = self.points[0] + (self.points[-1] - self.points[0]) * (nodes[cell] + t + 1) / 2
        return np.where(np.abs(own - whole) < 1e-7 * whole, places, np.nan)


def integrate(
    costly: Callable[[Floats], Floats],
    cheap: Callable[[Floats], Floats],
    low: Floats,
    high: Floats,
    is_cut: Mask,
    degree: int,
) -> Bump:
    """From the two factors' logs. The cheap one is a probability density.

    `is_cut` says which of the low and high ends cut off a tail of the costly factor. That tail counts as error.
    """
    (nodes, coefficients), middle, half = _series(degree), (low + high) / 2, (high - low) / 2
    coarse, points = costly(middle + half * nodes[:, None]), middle + half * _series(DEGREE)[0][:, None]
    heights = _refinement(degree) @ (coarse - (shift := coarse.max(axis=0))) + cheap(points)
    heights -= (top := heights.max(axis=0))
    total = _running(DEGREE)[-1] @ np.exp(heights, out=heights)
    value = np.log(total * half) + top + shift
    rule = np.abs(_running(DEGREE // 2)[-1] @ heights[::2] / total - 1) ** 1.5
    tails = np.where(is_cut, np.exp(coarse[[0, -1]] - value), 0).sum(axis=0)
    return Bump(
        value,
        np.abs(coefficients[-1] @ (coarse - shift)) + np.abs(coefficients[-2] @ (coarse - shift)) / 4 + rule + tails,
        points,
        heights / total,
    )
