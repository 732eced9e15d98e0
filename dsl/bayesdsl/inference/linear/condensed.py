"""A linear model with its crossed random terms, such as items, cut down to the few directions that matter.

The fixed effects and the response see those terms' columns only through a small subspace, which a few exact solutions
reveal. The other directions add only to a determinant, and nearly as if they were uncorrelated. What that leaves out
is smooth, so it is fitted to exact values at draws from the posterior, and the misfit joins the stated error.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from bayesdsl.inference.linear.design import Design
from bayesdsl.inference.linear.general import Integrand
from bayesdsl.inference.linear.priors import TermPriors
from bayesdsl.inference.linear.terms import Term, row_products
from bayesdsl.numerics import importance
from bayesdsl.numerics.arrays import Floats, typed
from bayesdsl.numerics.special import normalised

_WIDE = 24  # columns, from which a term is worth cutting down
_KEPT = 2e-3  # the least singular value of a direction that is kept, against the largest
_MOST_ERROR, _MOST_MISFIT = 6e-4, 0.015
_CHECKS = (1, 4, 8, 16, 32, 64, 128, 256, 512)  # exact values in each replicate


class Condensed(Integrand):
    """Fitted around the first of some points, and right at them all but for the determinant."""

    def __init__(self, exact: Integrand, terms: Sequence[Term], priors: TermPriors, points: Floats) -> None:
        super().__init__(exact.design, terms, priors)
        self._wide = [k for k in np.unique(exact.owner).tolist() if exact.is_crossed(k, _WIDE)]
        g, inner = exact.given(points)[0], np.arange(1, len(exact.columns) - 1)
        products, is_wide = exact.cross_products(g)[0], np.isin(np.r_[-1, exact.owner, -1], self._wide)
        reference = products[0].copy()
        products[:, inner, inner] += 1 / g[:, exact.owner]
        solutions = np.zeros((len(is_wide), len(points) * np.count_nonzero(~is_wide)))
        solutions[is_wide] = np.hstack(
            [np.linalg.solve(m[is_wide][:, is_wide], m[is_wide][:, ~is_wide]) for m in products]
        )
        solutions /= np.linalg.norm(solutions, axis=0) + 1e-9
        kept, others, owners = [exact.basis[:, :1]], [], []
        for k in np.unique(exact.owner).tolist():
            own = 1 + np.flatnonzero(exact.owner == k)
            axes, count = np.eye(len(own)), len(own)
            if k in self._wide:
                axes, sizes, _ = np.linalg.svd(solutions[own])
                rest = axes[:, (count := int((sizes > _KEPT).sum())) :]
                others.append(
                    exact.basis[:, own] @ rest @ np.linalg.eigh(rest.T @ reference[np.ix_(own, own)] @ rest)[1]
                )
            kept.append(exact.basis[:, own] @ axes[:, :count])
            owners += [k] * count
        self.rebase(np.hstack([*kept, exact.basis[:, -1:]]), np.array(owners, np.int64))
        self._others = np.hstack(others)
        self._other_owner = np.repeat(self._wide, [part.shape[1] for part in others])
        self._typical = np.exp(points[0])
        self._coefficients: Floats | None = None

    @property
    def varies(self) -> bool:
        return True

    @cached_property
    def _diagonals(self) -> tuple[Floats, Floats | None]:
        """Of the other directions' cross-products: within subjects, and as `subject_products` weighs the layouts."""
        within = np.einsum(
            "ik,ij,jk->k",
            self._others,
            self.design.within[np.ix_(self.columns, self.columns)],
            self._others,
            optimize=True,
        )
        if (subjects := self.design.subjects) is None:
            return within, None
        along = subjects.projections[:, :, self.columns] @ self._others
        first, second = np.triu_indices(along.shape[1])
        by_layout = np.zeros((len(subjects.roots), len(first), along.shape[2]))
        np.add.at(by_layout, subjects.layout, along[:, first] * along[:, second] * (1 + (first != second))[:, None])
        return within, by_layout.swapaxes(0, 1).reshape(-1, along.shape[2])

    def _features(self, g: Floats) -> Floats:
        """Every product of up to two of the random terms' g values, each squeezed into a finite range."""
        random = [k for k in range(len(self.keys)) if self.is_random[k]]
        shares = np.column_stack([np.ones(len(g)), g[:, random] / (g[:, random] + self._typical[random]) - 0.5])
        return row_products(shares, shares)[:, np.triu(np.ones((len(random) + 1,) * 2, bool)).ravel()]

    def cross_products(self, g: Floats) -> tuple[Floats, Floats]:
        (products, log_determinant, inverses), (diagonal, by_layout) = self.subject_products(g), self._diagonals
        diagonal = diagonal if by_layout is None else diagonal + inverses @ by_layout
        log_determinant = log_determinant + np.log1p(g[:, self._other_owner] * diagonal).sum(axis=1)
        if self._coefficients is not None:
            log_determinant -= 2 * self._features(g) @ self._coefficients
        return products, log_determinant

    def adjust(self, exact: Integrand, seed: int) -> bool:
        """Whether it could be made to agree with the exact model."""
        points, logs, gaps, start = np.zeros((0, len(self.keys))), np.zeros(0), np.zeros(0), 0
        for stop in _CHECKS:
            for part in self.parts:
                drawn = importance.sample(*part, start, stop, seed + 1)
                points = np.vstack([points, more := drawn.points.reshape(-1, len(self.keys))])
                logs = np.append(logs, drawn.log_weights)
                gaps = np.append(gaps, exact.log_joint(more) - self.log_joint(more))
            if np.abs(gaps).max() < 1e-7:  # as in a balanced design
                return True
            weights, start, features = normalised(logs + gaps), stop, self._features(self.given(points)[0])
            if (count := 1 / (weights @ weights)) < 2 * features.shape[1]:
                continue
            inverse = np.linalg.pinv(features * np.sqrt(weights)[:, None]) * np.sqrt(weights)
            left_out = (gaps - features @ (inverse @ gaps)) / (1 - np.einsum("ij,ji->i", features, inverse))
            self.error = importance.STANDARD_ERRORS * (misfit := float(weights @ left_out**2) ** 0.5) / count**0.5
            if self.error < _MOST_ERROR and misfit < _MOST_MISFIT:
                self._coefficients = typed(inverse @ gaps)
                return True
        return False


def integrand(design: Design, terms: Sequence[Term], priors: TermPriors, seed: int) -> Integrand:
    """The model, condensed if that pays and holds."""
    if (key := (*terms, priors, seed)) in design.integrands:
        return design.integrands[key]  # type: ignore[return-value]
    model = exact = Integrand(design, terms, priors)
    if any(exact.is_crossed(k, _WIDE) for k in range(len(exact.keys))):
        signs = np.where(np.arange(len(exact.keys)) >> np.arange(2)[:, None] & 1, 1, -1)
        spread = np.vstack([0 * signs[0], signs, -signs])
        mode, curvature = Condensed(exact, terms, priors, exact.prior_centres - 2 + 2 * spread[:3]).peak
        model = Condensed(
            exact, terms, priors, mode + 2 * np.minimum(np.diag(np.linalg.inv(curvature)), 2) ** 0.5 * spread
        )
        model.start = mode
        if model.basis.shape[1] > 0.8 * len(exact.columns) or not model.adjust(exact, seed):
            model = exact
    design.integrands = {key: model} | dict(list(design.integrands.items())[:3])
    return model
