"""`compare`: a list of any models against the last, or all the submodels of a formula."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from bayesdsl.analysis.bayes_factors import against_last
from bayesdsl.analysis.outcome import Outcome, Plots
from bayesdsl.analysis.testing import Test, effect_fields
from bayesdsl.errors import BayesError
from bayesdsl.inference.engine import Estimate
from bayesdsl.inference.linear import averaging
from bayesdsl.inference.linear.effects import EffectMixture, summarised
from bayesdsl.inference.linear.evidence import MOST_INTEGRATED_MODELS
from bayesdsl.inference.linear.formula_model import FormulaModel
from bayesdsl.inference.linear.model import LinearModel
from bayesdsl.inference.linear.terms import TermName
from bayesdsl.inference.model import Model, Posterior
from bayesdsl.inference.sampling.model import BlockModel
from bayesdsl.messages import tr
from bayesdsl.numerics.arrays import Floats, floats
from bayesdsl.numerics.special import normalised
from bayesdsl.progress import report_progress
from bayesdsl.results.comparisons import BlockRanking, Ranking, SubmodelNames, Submodels
from bayesdsl.results.curves import Beliefs, Effects, Inclusion
from bayesdsl.results.record import About, Estimates, Fields
from bayesdsl.tables.vector import Vector

_FEW_LEVELS = 10
_AVERAGED_MODELS = 200  # at most, which keeps a term's chance of being absent to about 0.01


def check_same_data(models: Sequence[Model], names: Sequence[str]) -> None:
    """Refuses models whose marginal likelihoods are not of the same data."""
    for model, name in zip(models[1:], names[1:], strict=True):
        if model.data_key() != models[0].data_key():
            raise BayesError(
                tr(
                    "{first} and {second} do not observe the same data, so they cannot be compared.",
                    first=names[0],
                    second=name,
                ),
                tr("Both must have the same values, rows and scale. Formulas listed in one compare always do."),
            )


class Comparison(Outcome):
    """Several models of the same data."""

    def __init__(
        self, about: About, names: Sequence[str], models: Sequence[Model], log_prior: Floats, origin: object = None
    ) -> None:
        self.about, self.models, self.origin = about, models, origin
        factors = against_last(models)
        if any(len(factor.log_value) > 1 for factor in factors):
            raise BayesError(tr("Three or more hypotheses can be compared for one row of data at a time."))
        self.ranking = Ranking(about, names, *Estimate.stacked(factors), log_prior)

    def record(self) -> Ranking:
        if not (blocks := [model for model in self.models if isinstance(model, BlockModel)]):
            return self.ranking
        values, errors, methods = zip(*(model.log_marginal() for model in blocks), strict=True)
        names = [
            f"{name}.{own}" for name, model in zip(self.ranking.names, blocks, strict=True) for own in model.parameters
        ]
        # Long runs of levels come last, so that a table that is cut short still has every model's main parameters.
        runs = [len(labels) for model in blocks for labels in model.labels.values() for _ in labels]
        order = np.argsort(np.array(runs) > _FEW_LEVELS, kind="stable")
        median, lower, upper, mean = np.hstack([model.posterior(self.about.level).summary for model in blocks])[
            :, order
        ]
        parameters = Estimates(median, lower, upper, mean, self.about.level, [names[row] for row in order.tolist()])
        ranking = replace(self.ranking, method=self.ranking.method if len(blocks) > 1 else methods[0])
        return BlockRanking(*vars(ranking).values(), np.hstack(values), np.hstack(errors), methods, parameters)  # type: ignore[call-arg]

    @cached_property
    def _first_against_last(self) -> Test:
        texts = self.about.hypotheses or self.ranking.names
        about, log_odds = replace(self.about, hypotheses=[texts[0], texts[-1]]), self.ranking.log_prior
        return Test(about, self.models[0], self.models[-1], log_odds[:1] - log_odds[-1:])

    def main_test(self) -> Test | None:
        return self._first_against_last if len(self.models) == 2 else None

    def _beliefs(self) -> Beliefs:
        ranking = self.ranking
        names = [f"{name}: {text}" for name, text in zip(ranking.names, self.about.hypotheses, strict=False)]
        return Beliefs(
            names or ranking.names, normalised(ranking.log_prior), normalised(ranking.log_prior + ranking.log_bf)
        )

    def plots(self) -> Plots:
        record = self.record()
        if isinstance(record, BlockRanking) and record.parameters.names:
            return {"belief": self._beliefs, "posterior": lambda: Effects(record.parameters)}
        return {"belief": self._beliefs}


class SubmodelComparison(Outcome):
    """Every model that has the held terms, and any of the others with their margins."""

    def __init__(self, about: About, model: FormulaModel, held: Sequence[TermName], by_size: bool) -> None:
        self.first, self.held, self.by_size = model, tuple(held), by_size
        self.terms = terms = [term for term in model.terms if term not in held]
        self._margins = [sum(1 << bit for bit, part in enumerate(terms) if part.is_margin_of(term)) for term in terms]
        models = averaging.submodels(self._margins)
        values, errors, method = model.submodels(terms, averaging.membership(models, len(terms)))
        order = np.argsort(-values, kind="stable")
        self.about, models = about, models[order]
        self.names = SubmodelNames(models, [term.label for term in terms], [term.label for term in held])
        log_prior = averaging.log_beta_binomial(models, len(terms)) if by_size else np.zeros(len(models))
        log_error = np.where(models == 0, 0, errors[order] + errors[0])
        self.ranking = Ranking(about, self.names, (values - values[0])[order], log_error, method, log_prior)

    def _inclusion(self, matched: bool) -> Floats:
        logs = self.ranking.log_prior, self.ranking.log_bf
        return averaging.log_inclusion(self.names.models, *logs, self._margins, matched=matched)

    @cached_property
    def log_inclusion(self) -> Floats:
        return self._inclusion(False)

    @cached_property
    def log_inclusion_matched(self) -> Floats:
        return self._inclusion(True) if any(self._margins) else self.log_inclusion

    def submodel(self, mask: int) -> FormulaModel:
        """The model with the held terms and those in the mask."""
        chosen = {term for bit, term in enumerate(self.terms) if mask >> bit & 1}.union(self.held)
        return replace(self.first, terms=tuple(term for term in self.first.terms if term in chosen))

    @cached_property
    def _best_test(self) -> Test:
        """The best model that has any term, against the null."""
        pair = [self.submodel(int(mask)) for mask in (self.names.models[int(self.names.models[0] == 0)], 0)]
        about = replace(self.about, hypotheses=[model.formula() for model in pair])
        return Test(about, pair[0], pair[1], np.zeros(1), floats(self.first.frame.size))

    def main_test(self) -> Test:
        return self._best_test

    @cached_property
    def posterior(self) -> Posterior:
        """Of the effects, averaged over the models. Those too unlikely to matter alone are sampled evenly."""
        shares = normalised(self.ranking.log_prior + self.ranking.log_bf)
        light = np.where(shares < 1 / _AVERAGED_MODELS, shares, 0)
        steps = np.diff(np.floor(np.cumsum(light) * _AVERAGED_MODELS + 0.5), prepend=0)
        shares = shares - light + steps * light.sum() / max(steps.sum(), 1)
        chosen, mixtures = np.flatnonzero(shares), list[EffectMixture]()
        for row in chosen.tolist():
            report_progress(tr("Model {number:,} of {count:,}", number=len(mixtures) + 1, count=len(chosen)))
            mixtures.append(self.submodel(int(self.names.models[row])).mixture().thinned(max(4, 256 // len(chosen))))
        return summarised(
            mixtures,
            shares[chosen] / shares.sum(),
            self.about.level,
            list(map(self.first.frame.term, self.first.fixed)),
            as_ratios=bool(self.first.ratio),
        )

    def _r_squared(self) -> Vector:
        if not isinstance(self.first, LinearModel) or len(self.names) > MOST_INTEGRATED_MODELS:
            raise BayesError(tr("r2 is given for {most:,} linear models at most.", most=MOST_INTEGRATED_MODELS))
        return Vector.of(
            [self.first.r_squared(self.submodel(mask).terms) for mask in self.names.models.tolist()], self.names
        )

    def fields(self) -> Fields:
        terms, log_bf = self.names.labels, self.ranking.log_bf
        return (
            self.ranking.fields()
            | effect_fields(lambda: self.posterior, self.about.level)
            | {
                "r2": self._r_squared,
                "best": lambda: Vector.of_text([self.names[0]]),
                "bf_to_best": lambda: Vector.of_logs(log_bf - log_bf[0], self.names),
                "log_inclusion": lambda: Vector.of(self.log_inclusion, terms),
                "log_inclusion_matched": lambda: Vector.of(self.log_inclusion_matched, terms),
                "inclusion": lambda: Vector.of_logs(self.log_inclusion, terms),
                "inclusion_matched": lambda: Vector.of_logs(self.log_inclusion_matched, terms),
                "n": Vector.of(self.first.frame.size).itself,
                "dropped": Vector.of(self.about.dropped or 0).itself,
            }
        )

    def record(self) -> Submodels:
        return Submodels(self.ranking, self.names, self.by_size, self.log_inclusion, self.log_inclusion_matched)

    def plots(self) -> Plots:
        return {
            "models": lambda: self.ranking,
            "inclusion": lambda: Inclusion(self.names.labels, self.log_inclusion_matched),
            "posterior": lambda: self._best_test.plots()["posterior"](),
        }
