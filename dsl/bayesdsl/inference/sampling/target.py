"""What the methods for a marginal likelihood need of a model, and the table in which they give its posterior."""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy import special

from bayesdsl.numerics.arrays import Floats, Ints, typed

SCORES = np.linspace(-4, 4, 801)


class Margins(NamedTuple):
    """The posterior of each element of one parameter."""

    quantiles: Floats  # (score, element), at the normal scores `SCORES`
    means: Floats
    is_discrete: bool = False

    @staticmethod
    def of(values: Floats, weights: Floats, is_discrete: bool = False) -> "Margins":
        """From draws shaped (draw, element), and weights that broadcast to them."""
        values, weights = (np.array(x.T, order="C") for x in np.broadcast_arrays(values, weights))
        order, weights = values.argsort(axis=1), weights / weights.sum(axis=1, keepdims=True)
        shares, quantiles = special.ndtr(SCORES), []
        for own, weight, rank in zip(values, weights, order, strict=True):
            quantiles.append(own[rank[np.searchsorted(np.cumsum(weight[rank])[:-1], shares)]])
        return Margins(np.array(quantiles).T, (np.where(weights > 0, values, 0) * weights).sum(axis=1), is_discrete)

    def summary(self, shares: Sequence[float] | Floats) -> Floats:
        """Those quantiles and then the mean, by element."""
        place = np.interp(special.ndtri(shares), SCORES, np.arange(len(SCORES)))
        below = np.minimum(place.astype(int), len(SCORES) - 2)
        past = (np.round(place - below) if self.is_discrete else place - below)[:, None]
        return np.vstack([(1 - past) * self.quantiles[below] + past * self.quantiles[below + 1], self.means])


Posteriors: TypeAlias = dict[str, Margins]


def resampled(weights: Floats, count: int) -> Ints:
    """The rows of so many points of equal weight, taken at even steps through the running sum of the weights."""
    steps: Floats = (np.arange(count) + 0.5) / count * weights.sum()
    return np.searchsorted(np.cumsum(weights)[:-1], steps)


class Target:
    """A model in coordinates that run over the whole line. Points are shaped (point, coordinate)."""

    @property
    def has_jumps(self) -> bool:
        """Whether the likelihood is a step function of some coordinate."""
        return False

    @property
    def is_exact(self) -> bool:
        """If not, it needs `correction`."""
        return True

    @property
    def can_recentre(self) -> bool:
        """Whether `recentred` does anything."""
        return False

    @property
    def size(self) -> int:
        raise NotImplementedError

    @property
    def cube_size(self) -> int:
        """How many uniform numbers make one draw from the prior."""
        return self.size

    @property
    def work(self) -> float:
        """About how many arithmetic operations one point takes."""
        return 1000

    def log_densities(self, points: Floats) -> Floats:
        """Two rows: the log prior, and the log of prior times likelihood."""
        raise NotImplementedError

    def from_cube(self, shares: Floats, tamed: bool = False) -> Floats:
        """Turns uniform draws into draws from the prior, or `tamed` ones, from which a search can start."""
        raise NotImplementedError

    def posteriors(self, points: Floats, weights: Floats) -> Posteriors:
        """Of each parameter in its own units, from weighted draws."""
        return {}

    def log_joint(self, points: Floats) -> Floats:
        return typed(self.log_densities(points)[1])

    def log_likelihood(self, points: Floats) -> Floats:
        prior, joint = self.log_densities(points)
        return typed(np.fmax(joint - prior, -np.inf))

    def recentred(self, point: Floats, whole: "Target | None" = None) -> "Target":
        """The same model in coordinates that suit the posterior around a point.

        `whole` has the same coordinates and all of the likelihood, if this has only a part.
        """
        return self

    def refined(self, draws: Floats) -> "Target":
        """The same model and coordinates, computed closely enough at these posterior draws to be sampled."""
        return self

    def correction(self, draws: Floats, tolerance: float) -> tuple[float, float]:
        """The log of the true integral over that of `log_joint`, and its error, from posterior draws in any order."""
        raise NotImplementedError

    def affordable(self, work: float, least: int, most: int) -> int:
        """How many points take about that much work."""
        return int(min(max(work / self.work, least), most))
