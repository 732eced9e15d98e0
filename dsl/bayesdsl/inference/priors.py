"""Prior distributions. Each states its parameters' domains, its density on its axis's line, and its closed forms."""

import math
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
from scipy import special

from bayesdsl.errors import BayesError
from bayesdsl.inference.axes import CORRELATIONS, HALF_LINE, REAL_LINE, UNIT_INTERVAL, Axis
from bayesdsl.inference.domains import FRACTION, NOT_NEGATIVE, NUMBER, POSITIVE, Domain, require
from bayesdsl.messages import N_, tr
from bayesdsl.numerics.arrays import Batch, Floats, floats, typed
from bayesdsl.numerics.quadrature import Interval, Peak
from bayesdsl.numerics.special import (
    LOG_2,
    LOG_SQRT_2PI,
    binomial_kernel,
    log_cosh,
    log_gamma_peak,
    log_or_minus_infinity,
    log_rising,
    log_student,
    poisson_kernel,
    softplus,
)

_TRUSTED_SHAPE = 1e5  # past this, the incomplete beta and gamma functions leave tails to quadrature


def _log_if_trusted(tail: Floats, shape: Floats) -> Floats:
    return np.where((tail > 1e-250) & (shape <= _TRUSTED_SHAPE), log_or_minus_infinity(tail), np.nan)


class Distribution(Batch):
    """Anything that can be written after `prior=`."""

    name: ClassVar[str]
    parameters: ClassVar[dict[str, Domain]]
    widening: ClassVar[dict[str, int]] = {}  # the power of the width to which each parameter is proportional

    def widened(self, factors: Floats) -> dict[str, Floats]:
        """The parameters that change when the prior becomes about this many times as wide."""
        return {name: getattr(self, name).flat[0] * factors**power for name, power in self.widening.items()}

    def checked(self) -> Self:
        for parameter, domain in self.parameters.items():
            domain.check(parameter, getattr(self, parameter))
        return self


class Prior(Distribution):
    """A distribution of one number."""

    axis: ClassVar[Axis] = REAL_LINE

    def log_density(self, u: Floats) -> Floats:
        """The density of the parameter's position on its axis's line."""
        raise NotImplementedError

    def peak(self) -> Peak:
        raise NotImplementedError

    def quantile(self, probability: Floats) -> Floats:
        raise NotImplementedError

    def log_tail(self, x: Floats, upper: bool) -> Floats:
        """The mass above or below x, or NaN where there is no formula to trust."""
        return floats(np.nan)

    def support(self) -> Interval:
        return floats(self.axis.lower), floats(self.axis.upper)

    def is_symmetric_about_zero(self) -> bool:
        return False


@dataclass(frozen=True, eq=False)
class Normal(Prior):
    """The normal distribution."""

    name = "normal"
    parameters: ClassVar = {"mean": NUMBER, "sd": POSITIVE}
    widening: ClassVar = {"sd": 1}
    mean: Floats
    sd: Floats

    def log_density(self, u: Floats) -> Floats:
        return -0.5 * ((u - self.mean) / self.sd) ** 2 - (np.log(self.sd) + LOG_SQRT_2PI)

    def peak(self) -> Peak:
        return Peak(self.mean, self.sd)

    def quantile(self, probability: Floats) -> Floats:
        return self.mean + self.sd * special.ndtri(probability)

    def log_tail(self, x: Floats, upper: bool) -> Floats:
        return floats(special.log_ndtr((self.mean - x if upper else x - self.mean) / self.sd))


