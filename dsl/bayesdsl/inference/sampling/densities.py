"""The distributions of a model block, in their variable's own units. Their settings are shaped (point, element)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from bayesdsl.inference.axes import REAL_LINE, Bounds
from bayesdsl.inference.distributions import LAWS
from bayesdsl.inference.priors import Prior
from bayesdsl.numerics.arrays import Floats, clamp, floats, typed
from bayesdsl.numerics.quadrature import Interval
from bayesdsl.numerics.special import log_rising, softplus

_HALVINGS, _FARTHEST = 56, 40.0  # of the search for a quantile, which runs over asinh of a place on the line


class Density:
    """Of a continuous variable, or the probabilities of a discrete one."""

    def log_density(self, x: Floats) -> Floats:
        raise NotImplementedError

    def log_tail(self, x: Floats, upper: bool) -> Floats:
        """The mass above x, or at and below it."""
        raise NotImplementedError

    def support(self) -> Interval:
        return floats(0), floats(np.inf)

    def quantile(self, shares: Floats) -> Floats:
        """Of a continuous variable."""
        bounds, place, step = Bounds(*self.support()), np.zeros(shares.shape), _FARTHEST
        for _ in range(_HALVINGS):
            is_short = self.log_tail(bounds.from_line(np.sinh(place)), upper=False) < np.log(shares)
            place = place + np.where(is_short, step := step / 2, -step)
        return bounds.from_line(np.sinh(place))


@dataclass(frozen=True)
class Continuous(Density):
    """One of the priors."""

    prior: Prior

    def log_density(self, x: Floats) -> Floats:
        if (axis := self.prior.axis) is REAL_LINE:
            return self.prior.log_density(x)
        u = axis.to_line(np.where(x == 0, 1e-300, x))
        return self.prior.log_density(u) - axis.log_jacobian(u)

    def log_tail(self, x: Floats, upper: bool) -> Floats:
        held = clamp(x, *self.support())
        if np.isnan(tail := self.prior.log_tail(held, upper)).any():  # too small to hold, if the other is the whole
            return np.where(np.isnan(tail) & (self.prior.log_tail(held, not upper) > -1e-15), -np.inf, tail)
        return tail

    def support(self) -> Interval:
        return self.prior.support()

    def quantile(self, shares: Floats) -> Floats:
        return self.prior.quantile(shares)


def _times_log(count: Floats, x: Floats) -> Floats:
    """scipy's xlogy, which is several times slower and is needed only at zero."""
    return count * np.log(x) if x.all() else special.xlogy(count, x)


@dataclass(frozen=True)
class Binomial(Density):
    """Successes in n trials. `p` may hold the logit, which does not round to certainty as the probability does."""

    n: Floats
    p: Floats
    is_logit: bool = False

    def log_density(self, x: Floats) -> Floats:
        ways = -np.log(self.n + 1) - special.betaln(x + 1, self.n - x + 1)
        if self.is_logit:
            return typed(ways + x * self.p - self.n * softplus(self.p))
        return typed(ways + _times_log(x, self.p) + _times_log(self.n - x, 1 - self.p))

    def log_tail(self, x: Floats, upper: bool) -> Floats:
        return np.log(LAWS["binom"].tail(x, upper, self.n, special.expit(self.p) if self.is_logit else self.p))


@dataclass(frozen=True)
class Poisson(Density):
    """Counts whose variance is their mean."""

    rate: Floats

    def log_density(self, x: Floats) -> Floats:
        return typed(_times_log(x, self.rate) - self.rate - special.gammaln(x + 1))

    def log_tail(self, x: Floats, upper: bool) -> Floats:
        return np.log(LAWS["pois"].tail(x, upper, self.rate))


@dataclass(frozen=True)
class NegativeBinomial(Density):
    """Counts whose variance is mean + mean^2 / size."""

    mean: Floats
    size: Floats

    def log_density(self, x: Floats) -> Floats:
        odds = self.mean / self.size
        ways = log_rising(self.size, x) - special.gammaln(x + 1)
        return typed(ways + _times_log(x, odds) - (x + self.size) * np.log1p(odds))

    def log_tail(self, x: Floats, upper: bool) -> Floats:
        tail = special.betainc if upper else special.betaincc
        return np.log(np.where(x < 0, upper, tail(np.floor(x) + 1, self.size, self.mean / (self.mean + self.size))))


