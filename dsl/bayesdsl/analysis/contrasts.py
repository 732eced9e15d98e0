"""Contrasts of a linear model's marginal means, as likelihoods of a standardised effect."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import special

from bayesdsl.analysis.outcome import Plots
from bayesdsl.analysis.testing import Test
from bayesdsl.errors import BayesError
from bayesdsl.inference import engine
from bayesdsl.inference.families.estimate import link_effect
from bayesdsl.inference.families.t_test import contrast_effect
from bayesdsl.inference.families.two_samples import TwoSamples
from bayesdsl.inference.hypothesis import Composite, Point
from bayesdsl.inference.likelihood import Likelihood
from bayesdsl.inference.linear.formula_model import FormulaModel
from bayesdsl.inference.linear.marginal_means import Combination, MarginalMeans
from bayesdsl.inference.linear.terms import Factor
from bayesdsl.inference.priors import Prior
from bayesdsl.messages import tr
from bayesdsl.numerics.arrays import Floats, Mask, floats
from bayesdsl.numerics.moments import group_means, unit_of
from bayesdsl.progress import report_progress
from bayesdsl.results.curves import Ranges
from bayesdsl.results.descriptives import Means
from bayesdsl.results.record import About, Fields
from bayesdsl.results.record import Estimates as PosteriorEstimates
from bayesdsl.results.tests import TestResult
from bayesdsl.tables.groups import joint_labels
from bayesdsl.tables.vector import Vector


class Contrasts(NamedTuple):
    """Several contrasts, each a row."""

    estimates: Floats
    likelihood: Likelihood
    is_unequal: Mask  # whether each cell kept its own variance
    basis: str  # as in `Combination`


def statistics(combinations: Sequence[Combination], variance: str = "auto") -> tuple[dict[str, Floats], Mask]:
    """Each contrast's estimate, error, df and residual SD, and whether its cells kept their own variances."""
    rows = []
    for (value,), ((share,),), (df,), unit, unequal in (each.estimates for each in combinations):
        is_unequal = unequal is not None and (variance == "unequal" or (variance == "auto" and bool(unequal.needed[0])))
        if unequal is not None and is_unequal:
            share, df = unequal.variance[0], unequal.df[0]
        rows.append((value, unit * np.sqrt(share), df, unit, is_unequal))
    *columns, flags = np.array(rows, dtype=float).T
    return dict(zip(("estimate", "se", "df", "unit"), columns, strict=True)), flags > 0


def intervals(stats: Mapping[str, Floats], level: float) -> tuple[Floats, Floats]:
    """The classical limits of estimates with their errors and df."""
    reach = special.stdtrit(stats["df"], (1 + level) / 2) * stats["se"]
    return stats["estimate"] - reach, stats["estimate"] + reach


def at_each(
    means: MarginalMeans, factors: Sequence[Factor], weights: Floats, by: Sequence[Factor]
) -> list[Combination]:
    """The weighted sum of the factors' means in each cell of `by`, with the last of those varying fastest."""
    names, shape = [factor.name for factor in (*by, *factors)], [len(factor.levels) for factor in by]
    cells = np.eye(math.prod(shape)).reshape(-1, *shape) if by else np.ones(1)
    return [means.combination(names, np.multiply.outer(cell, weights)) for cell in cells]


def cell_labels(factors: Sequence[Factor]) -> dict[str, Vector]:
    """A column for each factor, with a row for each of their cells."""
    codes = np.indices([len(factor.levels) for factor in factors], float)
    return {f.name: Vector(own.ravel(), "text", f.levels) for f, own in zip(factors, codes, strict=True)}


def marginal_means(about: About, means: MarginalMeans, factors: Sequence[Factor], by: Sequence[Factor]) -> Means:
    """Each cell's mean with its interval, and its chance of being the highest at its level of `by`."""
    (mean, lower, upper, best), basis = means.cells(
        [*by, *factors], math.prod(len(factor.levels) for factor in factors), about.level
    )
    return Means(about, cell_labels([*by, *factors]), len(by), mean, lower, upper, best, basis)