@dataclass(frozen=True, eq=False)
class Cauchy(Prior):
    """Jeffreys's heavy-tailed prior for an effect size: half its mass lies within one scale of the location."""

    name = "cauchy"
    parameters: ClassVar = {"location": NUMBER, "scale": POSITIVE}
    widening: ClassVar = {"scale": 1}
    location: Floats
    scale: Floats

    def log_density(self, u: Floats) -> Floats:
        return -np.log((1 + ((u - self.location) / self.scale) ** 2) * (np.pi * self.scale))

    def peak(self) -> Peak:
        return Peak(self.location, self.scale)

    def quantile(self, probability: Floats) -> Floats:
        return self.location + self.scale * np.tan(np.pi * (probability - 0.5))

    def log_tail(self, x: Floats, upper: bool) -> Floats:
        return np.log(np.arctan2(self.scale, x - self.location if upper else self.location - x) / np.pi)

    def is_symmetric_about_zero(self) -> bool:
        return not self.location.any()


@dataclass(frozen=True, eq=False)
class StudentT(Prior):
    """Student's t, shifted and scaled: between the Cauchy (df=1) and the normal."""

    name = "student_t"
    parameters: ClassVar = {"df": POSITIVE, "location": NUMBER, "scale": POSITIVE}
    widening: ClassVar = {"scale": 1}
    df: Floats
    location: Floats
    scale: Floats

    def log_density(self, u: Floats) -> Floats:
        return log_student((u - self.location) / self.scale, self.df) - np.log(self.scale)

    def peak(self) -> Peak:
        return Peak(self.location, self.scale * np.sqrt(self.df / (self.df + 1)))

    def quantile(self, probability: Floats) -> Floats:
        return self.location + self.scale * special.stdtrit(self.df, probability)

    def log_tail(self, x: Floats, upper: bool) -> Floats:
        z = (self.location - x if upper else x - self.location) / self.scale
        return _log_if_trusted(special.stdtr(self.df, z), self.df)


@dataclass(frozen=True, eq=False)
class Uniform(Prior):
    """Equal density between two limits."""

    name = "uniform"
    parameters: ClassVar = {"lower": NUMBER, "upper": NUMBER}
    lower: Floats
    upper: Floats

    def checked(self) -> Self:
        super().checked()
        require(
            self.lower < self.upper,
            N_("lower must be below upper, but they are {lower} and {upper}."),
            lower=self.lower,
            upper=self.upper,
        )
        return self

    def widened(self, factors: Floats) -> dict[str, Floats]:
        pivot = 0 if self.lower[0] <= 0 <= self.upper[0] else (self.lower[0] + self.upper[0]) / 2
        ends = {"upper": self.upper, "lower": self.lower}
        return {name: pivot + (end - pivot) * factors for name, end in ends.items() if end[0] != pivot}

    def log_density(self, u: Floats) -> Floats:
        return np.where((u >= self.lower) & (u <= self.upper), -np.log(self.upper - self.lower), -np.inf)

    def peak(self) -> Peak:
        return Peak((self.lower + self.upper) / 2, (self.upper - self.lower) / 2)

    def quantile(self, probability: Floats) -> Floats:
        return self.lower + (self.upper - self.lower) * probability

    def log_tail(self, x: Floats, upper: bool) -> Floats:
        return np.log((self.upper - x if upper else x - self.lower) / (self.upper - self.lower))

    def support(self) -> Interval:
        return self.lower, self.upper


@dataclass(frozen=True, eq=False)
class Beta(Prior):
    """A prior for a proportion, worth a successes and b failures. beta(1, 1) is flat."""

    name = "beta"
    axis = UNIT_INTERVAL
    parameters: ClassVar = {"a": POSITIVE, "b": POSITIVE}
    widening: ClassVar = {"a": -2, "b": -2}
    a: Floats
    b: Floats

    def log_density(self, u: Floats) -> Floats:
        at_peak = log_gamma_peak(self.a) + log_gamma_peak(self.b) - log_gamma_peak(self.a + self.b)
        return binomial_kernel(self.a, self.b, u) + at_peak

    def peak(self) -> Peak:
        return Peak(np.log(self.a / self.b), np.minimum(np.sqrt(1 / self.a + 1 / self.b), 2))

    def quantile(self, probability: Floats) -> Floats:
        return floats(special.betaincinv(self.a, self.b, probability))

    def log_tail(self, x: Floats, upper: bool) -> Floats:
        tail = special.betaincc(self.a, self.b, x) if upper else special.betainc(self.a, self.b, x)
        return _log_if_trusted(tail, self.a + self.b)


