"""The posterior of a linear model's fixed effects, in the data's units: a mixture over g of Student-t distributions."""

import itertools
import math
from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np
from scipy import special

from bayesdsl.inference.linear.general import Integrand
from bayesdsl.inference.linear.terms import Covariate, Factor, Term
from bayesdsl.inference.model import Posterior
from bayesdsl.inference.posterior import Summary, central
from bayesdsl.numerics import importance
from bayesdsl.numerics.arrays import Floats, blocks, floats, typed
from bayesdsl.numerics.special import log_student, normalised

_POINTS = 128  # in a replicate: about three digits of an interval's width
_WIDE = 100  # columns


def effect_weights(term: Term) -> tuple[Floats, float]:
    """Each level's or cell's effect as a combination of the term's coefficients, and the covariates' unit."""
    weights = reduce(np.kron, (np.ones((1, 1)) if isinstance(c, Covariate) else c.contrasts for c in term.codings))
    return weights, math.prod(coding.sd for coding in term.codings if isinstance(coding, Covariate))


def named_effects(terms: Sequence[Term], table: Floats, as_ratios: bool) -> Posterior:
    """From summaries shaped (statistic, effect), with the intercept first. A difference is twice its first effect."""
    names, shown_names, multiples = ["intercept"], ["intercept"], [1]
    for term in terms:
        names += map(":".join, itertools.product(*(coding.effect_names for coding in term.codings)))
        options = [
            [(f"{c.name}[{(' / ' if as_ratios else ' - ').join(c.levels)}]", 2), ("", 0)]
            if isinstance(c, Factor) and c.width == 1
            else [(name, 1) for name in c.effect_names]
            for c in term.codings
        ]
        for parts in itertools.product(*options):
            multiples.append(math.prod(multiple for _, multiple in parts))
            shown_names += [":".join(name for name, _ in parts)] if multiples[-1] else []
    chosen = (table * multiples)[:, np.flatnonzero(multiples)]
    shown = Posterior(Summary(*(np.exp(np.minimum(chosen, 690)) if as_ratios else chosen)), shown_names)
    return Posterior(Summary(*table), names, shown)


def _mixture_quantiles(weights: Floats, centres: Floats, widths: Floats, df: Floats, level: float) -> Floats:
    """Newton's method, from the single Student-t with the same mean and spread."""
    mean = weights @ centres
    spread = np.sqrt(weights @ (widths**2 + (centres - mean) ** 2))
    x: Floats = mean + spread * special.stdtrit(df, central(level)[:, None])
    for _ in range(30):
        z = (x[:, None, :] - centres) / widths
        excess = weights @ special.stdtr(df, z) - central(level)[:, None]
        step = np.clip(excess / (weights @ (np.exp(log_student(z, df)) / widths)), -spread / 4, spread / 4)
        x -= step
        if (np.abs(step) < 0.01 * spread).all():
            break
    return x


class EffectMixture(NamedTuple):
    """Weighted Student-t components for the intercept and each effect of some terms, shaped (component, effect)."""

    terms: Sequence[Term]
    weights: Floats
    centres: Floats
    widths: Floats
    df: float
    origin: float = 0  # of the intercept

    def thinned(self, count: int) -> "EffectMixture":
        """With at most that many components, each standing for neighbours with its mean and variance."""
        if not self.widths.any():  # plain draws, of which it takes more
            rows = np.searchsorted(np.cumsum(self.weights), (np.arange(64 * count) + 0.5) / (64 * count))
            return self._replace(
                weights=np.full(len(rows), 1 / len(rows)), centres=self.centres[rows], widths=self.widths[rows]
            )
        order = np.argsort((self.widths / self.widths.max(axis=0)).sum(axis=1))
        bins = np.empty(len(order), np.int64)
        bins[order] = np.minimum(np.cumsum(self.weights[order]) * count, count - 1)
        members = (bins == np.unique(bins[self.weights > 0])[:, None]) * self.weights
        shares = members / (weights := members.sum(axis=1))[:, None]
        centres, unit = shares @ self.centres, self.widths.max(axis=0)
        spread = np.einsum("bc,bce->be", shares, ((self.centres - centres[:, None]) / unit) ** 2)
        return self._replace(
            weights=weights, centres=centres, widths=unit * np.sqrt(shares @ (self.widths / unit) ** 2 + spread)
        )


