"""One linear model: its terms, any inequalities among its effects, and its priors, on a frame of data."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from bayesdsl.inference.engine import Estimate
from bayesdsl.inference.linear import evidence
from bayesdsl.inference.linear.design import Design
from bayesdsl.inference.linear.effects import Effects, estimate_effects
from bayesdsl.inference.linear.frame import ModelFrame
from bayesdsl.inference.linear.general import Integrand
from bayesdsl.inference.linear.ordering import Inequality, log_bf_ordered
from bayesdsl.inference.linear.priors import TermPriors
from bayesdsl.inference.linear.terms import TermName
from bayesdsl.numerics.arrays import Mask, floats


@dataclass(frozen=True, eq=False)
class LinearModel:
    """Its marginal likelihood is relative to that of the intercept alone."""

    frame: ModelFrame
    terms: tuple[TermName, ...]
    priors: TermPriors
    seed: int
    inequalities: tuple[Inequality, ...] = ()

    @property
    def design(self) -> Design:
        return self.frame.design(self.terms)

    @property
    def fixed(self) -> list[TermName]:
        return [term for term in self.terms if not term.groups]

    def _integrand(self) -> Integrand:
        return Integrand(self.design, self.design.dense, self.priors)

    def log_marginal(self) -> Estimate:
        """With its numerical error."""
        if not self.inequalities:
            return self.submodels((), np.zeros((1, 0), dtype=bool))
        value, error = log_bf_ordered(self._integrand(), self.inequalities, self.seed)
        evidence.require_reliable(floats(error))
        return Estimate(floats(value), floats(error), evidence.SAMPLED)

    def submodels(self, optional: Sequence[TermName], included: Mask) -> Estimate:
        """The log marginal likelihoods with some fixed terms left out. `included` is shaped (model, optional term)."""
        names = [term.name for term in self.design.dense]
        dense = np.ones((len(included), len(names)), dtype=bool)
        dense[:, [names.index(term) for term in optional]] = included
        return evidence.log_bayes_factors(self.design, dense, self.priors, self.seed)

    def effects(self) -> Effects:
        """Their posterior, without any inequalities."""
        return estimate_effects(self._integrand(), self.seed)

    def unexplained(self) -> tuple[float, int]:
        """The share of the response's variance that least squares leaves, and its degrees of freedom."""
        return self.design.least_squares(self.design.dense)

    def residual_sd(self) -> float | None:
        """In the response's units, by least squares, if any degrees of freedom are left for it."""
        share, df = self.unexplained()
        return self.design.sd * float(np.sqrt(share * self.frame.size / df)) if df > 0 else None

    def rank(self) -> int:
        """The degrees of freedom of its fixed terms."""
        return self.design.rank([term for term in self.design.dense if not term.groups])

    def p_value(self, null: "LinearModel") -> float | None:
        """The F test's, if the models are nested and have no random terms or inequalities."""
        if self.inequalities or null.inequalities or len(self.fixed) < len(self.terms):
            return None
        if not all(term in self.terms or term._replace(merged=()) in self.terms for term in null.terms):
            return None
        (left, df), (null_left, null_df) = self.unexplained(), null.unexplained()
        return (
            float(special.betainc(df / 2, (null_df - df) / 2, min(left / null_left, 1))) if null_df > df > 0 else None
        )