@dataclass(frozen=True, eq=False)
class LogitLogistic(Prior):
    """A prior for a proportion whose logit is logistic around logit(p), as in R's BayesFactor."""

    name = "logit_logistic"
    axis = UNIT_INTERVAL
    parameters: ClassVar = {"p": FRACTION, "scale": POSITIVE}
    widening: ClassVar = {"scale": 1}
    p: Floats
    scale: Floats

    def log_density(self, u: Floats) -> Floats:
        return UNIT_INTERVAL.log_jacobian((u - special.logit(self.p)) / self.scale) - np.log(self.scale)

    def peak(self) -> Peak:
        return Peak(special.logit(self.p), 1.5 * self.scale)

    def quantile(self, probability: Floats) -> Floats:
        return floats(special.expit(special.logit(self.p) + self.scale * special.logit(probability)))

    def log_tail(self, x: Floats, upper: bool) -> Floats:
        z = (special.logit(x) - special.logit(self.p)) / self.scale
        return -softplus(z if upper else -z)


@dataclass(frozen=True, eq=False)
class StretchedBeta(Prior):
    """A prior for a correlation: beta(1/kappa, 1/kappa) stretched over [-1, 1]. Smaller kappa is narrower."""

    name = "stretched_beta"
    axis = CORRELATIONS
    parameters: ClassVar = {"kappa": POSITIVE}
    widening: ClassVar = {"kappa": 2}
    kappa: Floats

    def log_density(self, u: Floats) -> Floats:
        return log_rising(1 / self.kappa, 0.5) - 0.5 * math.log(math.pi) - 2 / self.kappa * log_cosh(u)

    def peak(self) -> Peak:
        return Peak(floats(0), np.minimum(np.sqrt(self.kappa / 2), 1))

    def quantile(self, probability: Floats) -> Floats:
        return 2 * Beta(1 / self.kappa, 1 / self.kappa).quantile(probability) - 1

    def log_tail(self, x: Floats, upper: bool) -> Floats:
        return Beta(1 / self.kappa, 1 / self.kappa).log_tail((1 - x if upper else 1 + x) / 2, upper=False)

    def is_symmetric_about_zero(self) -> bool:
        return True


@dataclass(frozen=True, eq=False)
class KendallBeta(Prior):
    """A prior for Kendall's tau, under which sin(pi tau / 2) is stretched_beta(kappa)."""

    name = "kendall_beta"
    axis = CORRELATIONS
    parameters: ClassVar = {"kappa": POSITIVE}
    widening: ClassVar = {"kappa": 2}
    kappa: Floats

    def log_density(self, u: Floats) -> Floats:
        log_gap = LOG_2 - softplus(2 * np.abs(u))  # from the nearer end
        log_cosine = np.where(
            log_gap < -1,
            log_gap + np.log(np.pi / 2 * np.sinc(np.exp(log_gap) / 2)),
            np.log1p(-np.minimum(2 * np.sin(np.pi / 4 * np.tanh(u)) ** 2, 0.9)),
        )
        return typed(
            log_rising(1 / self.kappa, 0.5)
            + 0.5 * math.log(math.pi / 4)
            + (2 / self.kappa - 1) * log_cosine
            - 2 * log_cosh(u)
        )

    def peak(self) -> Peak:
        return Peak(floats(0), np.minimum(np.sqrt(self.kappa / 5), 1))

    def quantile(self, probability: Floats) -> Floats:
        return 2 / np.pi * np.arcsin(StretchedBeta(self.kappa).quantile(probability))

    def log_tail(self, x: Floats, upper: bool) -> Floats:
        below = np.sin(np.pi / 4 * (1 - x if upper else 1 + x)) ** 2
        return Beta(1 / self.kappa, 1 / self.kappa).log_tail(below, upper=False)

    def is_symmetric_about_zero(self) -> bool:
        return True


