"""Finds a posterior's separate modes, so that each can be sampled by itself and given its right weight."""

from typing import NamedTuple

import numpy as np

from bayesdsl.errors import BayesError
from bayesdsl.inference.sampling.proposals import StudentT
from bayesdsl.messages import tr
from bayesdsl.numerics.arrays import Floats, typed
from bayesdsl.numerics.importance import LogFunction, curvature_at
from bayesdsl.numerics.maximisation import maximise

MOST_MODES = 30
_NEGLIGIBLE = 16.0  # in log mass below the largest mode
_ALONG_THE_WAY = np.linspace(0, 1, 13)[1:-1, None]


class Mode(NamedTuple):
    proposal: StudentT  # from the curvature at the top
    log_mass: float  # Laplace's approximation


def _mode_at(function: LogFunction, point: Floats, height: float, scales: Floats) -> Mode:
    steps = 1e-3 * scales
    for _ in range(3):  # each pass sizes its steps by the curvature that the last one saw
        curvature = np.nan_to_num(curvature_at(function, point, steps)[1], nan=0, posinf=0, neginf=0)
        widths = 1 / np.sqrt(np.abs(np.diag(curvature)) + 0.1 / scales**2)
        steps = 0.02 * widths
    levels, axes = np.linalg.eigh(curvature * np.outer(widths, widths))
    # Along a flat ridge, the posterior can still be no wider than the prior.
    floors = ((axes * (widths / scales)[:, None]) ** 2).sum(axis=0) / 4
    root = widths[:, None] * np.linalg.cholesky((axes / np.maximum(np.abs(levels), floors + 1e-12)) @ axes.T)
    return Mode(StudentT(point, root, 8), height + float(np.log(np.diag(root)).sum()))


def spread_of(draws: Floats) -> Floats:
    """Each coordinate's interquartile range, which sizes the steps of an ascent."""
    return typed(np.maximum(np.subtract(*np.quantile(draws, [0.75, 0.25], axis=0)), 1e-100))


def find_modes(function: LogFunction, prior_draws: Floats, *, thorough: bool = False) -> list[Mode]:
    """Ascends from the best of the prior's draws, and from others taken blindly, which find the minor modes."""
    heights, size = function(prior_draws), prior_draws.shape[1]
    possible = np.flatnonzero(np.isfinite(heights))
    if not len(possible):
        raise BayesError(
            tr("The data were impossible under each of {count:,} draws from the prior.", count=len(prior_draws)),
            tr("Check that the priors cover values that could have produced these data."),
        )
    blind = 150 if size <= 3 or thorough else 60 if size <= 6 else 12
    chosen = np.unique([*possible[np.argsort(-heights[possible])[: max(6, blind // 5)]], *possible[:blind]])
    scales = spread_of(prior_draws[possible])
    points, heights, at_rest = maximise(function, prior_draws[chosen], scales, most_steps=120 + 10 * size)
    modes: list[Mode] = []
    for row in np.lexsort((-heights, ~at_rest))[: max(1, int(at_rest.sum()))]:
        point = points[row]
        if any(mode.proposal.squared_distance(point[None])[0] < 1 for mode in modes):
            continue
        paths = (point + _ALONG_THE_WAY * (mode.proposal.centre - point) for mode in modes)
        if all(function(path).min() < heights[row] - 1 for path in paths):  # a valley parts it from each other one
            modes.append(_mode_at(function, point, float(heights[row]), scales))
    modes.sort(key=lambda mode: -mode.log_mass)
    modes = [mode for mode in modes if mode.log_mass >= modes[0].log_mass - _NEGLIGIBLE]
    if len(modes) > 1 and blind < 150:  # where a few ascents found several, there are likely to be more
        return find_modes(function, prior_draws, thorough=True)
    return modes
