"""An estimate with its standard error: normal if the error is known, Student's t if it was estimated."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from bayesdsl.inference.likelihood import Likelihood, tail_p_value
from bayesdsl.inference.priors import Normal, Prior
from bayesdsl.numerics.arrays import Floats, floats
from bayesdsl.numerics.quadrature import Peak
from bayesdsl.numerics.special import LOG_SQRT_2PI


def normal_p_value(z: Floats, side: int) -> Floats:
    return tail_p_value(special.ndtr(z), special.ndtr(-z), side)


def student_p_value(t: Floats, df: Floats, side: int) -> Floats:
    p: Floats = special.stdtr(df, -side * t) if side else 2 * special.stdtr(df, -np.abs(t))
    return p


@dataclass(frozen=True, eq=False)
class NormalEstimate(Likelihood):
    is_smooth = True
    estimate: Floats
    se: Floats

    def log_likelihood(self, u: Floats) -> Floats:
        return -0.5 * ((u - self.estimate) / self.se) ** 2

    def peaks(self) -> list[Peak]:
        return [Peak(self.estimate, self.se)]

    def convolved(self, mean: Floats, sd: Floats) -> Floats:
        total = np.hypot(self.se, sd)
        return np.log(self.se / total) - 0.5 * ((mean - self.estimate) / total) ** 2

    def conjugate(self, prior: Prior) -> Prior | None:
        if not isinstance(prior, Normal):
            return None
        total = np.hypot(prior.sd, self.se)
        mean = self.estimate * (prior.sd / total) ** 2 + prior.mean * (self.se / total) ** 2
        return Normal(mean, prior.sd / total * self.se)

    def p_value(self, null: Floats, side: int) -> Floats:
        return normal_p_value((self.estimate - null) / self.se, side)


@dataclass(frozen=True, eq=False)
class StudentEstimate(Likelihood):
    heavy_tailed = True
    estimate: Floats
    se: Floats
    df: Floats

    def log_likelihood(self, u: Floats) -> Floats:
        return -(self.df + 1) / 2 * np.log1p(((u - self.estimate) / self.se) ** 2 / self.df)

    def peaks(self) -> list[Peak]:
        return [Peak(self.estimate, self.se * np.sqrt(self.df / (self.df + 1)))]

    def p_value(self, null: Floats, side: int) -> Floats:
        return student_p_value((self.estimate - null) / self.se, self.df, side)


@dataclass(frozen=True, eq=False)
class _Standardised(NormalEstimate):
    measure = "density"  # of z

    def log_constant(self) -> Floats:
        return floats(-LOG_SQRT_2PI)


def z_statistic(z: Floats, n: Floats) -> NormalEstimate:
    """The likelihood of a standardised effect whose standard deviation is known."""
    return _Standardised(z / np.sqrt(n), 1 / np.sqrt(n))


def with_error(estimate: Floats, se: Floats, df: Floats | None = None) -> Likelihood:
    """The likelihood of an estimate, in its own units."""
    return NormalEstimate(estimate, se) if df is None else StudentEstimate(estimate, se, df)


def link_effect(estimate: Floats, se: Floats, df: Floats, unit: Floats) -> StudentEstimate:
    """The likelihood of a contrast on a link scale, whose unit is 1."""
    return StudentEstimate(estimate / unit, se / unit, df)


def log_ratio(ratio: Floats, se: Floats) -> NormalEstimate:
    """The likelihood of a ratio's log, whose standard error is given."""
    return NormalEstimate(np.log(ratio), se)
