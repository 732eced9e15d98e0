"""Any one linear model, as a function of its log g values, ready to be integrated by importance sampling."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from bayesdsl.inference.linear import ridges
from bayesdsl.inference.linear.design import Design, Subjects, too_exact
from bayesdsl.inference.linear.priors import TermPriors
from bayesdsl.inference.linear.terms import Term
from bayesdsl.numerics import importance
from bayesdsl.numerics.arrays import Floats, Ints, Mask, blocks, clamp, triangular_factor, typed
from bayesdsl.numerics.special import log_sum_exp, normalised

_LARGEST_SIGNAL = 1e11  # g times the rows; past it the cross-products no longer hold the residual
_MOST_TENSOR_CELLS = 8_000_000
_CELLS_A_BLOCK, _CELLS_IN_CACHE = 300_000, 60_000
_POINTS_FOR_A_RIDGE = 16_384
_SAFETY_SHARE = 0.004


def _log_safety(term: Term, priors: TermPriors) -> float:
    if term.kind != "random":
        return math.log(_SAFETY_SHARE)
    # Under a half-Cauchy prior a term may vanish while another takes up its variance, which no cross-section shows.
    return math.log(5 * _SAFETY_SHARE) if priors.of("random").half_cauchy else -math.inf


def _swept(packed: Floats, size: int) -> Floats:
    """Inverts positive definite matrices in place, by sweeps, and returns their log determinants.

    Their upper triangles lie row by row along the first axis.
    """
    starts = np.concatenate([[0], np.cumsum(np.arange(size, 0, -1))])
    place = np.zeros((size, size), np.int64)
    place[np.triu_indices(size)] = np.arange(len(packed))
    log_determinant = np.zeros(packed.shape[1:])
    for k, own in enumerate(np.maximum(place, place.T)):
        column = packed[own]
        scaled = column / (pivot := column[k])
        log_determinant += np.log(pivot)
        for j in range(size):
            if j != k:
                packed[starts[j] : starts[j + 1]] -= column[j] * scaled[j:]
        packed[own], packed[own[k]] = scaled, -1 / pivot
    packed *= -1
    return log_determinant


class _Layouts:
    """The cross-products between subjects, as a function of their terms' g values."""

    def __init__(self, subjects: Subjects, projections: Floats) -> None:
        self._subjects, self._projections, self._counts = subjects, projections, np.bincount(subjects.layout)
        layouts, (_, q, p) = len(self._counts), projections.shape
        self._pairs, self._tensor = np.triu_indices(q), None
        owned = subjects.owner == np.arange(len(subjects.terms))[:, None]
        self._shapes = np.einsum("lac,tc,lbc->ablt", subjects.roots, owned, subjects.roots)[self._pairs]
        self.cells = layouts * q * q // 2
        if layouts * (q * p) ** 2 > _MOST_TENSOR_CELLS or layouts * q * p > 20 * len(projections) * q:
            self.cells += projections.size
            return
        # Summed over the subjects of each layout beforehand, which makes an evaluation independent of their number.
        flat = projections.reshape(-1, q * p)[np.argsort(subjects.layout, kind="stable")]
        products = np.array([group.T @ group for group in np.split(flat, np.cumsum(self._counts)[:-1])])
        pairs = products.reshape(layouts, q, p, q, p).transpose(1, 3, 0, 2, 4)[self._pairs]
        pairs += pairs.swapaxes(2, 3) * np.not_equal(*self._pairs)[:, None, None, None]
        self._tensor = pairs.reshape(-1, p * p)

    def at(self, g: Floats) -> tuple[Floats, Floats, Floats]:
        """The products, their log determinant, and the inverses that weigh them."""
        (_, q, p), shapes = self._projections.shape, self._shapes.reshape(-1, self._shapes.shape[2])
        inverses, log_determinant = np.empty((len(g), len(shapes))), np.empty(len(g))
        for part in blocks(len(g), max(16, _CELLS_IN_CACHE // len(shapes))):
            packed = (shapes @ g[part, : shapes.shape[1]].T).reshape(*self._shapes.shape[:2], -1)
            packed[np.equal(*self._pairs)] += 1
            log_determinant[part], inverses[part] = self._counts @ _swept(packed, q), packed.reshape(len(shapes), -1).T
        if self._tensor is not None:
            return (inverses @ self._tensor).reshape(-1, p, p), log_determinant, inverses
        whole, (first, second) = np.empty((len(g), len(self._counts), q, q)), self._pairs
        whole[:, :, first, second] = whole[:, :, second, first] = inverses.reshape(len(g), len(first), -1).swapaxes(
            1, 2
        )
        weighted = (whole[:, self._subjects.layout] @ self._projections).reshape(len(g), -1, p)
        return self._projections.reshape(-1, p).T @ weighted, log_determinant, inverses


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
        self.is_random = [term.kind == "random" for term in owners]
        self.start, self.error = self.prior_centres, 0.0  # of the search for its mode; and of any approximation in it
        self._ranks = np.array([term.width for term in subjects] + widths)

        self.columns = np.array([0, *design.columns(self.dense), design.width - 1])
        basis = np.eye(len(self.columns))  # whitens the covariates, so that every prior is spherical
        if covariates:
            place = np.searchsorted(design.covariate_columns, design.columns(covariates))
            root = triangular_factor(design.covariate_factor[:, place]) / np.sqrt(design.rows)
            basis[-1 - len(place) : -1, -1 - len(place) : -1] = np.linalg.inv(root)
        self.rebase(basis, np.repeat(np.arange(len(widths)), widths).astype(np.int64) + len(subjects))

    def rebase(self, basis: Floats, owner: Ints) -> None:
        """Works with these combinations of its columns. Each but the first and the last has the g of its owner."""
        self.basis, self.owner, self._widths = basis, owner, np.bincount(owner, minlength=len(self.keys))

    def is_crossed(self, variable: int, width: int) -> bool:
        """Whether that g belongs to a random term with so many dense columns, or more."""
        return bool(self.is_random[variable] and self._widths[variable] >= width)

    @property
    def varies(self) -> bool:
        """Whether `cross_products` depends on g."""
        return self.design.subjects is not None

    @cached_property
    def _within(self) -> Floats:
        return typed(self.basis.T @ self.design.within[np.ix_(self.columns, self.columns)] @ self.basis)

    @cached_property
    def _layouts(self) -> "_Layouts":
        assert self.design.subjects is not None
        return _Layouts(self.design.subjects, self.design.subjects.projections[:, :, self.columns] @ self.basis)

    def subject_products(self, g: Floats) -> tuple[Floats, Floats, Floats]:
        """As `cross_products`, and then the layouts' inverse covariances, shaped (point, pair and layout)."""
        if self.design.subjects is None:
            return np.tile(self._within, (len(g), 1, 1)), np.zeros(len(g)), g
        between, log_determinant, inverses = self._layouts.at(g)
        return between + self._within, log_determinant, inverses

    def cross_products(self, g: Floats) -> tuple[Floats, Floats]:
        """Those of the dense columns with the subjects' effects integrated out, and the log determinant that costs."""
        return self.subject_products(g)[:2]

    def _log_priors(self, u: Floats) -> Floats:
        return np.array([prior.log_density(own) for prior, own in zip(self.priors, u.T, strict=True)]).T.reshape(
            u.shape
        )

    def given(self, u: Floats) -> tuple[Floats, Floats]:
        """The values of g, and for each the log of its prior and of its effects' constant."""
        held = clamp(u, -100, math.log(_LARGEST_SIGNAL / self.design.rows))
        return np.exp(held), self._log_priors(u) - (held * self._widths + np.maximum(u - held, 0) * self._ranks) / 2

    def factorised(self, u: Floats) -> Iterator[tuple[slice, Floats, Floats]]:
        """In blocks: the Cholesky factor of the posterior precision with the response last, and the log integrand."""
        rows, p, (g, own) = self.design.rows, self.basis.shape[1], self.given(u)
        inner, rest, cells = np.arange(1, p - 1), own.sum(axis=1), self._layouts.cells if self.design.subjects else 0
        for part in blocks(len(u), max(1, _CELLS_A_BLOCK // (p * p + cells))):
            matrices, log_determinant = self.cross_products(g[part])
            matrices[:, inner, inner] += 1 / g[part][:, self.owner]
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
        return typed(self._log_priors(u) + np.where(self._cannot_vanish, -np.inf, self._safety))

    @cached_property
    def _cannot_vanish(self) -> Mask:
        """Which random terms the data need, by far more than any other term could make up for."""
        if not any(self.is_random):
            return np.zeros(1, bool)
        mode, curvature = self.peak
        heights = self.log_joint(np.vstack([mode, mode - 12 * np.eye(len(mode))]))
        inflation = np.diag(curvature) * np.diag(np.linalg.inv(curvature))
        return np.asarray(self.is_random & ((heights[0] - heights[1:]) / inflation > 25))

    @cached_property
    def peak(self) -> tuple[Floats, Floats]:
        mode, curvature = importance.find_mode(self.log_joint, self.start)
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
        caution, tolerance = 2 if lesser else 1, math.sqrt(tolerance**2 - self.error**2)
        results = [importance.integrate(*part, tolerance / caution, seed, _POINTS_FOR_A_RIDGE) for part in lesser]
        values, errors = np.array([*results, importance.integrate(*main, tolerance / caution, seed)]).T
        return float(log_sum_exp(values)), math.hypot(caution * float(normalised(values) @ errors), self.error)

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
