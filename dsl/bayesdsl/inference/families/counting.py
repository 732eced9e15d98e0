"""Successes in trials, and events in an exposure: the binomial and Poisson likelihoods, with their exact tests."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

from bayesdsl.inference.axes import HALF_LINE, UNIT_INTERVAL
from bayesdsl.inference.likelihood import Likelihood, tail_p_value
from bayesdsl.inference.priors import Beta, Gamma, Prior
from bayesdsl.numerics.arrays import Floats, floats
from bayesdsl.numerics.quadrature import Peak
from bayesdsl.numerics.roots import first_whole_number
from bayesdsl.numerics.special import binomial_kernel, log_binomial_peak, log_poisson_peak, lower_gamma, poisson_kernel

_Law = Callable[[Floats], Floats]


def _no_likelier(seen: Floats, mean: Floats, beyond: Floats, log_pmf: _Law, at_most: _Law, at_least: _Law) -> Floats:
    """The chance of an outcome no likelier than the one seen, which is R's two-sided exact test."""
    seen, mean, beyond = np.broadcast_arrays(seen, mean, beyond)
    level, low = log_pmf(seen) + 1e-7, seen < mean
    edge = first_whole_number(
        lambda k: (log_pmf(k) <= level) == low,
        np.where(low, np.ceil(mean) - 1, -1),
        np.where(low, beyond, np.floor(mean) + 1),
    )
    both = at_most(np.where(low, seen, edge - 1)) + at_least(np.where(low, edge, seen))
    return np.where(seen == mean, 1, np.minimum(both, 1))


@dataclass(frozen=True, eq=False)
class Binomial(Likelihood):
    axis, is_smooth, measure = UNIT_INTERVAL, True, "probability"
    k: Floats
    n: Floats

    def log_likelihood(self, u: Floats) -> Floats:
        return binomial_kernel(self.k, self.n - self.k, u)

    def log_constant(self) -> Floats:
        return log_binomial_peak(self.k, self.n)

    def peaks(self) -> list[Peak]:
        return [Beta(np.maximum(self.k, 0.5), np.maximum(self.n - self.k, 0.5)).peak()]

    def conjugate(self, prior: Prior) -> Prior | None:
        return Beta(prior.a + self.k, prior.b + (self.n - self.k)) if isinstance(prior, Beta) else None

    def p_value(self, null: Floats, side: int) -> Floats:
        n = self.n

        def at_most(k: Floats) -> Floats:
            return np.where(k < 0, 0, np.where(k >= n, 1, special.betaincc(k + 1, n - k, null)))

        def at_least(k: Floats) -> Floats:
            return np.where(k <= 0, 1, np.where(k > n, 0, special.betainc(k, n - k + 1, null)))

        def log_pmf(k: Floats) -> Floats:
            shapes = Beta(k + 1, n - k + 1)
            return shapes.log_density(special.logit(np.clip(null, 1e-300, 1 - 1e-16)))

        if side or (null == 0.5).all():
            return tail_p_value(at_most(self.k), at_least(self.k), side)
        return _no_likelier(self.k, n * null, n + 1, log_pmf, at_most, at_least)


@dataclass(frozen=True, eq=False)
class Poisson(Likelihood):
    axis, measure = HALF_LINE, "probability"
    count: Floats
    exposure: Floats

    def log_likelihood(self, u: Floats) -> Floats:
        return poisson_kernel(self.count, u + np.log(self.exposure))

    def log_constant(self) -> Floats:
        return log_poisson_peak(self.count)

    def peaks(self) -> list[Peak]:
        return [Gamma(np.maximum(self.count, 1), self.exposure).peak()]

    def conjugate(self, prior: Prior) -> Prior | None:
        return Gamma(prior.shape + self.count, prior.rate + self.exposure) if isinstance(prior, Gamma) else None

    def p_value(self, null: Floats, side: int) -> Floats:
        mean = np.minimum(null * self.exposure, 2e15)

        def at_most(k: Floats) -> Floats:
            chance = np.where(k > mean, 1 - lower_gamma(k + 1, mean), special.gammaincc(k + 1, mean))
            return np.where(k < 0, 0, chance)

        def at_least(k: Floats) -> Floats:
            return np.where(k <= 0, 1, lower_gamma(k, mean))

        def log_pmf(k: Floats) -> Floats:
            return Gamma(k + 1, np.ones(1)).log_density(np.log(np.maximum(mean, 1e-300)))

        if side:
            return tail_p_value(at_most(self.count), at_least(self.count), side)
        return _no_likelier(self.count, mean, np.ceil(3 * mean + 10), log_pmf, at_most, at_least)


@dataclass(frozen=True, eq=False)
class RateRatio(Likelihood):
    """The likelihood of the log of rate 1 over rate 2. Given the total, the first count is binomial."""

    is_smooth, measure = True, "conditional"
    count1: Floats
    exposure1: Floats
    count2: Floats
    exposure2: Floats

    def _conditional(self) -> tuple[Binomial, Floats]:
        return Binomial(self.count1, self.count1 + self.count2), np.log(self.exposure1) - np.log(self.exposure2)

    def log_likelihood(self, u: Floats) -> Floats:
        binomial, offset = self._conditional()
        return binomial.log_likelihood(u + offset)

    def log_constant(self) -> Floats:
        return self._conditional()[0].log_constant()

    def peaks(self) -> list[Peak]:
        binomial, offset = self._conditional()
        return [Peak(centre - offset, width) for centre, width in binomial.peaks()]

    def p_value(self, null: Floats, side: int) -> Floats:
        binomial, offset = self._conditional()
        return binomial.p_value(special.expit(null + offset), side)


def discordant_pairs(only1: Floats, only2: Floats) -> RateRatio:
    """The likelihood of a paired log odds ratio (McNemar 1947)."""
    return RateRatio(only1, floats(1), only2, floats(1))
