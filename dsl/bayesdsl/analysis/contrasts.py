"""Contrasts of a linear model's marginal means, as likelihoods of a standardised effect."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bayesdsl.errors import BayesError
from bayesdsl.inference import engine
from bayesdsl.inference.families.t_test import TStatistic
from bayesdsl.inference.families.two_samples import TwoSamples
from bayesdsl.inference.hypothesis import Composite, Point
from bayesdsl.inference.likelihood import Likelihood
from bayesdsl.inference.linear.marginal_means import Combination, MarginalMeans
from bayesdsl.inference.linear.model import LinearModel
from bayesdsl.inference.linear.terms import Factor
from bayesdsl.inference.priors import Prior
from bayesdsl.messages import tr
from bayesdsl.numerics.arrays import Floats, Mask, floats
from bayesdsl.numerics.moments import group_means, unit_of
from bayesdsl.progress import report_progress


class Contrasts(NamedTuple):
    """Several contrasts, each a row."""

    estimates: Floats
    likelihood: Likelihood
    is_unequal: Mask  # whether each cell kept its own variance
    basis: str  # as in `Combination`
    units: Floats


def t_statistics(combinations: Sequence[Combination]) -> Contrasts:
    """Each contrast's t and df, with N the residual variance over its squared standard error."""
    rows = []
    for (value,), ((variance,),), (df,), unit, unequal in (each.estimates for each in combinations):
        if needed := unequal is not None and bool(unequal.needed[0]):
            variance, df = unequal.variance[0], unequal.df[0]
        rows.append((value, value / unit / np.sqrt(variance), df, 1 / variance, needed))
    values, t, df, effective_n, is_unequal = np.array(rows, dtype=float).T
    units = np.array([each.units for each in combinations], dtype=float)
    return Contrasts(values, TStatistic(t, df, effective_n), is_unequal > 0, combinations[0].basis, units)


def _one_way_pairs(response: Floats, factor: Factor, labels: Sequence[str]) -> Contrasts:
    """With no other term, each pair's refit is the two-sample test, and all can be had from the groups' summaries."""
    n, mean, unit = np.bincount(factor.codes).astype(float), group_means(response, factor.codes), unit_of(response)
    sd = unit * np.sqrt(np.bincount(factor.codes, ((response - mean[factor.codes]) / unit) ** 2) / np.maximum(n - 1, 1))
    first, second = np.triu_indices(len(n), 1)
    samples = TwoSamples(mean[first] - mean[second], sd[first], n[first], sd[second], n[second])
    if not (usable := samples.sd1 + samples.sd2 > 1e-12 * unit).all():
        pair = labels[int(np.argmin(usable))]
        raise BayesError(tr("The pair {pair} has too few values, or no spread, for a t test.", pair=pair))
    return Contrasts(samples.difference, samples.standardised(), samples.is_unequal, "rows", samples.n1 + samples.n2)


def all_pairs(model: LinearModel, factor: Factor) -> tuple[list[str], Contrasts]:
    """Each pair's name, and its difference with the model refitted on its rows."""
    pairs = list(itertools.combinations(range(len(factor.levels)), 2))
    labels = [f"{factor.levels[first]} - {factor.levels[second]}" for first, second in pairs]
    terms = [term._replace(merged=()) for term in model.terms]
    if [term.label for term in terms] == [factor.name]:
        return labels, _one_way_pairs(model.frame.response, factor, labels)
    means = MarginalMeans(model.frame, terms)
    combinations: list[Combination] = []
    for label, pair in zip(labels, pairs, strict=True):
        report_progress(tr("Pair {number:,} of {count:,}", number=len(combinations) + 1, count=len(pairs)))
        try:
            combinations.append(means.pair(factor.name, *pair))
        except BayesError as error:
            raise BayesError(
                tr("For the pair {pair}: {reason}", pair=label, reason=error.message), error.hint
            ) from None
    return labels, t_statistics(combinations)


def westfall_log_odds(levels: int) -> float:
    """For one pair to differ, such that all levels are equal with probability 1/2 (Westfall et al. 1997)."""
    return float(np.log(np.expm1(2 / levels * np.log(2))))


def log_bayes_factors(contrasts: Contrasts, prior: Prior) -> Floats:
    """Of each contrast, against zero."""
    first, null = engine.log_marginals(contrasts.likelihood, [Composite(prior), Point(floats(0))], None)
    return first.over(null).checked().log_value