def _quantiles_with_zero(weights: Floats, centres: Floats, widths: Floats, df: Floats, level: float) -> Floats:
    """By bisection, for components of which some have no width and sit at zero."""
    present, targets = widths > 0, central(level)[:, None]
    scales, reach = np.where(present, widths, 1), special.stdtrit(df, max(0.99, targets.max())) * widths
    low, high = (np.tile(end, (3, 1)) for end in ((centres - reach).min(axis=0), (centres + reach).max(axis=0)))
    for _ in range(22):
        x = ((low + high) / 2)[:, None]
        below = weights @ np.where(present, special.stdtr(df, (x - centres) / scales), x >= 0) < targets
        low, high = np.where(below, x[:, 0], low), np.where(below, high, x[:, 0])
    return np.where((low <= 0) & (high >= 0), 0, (low + high) / 2)


def _quantiles_of_draws(weights: Floats, centres: Floats, widths: Floats, df: Floats, level: float) -> Floats:
    return np.quantile(centres, central(level), axis=0, weights=weights, method="inverted_cdf")


def summarised(
    mixtures: Sequence[EffectMixture],
    shares: Floats,
    level: float,
    terms: Sequence[Term] = (),
    *,
    as_ratios: bool = False,
) -> Posterior:
    """Of one model's effects or, averaged over several, of these terms'. A model that lacks a term sets it to zero."""
    first, quantiles = mixtures[0], _quantiles_with_zero if terms else _mixture_quantiles
    terms, quantiles = terms or first.terms, quantiles if first.widths.any() else _quantiles_of_draws
    ends = np.cumsum([1, *(len(effect_weights(term)[0]) for term in terms)])
    places = {term.name: np.arange(*ends[i : i + 2]) for i, term in enumerate(terms)}
    weights = np.concatenate([share * each.weights for share, each in zip(shares, mixtures, strict=True)])
    (centres, widths), start = np.zeros((2, len(weights), ends[-1])), 0
    for each in mixtures:
        own = np.ix_(
            np.arange(start, start := start + len(each.weights)),
            np.hstack([0, *(places[term.name] for term in each.terms)]),
        )
        centres[own], widths[own] = each.centres, each.widths
    unit = np.where(widths.any(axis=0), widths.max(axis=0), 1)
    centres, widths, df = centres / unit, widths / unit, floats(first.df)
    found = [quantiles(weights, centres[:, part], widths[:, part], df, level) for part in blocks(len(unit), 16)]
    table = np.vstack([np.hstack(found), weights @ centres]) * unit
    table[np.abs(table) < 1e-9 * (table[2] - table[1])] = 0  # rounding, where the data make an effect exactly nil
    table[:, 0] += first.origin
    return named_effects(terms, table, as_ratios)


def effect_mixture(model: Integrand, seed: int) -> EffectMixture:
    """The intercept, each level's or cell's departure from it, and each slope for one unit of its covariate."""
    fixed = [term for term in model.dense if term.kind != "random"]
    rows, units = [typed(np.eye(1, len(model.columns) - 1))], [1.0]
    for term in fixed:
        own, unit = effect_weights(term)
        rows.append(model.placed(term, own))
        units += [unit] * len(own)
    combinations = np.vstack(rows)
    if model.keys:
        count = _POINTS * (
            4 if (model.design.subjects and model.basis.shape[1] == len(model.columns)) or len(model.parts) > 1 else 1
        )
        # A term of many levels pins its own g down, so few points serve where each is costly.
        count = (
            max(2, count >> max(0, int(3 * math.log2(model.basis.shape[1] / _WIDE)))) if len(model.keys) == 1 else count
        )
        drawn = [importance.sample(*part, 0, count, seed) for part in model.parts]
        points = np.vstack([each.points.reshape(-1, len(model.keys)) for each in drawn])
        weights = normalised(np.concatenate([each.log_weights.ravel() for each in drawn]))
    else:
        points, weights = np.zeros((1, 0)), np.ones(1)
    centres, widths = np.empty((2, len(points), len(units)))
    for part, factors, _ in model.factorised(points):
        centres[part], roots = model.moments(factors, combinations)
        widths[part] = np.linalg.norm(roots, axis=1)
    scales = model.design.sd / np.array(units)
    return EffectMixture(fixed, weights, centres * scales, widths * scales, model.design.rows - 1.0, model.design.mean)
