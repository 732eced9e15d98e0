"""The likelihood of a standardised effect given a t statistic (Rouder et al. 2009; Gronau, Ly and Wagenmakers 2020)."""

from dataclasses import dataclass

import numpy as np

from bayesdsl.inference import zellner_siow
from bayesdsl.inference.families.estimate import student_p_value
from bayesdsl.inference.likelihood import Likelihood
from bayesdsl.inference.priors import Cauchy, Prior
from bayesdsl.numerics.arrays import Floats, floats, typed
from bayesdsl.numerics.noncentral import log_noncentral_ratio
from bayesdsl.numerics.quadrature import Peak


@dataclass(frozen=True, eq=False)
class TStatistic(Likelihood):
    """Scaled to be 1 at an effect of zero."""

    shortcut_method, is_smooth = "quadrature", True
    t: Floats
    df: Floats
    effective_n: Floats  # n for one sample, n1 n2 / (n1 + n2) for two

    def log_likelihood(self, u: Floats) -> Floats:
        if not u.any():
            return np.zeros(np.broadcast(u, self.t, self.df).shape)
        return log_noncentral_ratio(self.t, self.df, u * np.sqrt(self.effective_n))

    def peaks(self) -> list[Peak]:
        root_n = np.sqrt(self.effective_n)
        return [Peak(self.t / root_n, np.sqrt(1 + self.t**2 / (2 * self.df)) / root_n)]

    def convolved(self, mean: Floats, sd: Floats) -> Floats:
        """t / w is again noncentral, where w^2 = 1 + N sd^2."""
        w = np.sqrt(1 + self.effective_n * sd**2)
        shrunk = self.t / w
        central = (self.df + 1) / 2 * (np.log1p(self.t**2 / self.df) - np.log1p(shrunk**2 / self.df)) - np.log(w)
        return typed(central + log_noncentral_ratio(shrunk, self.df, mean * np.sqrt(self.effective_n) / w))

    def _cauchy_mixture(self, prior: Prior, opposed: bool) -> tuple[Floats, Floats] | None:
        if not (isinstance(prior, Cauchy) and prior.is_symmetric_about_zero()):
            return None
        odds, spread = self.t**2 / self.df, self.effective_n * prior.scale**2
        return zellner_siow.log_bayes_factor(odds, self.df + 1, floats(1), spread, opposed=opposed)

    def shortcut(self, prior: Prior) -> tuple[Floats, Floats] | None:
        return self._cauchy_mixture(prior, opposed=False)

    def opposed_shortcut(self, prior: Prior) -> tuple[Floats, Floats] | None:
        return self._cauchy_mixture(prior, opposed=True)

    def p_value(self, null: Floats, side: int) -> Floats | None:
        return None if null.any() else student_p_value(self.t, self.df, side)


def contrast_effect(estimate: Floats, se: Floats, df: Floats, unit: Floats, mu: Floats | float = 0) -> TStatistic:
    """The likelihood of a contrast in units of the residual SD: its N is that variance over its squared error."""
    return TStatistic((estimate - mu) / se, df, (unit / se) ** 2)
