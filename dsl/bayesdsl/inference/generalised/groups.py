"""The random effects of the largest grouping, which are independent between groups once all else is given.

Each group's integral is taken by a rule about its mode, so the cost is linear in the groups.
"""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from bayesdsl.inference.linear.terms import row_products
from bayesdsl.numerics import stacks
from bayesdsl.numerics.arrays import Floats, Ints, typed
from bayesdsl.numerics.cubature import Rule, log_integrals

_NEWTON_STEPS, _LONGEST_STEP = 40, 4.0

RowFunctions: TypeAlias = tuple[Callable[[Floats], Floats], Callable[[Floats], tuple[Floats, Floats]]]
"""The rows' log likelihood at a linear predictor, and its slopes."""


class Grouped:
    """Arrays are shaped (effect, group, draw), and matrices have two axes of effects."""

    def __init__(self, codes: Ints, columns: Floats) -> None:
        from scipy import sparse

        self.count, self.size = int(codes.max()) + 1, columns.shape[1]

        def by_group(values: Floats) -> Any:
            rows = np.tile(np.arange(len(codes)), values.shape[1])
            places = (codes + self.count * np.arange(values.shape[1])[:, None]).ravel()
            return sparse.csr_array((values.T.ravel(), (places, rows)), (self.count * values.shape[1], len(codes)))

        self._sums, self._firsts = by_group(np.ones((len(codes), 1))), by_group(columns)
        self._seconds, self._spread = by_group(row_products(columns, columns)), self._firsts.T.tocsr()
        self.codes, self.columns = codes, columns

    def spread(self, effects: Floats) -> Floats:
        """Their part of the linear predictor."""
        return typed(self._spread @ effects.reshape(self.size * self.count, -1))

    def gathered(self, values: Any) -> Floats:
        """Z' times a matrix with a row for each of the data's."""
        product = self._firsts @ values
        return typed(
            (product if isinstance(product, np.ndarray) else product.toarray()).reshape(self.size, self.count, -1)
        )

    def curvature(self, weights: Floats) -> Floats:
        """Z' W Z."""
        return typed((self._seconds @ weights).reshape(self.size, self.size, self.count, -1))

    def roots(self, curvature: Floats, precisions: Floats) -> Floats:
        """Of the posterior precisions, given the prior's, shaped (effect, draw)."""
        return stacks.cholesky(curvature + np.eye(self.size)[:, :, None, None] * precisions[:, None])

    def modes(self, rows: RowFunctions, base: Floats, precisions: Floats, start: Floats) -> tuple[Floats, Floats]:
        """By Newton's method, with the roots of the curvature there.

        They only centre the rule, so need not be exact.
        """
        effects, limit = start, _LONGEST_STEP
        for _ in range(_NEWTON_STEPS):
            first, weights = rows[1](base + self.spread(effects))
            roots = self.roots(self.curvature(weights), precisions)
            whitened = stacks.forward(roots, self.gathered(first) - precisions[:, None] * effects)
            step = stacks.backward(roots, whitened)
            effects, limit = effects + step * np.minimum(1, limit / (np.abs(step).max(axis=0) + 1e-300)), 0.85 * limit
            if np.count_nonzero(np.abs(whitened) > 0.7) <= whitened.size / 200:
                break
        return effects, roots

    def log_integral(
        self,
        rows: RowFunctions,
        base: Floats,
        precisions: Floats,
        centres: Floats,
        roots: Floats,
        rule: Rule,
    ) -> Floats:
        """Of the likelihood times the effects' prior, summed over the groups."""

        def function(effects: Floats) -> Floats:
            eta = self.spread(effects)
            eta += base
            return typed(self._sums @ rows[0](eta) - 0.5 * np.einsum("ed,egd->gd", precisions, effects * effects))

        logs = log_integrals(function, centres, roots, rule).sum(axis=0)
        return typed(logs + self.count / 2 * np.log(precisions).sum(axis=0))
