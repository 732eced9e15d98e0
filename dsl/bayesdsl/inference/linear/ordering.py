"""A linear model under inequalities among its effects, by the encompassing prior (Klugkist et al. 2005).

The usual way counts posterior draws in order, and finds none when the data disagree. Here the logs of the gaps between
the effects join the variables of integration, so the region is integrated directly however little mass it has.
"""

import itertools
import math
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from bayesdsl.errors import BayesError
from bayesdsl.inference.linear.evidence import TOLERANCE
from bayesdsl.inference.linear.general import Integrand
from bayesdsl.inference.linear.terms import Factor, Term, TermName
from bayesdsl.messages import tr
from bayesdsl.numerics import importance
from bayesdsl.numerics.arrays import Floats, Mask, triangular_factor
from bayesdsl.numerics.special import log_rising, log_sum_exp, normalised

MOST_ORDERED_LEVELS = 12
_MOST_DIRECTED_SLOPES = 3  # past three, a normal orthant's probability has no closed form
_MOST_PIECES = 200


class Inequality(NamedTuple):
    """One level of a factor above another or, where one of the two is None, a slope above or below zero."""

    term: TermName
    higher: str | None
    lower: str | None


def _closure(above: Mask) -> Mask:
    for middle in range(len(above)):
        above = above | np.outer(above[:, middle], above[middle])
    return above


def _log_share_of_orders(above: Mask) -> float:
    """The prior makes the levels exchangeable, so this is the share of their orders that obey the inequalities."""

    @cache
    def orders(left: frozenset[int]) -> int:
        return sum(orders(left - {top}) for top in left if not above[list(left), top].any()) if left else 1

    return math.log(orders(frozenset(range(len(above))))) - math.lgamma(len(above) + 1)


def _independent_gaps(above: Mask) -> Iterator[Floats]:
    """Disjoint regions that make up the order, each as linearly independent differences that are all positive."""
    covers = above & ~(above @ above)
    higher, lower = np.nonzero(covers)
    gaps = np.eye(len(above))[higher] - np.eye(len(above))[lower]
    if np.linalg.matrix_rank(gaps) == len(gaps):
        yield gaps
        return
    siblings = (covers @ covers.T | covers.T @ covers) & ~np.eye(len(above), dtype=bool)
    pair = np.argwhere(siblings)[0]
    for first, second in (pair, pair[::-1]):
        decided = above.copy()
        decided[first, second] = True
        yield from _independent_gaps(_closure(decided))


def _level_regions(factor: Factor, inequalities: Sequence[Inequality]) -> tuple[list[Floats], float]:
    named = list(dict.fromkeys(str(level) for each in inequalities for level in each[1:]))
    above = np.zeros((len(named), len(named)), dtype=bool)
    for _, higher, lower in inequalities:
        above[named.index(str(higher)), named.index(str(lower))] = True
    if (above := _closure(above)).diagonal().any():
        raise BayesError(tr("The order among the levels of {factor} contradicts itself.", factor=factor.name))
    contrasts = factor.contrasts[[factor.levels.index(level) for level in named]]
    regions: list[Floats] = [gaps @ contrasts for gaps in itertools.islice(_independent_gaps(above), _MOST_PIECES + 1)]
    return regions, _log_share_of_orders(above)


def _log_orthant(roots: Floats) -> float:
    """The chance that up to three normal variables, which are these combinations of standard ones, are all positive."""
    if len(roots) > _MOST_DIRECTED_SLOPES:
        raise BayesError(tr("At most {most} slopes can be given a direction at once.", most=_MOST_DIRECTED_SLOPES))
    unit = roots / np.linalg.norm(roots, axis=1, keepdims=True)
    angles = np.arcsin((unit @ unit.T)[np.triu_indices(len(roots), 1)]).sum()
    return math.log((1 + 2 * angles / math.pi) / 2 ** len(roots))


def regions(
    terms: Sequence[Term], inequalities: Sequence[Inequality], prior_root: Floats
) -> tuple[list[Floats], float]:
    """The inequalities as disjoint regions, and the log of their prior mass.

    A region is a matrix of combinations of the intercept and the terms' coefficients, which are all positive in it.
    `prior_root` turns independent variables into coefficients with the prior's correlations.
    """
    width, log_mass, start = len(prior_root), 0.0, 1
    options: list[list[Floats]] = []
    slopes = np.zeros((0, width))
    for term in terms:
        place, start = np.eye(term.width, width, start), start + term.width
        if not (own := [each for each in inequalities if each.term == term.name]):
            continue
        if isinstance(factor := term.codings[0], Factor):
            pieces, log_share = _level_regions(factor, own)
            options.append([piece @ place for piece in pieces])
            log_mass += log_share
        else:
            slopes = np.vstack([slopes, place if own[0].lower is None else -place])
    if math.prod(map(len, options)) > _MOST_PIECES:
        raise BayesError(tr("This partial order has too many branches to test."), tr("State fewer inequalities."))
    matrices = [np.vstack([slopes, *pieces]) for pieces in itertools.product(*options)]
    return matrices, log_mass + _log_orthant(slopes @ prior_root)


def _log_integral(model: Integrand, combinations: Floats, seed: int) -> tuple[float, float]:
    count, df, first_gap = len(combinations), model.design.rows - 1.0, len(model.keys)
    constant = log_rising(np.full(1, df / 2), count / 2)[0] - count / 2 * math.log(math.pi * df)

    def log_joint(points: Floats) -> Floats:
        log_gaps, result = points[:, first_gap:], np.empty(len(points))
        for part, factors, logs in model.factorised(points[:, :first_gap]):
            centres, roots = model.moments(factors, combinations)
            root = triangular_factor(roots).transpose(0, 2, 1)
            z = np.linalg.solve(root, (np.exp(np.minimum(log_gaps[part], 50)) - centres)[:, :, None])
            log_volume = np.log(np.abs(root.diagonal(axis1=1, axis2=2))).sum(axis=1)
            result[part] = logs - log_volume - (df + count) / 2 * np.log1p((z**2).sum(axis=(1, 2)) / df)
        total: Floats = result + log_gaps.sum(axis=1) + constant
        return total

    _, factors, _ = next(model.factorised(model.peak[0][None]))
    centres, roots = model.moments(factors, combinations)
    start = np.concatenate([model.peak[0], np.log(np.maximum(centres[0], np.linalg.norm(roots[0], axis=0)))])
    proposal = importance.fit_proposal(log_joint, *importance.find_mode(log_joint, start))
    return importance.integrate(log_joint, proposal, TOLERANCE, seed)


def log_bf_ordered(model: Integrand, inequalities: Sequence[Inequality], seed: int) -> tuple[float, float]:
    """The log Bayes factor against the intercept alone, and its error."""
    if len(model.parts) > 1:
        raise BayesError(
            tr("Two terms of this model can explain the same effect, so an order on it cannot be tested reliably."),
            tr("Leave out the term that duplicates another, such as a factor's own linear trend."),
        )
    matrices, log_mass = regions(model.dense, inequalities, model.basis[:-1, :-1])
    values, errors = np.array([_log_integral(model, matrix, seed) for matrix in matrices]).T
    return float(log_sum_exp(values)) - log_mass, float(normalised(values) @ errors) + 2 * model.error