class Categorical(Density):
    """Rising values, with chances in proportion to weights that are shaped (value, point, element)."""

    def __init__(self, values: Floats, weights: Floats) -> None:
        self.values, self.chances = values, weights / weights.sum(axis=0)

    def log_density(self, x: Floats) -> Floats:
        place = np.minimum(np.searchsorted(self.values, x), len(self.values) - 1)
        logs = np.take_along_axis(np.log(self.chances), place if x.ndim == 3 else place[None], axis=0)
        return np.where(self.values[place] == x, logs if x.ndim == 3 else logs[0], -np.inf)

    def log_tail(self, x: Floats, upper: bool) -> Floats:
        return typed(np.log((self.chances * ((self.values[:, None, None] > x) == upper)).sum(axis=0)))


@dataclass(frozen=True)
class Truncated(Density):
    """Another distribution, kept from `lower` to `upper` inclusive."""

    whole: Density
    is_discrete: bool
    lower: Floats | None = None
    upper: Floats | None = None

    def _tail(self, x: Floats, upper: bool) -> Floats:
        """One that is too small for a float falls almost geometrically."""
        if ((tail := self.whole.log_tail(x, upper)) > -600).all():
            return tail
        step, first = (1, np.floor(x) + upper) if self.is_discrete else (1e-6 * np.abs(x), x)
        here, further = (self.whole.log_density(first + steps * (step if upper else -step)) for steps in (0, 1))
        sums = here - np.log(-np.expm1(further - here) / step)
        return np.where((tail > -600) | ~(sums < -500), tail, sums)

    def _log_mass(self, lower: Floats | None, upper: Floats | None) -> Floats:
        if lower is None:
            assert upper is not None
            return self._tail(upper, upper=False)
        above = self._tail(lower := lower - 1e-6 * self.is_discrete, upper=True)
        if upper is None:
            return above
        below = self._tail(upper, upper=False)  # the subtraction is made within the nearer tail
        cut = np.where(below < above, self._tail(lower, upper=False), self._tail(upper, upper=True))
        return typed((nearer := np.minimum(below, above)) + np.log(-np.expm1(np.fmin(cut - nearer, 0))))

    def log_density(self, x: Floats) -> Floats:
        least, most = self.support()
        logs = self.whole.log_density(x) - self._log_mass(self.lower, self.upper)
        return np.where((x >= least) & (x <= most), logs, -np.inf)

    def log_tail(self, x: Floats, upper: bool) -> Floats:
        least, most = self.support()
        if upper:
            part = self._log_mass(np.maximum(np.floor(x) + 1 if self.is_discrete else x, least), self.upper)
        else:
            part = self._log_mass(self.lower, np.minimum(x, most))
        return part - self._log_mass(self.lower, self.upper)

    def support(self) -> Interval:
        least, most = (floats(-np.inf), floats(np.inf)) if self.is_discrete else self.whole.support()
        return (
            least if self.lower is None else np.maximum(least, self.lower),
            most if self.upper is None else np.minimum(most, self.upper),
        )


@dataclass(frozen=True)
class Mixed(Density):
    """The first of two distributions with chance `w`, and otherwise the second."""

    parts: Sequence[Density]
    w: Floats

    def _weighed(self, first: Floats, second: Floats) -> Floats:
        first, second = np.fmax(first + np.log(self.w), -1e300), np.fmax(second + np.log1p(-self.w), -1e300)
        higher = np.maximum(first, second)  # np.logaddexp is several times slower
        return np.where(higher > -1e300, higher + np.log1p(np.exp(-np.abs(first - second))), -np.inf)

    def log_density(self, x: Floats) -> Floats:
        return self._weighed(*(part.log_density(x) for part in self.parts))

    def log_tail(self, x: Floats, upper: bool) -> Floats:
        return self._weighed(*(part.log_tail(x, upper) for part in self.parts))

    def support(self) -> Interval:
        least, most = zip(*(part.support() for part in self.parts), strict=True)
        return np.minimum(*least), np.maximum(*most)
