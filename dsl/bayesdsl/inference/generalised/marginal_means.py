"""Marginal means of a generalised model in a typical group, from its posterior under nearly flat priors."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import special

from bayesdsl.errors import BayesError
from bayesdsl.inference.generalised.responses import Response
from bayesdsl.inference.linear.least_squares import Estimates, empty_cell
from bayesdsl.inference.linear.marginal_means import Combination, MarginalMeans
from bayesdsl.inference.linear.terms import Factor, TermName
from bayesdsl.inference.posterior import central
from bayesdsl.messages import tr
from bayesdsl.numerics.arrays import Floats, floats, typed

if TYPE_CHECKING:
    from bayesdsl.inference.generalised.model import GeneralisedModel

_DRAWS = 30_000  # where they are cheap
_WIDEST_ERROR = 2.0  # on the link scale; a cell with one event gives about 1.3, and one with none over 3


class LinkMeans(MarginalMeans):
    """Cells are averaged on the link scale."""

    def __init__(self, model: "GeneralisedModel") -> None:
        super().__init__(model.frame, model.terms)
        self.model = replace(model, terms=tuple(sorted(model.terms, key=model.frame.terms.index)))

    def refitted(self, frame: Any, terms: Sequence[TermName]) -> "LinkMeans":
        return LinkMeans(replace(self.model, frame=frame, terms=tuple(terms)))

    @cached_property
    def _posterior(self) -> tuple[Response, Floats, Floats]:
        return self.model.draws(_DRAWS)

    def _draws(self, rows: Floats) -> Floats:
        if np.isnan(rows).any():
            raise empty_cell()
        return typed(rows @ self._posterior[2][:, : rows.shape[1]].T)

    def combination(self, names: Sequence[str], weights: Floats) -> Combination:
        """As an estimate and an error, with the degrees of freedom of the smallest grouping."""
        (values,), shares = self._draws(self.rows(names, weights[None])), self._posterior[1]
        centre, lower, upper = np.quantile(values, [0.5, 0.025, 0.975], weights=shares, method="inverted_cdf")
        df = min((max(len(grouping.levels) - 1, 1) for grouping in self.frame.groupings.values()), default=1e9)
        if (error := (upper - lower) / (2 * special.stdtrit(df, 0.975))) > _WIDEST_ERROR:
            raise BayesError(
                tr("A cell of this contrast has too few of one outcome for its estimate to be about normal."),
                tr("Test an order in the formula instead, as in: a > b"),
            )
        return Combination(
            Estimates(floats(centre), np.full((1, 1), error**2), floats(df), 1.0), "link", self.frame.size
        )

    def cells(self, factors: Sequence[Factor], size: int, level: float) -> tuple[Floats, str]:
        response, shares, draws = self._posterior
        rows = self.cell_rows(factors)
        eta = self._draws(rows)
        means = response.mean(eta, draws[:, rows.shape[1] :].T)
        ends = np.quantile(means, central(level), axis=1, weights=shares, method="inverted_cdf")
        best = [np.bincount(part.argmax(axis=0), shares, size) for part in np.split(eta, len(eta) // size)]
        return np.vstack([ends, np.concatenate(best)]), "link"
