"""Importance sampling of a function that is roughly a standard normal density, and may be known only with noise.

If the normal itself will not serve, a mixture of Student-t distributions is fitted to the weighted draws (Cappe et al.
2008). Points are scrambled Sobol sequences in antithetic pairs, and the error comes from independent scramblings.
"""

import math
from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy import special

from bayesdsl.numerics.arrays import Floats, clamp, floats, typed
from bayesdsl.numerics.importance import REPLICATES, STANDARD_ERRORS, shared_normals
from bayesdsl.numerics.special import LOG_SQRT_2PI, log_cosh, log_rising, log_sum_exp, normalised

NoisyLog: TypeAlias = Callable[[Floats, int], tuple[Floats, Floats]]
"""From points shaped (point, variable) and a seed: the log of an unbiased estimate at each, and any values to keep."""

_DEGREES = floats([40, 6, 6, 6, 6, 6, 3, 2])  # of the components; the last keep the weights bounded
_LEAST_SHARE, _BEND = 0.02, 3.0
_MOST_ROUNDS, _ADDED, _MOST_COMPONENTS, _LEARNT_FROM = 12, 6, 32, 12_000
_PATIENCE = 512  # pairs a replicate that the plain normal may need before a mixture is worth fitting
_PROBE, _WORST_TAIL = 4.5, 3.0  # where the tails are probed, in SDs, and the log weight there that leaves 1e-4 unseen


class Mixture(NamedTuple):
    """Of Student-t distributions, each with the Cholesky factor of its scale."""

    shares: Floats
    centres: Floats
    roots: Floats
    degrees: Floats = _DEGREES

    def draw(self, normals: Floats) -> Floats:
        """Shaped (sign, point, variable). The first two columns choose the component and the radius."""
        which = np.searchsorted(np.cumsum(self.shares)[:-1], special.ndtr(normals[:, 0]))
        radius = np.sqrt(self.degrees[which] / special.chdtri(self.degrees[which], special.ndtr(normals[:, 1])))
        steps = np.empty(normals[:, 2:].shape)
        for component, root in enumerate(self.roots):
            steps[which == component] = normals[which == component, 2:] @ root.T
        return typed(self.centres[which] + floats([1, -1])[:, None, None] * radius[:, None] * steps)

    def parts(self, points: Floats) -> tuple[Floats, Floats]:
        """Each component's weighted log density at the points, and their squared distances from it."""
        size, inverses = points.shape[1], np.linalg.inv(self.roots)
        whitened = (points @ each.T - each @ centre for centre, each in zip(self.centres, inverses, strict=True))
        squares = np.array([np.einsum("ij,ij->i", z, z) for z in whitened])
        constants = (
            log_rising(self.degrees / 2, size / 2) - size / 2 * np.log(np.pi * self.degrees) + np.log(self.shares)
        )
        constants -= np.log(self.roots.diagonal(axis1=1, axis2=2)).sum(axis=1)
        return constants[:, None] - (self.degrees[:, None] + size) / 2 * np.log1p(
            squares / self.degrees[:, None]
        ), squares

    def refitted(self, points: Floats, weights: Floats) -> "Mixture":
        """One step of EM. A component that few draws inform keeps most of its old shape."""
        (logs, squares), size = self.parts(points), points.shape[1]
        owned = normalised(logs, axis=0) * weights + 1e-100
        pulls, shares = owned * (self.degrees[:, None] + size) / (self.degrees[:, None] + squares), owned.sum(axis=1)
        trust = (counts := shares**2 / (owned**2).sum(axis=1)) / (counts + 2 * size + 5)
        centres = self.centres + trust[:, None] * (pulls @ points / pulls.sum(axis=1)[:, None] - self.centres)
        spreads = ((points - c) * np.sqrt(pull / pull.sum())[:, None] for c, pull in zip(centres, pulls, strict=True))
        scales = np.array([spread.T @ spread for spread in spreads])
        scales = trust[:, None, None] * scales + (1 - trust[:, None, None]) * (
            self.roots @ self.roots.transpose(0, 2, 1)
        )
        shares = np.maximum(shares / shares.sum(), np.where(self.degrees > 3, 8 / len(shares), 1) * _LEAST_SHARE)
        return Mixture(shares / shares.sum(), centres, np.linalg.cholesky(scales), self.degrees)

    def extended(self, points: Floats, weights: Floats, random: np.random.Generator) -> "Mixture":
        """With more components, at draws whose weights show that it is too thin there."""
        rows = random.choice(len(points), _ADDED, p=weights**2 / (weights @ weights))
        nearest = self.parts(points[rows])[0].argmax(axis=0)
        return Mixture(
            np.append(0.7 * self.shares, np.full(_ADDED, 0.3 / _ADDED)),
            np.vstack([self.centres, points[rows]]),
            np.vstack([self.roots, self.roots[nearest]]),
            np.append(self.degrees, np.full(_ADDED, 10)),
        )


def _effective_size(log_weights: Floats) -> float:
    return float(1 / (normalised(log_weights) ** 2).sum())


def stated_error(replicates: Floats) -> float:
    """Of the mean of independent estimates of a log."""
    return float(STANDARD_ERRORS * replicates.std(ddof=1) / math.sqrt(REPLICATES))


