"""Finds a posterior's separate modes, so that each can be sampled by itself and given its right weight.

There are two independent searches: ascents, from draws of the prior and from scans, and a tempered population.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bayesdsl.errors import BayesError
from bayesdsl.inference.sampling.proposals import StudentT
from bayesdsl.inference.sampling.target import Target
from bayesdsl.inference.sampling.tempering import tempered
from bayesdsl.messages import tr
from bayesdsl.numerics.arrays import Floats, typed
from bayesdsl.numerics.importance import LogFunction, curvature_at
from bayesdsl.numerics.maximisation import maximise
from bayesdsl.numerics.special import log_sum_exp
from bayesdsl.progress import report_progress

MOST_MODES = 30
_NEGLIGIBLE = 16.0  # in log mass below the largest mode
_ALONG_THE_WAY = np.linspace(0, 1, 13)[1:-1, None]
_WORK = 1.2e8  # for each search, which is about a sixth of a second
_MOST_ASCENTS, _MOST_SCANNED = 150, 20_000
_LOWEST = -1e12  # of a log density whose differences still have enough digits


class Mode(NamedTuple):
    proposal: StudentT  # from the curvature at the top
    log_mass: float  # Laplace's approximation


def claims(modes: Sequence[Mode], points: Floats) -> Floats:
    """The log density that each mode leads one to expect, up to a constant, shaped (mode, point)."""
    return np.array([mode.log_mass + mode.proposal.log_density(points) for mode in modes])


def _mode_at(function: LogFunction, point: Floats, height: float, scales: Floats) -> Mode:
    steps = 3e-3 * scales
    for _ in range(4):  # each pass sizes its steps by the curvature that the last one saw
        curvature = np.nan_to_num(curvature_at(function, point, steps)[1], nan=0, posinf=0, neginf=0)
        widths = 1 / np.sqrt(np.abs(np.diag(curvature)) + 0.1 / scales**2)
        steps = 0.25 * widths  # which is well above the noise of integrated groups
    levels, axes = np.linalg.eigh(curvature * np.outer(widths, widths))
    # Along a flat ridge, the posterior can still be no wider than the prior.
    floors = ((axes * (widths / scales)[:, None]) ** 2).sum(axis=0) / 4
    root = widths[:, None] * np.linalg.cholesky((axes / np.maximum(np.abs(levels), floors + 1e-12)) @ axes.T)
    return Mode(StudentT(point, root, 8), height + float(np.log(np.diag(root)).sum()))


class Search:
    """The modes found so far, the largest first."""

    def __init__(self, target: Target, random: np.random.Generator, extra_starts: Floats | None = None) -> None:
        self.target, self.random, self.modes = target, random, list[Mode]()
        for count in (target.affordable(_WORK / 5, 128, 2000), 2000):
            draws = target.from_cube(random.uniform(1e-4, 1 - 1e-4, (count, target.cube_size)), tamed=True)
            draws = draws if extra_starts is None else np.vstack([extra_starts, draws])
            if (possible := np.isfinite(heights := target.log_joint(draws))).any():
                break
        else:
            raise BayesError(
                tr("The data were impossible under each of {count:,} draws from the prior.", count=count),
                tr("Check that the priors cover values that could have produced these data."),
            )
        self._draws, self._best = draws[possible], draws[np.argsort(-heights)[: possible.sum()]]
        self._scales = typed(np.maximum(np.subtract(*np.quantile(draws, [0.75, 0.25], axis=0)), 1e-100))

    def _ascents(self, function: LogFunction, starts: Floats) -> tuple[Floats, Floats, np.ndarray]:
        return maximise(function, starts, self._scales, most_steps=120 + 10 * self.target.size)

    def _climb(self, starts: Floats) -> bool:
        """Whether it found a new mode that matters."""
        function, modes = self.target.log_joint, list(self.modes)
        points, heights, at_rest = self._ascents(function, starts)
        if not modes and heights.max() < _LOWEST:
            raise BayesError(
                tr("The data are too far from anything that the priors allow."),
                tr("Check that the priors cover values that could have produced these data."),
            )
        for row in np.lexsort((-heights, ~at_rest))[: max(not modes, int(at_rest.sum()))]:
            point = points[row]
            if len(modes) > 3 * MOST_MODES or any(m.proposal.squared_distance(point[None])[0] < 1 for m in modes):
                continue
            paths = ((point + _ALONG_THE_WAY * (m.proposal.centre - point), m.proposal.centre) for m in modes)
            lows = ((h[:-1].min(), h[-1]) for h in (function(np.vstack(path)) for path in paths))
            if all(low < min(heights[row], top) - 1 or top < heights[row] - 1 for low, top in lows):
                modes.append(_mode_at(function, point, float(heights[row]), self._scales))
        known, least = {id(mode) for mode in self.modes}, max(mode.log_mass for mode in modes) - _NEGLIGIBLE
        self.modes = sorted((mode for mode in modes if mode.log_mass >= least), key=lambda mode: -mode.log_mass)
        return any(id(mode) not in known for mode in self.modes)

    def top(self) -> Floats:
        """A likely point, from a few ascents."""
        points, heights, _ = self._ascents(self.target.log_joint, self._best[:2])
        return typed(points[heights.argmax()])

    def ascend(self) -> list[Mode]:
        """From the best of the prior's draws, from others taken blindly, and from tops of the likelihood alone.

        Where the data contradict the prior, no ascent from the prior finds their mode.
        """
        report_progress(tr("Looking for the posterior's modes"))
        size = self.target.size
        blind = self.target.affordable(_WORK / ((10 + 2 * size) * (15 + size)), 4, _MOST_ASCENTS // (1 + size // 5))
        fits = self._ascents(self.target.log_likelihood, self._best[: 1 if blind < 10 else 3])[0]
        fits = fits[np.isfinite(self.target.log_joint(fits))]
        self._climb(np.vstack([fits, self._best[: max(2, blind // 5)], self._draws[:blind]]))
        # Where a few ascents found several modes, there are likely to be more.
        while 1 < len(self.modes) <= MOST_MODES and blind < min(8 * len(self.modes), len(self._draws)):
            self._climb(self._draws[blind : (blind := 2 * blind)])
        for _ in range(3):
            if len(self.modes) > MOST_MODES or not len(starts := self._scanned()) or not self._climb(starts):
                break
        return self.modes

    def _scanned(self) -> Floats:
        """The highest bumps that no mode explains, on fine lines through the largest mode along each coordinate."""
        size, centre = self.target.size, self.modes[0].proposal.centre
        shares = np.linspace(0, 1, self.target.affordable(_WORK / 2 / size, 16, _MOST_SCANNED // size))
        lines = np.tile(centre, (size, len(shares), 1))
        for k, own in enumerate(np.sort(self._draws, axis=0).T):
            lines[k, :, k] = np.interp(shares, np.linspace(0, 1, len(own)), own)
        heights = self.target.log_joint(lines.reshape(-1, size)).reshape(size, -1)
        is_bump = (heights[:, 1:-1] > heights[:, :-2]) & (heights[:, 1:-1] > heights[:, 2:])
        bumps = lines[:, 1:-1][is_bump][np.argsort(-heights[:, 1:-1][is_bump])[:100]]
        expected = np.array([mode.proposal.squared_distance(bumps) for mode in self.modes]).min(axis=0)
        return typed(bumps[expected > 1][:8])

    def population(self) -> Floats:
        """Rough draws of the posterior. Ascents start from those that the known modes explain worst."""
        size, least = self.target.size, 1024 if self.target.has_jumps else 96
        count = self.target.affordable(_WORK / (30 + 10 * size), max(least, 3 * size), 2 * max(least, 300))
        draws = self.target.from_cube(self.random.uniform(1e-6, 1 - 1e-6, (count, self.target.cube_size)), tamed=True)
        draws, heights = tempered(self.target, np.vstack([self._best[:1], draws]), self.random)
        while 0 < len(self.modes) <= MOST_MODES:
            surprise = heights - log_sum_exp(claims(self.modes, draws), axis=0) - size / 2 * np.log(2 * np.pi)
            strays = np.unique(draws[np.argsort(-surprise)[: min(8, np.count_nonzero(surprise > 3))]], axis=0)
            if not len(strays) or not self._climb(strays):
                break
        return draws