class ContrastTest(Test):
    """A test of one contrast, or of the same one at each level of other factors, with its classical estimate."""

    stats: Mapping[str, Floats]

    @cached_property
    def extras(self) -> Mapping[str, Floats]:
        stats, (lower, upper) = self.stats, intervals(self.stats, self.about.level)
        own = {"estimate": stats["estimate"], "estimate_lower": lower, "estimate_upper": upper}
        return (
            own | {"t": stats["estimate"] / stats["se"], "df": stats["df"]}
            if not self.about.ratio
            else {name: np.exp(x) for name, x in own.items()}
        )

    def _fields(self) -> Fields:
        return super()._fields() | {name: Vector(values).itself for name, values in self.extras.items()}

    def inputs(self) -> dict[str, Vector]:
        return {
            name: x for name, x in super().inputs().items() if name in self.labels or name not in self.first.inputs()
        }

    def record(self) -> TestResult:
        return replace(super().record(), extras=self.extras, unequal=self.second_opinion())

    def plots(self) -> Plots:
        if not self.labels:
            return super().plots()
        ends = [self.extras[name] for name in ("estimate", "estimate_lower", "estimate_upper", "estimate")]
        estimates = PosteriorEstimates(
            ends[0], ends[1], ends[2], ends[3], self.about.level, joint_labels(list(self.labels.values()))
        )
        return {"estimates": lambda: Ranges(estimates, self.about.data, bool(self.about.ratio))}


def _one_way_pairs(response: Floats, factor: Factor, labels: Sequence[str]) -> Contrasts:
    """With no other term, each pair's refit is the two-sample test, and all can be had from the groups' summaries."""
    n, mean, unit = np.bincount(factor.codes).astype(float), group_means(response, factor.codes), unit_of(response)
    sd = unit * np.sqrt(np.bincount(factor.codes, ((response - mean[factor.codes]) / unit) ** 2) / np.maximum(n - 1, 1))
    first, second = np.triu_indices(len(n), 1)
    samples = TwoSamples(mean[first] - mean[second], sd[first], n[first], sd[second], n[second])
    if not (usable := samples.sd1 + samples.sd2 > 1e-12 * unit).all():
        pair = labels[int(np.argmin(usable))]
        raise BayesError(tr("The pair {pair} has too few values, or no spread, for a t test.", pair=pair))
    return Contrasts(samples.difference, samples.standardised(), samples.is_unequal, "rows")


def all_pairs(model: FormulaModel, factor: Factor) -> tuple[list[str], Contrasts]:
    """Each pair's name, and its difference with the model refitted on its rows."""
    pairs = list(itertools.combinations(range(len(factor.levels)), 2))
    labels = [f"{factor.levels[first]} - {factor.levels[second]}" for first, second in pairs]
    means = model.marginal_means
    if type(means) is MarginalMeans and [term.label for term in means.terms] == [factor.name]:
        return labels, _one_way_pairs(model.frame.response, factor, labels)
    combinations: list[Combination] = []
    for label, pair in zip(labels, pairs, strict=True):
        report_progress(tr("Pair {number:,} of {count:,}", number=len(combinations) + 1, count=len(pairs)))
        try:
            combinations.append(means.pair(factor.name, *pair))
        except BayesError as error:
            raise BayesError(
                tr("For the pair {pair}: {reason}", pair=label, reason=error.message), error.hint
            ) from None
    stats, is_unequal = statistics(combinations)
    return labels, Contrasts(
        stats["estimate"], (link_effect if model.ratio else contrast_effect)(**stats), is_unequal, combinations[0].basis
    )


def westfall_log_odds(levels: int) -> float:
    """For one pair to differ, such that all levels are equal with probability 1/2 (Westfall et al. 1997)."""
    return float(np.log(np.expm1(2 / levels * np.log(2))))


def log_bayes_factors(contrasts: Contrasts, prior: Prior) -> Floats:
    """Of each contrast, against zero."""
    first, null = engine.log_marginals(contrasts.likelihood, [Composite(prior), Point(floats(0))], None)
    return first.over(null).checked().log_value