@dataclass(frozen=True, eq=False)
class Gamma(Prior):
    """A prior for a rate, worth `shape` events in `rate` units of exposure."""

    name = "gamma"
    axis = HALF_LINE
    parameters: ClassVar = {"shape": POSITIVE, "rate": POSITIVE}
    widening: ClassVar = {"shape": -2, "rate": -2}
    shape: Floats
    rate: Floats

    def log_density(self, u: Floats) -> Floats:
        return poisson_kernel(self.shape, u + np.log(self.rate)) + log_gamma_peak(self.shape)

    def peak(self) -> Peak:
        return Peak(np.log(np.maximum(self.shape, 1) / self.rate), np.minimum(self.shape**-0.5, 1))

    def quantile(self, probability: Floats) -> Floats:
        return floats(special.gammaincinv(self.shape, probability) / self.rate)

    def log_tail(self, x: Floats, upper: bool) -> Floats:
        return _log_if_trusted(
            (special.gammaincc if upper else special.gammainc)(self.shape, self.rate * x), self.shape
        )


class _Positive(Prior):
    """A positive prior that is another one in disguise: log X = power * (the other's position on its line)."""

    axis = HALF_LINE
    power: ClassVar[int] = 1

    def base(self) -> Prior:
        raise NotImplementedError

    def log_density(self, u: Floats) -> Floats:
        return self.base().log_density(self.power * u)

    def peak(self) -> Peak:
        centre, width = self.base().peak()
        return Peak(self.power * centre, width)

    def quantile(self, probability: Floats) -> Floats:
        base = self.base()
        return np.exp(self.power * base.axis.to_line(base.quantile(probability if self.power > 0 else 1 - probability)))

    def log_tail(self, x: Floats, upper: bool) -> Floats:
        base = self.base()
        return base.log_tail(base.axis.from_line(self.power * log_or_minus_infinity(x)), upper == (self.power > 0))


@dataclass(frozen=True, eq=False)
class Exponential(_Positive):
    """The exponential distribution, with mean 1/rate."""

    name = "exponential"
    parameters: ClassVar = {"rate": POSITIVE}
    widening: ClassVar = {"rate": -1}
    rate: Floats

    def base(self) -> Prior:
        return Gamma(floats(1), self.rate)


@dataclass(frozen=True, eq=False)
class InverseGamma(_Positive):
    """A prior for a variance: its reciprocal is gamma(shape, scale)."""

    name = "inv_gamma"
    power = -1
    parameters: ClassVar = {"shape": POSITIVE, "scale": POSITIVE}
    widening: ClassVar = {"scale": 1}
    shape: Floats
    scale: Floats

    def base(self) -> Prior:
        return Gamma(self.shape, self.scale)


@dataclass(frozen=True, eq=False)
class LogNormal(_Positive):
    """A positive number whose log is normal(meanlog, sdlog)."""

    name = "lognormal"
    parameters: ClassVar = {"meanlog": NUMBER, "sdlog": POSITIVE}
    widening: ClassVar = {"sdlog": 1}
    meanlog: Floats
    sdlog: Floats

    def base(self) -> Prior:
        return Normal(self.meanlog, self.sdlog)


@dataclass(frozen=True, eq=False)
class Weibull(Prior):
    """A time to an event, whose hazard rises if shape is above 1 and falls if it is below."""

    name = "weibull"
    axis = HALF_LINE
    parameters: ClassVar = {"shape": POSITIVE, "scale": POSITIVE}
    widening: ClassVar = {"scale": 1}
    shape: Floats
    scale: Floats

    def log_density(self, u: Floats) -> Floats:
        log_hazard = np.minimum(self.shape * (u - np.log(self.scale)), 700)
        return typed(np.log(self.shape) + log_hazard - np.exp(log_hazard))

    def peak(self) -> Peak:
        return Peak(np.log(self.scale), np.minimum(1 / self.shape, 2))

    def quantile(self, probability: Floats) -> Floats:
        return typed(self.scale * (-np.log1p(-probability)) ** (1 / self.shape))

    def log_tail(self, x: Floats, upper: bool) -> Floats:
        above = -((x / self.scale) ** self.shape)
        return above if upper else log_or_minus_infinity(-np.expm1(above))


