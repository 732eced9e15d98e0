"""One linear model: its terms, any inequalities among its effects, and its priors, on a frame of data."""

from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import special

from bayesdsl.errors import BayesError
from bayesdsl.inference.engine import Estimate
from bayesdsl.inference.linear import evidence
from bayesdsl.inference.linear.design import Design
from bayesdsl.inference.linear.effects import EffectMixture, effect_mixture, summarised
from bayesdsl.inference.linear.frame import ModelFrame
from bayesdsl.inference.linear.general import Integrand
from bayesdsl.inference.linear.marginal_means import MarginalMeans
from bayesdsl.inference.linear.ordering import Inequality, log_bf_ordered
from bayesdsl.inference.linear.priors import SCALE, TermPriors
from bayesdsl.inference.linear.terms import TermName
from bayesdsl.inference.model import Model, Posterior, TooFewRows, fingerprint, widths
from bayesdsl.messages import tr
from bayesdsl.numerics.arrays import Floats, Ints, Mask, floats

MOST_SEQUENTIAL_ROWS = 5000


@dataclass(frozen=True, eq=False)
class LinearModel(Model):
    """Its marginal likelihood is relative to that of the intercept alone."""

    tolerance = 2 * evidence.WORST_ERROR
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

    def formula(self) -> str:
        """As it would be written, apart from any equalities and inequalities."""
        return f"{self.frame.name} ~ {' + '.join(term.label for term in self.terms) or '1'}"

    def _integrand(self) -> Integrand:
        return Integrand(self.design, self.design.dense, self.priors)

    @property
    def is_restricted(self) -> bool:  # type: ignore[override]
        return bool(self.inequalities)

    def data_key(self) -> Hashable:
        return "normal", fingerprint(self.frame.response)

    def log_marginal(self) -> Estimate:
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

    def has_posterior(self) -> bool:
        return True

    def posterior(self) -> Posterior:
        return summarised([self.mixture()], np.ones(1))

    def mixture(self) -> EffectMixture:
        """The posterior of its effects, before it is summed up."""
        return effect_mixture(self._integrand(), self.seed)

    def r_squared(self, terms: Collection[TermName]) -> float:
        """Of those of its fixed terms."""
        return self.design.r_squared([term for term in self.design.dense if term.name in terms and not term.groups])

    def extra_names(self) -> Sequence[str]:
        return ("r2",)

    def extras(self, null: Self) -> Mapping[str, Floats]:
        return {"r2": floats(self.r_squared(self.terms))}

    @cached_property
    def marginal_means(self) -> MarginalMeans:
        """Without any order or equality."""
        return MarginalMeans(self.frame, [term._replace(merged=()) for term in self.terms])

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

    def _scale_names(self, terms: Iterable[TermName]) -> set[str]:
        return {f"{self.frame.term(term).kind}_scale" for term in terms}

    def settings(self) -> Mapping[str, Floats]:
        used = self._scale_names(self.frame.terms)
        return {name: floats(scale) for name, scale in self.priors._asdict().items() if name in used}

    def wider_and_narrower(self, null: Self) -> Mapping[str, Floats]:
        differing = {*self.terms} ^ {*null.terms} | {each.term for each in (*self.inequalities, *null.inequalities)}
        names = self._scale_names(differing or self.terms)
        return {name: scale * widths(25) for name, scale in self.settings().items() if name in names}

    def under(self, settings: Mapping[str, Floats]) -> Self:
        scales: dict[str, Any] = {name: float(SCALE.check(name, values)[0]) for name, values in settings.items()}
        return replace(self, priors=self.priors._replace(**scales))

    def counts(self) -> tuple[int, Ints]:
        if self.frame.size > MOST_SEQUENTIAL_ROWS:
            raise BayesError(
                tr("A model is refitted at every row, so the limit is {most:,} rows.", most=MOST_SEQUENTIAL_ROWS)
            )
        last_new = (np.unique(factor.codes, return_index=True)[1].max() for factor in self.frame.factors.values())
        return self.frame.size, np.arange(max([2, *last_new]) + 1, self.frame.size + 1)

    def first_rows(self, counts: Ints) -> Self:
        if counts[0] == self.frame.size:
            return self
        model = replace(self, frame=(frame := self.frame.take(slice(counts[0]))))
        is_saturated = any(len(group.levels) == frame.size for group in frame.groupings.values())
        if is_saturated or frame.constant_variables() or model.unexplained()[1] < 1:
            raise TooFewRows(tr("There are too few rows for this model."))
        return model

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
