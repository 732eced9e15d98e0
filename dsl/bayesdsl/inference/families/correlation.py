"""The exact likelihood of a Pearson correlation (Hotelling 1953; Ly, Marsman and Wagenmakers 2018)."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from bayesdsl.inference.axes import CORRELATIONS
from bayesdsl.inference.families.estimate import student_p_value
from bayesdsl.inference.likelihood import Likelihood
from bayesdsl.inference.priors import Prior, StretchedBeta
from bayesdsl.numerics.arrays import Floats, floats, typed
from bayesdsl.numerics.quadrature import Peak
from bayesdsl.numerics.special import log_cosh, log_rising


def _hotelling_series(c: Floats, x: Floats) -> Floats:
    """2F1(1/2, 1/2; c; x). From c = 30 sixteen terms give thirteen digits even at x = 1, where scipy overflows."""
    total = np.ones(np.broadcast_shapes(c.shape, x.shape))
    for k in reversed(range(16)):
        total *= x
        total *= (k + 0.5) ** 2 / ((c + k) * (k + 1))
        total += 1
    if (c < 30).any():
        c, x = np.broadcast_arrays(c, x)
        total[c < 30] = special.hyp2f1(0.5, 0.5, c[c < 30], x[c < 30])
    return total


@dataclass(frozen=True, eq=False)
class Correlation(Likelihood):
    """Scaled to be 1 at a correlation of zero."""

    axis, is_smooth = CORRELATIONS, True
    r: Floats
    n: Floats

    def log_likelihood(self, u: Floats) -> Floats:
        if not u.any():
            return np.zeros(np.broadcast(u, self.r, self.n).shape)
        z, c = np.arctanh(self.r), self.n - 0.5
        series = _hotelling_series(c, (1 + np.tanh(u) * self.r) / 2) / _hotelling_series(c, floats(0.5))
        return typed(np.log(series) - 0.5 * log_cosh(u) - (self.n - 1.5) * (log_cosh(u - z) - log_cosh(z)))

    def peaks(self) -> list[Peak]:
        return [Peak(np.arctanh(self.r), 1 / np.sqrt(self.n - 1))]

    def shortcut(self, prior: Prior) -> tuple[Floats, Floats] | None:
        """Ly et al.'s closed form after Euler's transformation, which leaves a short series of positive terms."""
        if not isinstance(prior, StretchedBeta):
            return None
        alpha, square = 1 / prior.kappa, self.r**2
        trusted = (square < 0.89) & (alpha <= 30)
        series = special.hyp2f1(alpha + 0.5, alpha + 0.5, alpha + self.n / 2, np.where(trusted, square, 0))
        constant = log_rising(alpha, 0.5) - log_rising(alpha + (self.n - 1) / 2, 0.5)
        return np.where(
            trusted, constant + (alpha + 1 - self.n / 2) * np.log1p(-square) + np.log(series), np.nan
        ), floats(0)

    def p_value(self, null: Floats, side: int) -> Floats | None:
        if null.any():
            return None
        return student_p_value(self.r * np.sqrt((self.n - 2) / ((1 - self.r) * (1 + self.r))), self.n - 2, side)
