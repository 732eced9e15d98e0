"""Maps from a standard normal variable to a skewed one, tabulated from a cross-section of its density."""

from typing import NamedTuple

import numpy as np
from scipy import special

from bayesdsl.numerics.arrays import Floats, floats
from bayesdsl.numerics.importance import refinement

_COARSE, _FINE = (1.5 * np.sinh(np.linspace(-3.5, 3.5, count)) for count in (41, 641))  # in SDs, out to 25
_REACH = 4.5  # past this normal score the map goes on as a straight line


class Transport(NamedTuple):
    """A rising, piecewise linear map."""

    scores: Floats
    values: Floats

    @staticmethod
    def grid(centre: float, sd: float) -> Floats:
        """Where the density is needed."""
        return centre + sd * _COARSE

    @staticmethod
    def of(centre: float, sd: float, logs: Floats) -> "Transport":
        """From the log density on `grid`."""
        x, heights = (
            centre + sd * _FINE,
            np.exp(refinement() @ np.fmax(logs - np.fmax.reduce(logs, initial=-1e300), -40)),
        )
        masses = np.diff(x) * (heights[1:] + heights[:-1])
        scores = special.ndtri(np.minimum(np.cumsum(masses) / masses.sum(), 1))
        inside = np.flatnonzero((np.abs(scores) < _REACH) & (np.diff(scores.clip(-9, 9), prepend=-9) > 1e-6))
        return (
            Transport(scores[inside], x[1:][inside])
            if len(inside) > 3
            else Transport(floats([0, 1]), floats([x[heights.argmax()], x[heights.argmax()] + sd / 20]))
        )

    def __call__(self, z: Floats) -> tuple[Floats, Floats]:
        """The values at those scores, and the log of the slope there."""
        piece = np.clip(np.searchsorted(self.scores, z) - 1, 0, len(self.scores) - 2)
        slopes = np.diff(self.values) / np.diff(self.scores)
        outer = np.maximum(slopes, np.median(slopes))  # a tail that was cut short must not stay short
        slope = np.where((z < self.scores[0]) | (z > self.scores[-1]), outer[piece], slopes[piece])
        anchor = piece + (z > self.scores[-1])
        return self.values[anchor] + slope * (z - self.scores[anchor]), np.log(slope)

    def moments(self) -> tuple[float, float]:
        """The median, and a spread."""
        low, middle, high = self(floats([-1, 0, 1]))[0].tolist()
        return middle, (high - low) / 2


def normal_above(z: Floats, lower: Floats) -> tuple[Floats, Floats]:
    """The same quantiles of a standard normal variable that is cut off below `lower`, and the log of the map's
    slope.
    """
    log_mass = special.log_ndtr(-lower)
    moved = -special.ndtri_exp(special.log_ndtr(-z) + log_mass).clip(-1e100, 1e100)
    return np.maximum(moved, lower), log_mass + (moved - z) * (moved + z) / 2
