"""Weighted sums of a linear model's marginal means (Searle, Speed and Milliken 1980), with their classical errors."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import special

from bayesdsl.errors import BayesError
from bayesdsl.inference.linear.frame import ModelFrame
from bayesdsl.inference.linear.least_squares import Estimates, Fit, fit
from bayesdsl.inference.linear.terms import Cells, Factor, Term, TermName, examples, varies_within
from bayesdsl.messages import tr
from bayesdsl.numerics.arrays import Floats, floats, typed
from bayesdsl.numerics.importance import sobol_normals
from bayesdsl.numerics.moments import is_constant

_DRAWS = 2048  # in each replicate, which gives a chance to about 0.002


def _chances_of_highest(gaps: Estimates) -> Floats:
    """From each later mean less the first. Under flat priors those are multivariate t."""
    values, df = gaps.values / gaps.unit, min(float(gaps.df.min()), 1e9)
    if len(values) == 1:
        return floats(special.stdtr(df, values / np.sqrt(gaps.covariance[0]) * [-1, 1]))
    levels, axes = np.linalg.eigh(gaps.covariance)
    normals = sobol_normals(len(values) + 1, _DRAWS, 1).reshape(-1, len(values) + 1)
    spread = np.sqrt(df / special.chdtri(df, special.ndtr(normals[:, :1])))
    draws = values + spread * (normals[:, 1:] * np.sqrt(np.maximum(levels, 0))) @ axes.T
    highest = np.where(draws.max(axis=1) > 0, draws.argmax(axis=1) + 1, 0)
    return typed(np.bincount(highest, minlength=len(values) + 1) / len(draws))


class Combination(NamedTuple):
    """An estimate of one weighted sum, and how it was made."""

    estimates: Estimates
    basis: str  # rows, subjects, generalised or link
    units: int  # the rows or subjects that it rests on


class MarginalMeans:
    """Cells are weighted equally, and covariates are held at their means."""

    def __init__(self, frame: ModelFrame, terms: Sequence[TermName]) -> None:
        self.frame, self.terms = frame, tuple(terms)

    @cached_property
    def fit(self) -> Fit:
        return fit(self.frame.design(self.terms))

    @cached_property
    def _fixed(self) -> list[Term]:
        return [self.frame.term(term) for term in sorted(self.terms, key=self.frame.terms.index) if not term.groups]

    def _row_at(self, levels: Mapping[str, int]) -> Floats:
        return np.concatenate([np.ones(1), *(term.row_at(levels) for term in self._fixed)])

    def _pinned(self, levels: Mapping[str, int]) -> Mapping[str, int]:
        """A level of a nested factor also fixes the levels that it is nested in."""
        pinned = dict(levels)
        for coding in (coding for term in self._fixed for coding in term.codings if isinstance(coding, Cells)):
            wanted = np.array([levels.get(factor.name, -1) for factor in coding.factors])
            cells = coding.table[((coding.table == wanted) | (wanted < 0)).all(axis=1)]
            if len(cells) == 1:
                pinned |= {factor.name: int(code) for factor, code in zip(coding.factors, cells[0], strict=True)}
        return pinned

    def rows(self, names: Sequence[str], weights: Floats) -> Floats:
        """Arrays of weights, shaped (sum, level of each named factor), as combinations of the coefficients."""
        flat = weights.reshape(len(weights), -1)
        cells = list(itertools.product(*map(range, weights.shape[1:])))
        used = np.flatnonzero(flat.any(axis=0))
        return typed(
            flat[:, used]
            @ np.array([self._row_at(self._pinned(dict(zip(names, cells[i], strict=True)))) for i in used])
        )

    @cached_property
    def within(self) -> list[Factor]:
        """The factors that vary within subjects, in the classical layout."""
        subjects = self.frame.subjects
        if subjects is None or not any(term.groups for term in self.terms):
            return []
        return [factor for factor in self.frame.factors.values() if varies_within(factor.codes, subjects.codes)]

    def _subject_scores(self, names: Sequence[str], weights: Floats) -> Floats:
        """Each subject's own weighted sum of cell means, or NaN for one who lacks a cell that it needs."""
        subjects = self.frame.subjects
        assert subjects is not None
        others = [factor for factor in self.within if factor.name not in names]
        factors = [*(self.frame.factors[name] for name in names), *others]
        shape = [len(factor.levels) for factor in factors]
        cells = np.ravel_multi_index([factor.codes for factor in factors], shape)
        # Cells that nobody has are not part of the design, as where one factor is nested in another.
        occurs = (np.bincount(cells, minlength=int(np.prod(shape))) > 0).reshape(weights.size, -1)
        full = (weights.reshape(-1, 1) * occurs / np.maximum(occurs.sum(axis=1, keepdims=True), 1)).ravel()
        origin = self.frame.response[0]
        scores = np.bincount(subjects.codes, full[cells] * (self.frame.response - origin))
        complete = np.bincount(subjects.codes, full[cells] != 0) == np.count_nonzero(full)
        return np.where(complete, scores + origin * round(float(weights.sum()), 12), np.nan)

    def _of_subjects(self, scores: Floats) -> "MarginalMeans":
        """The model of the subjects' scores, with the terms that lie between subjects."""
        assert self.frame.subjects is not None
        within, kept = {factor.name for factor in self.within}, ~np.isnan(scores)
        terms = tuple(term for term in self.terms if not term.groups and within.isdisjoint(term.variables))
        variables = {name: self.frame.variables[name] for term in terms for name in term.variables}
        frame = replace(self.frame, variables=variables, groupings={}, terms=terms)
        frame = replace(frame.take(examples(self.frame.subjects.codes)[kept]), response=scores[kept])
        lost = any(factor.width < self.frame.factors[name].width for name, factor in frame.factors.items())
        if kept.sum() < 2 or lost:
            raise BayesError(tr("Too few subjects have every cell that this needs."))
        if is_constant(frame.response):
            raise BayesError(tr("Every subject gives the same value, so there is no error to judge it by."))
        return MarginalMeans(frame, terms)

    def combination(self, names: Sequence[str], weights: Floats) -> Combination:
        """The sum of the marginal means of the named factors' cells, with these weights."""
        inside = [place for place, name in enumerate(names) if any(name == factor.name for factor in self.within)]
        outside = [place for place in range(len(names)) if place not in inside]
        split = weights.transpose(inside + outside)
        matrix = split.reshape(int(np.prod(split.shape[: len(inside)])), -1)
        between = [names[place] for place in outside]
        has_term = all(any(t.variables == (name,) for t in self.terms) for name in between)
        if not (self.within and has_term and np.linalg.matrix_rank(matrix) == 1):
            estimates = self.fit.estimate(self.rows(names, weights[None]))
            return Combination(estimates, self.fit.basis_name, self.frame.size)
        # The weights are a product of some within subjects, whose positive ones sum to 1, and some between them.
        own = matrix[:, np.abs(matrix).sum(axis=0).argmax()]
        own = own * np.sign(own[np.flatnonzero(own)[0]])
        own = own / own[own > 0].sum()
        across = (own @ matrix / (own @ own)).reshape(split.shape[len(inside) :])
        scores = self._of_subjects(self._subject_scores([names[place] for place in inside], own))
        return Combination(scores.fit.estimate(scores.rows(between, across[None])), "subjects", scores.frame.size)

    def cell_rows(self, factors: Sequence[Factor]) -> Floats:
        """The mean of each of the factors' cells as a combination of the coefficients, the last varying fastest."""
        names, cells = [factor.name for factor in factors], np.ndindex(*(len(factor.levels) for factor in factors))
        return np.array([self._row_at(self._pinned(dict(zip(names, cell, strict=True)))) for cell in cells])

    def cells(self, factors: Sequence[Factor], size: int, level: float) -> tuple[Floats, str]:
        """Rows of the cells' means, lower and upper limits, and chances of being highest among each `size` of them."""
        rows, shape = self.cell_rows(factors), [len(factor.levels) for factor in factors]
        found = [
            self.combination([factor.name for factor in factors], cell.reshape(shape)) for cell in np.eye(len(rows))
        ]
        mean, variance, df, unit = np.array([(x.values[0], x.covariance[0, 0], x.df[0], x.unit) for x, _, _ in found]).T
        reach = special.stdtrit(df, (1 + level) / 2) * unit * np.sqrt(variance)
        best = [
            _chances_of_highest(self.fit.estimate(part[1:] - part[0])) for part in np.split(rows, len(rows) // size)
        ]
        return np.array([mean, mean - reach, mean + reach, np.concatenate(best)]), found[0].basis

    def pair(self, name: str, first: int, second: int) -> Combination:
        """The difference between two levels, with the model refitted on their rows alone."""
        frame = self.frame.take(np.flatnonzero(np.isin(self.frame.factors[name].codes, (first, second))))
        constant = set(frame.constant_variables())
        if frame.name in constant:
            raise BayesError(tr("{name} is constant in these rows.", name=frame.name))
        terms = tuple(term for term in self.terms if constant.isdisjoint(term.variables + term.groups))
        variables = {key: variable for key, variable in frame.variables.items() if key not in constant}
        frame = replace(frame, variables=variables, terms=terms)
        return self.refitted(frame, terms).combination([name], np.array([1.0, -1.0]))

    def refitted(self, frame: ModelFrame, terms: Sequence[TermName]) -> "MarginalMeans":
        """The same kind of model on other rows."""
        return MarginalMeans(frame, terms)
