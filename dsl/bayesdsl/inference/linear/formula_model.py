"""What linear and generalised models share: terms, any inequalities among their effects, and prior scales."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from bayesdsl.errors import BayesError
from bayesdsl.inference.engine import Estimate
from bayesdsl.inference.linear.effects import EffectMixture, summarised
from bayesdsl.inference.linear.frame import ModelFrame
from bayesdsl.inference.linear.marginal_means import MarginalMeans
from bayesdsl.inference.linear.ordering import Inequality
from bayesdsl.inference.linear.priors import SCALE, TermPriors
from bayesdsl.inference.linear.terms import TermName
from bayesdsl.inference.model import Model, Posterior, TooFewRows, widths
from bayesdsl.messages import tr
from bayesdsl.numerics.arrays import Floats, Ints, Mask, floats

MOST_SEQUENTIAL_ROWS = 5000


@dataclass(frozen=True, eq=False)
class FormulaModel(Model):
    """One formula on a frame of data."""

    ratio = ""  # "odds" or "rate", if its effects are the logs of such ratios
    frame: ModelFrame
    terms: tuple[TermName, ...]
    priors: TermPriors
    seed: int
    inequalities: tuple[Inequality, ...] = ()

    @property
    def fixed(self) -> list[TermName]:
        return [term for term in self.terms if not term.groups]

    def formula(self) -> str:
        """As it would be written, apart from any equalities and inequalities."""
        return f"{self.frame.name} ~ {' + '.join(term.label for term in self.terms) or '1'}"

    @property
    def is_restricted(self) -> bool:  # type: ignore[override]
        return bool(self.inequalities)

    def submodels(self, optional: Sequence[TermName], included: Mask) -> Estimate:
        """The log marginal likelihoods with some fixed terms left out. `included` is shaped (model, optional term)."""
        raise NotImplementedError

    def mixture(self) -> EffectMixture:
        """The posterior of its effects, before it is summed up."""
        raise NotImplementedError

    @cached_property
    def marginal_means(self) -> MarginalMeans:
        """Without any order or equality."""
        return MarginalMeans(self.frame, [term._replace(merged=()) for term in self.terms])

    def residuals(self) -> tuple[Floats, Floats]:
        """The fitted values, and the standardised residuals."""
        raise NotImplementedError

    def rank(self) -> int:
        """The degrees of freedom of its fixed terms."""
        raise NotImplementedError

    def has_posterior(self) -> bool:
        return True

    def posterior(self, level: float) -> Posterior:
        return summarised([self.mixture()], np.ones(1), level, as_ratios=bool(self.ratio))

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
        if self.frame.size > MOST_SEQUENTIAL_ROWS and self.batch(of_rows=True) == 1:
            raise BayesError(
                tr("A model is refitted at every row, so the limit is {most:,} rows.", most=MOST_SEQUENTIAL_ROWS)
            )
        last_new = (np.unique(factor.codes, return_index=True)[1].max() for factor in self.frame.factors.values())
        return self.frame.size, np.arange(max([2, *last_new]) + 1, self.frame.size + 1)

    def _has_enough_rows(self) -> bool:
        return True

    def first_rows(self, counts: Ints) -> Model:
        return self.refitted(int(counts[0]))

    def refitted(self, rows: int) -> Self:
        """On that many first rows."""
        if rows == self.frame.size:
            return self
        model = replace(self, frame=self.frame.take(slice(rows)))
        if model.frame.constant_variables() or not model._has_enough_rows():
            raise TooFewRows(tr("There are too few rows for this model."))
        return model