class Sampler:
    """Draws more points on demand, and keeps those that it has."""

    def __init__(self, function: NoisyLog, size: int, seed: int, heavy: int = 0, draws: Floats | None = None) -> None:
        """The last `heavy` variables may have tails like a Cauchy's, which a mixture follows on a log scale.

        `draws`, if there are any, are roughly from the function, and shape the first mixture.
        """
        self.function, self.size, self.seed, self.heavy = function, size, seed, slice(size - heavy, size)
        self.mixture: Mixture | None = None
        self._logs: list[Floats] = []
        self._kept: list[Floats] = []  # each point, and then its values
        if draws is not None:
            self._adapt(draws)
            return
        logs = function(np.vstack([np.zeros(size), _PROBE * np.eye(size), -_PROBE * np.eye(size)]), seed)[0]
        if not (logs[1:] - logs[0] + _PROBE**2 / 2).max() < _WORST_TAIL:
            self._adapt()

    @property
    def pairs(self) -> int:
        """How many it has drawn in each replicate."""
        return sum(logs.shape[2] for logs in self._logs)

    def log_proposal(self, points: Floats) -> Floats:
        """The density that it draws from, before any heavy variable is stretched."""
        if self.mixture is None:
            return typed(-0.5 * np.einsum("ij,ij->i", points, points) - self.size * LOG_SQRT_2PI)
        return log_sum_exp(self.mixture.parts(points)[0], axis=0)

    def _draw(self, start: int, stop: int, seed: int) -> tuple[Floats, Floats, Floats]:
        normals = shared_normals(self.size + 2, start, stop, seed).reshape(-1, self.size + 2)
        if self.mixture is None:
            drawn = points = np.concatenate([normals[:, 2:], -normals[:, 2:]])
            proposal = self.log_proposal(drawn)
        else:
            points = (drawn := self.mixture.draw(normals).reshape(-1, self.size)).copy()
            bent = clamp(drawn[:, self.heavy] / _BEND, -40, 40)
            points[:, self.heavy] = _BEND * np.sinh(bent)
            proposal = self.log_proposal(drawn) - np.where(np.abs(bent) < 40, log_cosh(bent), -np.inf).sum(axis=1)
        logs, kept = self.function(points, seed + (start << 20))
        return drawn, np.fmax(logs - proposal, -1e300), np.hstack([points, kept])

    def _adapt(self, draws: Floats | None = None) -> None:
        centres = (
            0.6 * shared_normals(self.size, 0, len(_DEGREES), 0)[0] * (_DEGREES == 6)[:, None] / math.sqrt(self.size)
        )
        roots = floats([1, 1, 1, 1, 1, 1, 1.5, 2.5])[:, None, None] * np.eye(self.size)
        self.mixture, best, pairs = (
            Mixture(floats([3, 1, 1, 1, 1, 1, 1, 1]) / 10, centres, roots),
            0.0,
            32 * (1 + self.size // 8),
        )
        if draws is not None:
            pairs *= 4
            for _ in range(20):
                self.mixture = self.mixture.refitted(draws, np.full(len(draws), 1 / len(draws)))
        for step in range(_MOST_ROUNDS):
            points, logs, _ = self._draw(0, pairs, self.seed + 1 + step % 3)
            share, power = _effective_size(logs) / len(logs), 1.0
            while (
                _effective_size(power * logs) < len(logs) / 20 and power > 1e-6
            ):  # flatten weights too uneven to learn from
                power /= 2
            for _ in range(3):
                self.mixture = self.mixture.refitted(points, normalised(power * logs))
            if share > 0.8 or (0.4 < share < 1.05 * best):
                break
            best, pairs = max(best, share), pairs * 2 if share < 0.5 and step in (1, 3, 5) else pairs
        self.restart()

    def restart(self) -> None:
        """Forgets its draws, as when the function has changed."""
        self._logs, self._kept = [], []

    def estimates(self, pairs: int) -> Floats:
        """Each replicate's log integral, from that many of its pairs, which is a power of two."""
        while (drawn := self.pairs) < pairs:
            _, logs, kept = self._draw(drawn, 2 * drawn or pairs, self.seed)
            self._logs = [*self._logs, logs.reshape(2, REPLICATES, -1)]
            self._kept = [*self._kept, kept]
        logs = np.concatenate(self._logs, axis=2)[:, :, :pairs].transpose(1, 0, 2).reshape(REPLICATES, -1)
        return typed(log_sum_exp(logs) - math.log(2 * pairs))

    def improve(self, shortfall: float) -> bool:
        """Fits a mixture, once, if the error is so many times too large that this would pay."""
        if pays := self.mixture is None and self.pairs * shortfall**2 > _PATIENCE:
            self._adapt()
        return pays

    def learn(self) -> None:
        """Starts again, with a larger mixture that is fitted to the draws so far. No variable may be heavy."""
        assert self.mixture is not None
        (logs, kept), random = self.draws(), np.random.default_rng(self.seed)
        # Heavy draws are all kept, and light ones stand for their like.
        weights = np.minimum(weights := normalised(logs), max(1 / math.sqrt(len(logs)), np.sort(weights)[-20]))
        rows = random.random(len(logs)) < (chances := np.minimum(_LEARNT_FROM * weights / weights.sum(), 1))
        points, weights = kept[rows, : self.size], weights[rows] / chances[rows] / (weights[rows] / chances[rows]).sum()
        if len(self.mixture.shares) < min(_MOST_COMPONENTS, 1 / (weights @ weights) / self.size**2):
            self.mixture = self.mixture.extended(points, weights, random)
        for _ in range(10):
            self.mixture = self.mixture.refitted(points, weights)
        self.seed += 4
        self.restart()

    def draws(self) -> tuple[Floats, Floats]:
        """The log weights of its points, on the scale of the integral, and each point with the values kept for it."""
        logs = np.concatenate([logs.ravel() for logs in self._logs])
        return logs - math.log(len(logs)), np.vstack(self._kept)
