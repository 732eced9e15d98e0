"""Any one linear model, as a function of its log g values, ready to be integrated by importance sampling."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from bayesdsl.inference.linear import ridges
from bayesdsl.inference.linear.design import Design, too_exact
from bayesdsl.inference.linear.priors import TermPriors
from bayesdsl.inference.linear.terms import Term
from bayesdsl.numerics import importance
from bayesdsl.numerics.arrays import Floats, blocks, triangular_factor, typed
from bayesdsl.numerics.special import log_sum_exp, normalised

_LARGEST_SIGNAL = 1e11  # g times the rows; past it the cross-products no longer hold the residual
_MOST_TENSOR_CELLS = 8_000_000
_CELLS_A_BLOCK = 300_000
_POINTS_FOR_A_RIDGE = 16_384
_SAFETY_SHARE = 0.004


def _log_safety(term: Term, priors: TermPriors) -> float:
    if term.kind != "random":
        return math.log(_SAFETY_SHARE)
    # Under a half-Cauchy prior a term may vanish while another takes up its variance, which no cross-section shows.
    return math.log(5 * _SAFETY_SHARE) if priors.of("random").half_cauchy else -math.inf


def _invert(matrices: Floats) -> Floats:
    """Gauss-Jordan in place, on positive definite matrices along the first two axes. Returns their log determinants."""
    log_determinant = np.zeros(matrices.shape[2:])
    for k in range(len(matrices)):
        pivot, column = matrices[k, k].copy(), matrices[:, k].copy()
        log_determinant += np.log(pivot)
        matrices[:, k], matrices[k, k], column[k] = 0, 1, 0
        matrices[k] /= pivot
        matrices -= column[:, None] * matrices[k]
    return log_determinant


class Integrand:
    """One model's marginal likelihood given log g, times the prior of log g."""

    def __init__(self, design: Design, dense: Sequence[Term], priors: TermPriors) -> None:
        self.design = design
        covariates, others = ([t for t in dense if (t.kind == "covariate") == wanted] for wanted in (True, False))
        self.dense = [*others, *covariates]
        subjects = list(design.subjects.terms) if design.subjects else []
        # One g for each of the subjects' terms, then for each other factor term, then one for all the covariates.
        owners = [*subjects, *others, *covariates[:1]]
        self.keys = ["" if term.kind == "covariate" else term.label for term in owners]
        self.priors = [priors.of(term.kind) for term in owners]
        self.prior_centres = 2 * np.log([prior.scale for prior in self.priors])
        self._safety = np.array([_log_safety(term, priors) for term in owners])
        widths = [term.width for term in others] + [sum(term.width for term in covariates)] * bool(covariates)
        self._owner = np.repeat(np.arange(len(widths)), widths).astype(np.int64) + len(subjects)
        self._widths = np.array([0] * len(subjects) + widths)
        self._ranks = np.array([term.width for term in subjects] + widths)

        self.columns = np.array([0, *design.columns(self.dense), design.width - 1])
        self.basis = np.eye(len(self.columns))  # whitens the covariates, so that every prior is spherical
        if covariates:
            place = np.searchsorted(design.covariate_columns, design.columns(covariates))
            root = triangular_factor(design.covariate_factor[:, place]) / np.sqrt(design.rows)
            self.basis[-1 - len(place) : -1, -1 - len(place) : -1] = np.linalg.inv(root)
        self._within = self.basis.T @ design.within[np.ix_(self.columns, self.columns)] @ self.basis
        self._cells = len(self.columns) ** 2
        if design.subjects:
            self._prepare_subjects()

    def _prepare_subjects(self) -> None:
        subjects = self.design.subjects
        assert subjects is not None
        owned = subjects.owner == np.arange(len(subjects.terms))[:, None]
        self._shapes = np.einsum("lac,tc,lbc->ablt", subjects.roots, owned, subjects.roots)
        self._counts = np.bincount(subjects.layout)
        self._projections = subjects.projections[:, :, self.columns] @ self.basis
        layouts, (_, q, p) = len(self._counts), self._projections.shape
        self._tensor = None
        self._cells += layouts * q * q
        if layouts * (q * p) ** 2 > _MOST_TENSOR_CELLS:
            self._cells += self._projections.size
            return
        # Summed over the subjects of each layout beforehand, which makes an evaluation independent of their number.
        flat = self._projections.reshape(-1, q * p)[np.argsort(subjects.layout, kind="stable")]
        products = np.array([group.T @ group for group in np.split(flat, np.cumsum(self._counts)[:-1])])
        self._tensor = products.reshape(layouts, q, p, q, p).transpose(1, 3, 0, 2, 4).reshape(-1, p * p)

    def cross_products(self, g: Floats) -> tuple[Floats, Floats]:
        """Those of the dense columns with the subjects' effects integrated out, and the log determinant that costs."""
        subjects, p = self.design.subjects, len(self.columns)
        if subjects is None:
            return np.tile(self._within, (len(g), 1, 1)), np.zeros(len(g))
        inverses = self._shapes @ g[:, : len(subjects.terms)].T + np.eye(len(subjects.owner))[:, :, None, None]
        log_determinant = self._counts @ _invert(inverses)
        if self._tensor is not None:
            between = (inverses.reshape(-1, len(g)).T @ self._tensor).reshape(-1, p, p)
        else:
            weighted = inverses.transpose(3, 2, 0, 1)[:, subjects.layout] @ self._projections
            between = self._projections.reshape(-1, p).T @ weighted.reshape(len(g), -1, p)
        return between + self._within, log_determinant

    def _log_priors(self, u: Floats) -> Floats:
        return np.array([prior.log_density(own) for prior, own in zip(self.priors, u.T, strict=True)]).T.reshape(
            u.shape
        )

    def factorised(self, u: Floats) -> Iterator[tuple[slice, Floats, Floats]]:
        """In blocks: the Cholesky factor of the posterior precision with the response last, and the log integrand."""
        rows, p = self.design.rows, len(self.columns)
        held = np.clip(u, -100, np.log(_LARGEST_SIGNAL / rows))
        rest = self._log_priors(u).sum(axis=1) - (held @ self._widths + np.maximum(u - held, 0) @ self._ranks) / 2
        inner, g = np.arange(1, p - 1), np.exp(held)
        for part in blocks(len(u), max(1, _CELLS_A_BLOCK // self._cells)):
            matrices, log_determinant = self.cross_products(g[part])
            matrices[:, inner, inner] += 1 / g[part][:, self._owner]
            try:
                factors = np.linalg.cholesky(matrices)
            except np.linalg.LinAlgError:
                raise too_exact() from None
            logs = np.log(factors.diagonal(axis1=1, axis2=2))
            fit = rows / 2 * np.log(rows) - logs[:, :-1].sum(axis=1) - (rows - 1) * logs[:, -1]
            yield part, factors, rest[part] + fit - log_determinant / 2

    def log_joint(self, u: Floats) -> Floats:
        """The Bayes factor against the intercept alone given g, times the density of log g."""
        return np.concatenate([logs for _, _, logs in self.factorised(u)])

    def safety(self, u: Floats) -> Floats:
        """A little of the prior. Where cells are empty, either of two terms may explain the same effect."""
        return typed(self._log_priors(u) + self._safety)

    @cached_property
    def peak(self) -> tuple[Floats, Floats]:
        mode, curvature = importance.find_mode(self.log_joint, self.prior_centres)
        if mode.max() > np.log(_LARGEST_SIGNAL / self.design.rows) - 4:
            raise too_exact()
        return mode, curvature

    @cached_property
    def parts(self) -> list[tuple[importance.LogFunction, importance.Proposal]]:
        """Functions that sum to the integrand, each with its proposal. There is usually one."""
        pieces = ridges.split(self.log_joint, self.peak[0], self.prior_centres)
        peaks = [(part, importance.find_mode(part, start)) for part, start in pieces] or [(self.log_joint, self.peak)]
        return [(part, importance.fit_proposal(part, *peak, self.safety)) for part, peak in peaks]

    def integral(self, tolerance: float, seed: int) -> tuple[float, float]:
        # The weights in a split integral have longer tails than their spread shows, so its error is doubled.
        *lesser, main = self.parts
        caution = 2 if lesser else 1
        results = [importance.integrate(*part, tolerance / caution, seed, _POINTS_FOR_A_RIDGE) for part in lesser]
        values, errors = np.array([*results, importance.integrate(*main, tolerance / caution, seed)]).T
        return float(log_sum_exp(values)), caution * float(normalised(values) @ errors)

    def moments(self, factors: Floats, combinations: Floats) -> tuple[Floats, Floats]:
        """Given g, combinations of the coefficients are Student-t: their centres, and roots of their scale matrices."""
        loadings = np.linalg.solve(factors[:, :-1, :-1], (combinations @ self.basis[:-1, :-1]).T[None])
        centres = np.einsum("np,npc->nc", factors[:, -1, :-1], loadings)
        return centres, loadings * (factors[:, -1, -1] / np.sqrt(self.design.rows - 1))[:, None, None]

    def placed(self, term: Term, weights: Floats) -> Floats:
        """Combinations of one term's coefficients, as combinations of all the model's."""
        combinations = np.zeros((len(weights), len(self.columns) - 1))
        start = int(np.flatnonzero(self.columns == self.design.span[term][0])[0])
        combinations[:, start : start + term.width] = weights
        return combinations
