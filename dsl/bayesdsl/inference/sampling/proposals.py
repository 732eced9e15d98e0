"""A density fitted to a posterior, as the proposal of bridge sampling: a multivariate t, with its margins warped."""

import math
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy import special

from bayesdsl.numerics.arrays import Floats, typed

_SCORES = np.array([-2.6, -2, -1.4, -0.7, 0, 0.7, 1.4, 2, 2.6])


class StudentT(NamedTuple):
    centre: Floats
    root: Floats  # lower triangular, of the scale matrix
    df: float

    @staticmethod
    def fitted(draws: Floats) -> "StudentT":
        """By EM, with whichever of a few tail weights fits best. Raises LinAlgError if the draws do not spread out."""
        proposal = StudentT(draws.mean(axis=0), np.linalg.cholesky(np.atleast_2d(np.cov(draws.T))), 10)
        for _ in range(4):
            squares = proposal.squared_distance(draws)
            proposal = max(
                (proposal._replace(df=df) for df in (3, 6, 12, 30, 100)), key=lambda e: e.log_density_at(squares).sum()
            )
            weights = (proposal.df + len(proposal.centre)) / (proposal.df + squares)
            centre = weights @ draws / weights.sum()
            scale = (draws - centre).T @ ((draws - centre) * weights[:, None]) / weights.sum()
            proposal = StudentT(centre, np.linalg.cholesky(scale), proposal.df)
        return proposal

    @staticmethod
    def around(draws: Floats) -> "StudentT":
        """A rough one, from however few draws. The correlations are shrunk as far as their number warrants."""
        spread = np.subtract(*np.quantile(draws, [0.9, 0.1], axis=0)) + 1e-9 * (np.abs(draws).max(axis=0) + 1e-100)
        centre = np.median(draws, axis=0)
        z = np.clip((draws - centre) / spread, -3, 3)
        scale = z.T @ z / len(z)
        scale += np.diag(np.diag(scale) * (z.shape[1] / len(z)) ** 2 + 1e-8)
        return StudentT(centre, spread[:, None] * np.linalg.cholesky(scale), 10)

    def squared_distance(self, points: Floats) -> Floats:
        z = (points - self.centre) @ np.linalg.inv(self.root).T
        squares: Floats = np.einsum("ni,ni->n", z, z)
        return squares

    def log_density_at(self, squares: Floats) -> Floats:
        size, df = len(self.centre), self.df
        constant = math.lgamma((df + size) / 2) - math.lgamma(df / 2) - size / 2 * math.log(df * math.pi)
        return typed(constant - float(np.log(np.diag(self.root)).sum()) - (df + size) / 2 * np.log1p(squares / df))

    def log_density(self, points: Floats) -> Floats:
        return self.log_density_at(self.squared_distance(points))

    def draw(self, count: int, random: np.random.Generator) -> Floats:
        normals = random.standard_normal((count, len(self.centre))) @ self.root.T
        return self.centre + normals / np.sqrt(random.chisquare(self.df, (count, 1)) / self.df)


def _mapped(points: Floats, source: Floats, target: Floats) -> tuple[Floats, Floats]:
    """Each coordinate through its own broken line, with the log slope. The knots are shaped (knot, coordinate)."""
    segment = np.column_stack([np.searchsorted(knots[1:-1], x) for knots, x in zip(source.T, points.T, strict=True)])
    slopes, columns = np.diff(target, axis=0) / np.diff(source, axis=0), np.arange(points.shape[1])
    moved = target[segment, columns] + slopes[segment, columns] * (points - source[segment, columns])
    return moved, np.log(slopes)[segment, columns].sum(axis=1)


class Warped(NamedTuple):
    """Each coordinate's quantiles are first matched to the normal's, which takes out its skew."""

    quantiles: Floats
    inner: StudentT

    @staticmethod
    def fitted(draws: Floats) -> "Warped":
        quantiles = np.quantile(draws, special.ndtr(_SCORES), axis=0) + 1e-6 * np.outer(_SCORES, draws.std(axis=0))
        return Warped(quantiles, StudentT.fitted(_mapped(draws, quantiles, Warped._scores(quantiles))[0]))

    @staticmethod
    def _scores(quantiles: Floats) -> Floats:
        return np.broadcast_to(_SCORES[:, None], quantiles.shape)

    def log_density(self, points: Floats) -> Floats:
        scores, log_slope = _mapped(points, self.quantiles, self._scores(self.quantiles))
        return self.inner.log_density(scores) + log_slope

    def draw(self, count: int, random: np.random.Generator) -> Floats:
        return _mapped(self.inner.draw(count, random), self._scores(self.quantiles), self.quantiles)[0]


Proposal: TypeAlias = StudentT | Warped


def fit_proposal(draws: Floats) -> Proposal:
    """Warped only if that better predicts the second half of the draws from the first."""
    draws = draws[:: max(1, len(draws) // 30_000)]
    first, second = np.array_split(draws, 2)
    plain, warped = (kind.fitted(first).log_density(second).sum() for kind in (StudentT, Warped))
    return Warped.fitted(draws) if warped > plain else StudentT.fitted(draws)
