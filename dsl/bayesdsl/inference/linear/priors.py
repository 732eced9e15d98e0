"""The priors of a linear model's terms, as densities of log g."""

import math
from typing import NamedTuple

import numpy as np

from bayesdsl.inference.domains import Domain
from bayesdsl.inference.linear.terms import Kind
from bayesdsl.messages import N_
from bayesdsl.numerics.arrays import Floats
from bayesdsl.numerics.special import log_cosh

SCALE = Domain(N_("from 0.001 to 1000"), lambda x: (x >= 1e-3) & (x <= 1e3))


class GPrior(NamedTuple):
    """Either g is inverse-gamma(1/2, scale^2 / 2), or its root is half-Cauchy(scale) (Gelman 2006)."""

    scale: float
    half_cauchy: bool = False

    def log_density(self, u: Floats) -> Floats:
        """Of log g."""
        if self.half_cauchy:
            return -math.log(2 * math.pi) - log_cosh(u / 2 - math.log(self.scale))
        return math.log(self.scale / math.sqrt(2 * math.pi)) - u / 2 - self.scale**2 / 2 * np.exp(-np.maximum(u, -300))


class TermPriors(NamedTuple):
    """A scale for each kind of term, and the form of the random terms' prior."""

    fixed_scale: float = 0.5
    random_scale: float = 1.0
    covariate_scale: float = math.sqrt(2) / 4
    random_prior: str = "rouder"

    def of(self, kind: Kind) -> GPrior:
        """The prior of a term of that kind."""
        return GPrior(getattr(self, f"{kind}_scale"), kind == "random" and self.random_prior == "half_cauchy")
