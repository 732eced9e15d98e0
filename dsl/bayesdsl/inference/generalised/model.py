"""A generalised linear model: logistic, Poisson, negative binomial or ordinal, with any random terms."""

import math
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self, cast

import numpy as np

from bayesdsl.inference.engine import Estimate
from bayesdsl.inference.generalised import evidence, responses
from bayesdsl.inference.generalised.layout import Layout
from bayesdsl.inference.generalised.marginal_means import LinkMeans
from bayesdsl.inference.generalised.responses import Outcomes, Response
from bayesdsl.inference.linear.effects import EffectMixture, effect_weights, summarised
from bayesdsl.inference.linear.evidence import MOST_INTEGRATED_MODELS, SAMPLED, too_many_models
from bayesdsl.inference.linear.formula_model import FormulaModel
from bayesdsl.inference.linear.frame import ModelFrame
from bayesdsl.inference.linear.terms import Factor, TermName, combined_codes
from bayesdsl.inference.model import Posterior, fingerprint
from bayesdsl.inference.priors import Normal, Prior
from bayesdsl.messages import tr
from bayesdsl.numerics.arrays import Floats, Mask, Selection, floats
from bayesdsl.progress import report_progress, within
from bayesdsl.tables.vector import distinct_values

FAMILIES = ("binomial", "poisson", "negative_binomial", "ordinal")
EACH_ROW = TermName((), ("each row",))  # the random term of an overdispersed binomial model
_LOG_OVERDISPERSED = math.log(10)
_WIDE = 30.0  # the scale of the nearly flat priors under which means are estimated


@dataclass(frozen=True, eq=False, kw_only=True)
class CountFrame(ModelFrame):
    """With each row's trials or exposure, and how many such rows there were."""

    sizes: Floats
    weights: Floats
    _responses: dict[Hashable, Response] = field(default_factory=dict, init=False)

    def take(self, rows: Selection) -> "CountFrame":
        return replace(cast(CountFrame, super().take(rows)), sizes=self.sizes[rows], weights=self.weights[rows])

    def constant_variables(self) -> list[str]:
        """The response of a count may be the same in every row, out of different totals."""
        return [name for name in super().constant_variables() if name != self.name or not np.ptp(self.sizes)]

    def pooled(self, family: str, baseline: Normal, dispersion: Prior) -> Response:
        """The outcomes of the rows that agree in every variable."""
        if (key := (family, baseline, dispersion)) not in self._responses:
            columns = (*self.variables.values(), *self.groupings.values())
            codes = (
                column.codes if isinstance(column, Factor) else distinct_values(column.values)[1] for column in columns
            )
            given = (
                Outcomes(self.response, self.sizes, self.weights),
                combined_codes(np.zeros(self.size, np.int64), *codes),
            )
            self._responses[key] = (
                responses.NegativeBinomial(*given, dispersion)
                if family == "negative_binomial"
                else responses.CumulativeLogit(*given, baseline)
                if family == "ordinal"
                else (responses.Logistic if family == "binomial" else responses.LogLinear)(*given)
            )
        return self._responses[key]


