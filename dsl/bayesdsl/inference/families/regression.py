"""A regression known only by its R^2 (Liang et al. 2008)."""

from dataclasses import dataclass

from scipy import special

from bayesdsl.inference import zellner_siow
from bayesdsl.inference.domains import require
from bayesdsl.inference.engine import Estimate
from bayesdsl.inference.families.model import JointLikelihood
from bayesdsl.inference.priors import Cauchy, ZellnerSiow
from bayesdsl.messages import N_
from bayesdsl.numerics.arrays import Floats, floats


@dataclass(frozen=True, eq=False)
class Regression(JointLikelihood):
    """Against the intercept alone."""

    r2: Floats
    n: Floats
    predictors: Floats

    def log_bf(self, prior: ZellnerSiow) -> Estimate:
        odds, width = self.r2 / (1 - self.r2), self.n * prior.scale**2
        return Estimate(*zellner_siow.log_bayes_factor(odds, self.n - 1, self.predictors, width), "quadrature")

    def p_value(self) -> Floats:
        return floats(special.betaincc(self.predictors / 2, (self.n - self.predictors - 1) / 2, self.r2))


@dataclass(frozen=True, eq=False)
class OneWay(JointLikelihood):
    """A one-way analysis of variance of equal groups, known only by its F (Rouder et al. 2012)."""

    F: Floats
    df1: Floats
    df2: Floats

    def log_bf(self, prior: Cauchy) -> Estimate:
        require(prior.location == 0, N_("The effects sum to zero, so their prior must be centred on 0."))
        df, size = self.df1 + self.df2, (self.df1 + self.df2 + 1) / (self.df1 + 1)
        return Estimate(
            *zellner_siow.log_bayes_factor(self.F * self.df1 / self.df2, df, self.df1, size * prior.scale**2),
            "quadrature",
        )

    def p_value(self) -> Floats:
        return floats(special.fdtrc(self.df1, self.df2, self.F))