class _Folded(Prior):
    """The absolute value of a prior that is symmetric about zero."""

    axis = HALF_LINE

    def base(self) -> Prior:
        raise NotImplementedError

    def log_density(self, u: Floats) -> Floats:
        return LOG_2 + self.base().log_density(np.exp(u)) + u

    def peak(self) -> Peak:
        return Peak(np.log(self.base().peak().width), floats(1))

    def quantile(self, probability: Floats) -> Floats:
        return self.base().quantile((1 + probability) / 2)

    def log_tail(self, x: Floats, upper: bool) -> Floats:
        above = np.minimum(LOG_2 + self.base().log_tail(x, upper=True), 0)
        # Close to zero the density is flat, and the subtraction would lose its digits.
        flat = LOG_2 + self.base().log_density(0 * x) + log_or_minus_infinity(x)
        return above if upper else np.where(flat < -14, flat, log_or_minus_infinity(-np.expm1(above)))


@dataclass(frozen=True, eq=False)
class HalfNormal(_Folded):
    """The positive half of normal(0, sd)."""

    name = "half_normal"
    parameters: ClassVar = {"sd": POSITIVE}
    widening: ClassVar = {"sd": 1}
    sd: Floats

    def base(self) -> Prior:
        return Normal(floats(0), self.sd)


@dataclass(frozen=True, eq=False)
class HalfCauchy(_Folded):
    """The positive half of cauchy(0, scale)."""

    name = "half_cauchy"
    parameters: ClassVar = {"scale": POSITIVE}
    widening: ClassVar = {"scale": 1}
    scale: Floats

    def base(self) -> Prior:
        return Cauchy(floats(0), self.scale)


@dataclass(frozen=True, eq=False)
class Discrete(Prior):
    """A prior on a few values, which are equally likely unless they are given weights."""

    name = "discrete"
    parameters: ClassVar = {"values": NUMBER, "weights": NOT_NEGATIVE}
    values: Floats  # (1, value)
    weights: Floats  # which sum to 1

    def log_density(self, u: Floats) -> Floats:
        raise BayesError(tr("A discrete prior has no density, so it cannot be used here."))

    def peak(self) -> Peak:
        return Peak(self.weights @ self.values[0], floats(np.ptp(self.values) or 1))

    def quantile(self, probability: Floats) -> Floats:
        return typed(np.quantile(self.values[0], probability, weights=self.weights[0], method="inverted_cdf"))

    def support(self) -> Interval:
        return self.values.min(axis=1), self.values.max(axis=1)


@dataclass(frozen=True, eq=False)
class Dirichlet(Distribution):
    """A prior for the shares of several categories. dirichlet(1) is flat; a vector gives each category its own."""

    name = "dirichlet"
    parameters: ClassVar = {"alpha": POSITIVE}
    widening: ClassVar = {"alpha": -2}
    alpha: Floats  # (row, category)


@dataclass(frozen=True, eq=False)
class ZellnerSiow(Distribution):
    """A multivariate Cauchy prior for standardised regression slopes."""

    name = "zellner_siow"
    parameters: ClassVar = {"scale": POSITIVE}
    widening: ClassVar = {"scale": 1}
    scale: Floats


DISTRIBUTIONS: dict[str, type[Distribution]] = {
    kind.name: kind
    for kind in (
        *(Beta, Normal, Cauchy, StudentT, Uniform, Gamma, StretchedBeta, LogitLogistic, Dirichlet, ZellnerSiow),
        *(HalfNormal, HalfCauchy, Exponential, LogNormal, InverseGamma, KendallBeta, Discrete, Weibull),
    )
}