@dataclass(frozen=True, eq=False, kw_only=True)
class GeneralisedModel(FormulaModel):
    """Its effects are on the link scale."""

    tolerance = evidence.WORST_ERROR
    frame: CountFrame
    family: str
    baseline: Normal
    dispersion: Prior

    @property
    def ratio(self) -> str:  # type: ignore[override]
        return "rate" if self.family in ("poisson", "negative_binomial") else "odds"

    @cached_property
    def _fitted(self) -> evidence.Fitted:
        return self._fit()

    def _fit(self) -> evidence.Fitted:
        """A fresh one, so that no Bayes factor depends on what was asked before.

        The first also serves the posterior.
        """
        response = self.frame.pooled(self.family, self.baseline, self.dispersion)
        intercept = Normal(-self.baseline.mean, self.baseline.sd) if self.family == "ordinal" else self.baseline
        layout = Layout(response, list(map(self.frame.term, self.terms)), self.priors, intercept)
        vars(self).setdefault("_fitted", fitted := evidence.Fitted(layout, self.inequalities, self.seed))
        return fitted

    @property
    def _unrestricted(self) -> "GeneralisedModel":
        return replace(self, inequalities=()) if self.inequalities else self

    def draws(self, wanted: float = 1500) -> tuple[Response, Floats, Floats]:
        """Of its posterior without any inequalities, as `Fitted.draws`."""
        fitted = self._unrestricted._fitted
        return fitted.layout.response, *fitted.draws(wanted)

    def data_key(self) -> Hashable:
        kind = "count" if self.ratio == "rate" else self.family
        return kind, fingerprint(
            self.frame.response, self.frame.weights, floats([]) if kind == "count" else self.frame.sizes
        )

    def _against_last(self, count: int, model: Callable[[int], "GeneralisedModel"]) -> Estimate:
        reference, found = model(count - 1)._fit(), np.zeros((2, count))
        for row in range(count - 1):
            with within(message := tr("Model {number:,} of {count:,}", number=row + 1, count=count)):
                found[:, row] = evidence.log_ratio(model(row)._fit(), reference)
            report_progress(message)
            evidence.require_reliable(*found[:, [row]])
        return Estimate(found[0], found[1], SAMPLED)

    def log_marginal(self) -> Estimate:
        value, error = map(floats, evidence.log_ratio(self._fit(), None))
        evidence.require_reliable(value, error)
        return Estimate(value, error, SAMPLED)

    def log_marginals(self, others: Sequence[Self]) -> list[Estimate]:
        models = [self, *others]
        values, errors, _ = self._against_last(len(models), models.__getitem__)
        return [Estimate(values[[row]], errors[[row]], SAMPLED) for row in range(len(models))]

    def submodels(self, optional: Sequence[TermName], included: Mask) -> Estimate:
        if len(included) > MOST_INTEGRATED_MODELS:
            raise too_many_models(len(included))

        def model(row: int) -> GeneralisedModel:
            absent = {term for term, present in zip(optional, included[-1 - row], strict=True) if not present}
            return replace(self, terms=tuple(term for term in self.terms if term not in absent))

        values, errors, _ = self._against_last(len(included), model)
        return Estimate(values[::-1], errors[::-1], SAMPLED)

    def overdispersed(self) -> tuple["GeneralisedModel", float] | None:
        """The same model with more variance than its family allows, and the log Bayes factor for it, if that
        passes 10.
        """
        frame = self.frame
        if self.family == "poisson":
            wider = replace(self, family="negative_binomial")
        elif self.family == "binomial" and frame.sizes.max() > 1 and frame.size > self.rank() + 1:
            rows = Factor(EACH_ROW.groups[0], np.arange(frame.size), [""] * frame.size)
            frame = replace(frame, groupings={**frame.groupings, rows.name: rows}, terms=(*frame.terms, EACH_ROW))
            wider = replace(self, frame=frame, terms=(*self.terms, EACH_ROW))
        else:
            return None
        # The decision needs little accuracy unless it is close.
        value, _ = evidence.log_ratio(
            wider._fit(), self._fit(), lambda x: max(abs(x - _LOG_OVERDISPERSED) / 4, evidence.WORST_ERROR)
        )
        return (wider, value) if value >= _LOG_OVERDISPERSED else None

    def mixture(self) -> EffectMixture:
        (_, weights, draws), terms, start = self.draws(), list(map(self.frame.term, self.fixed)), 1
        effects = [draws[:, :1]]
        for term in terms:
            own, unit = effect_weights(term)
            effects.append(draws[:, start : (start := start + term.width)] @ own.T / unit)
        centres = np.hstack(effects)
        return EffectMixture(terms, weights, centres, np.zeros(centres.shape), np.inf)

    def posterior(self, level: float) -> Posterior:
        found = summarised([mixture := self.mixture()], np.ones(1), level, as_ratios=True)
        if (
            len(mixture.terms) != 1
            or not isinstance(factor := mixture.terms[0].codings[0], Factor)
            or len(mixture.terms[0].codings) > 1
        ):
            return found
        chances = np.bincount(mixture.centres[:, 1:].argmax(axis=1), mixture.weights)
        return found._replace(highest=(f"{factor.name} = {factor.levels[int(chances.argmax())]}", float(chances.max())))

    @cached_property
    def marginal_means(self) -> LinkMeans:
        priors = self.priors._replace(fixed_scale=_WIDE, covariate_scale=_WIDE)
        return LinkMeans(
            replace(self, terms=tuple(term._replace(merged=()) for term in self.terms), priors=priors, inequalities=())
        )

    def residuals(self) -> tuple[Floats, Floats]:
        """The fitted means of pooled rows, and their Pearson residuals or, if ordinal, the like."""
        layout = (fitted := self._unrestricted._fitted).layout
        eta, shapes = fitted.surrogate.eta, fitted.surrogate.shapes
        first, weights = layout.response.slopes(eta, shapes)
        return layout.response.mean(eta, shapes).ravel(), (first / np.sqrt(np.maximum(weights, 1e-12))).ravel()

    def rank(self) -> int:
        rows = self.frame.pooled(self.family, self.baseline, self.dispersion).rows
        columns = np.hstack([np.ones((len(rows), 1)), *(self.frame.term(term).columns(rows) for term in self.fixed)])
        return int(np.linalg.matrix_rank(columns.T @ columns, hermitian=True)) - 1
