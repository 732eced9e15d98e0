"""Marginal likelihoods of generalised models, sampled until each one's ratio to a reference is known well enough."""

import math
from collections.abc import Callable, Sequence
from copy import copy
from functools import cache

import numpy as np

from bayesdsl.errors import BayesError
from bayesdsl.inference.generalised.integrand import HERMITE_NODES, Integrand, Levels
from bayesdsl.inference.generalised.layout import Layout
from bayesdsl.inference.generalised.surrogate import Surrogate
from bayesdsl.inference.linear.ordering import Inequality, regions
from bayesdsl.messages import tr
from bayesdsl.numerics.adaptive import Sampler, stated_error
from bayesdsl.numerics.arrays import Floats, floats, typed
from bayesdsl.numerics.cubature import random_count
from bayesdsl.numerics.importance import REPLICATES
from bayesdsl.numerics.special import log_sum_exp, normalised

TOLERANCE, WORST_ERROR = 0.005, 0.01  # that is aimed at, and past which a result is refused
_MOST_PAIRS, _MOST_WORK = 32_768, 3e9  # in a replicate; and in likelihoods of a row, which is about half a minute
_POSTERIOR_WORK = 3e7  # which puts an interval's ends within 1% to 4% of its width
_CHECKS = 4  # points in each replicate at which the rule for the groups is checked
_MOST_RULE_ERROR, _CLOSE = 0.0025, 0.02
_MOST_NOISE, _MOST_NODES = 0.25, 2500  # of a random rule: in the difference of two log weights, and for each group


def _first_pairs(layout: Layout) -> int:
    """Many rows make each draw costly, but also make the posterior so nearly normal that few are needed."""
    return 32 if layout.groups is None else 16 if len(layout.x) < 2000 else 8 if len(layout.x) < 7000 else 4


class _Region:
    """A sampler, and for each replicate the correction that takes its rule for the groups to the limit."""

    def __init__(self, integrand: Integrand, seed: int) -> None:
        self.integrand, self.sampler = integrand, Sampler(integrand, integrand.size, seed, integrand.layout.width)
        self.corrections = self._checked()

    def _checked(self) -> Floats:
        """Moves up to the first rule that is near enough to the finer ones, on points drawn from the posterior."""
        integrand, groups = self.integrand, self.integrand.layout.groups
        if groups is None:
            return floats(0)
        self.sampler.estimates(self.sampler.pairs or _first_pairs(integrand.layout))
        logs, kept = self.sampler.draws()
        rows = np.random.default_rng(self.sampler.seed).choice(len(logs), _CHECKS * REPLICATES, p=normalised(logs))
        start, points = integrand.levels, kept[rows, : integrand.size]

        @cache
        def at(smooth: int, rough: int, seed: int = 0) -> Floats:
            return integrand.at_levels(points, seed, Levels(smooth, rough))[0].reshape(_CHECKS, -1)

        smooth, rough = start
        while (
            random_count(rough + 1, groups.size) <= _MOST_NODES
            and np.abs(at(smooth, rough) - at(smooth, rough, 1)).mean() > _MOST_NOISE
        ):
            rough += 1
        # Each rule is many times better than the last, so the limit is the first that is close to the one before.
        finest, last = max(smooth + 1, 2), len(HERMITE_NODES) - 1
        while finest < last and np.abs((at(finest, rough) - at(finest - 1, rough)).mean()) > _CLOSE:
            finest += 1
        while (
            smooth < finest - 1
            and stated_error((at(finest, rough) - at(smooth, rough)).mean(axis=0)) > _MOST_RULE_ERROR
        ):
            smooth += 1
        corrections = (at(finest, rough) - at(smooth, rough)).mean(axis=0)
        if stated_error(corrections) > _MOST_RULE_ERROR and finest < last:
            smooth += 1
        if (smooth, rough) == start:
            return typed(corrections)
        integrand.levels = Levels(smooth, rough)
        self.sampler.restart()
        return self._checked()

    def improve(self, shortfall: float) -> None:
        """As `Sampler.improve`."""
        if self.sampler.improve(shortfall):
            self.corrections = self._checked()


class Fitted:
    """A model's sampler for each of the regions that its inequalities make up."""

    def __init__(self, layout: Layout, inequalities: Sequence[Inequality], seed: int) -> None:
        self.layout, self.surrogate = layout, Surrogate(layout)
        pieces, self._log_mass = (
            regions(layout.fixed, inequalities, np.eye(layout.width)) if inequalities else ([None], 0.0)
        )
        self.regions = [_Region(Integrand(self.surrogate, piece), seed) for piece in pieces]

    @property
    def most_pairs(self) -> float:
        """That it can afford in each replicate."""
        return min(_MOST_PAIRS, _MOST_WORK / (2 * REPLICATES * sum(region.integrand.work for region in self.regions)))

    def estimates(self, pairs: int) -> Floats:
        """Of the log marginal likelihood, one for each replicate."""
        parts = [region.sampler.estimates(pairs) + region.corrections for region in self.regions]
        return typed(np.logaddexp.reduce(parts) - self._log_mass)

    def draws(self, wanted: float) -> tuple[Floats, Floats]:
        """Of a model with no inequalities: weights, and the fixed effects and shapes, shaped (draw, parameter)."""
        sampler, work = copy(self.regions[0].sampler), self.regions[0].integrand.work
        wanted, pairs = (
            max(min(wanted, _POSTERIOR_WORK / work), 100),
            sampler.pairs or _first_pairs(self.layout),
        )
        while True:
            sampler.estimates(pairs)
            logs, kept = sampler.draws()
            weights = normalised(logs)
            if (count := 1 / (weights @ weights)) > wanted or pairs > self.most_pairs:
                return weights[weights > 0], kept[weights > 0, sampler.size :]
            sampler.improve(math.sqrt(wanted / count))
            pairs *= 2


def _mean(logs: Floats) -> float:
    return float(log_sum_exp(logs) - math.log(len(logs)))


def log_ratio(
    model: Fitted, reference: Fitted | None, tolerance: Callable[[float], float] = lambda value: TOLERANCE
) -> tuple[float, float]:
    """The log of the model's marginal likelihood over the reference's, if there is one, and its error."""
    pairs, both = _first_pairs(model.layout), [model, reference] if reference else [model]
    while True:
        own, other = model.estimates(pairs), reference.estimates(pairs) if reference else np.zeros(1)
        value, error = _mean(own) - _mean(other), stated_error(own - other)
        # A mixture's weights have longer tails than their spread shows.
        error *= 1.4 if any(region.sampler.mixture for each in both for region in each.regions) else 1
        wanted = tolerance(value)
        if not error > wanted or 2 * pairs > min(each.most_pairs for each in both):
            return value, error
        for each, logs in zip(both, (own, other), strict=False):
            if len(logs) > 1 and stated_error(logs) > 0.7 * wanted:
                for region in each.regions:
                    region.improve(error / wanted)
        pairs *= 2


def require_reliable(values: Floats, errors: Floats) -> None:
    """Refuses what could not be computed well enough."""
    if not (np.isfinite(values) & (errors <= WORST_ERROR) & (np.abs(values) < 1e200)).all():
        raise BayesError(
            tr("The Bayes factor of this model could not be computed to within 1%, so none is given."),
            tr(
                "That happens when the data say little about many random effects, or a predictor separates "
                "the outcomes. Try a simpler model."
            ),
        )
