"""One linear model: its terms, any inequalities among its effects, and its priors, on a frame of data."""

from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import special

from bayesdsl.errors import BayesError
from bayesdsl.inference.engine import Estimate
from bayesdsl.inference.linear import evidence, running
from bayesdsl.inference.linear.condensed import integrand
from bayesdsl.inference.linear.design import Design
from bayesdsl.inference.linear.effects import EffectMixture, effect_mixture
from bayesdsl.inference.linear.formula_model import FormulaModel
from bayesdsl.inference.linear.general import Integrand
from bayesdsl.inference.linear.ordering import log_bf_ordered
from bayesdsl.inference.linear.terms import TermName
from bayesdsl.inference.model import BATCH, Model, fingerprint
from bayesdsl.messages import tr
from bayesdsl.numerics.arrays import Floats, Ints, Mask, floats


@dataclass(frozen=True, eq=False)
class LinearModel(FormulaModel):
    """Its marginal likelihood is relative to that of the intercept alone."""

    tolerance = 2 * evidence.WORST_ERROR

    @property
    def design(self) -> Design:
        return self.frame.design(self.terms)

    def _integrand(self) -> Integrand:
        return integrand(self.design, self.design.dense, self.priors, self.seed)

    def data_key(self) -> Hashable:
        return "normal", fingerprint(self.frame.response)

    def log_marginal(self) -> Estimate:
        if not self.inequalities:
            return self.submodels((), np.zeros((1, 0), dtype=bool))
        value, error = log_bf_ordered(self._integrand(), self.inequalities, self.seed)
        evidence.require_reliable(floats(error))
        return Estimate(floats(value), floats(error), evidence.SAMPLED)

    def submodels(self, optional: Sequence[TermName], included: Mask) -> Estimate:
        names = [term.name for term in self.design.dense]
        dense = np.ones((len(included), len(names)), dtype=bool)
        dense[:, [names.index(term) for term in optional]] = included
        return evidence.log_bayes_factors(self.design, dense, self.priors, self.seed)

    def mixture(self) -> EffectMixture:
        return effect_mixture(self._integrand(), self.seed)

    def r_squared(self, terms: Collection[TermName]) -> float:
        """Of those of its fixed terms."""
        return self.design.r_squared([term for term in self.design.dense if term.name in terms and not term.groups])

    def extra_names(self) -> Sequence[str]:
        return ("r2",)

    def extras(self, null: Self, level: float) -> Mapping[str, Floats]:
        return {"r2": floats(self.r_squared(self.terms))}

    def residuals(self) -> tuple[Floats, Floats]:
        """The fitted values and standardised residuals of least squares, with random terms fitted as fixed ones."""
        from scipy import sparse
        from scipy.sparse.linalg import lsqr

        y = (self.frame.response - self.design.mean) / self.design.sd
        columns = sparse.hstack(
            [sparse.csr_array(np.ones((len(y), 1))), *(self.frame.term(term).sparse() for term in self.terms)]
        ).tocsr()
        fitted: Any = columns @ lsqr(columns, y, atol=1e-10, btol=1e-10)[0]
        if (sd := self.residual_sd()) is None:
            raise BayesError(tr("The model leaves no degrees of freedom from which to estimate its error."))
        return self.design.mean + self.design.sd * fitted, (y - fitted) * (self.design.sd / sd)

    def batch(self, *, of_rows: bool) -> int:
        return BATCH if of_rows and running.can_run(self) else 1

    def unsettled(self) -> int:
        return running.unsettled(self) if running.can_run(self) else 0

    def first_rows(self, counts: Ints) -> Model:
        return running.Running(self, counts) if len(counts) > 1 else super().first_rows(counts)

    def _has_enough_rows(self) -> bool:
        is_saturated = any(len(group.levels) == self.frame.size for group in self.frame.groupings.values())
        return not is_saturated and self.unexplained()[1] >= 1

    def unexplained(self) -> tuple[float, int]:
        """The share of the response's variance that least squares leaves, and its degrees of freedom."""
        return self.design.least_squares(self.design.dense)

    def residual_sd(self) -> float | None:
        """In the response's units, by least squares, if any degrees of freedom are left for it."""
        share, df = self.unexplained()
        return self.design.sd * float(np.sqrt(share * self.frame.size / df)) if df > 0 else None

    def rank(self) -> int:
        return self.design.rank([term for term in self.design.dense if not term.groups])

    def p_value(self, null: Self) -> Floats | None:
        """The F test's, if the models are nested and have no random terms or inequalities."""
        if self.inequalities or null.inequalities or len(self.fixed) < len(self.terms):
            return None
        if not all(term in self.terms or term._replace(merged=()) in self.terms for term in null.terms):
            return None
        (left, df), (null_left, null_df) = self.unexplained(), null.unexplained()
        return (
            floats(special.betainc(df / 2, (null_df - df) / 2, min(left / null_left, 1))) if null_df > df > 0 else None
        )
