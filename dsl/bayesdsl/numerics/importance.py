"""Integrates a smooth, single-peaked function of several variables by quasi-Monte Carlo importance sampling.

Each variable is drawn from the integrand's own cross-section through its mode, and a Gaussian copula ties them
together. The points are scrambled Sobol sequences with fixed seeds, so every run gives the same answer, and the spread
of independent scramblings gives the error.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy import special

from bayesdsl.numerics.arrays import Floats
from bayesdsl.numerics.sobol import sobol
from bayesdsl.numerics.special import log_sum_exp, normalised

LogFunction: TypeAlias = Callable[[Floats], Floats]
"""Takes points shaped (point, variable)."""

REPLICATES = 8
STANDARD_ERRORS = 3.0  # in a stated error: with eight replicates, that covers 98% of cases
_FIRST_POINTS, _MOST_POINTS = 128, 65_536  # in a replicate
_REACH = 30.0  # of a cross-section, on each side of the mode
_COARSE, _FINE = np.linspace(-1, 1, 41), np.linspace(-1, 1, 641)
_KNOTS = np.linspace(-7, 7, 449)


@lru_cache(maxsize=16)
def sobol_normals(dimensions: int, points: int, seed: int) -> Floats:
    uniform = np.array([sobol(dimensions, points, seed * REPLICATES + replicate) for replicate in range(REPLICATES)])
    return special.ndtri(uniform + 2.0**-31)


def shared_normals(dimensions: int, start: int, stop: int, seed: int) -> Floats:
    """Shaped (replicate, point, variable). Sizes are rounded up, so that many integrals share one cached draw."""
    return sobol_normals(-(-dimensions // 8) * 8, max(stop, 1024), seed)[:, start:stop, :dimensions]


@cache
def refinement() -> Floats:
    """The matrix of cubic interpolation from the coarse grid to the fine one (Keys 1981)."""
    step = _COARSE[1] - _COARSE[0]
    gap = np.abs(_FINE[:, None] - np.concatenate([[-1 - step], _COARSE, [1 + step]])) / step
    near, far = (1.5 * gap - 2.5) * gap**2 + 1, ((2.5 - 0.5 * gap) * gap - 4) * gap + 2
    weights = np.where(gap < 1, near, np.where(gap < 2, far, 0))
    weights[:, [1, -2]] += weights[:, [0, -1]]
    return weights[:, 1:-1]


@dataclass(frozen=True)
class Proposal:
    tables: Floats  # (variable, knot): each variable as a function of its own normal score
    mean: Floats  # of the scores
    covariance: Floats

    def marginal(self, variables: Sequence[int]) -> "Proposal":
        return Proposal(self.tables[variables], self.mean[variables], self.covariance[np.ix_(variables, variables)])

    def draw(self, normals: Floats) -> tuple[Floats, Floats, Floats]:
        """Points, their scores, and their log density."""
        factor, step = np.linalg.cholesky(self.covariance), _KNOTS[1] - _KNOTS[0]
        scores = self.mean + normals @ factor.T
        position = (scores - _KNOTS[0]) / step
        knot = np.clip(position.astype(np.int64), 0, len(_KNOTS) - 2)
        flat = knot + len(_KNOTS) * np.arange(len(self.mean))
        low = self.tables.ravel()[flat]
        rise = self.tables.ravel()[flat + 1] - low
        log_density = -(0.5 * normals**2 + np.log(rise)).sum(axis=1)
        constant = len(self.mean) * np.log(step / np.sqrt(2 * np.pi)) - np.log(np.diag(factor)).sum()
        return low + rise * (position - knot), scores, log_density + constant


def curvature_at(function: LogFunction, point: Floats, steps: Floats) -> tuple[Floats, Floats]:
    """The slope, and minus the second derivatives, by finite differences in one call."""
    size, moves = len(point), np.diag(steps)
    first, second = np.triu_indices(size, 1)
    values = function(point + np.vstack([np.zeros(size), moves, -moves, moves[first] + moves[second]]))
    _, up, down, both = np.split(values - values[0], [1, 1 + size, 1 + 2 * size])
    curvature = np.diag(-(up + down) / steps**2)
    curvature[first, second] = curvature[second, first] = (up[first] + up[second] - both) / (
        steps[first] * steps[second]
    )
    return (up - down) / (2 * steps), curvature


def _cross_sections(function: LogFunction, point: Floats, offsets: Floats) -> Floats:
    """The function as each variable in turn moves by its row of offsets."""
    moves = offsets[:, :, None] * np.eye(len(point))[:, None, :]
    return function((point + moves).reshape(-1, len(point))).reshape(offsets.shape)


def find_mode(function: LogFunction, start: Floats) -> tuple[Floats, Floats]:
    """The mode and the curvature there: a scan along each variable, and then Newton's method."""
    scan, lengths = np.tile(np.arange(-8.0, 15, 2), (len(start), 1)), 2.0 ** -np.arange(-1, 9)[:, None]
    point, steps = start, np.full(len(start), 1e-2)
    direction = scan[0, _cross_sections(function, start, scan).argmax(axis=1)]
    for _ in range(100):
        trials = point + np.vstack([lengths, 0]) * direction
        point = trials[function(trials).argmax()]
        slope, curvature = curvature_at(function, point, steps)
        levels, axes = np.linalg.eigh(curvature)
        curvature = (axes * np.maximum(np.abs(levels), 0.05)) @ axes.T
        direction = np.linalg.solve(curvature, slope)
        if direction @ slope < 1e-2:
            break
        steps, direction = (
            np.minimum(0.05 / np.sqrt(np.diag(curvature)), 1e-2),
            direction / max(1, np.abs(direction).max() / 4),
        )
    return point + direction, curvature


