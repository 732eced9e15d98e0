"""Splits the integral over g where two terms can explain the same large effect.

That happens with a factor beside its own linear trend, with nested factors, and with empty cells. Either term's g may
then be large and the other's small, so the integrand has ridges that no single proposal covers.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np
from scipy import special

from bayesdsl.numerics.arrays import Floats, Ints, typed
from bayesdsl.numerics.importance import LogFunction

_LARGE = 3.0  # in log g, above its prior's centre
_NEGLIGIBLE = 12.0  # in log height, below the mode


def _ridges(function: LogFunction, mode: Floats, resting: Floats) -> dict[int, Floats]:
    """For each term whose large effect others could take over, a point at which they have done so."""
    takers = np.vstack([np.zeros(len(mode)), np.eye(len(mode)), np.ones(len(mode))]) > 0
    ridges = {}
    for giver in np.flatnonzero(mode > resting + _LARGE).tolist() if len(mode) > 1 else []:
        swapped = np.where(takers, np.logaddexp(mode[giver], mode), mode)
        swapped[:, giver] = resting[giver]
        heights = function(np.vstack([mode, swapped]))
        if heights[1:].max() > max(heights[0] - _NEGLIGIBLE, heights[1] + 1):
            ridges[giver] = swapped[heights[1:].argmax()]
    return ridges


def _part(function: LogFunction, givers: Sequence[int], takers: Sequence[Ints], own: int, u: Floats) -> Floats:
    """The share of the integrand in which this is the first term to have given its effect away."""
    lead = 1.5 * (u[:, givers] - np.column_stack([u[:, others].min(axis=1) for others in takers]))
    return typed(function(u) + special.log_expit(np.hstack([lead[:, :own], -lead[:, own : own + 1]])).sum(axis=1))


def split(function: LogFunction, mode: Floats, resting: Floats) -> list[tuple[LogFunction, Floats]]:
    """Smooth parts that sum to the function, each with a point near its top, the main one last; or none."""
    ridges = _ridges(function, mode, resting)
    takers = [np.flatnonzero(point > mode) for point in ridges.values()]
    starts = [*ridges.values(), mode] if ridges else []
    return [(partial(_part, function, list(ridges), takers, own), start) for own, start in enumerate(starts)]