def fit_proposal(function: LogFunction, mode: Floats, curvature: Floats, safety: LogFunction | None = None) -> Proposal:
    """`safety` gives a log density for each variable, which is mixed in to guard against far-off ridges."""
    covariance = np.linalg.inv(curvature)
    sd = np.sqrt(np.diag(covariance))
    # A cross-section is narrower than its variable's whole spread, by this factor in the variance.
    inflation = (sd**2 * np.diag(curvature))[:, None]
    width = 1.5 * np.minimum(sd, 1)[:, None]
    extent = np.arcsinh(_REACH / width)
    heights = _cross_sections(function, mode, width * np.sinh(extent * _COARSE))
    depths = np.minimum((heights.max(axis=1, keepdims=True) - heights) / inflation, 1e4)
    density = np.exp(-np.minimum(3 * np.expm1(np.log1p(depths / 3) @ refinement().T), 36))
    grid, spacing = (
        mode[:, None] + width * np.sinh(extent * _FINE),
        width * extent * np.cosh(extent * _FINE) * (_FINE[1] + 1),
    )
    mass = density * spacing / (density * spacing).sum(axis=1, keepdims=True)
    if safety is not None:
        mass += np.exp(safety(grid.T).T) * spacing
    cells = mass[:, 1:] + mass[:, :-1]
    cells /= cells.sum(axis=1, keepdims=True)
    below, above = np.cumsum(cells, axis=1)[:, :-1], np.cumsum(cells[:, ::-1], axis=1)[:, -2::-1]
    scores = np.where(below < above, 1, -1) * special.ndtri(np.minimum(below, above))
    tables = np.array([np.interp(_KNOTS, z, x[1:-1]) for z, x in zip(scores, grid, strict=True)])
    return Proposal(tables + 1e-6 * sd[:, None] * _KNOTS, np.zeros(len(mode)), covariance / np.outer(sd, sd))


class Sample(NamedTuple):
    points: Floats  # (replicate, point, variable)
    scores: Floats
    log_weights: Floats

    def estimate(self) -> tuple[float, float]:
        """The log integral, and a bound on its error."""
        logs = log_sum_exp(self.log_weights) - np.log(self.log_weights.shape[1])
        ratios = np.exp(logs - logs.max())
        error = STANDARD_ERRORS * ratios.std(ddof=1) / ratios.mean() / np.sqrt(REPLICATES)
        return float(logs.max() + np.log(ratios.mean())), float(np.nan_to_num(error, nan=np.inf))


def sample(function: LogFunction, proposal: Proposal, start: int, stop: int, seed: int) -> Sample:
    normals = shared_normals(len(proposal.mean), start, stop, seed)
    points, scores, log_density = proposal.draw(normals.reshape(-1, normals.shape[2]))
    log_weights = (function(points) - log_density).reshape(REPLICATES, -1)
    return Sample(points.reshape(normals.shape), scores.reshape(normals.shape), log_weights)


def _adapted(proposal: Proposal, drawn: Sample) -> Proposal:
    """With the scores' mean and covariance moved to those of the weighted sample, as far as its size warrants."""
    weights, scores = normalised(drawn.log_weights.ravel()), drawn.scores.reshape(-1, len(proposal.mean))
    trust = 1 / (1 + 2 * len(proposal.mean) * (weights @ weights))
    mean = weights @ scores
    covariance = 1.1 * (scores - mean).T @ ((scores - mean) * weights[:, None])
    return replace(
        proposal,
        mean=trust * mean + (1 - trust) * proposal.mean,
        covariance=trust * covariance + (1 - trust) * proposal.covariance,
    )


def _loosened(proposal: Proposal) -> Proposal:
    return replace(proposal, covariance=0.5 * proposal.covariance + 0.8 * np.eye(len(proposal.mean)))


def integrate(
    function: LogFunction, proposal: Proposal, tolerance: float, seed: int, most_points: int = _MOST_POINTS
) -> tuple[float, float]:
    """The log integral and a bound on its error. The sample doubles until that is within the tolerance."""
    drawn = sample(function, proposal, 0, _FIRST_POINTS, seed)
    while (error := drawn.estimate()[1]) > tolerance and (size := drawn.log_weights.shape[1]) < most_points:
        if error > 2.5 * tolerance and size in (256, 1024, 4096) and np.isfinite(error):
            # If adapting has not helped by the last try, a ridge bends, and independent variables cover it better.
            proposal = _adapted(proposal, drawn) if size < 4096 or error < 5 * tolerance else _loosened(proposal)
            drawn = sample(function, proposal, 0, 2 * size, seed)
        else:
            more = sample(function, proposal, size, 2 * size, seed)
            drawn = Sample(*(np.concatenate(pair, axis=1) for pair in zip(drawn, more, strict=True)))
    return drawn.estimate()
