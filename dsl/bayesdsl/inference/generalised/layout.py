"""A generalised model's columns on pooled rows, and which prior each has."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from bayesdsl.errors import BayesError
from bayesdsl.inference.generalised.groups import Grouped
from bayesdsl.inference.generalised.responses import Response
from bayesdsl.inference.linear.priors import TermPriors
from bayesdsl.inference.linear.terms import Term
from bayesdsl.inference.priors import Normal
from bayesdsl.messages import N_, tr
from bayesdsl.numerics.arrays import Floats, clamp
from bayesdsl.numerics.special import LOG_SQRT_2PI

_MOST_FIXED, _MOST_CROSSED, _MOST_GROUP_EFFECTS = 200, 800, 32
# A wider term is sampled given its g, since its Cauchy prior is a funnel; a narrower one may have to follow separation.
_WIDEST_DIRECT = 6


class Layout:
    """The latent vector is the crossed random effects and then the fixed ones, the first of which is the intercept.

    The variances are the log g of each random term and each wide fixed one, in that order.
    """

    def __init__(self, response: Response, terms: Sequence[Term], priors: TermPriors, baseline: Normal) -> None:
        self.response, self.baseline, rows = response, baseline, response.rows
        self.fixed, random = [term for term in terms if not term.groups], [term for term in terms if term.groups]
        sizes = {term.groups: sum(other.width for other in random if other.groups == term.groups) for term in random}
        own = [term for term in random if term.groups == max(sizes, key=sizes.__getitem__)]
        crossed, wide = (
            [term for term in random if term not in own],
            [term for term in self.fixed if term.width > _WIDEST_DIRECT],
        )
        self.width, self.crossed_width = 1 + sum(term.width for term in self.fixed), sum(term.width for term in crossed)
        _check_size(self.width, self.crossed_width, sum(term.slopes for term in own))
        self.x = np.hstack([np.ones((len(rows), 1)), *(term.columns(rows) for term in self.fixed)])
        self.priors = [priors.of(term.kind) for term in (*own, *crossed, *wide)]
        owners = {term: place for place, term in enumerate((*own, *crossed, *wide))}
        self.group_owners = np.array([owners[term] for term in own for _ in range(term.slopes)], np.int64)
        self.owners = np.array(
            [
                *(owners[term] for term in crossed for _ in range(term.width)),
                -1,
                *(owners.get(term, -1) for term in self.fixed for _ in range(term.width)),
            ]
        )
        ends = np.cumsum([self.crossed_width + 1, *(term.width for term in self.fixed)]).tolist()
        self.cauchy = [
            (slice(*ends[i : i + 2]), priors.of(term.kind).scale)
            for i, term in enumerate(self.fixed)
            if term not in wide
        ]
        self.groups: Grouped | None = None
        self.matrix: Any = self.x
        if own:
            columns = [term.columns(rows) if term.codings else np.ones((len(rows), 1)) for term in own]
            self.groups = Grouped(own[0].group_codes[rows], np.hstack(columns))
        if crossed:
            from scipy import sparse

            self.matrix = sparse.hstack([*(term.sparse()[rows] for term in crossed), sparse.csr_array(self.x)]).tocsr()

    def weighted(self, weights: Floats) -> Any:
        """The latent vector's columns, with each row multiplied by its weight."""
        return self.matrix.multiply(weights).tocsr() if self.crossed_width else self.matrix * weights

    def precisions(self, log_g: Floats) -> tuple[Floats, Floats]:
        """Of the latent vector's normal priors, which are zero where it has another, and of the groups' effects."""
        inverses = np.vstack([np.exp(-clamp(log_g, -60, 25)), np.zeros(log_g.shape[1])])
        return inverses[self.owners], inverses[self.group_owners]

    def log_variance_prior(self, log_g: Floats) -> Floats:
        """Past a g of exp(25), which no data leave in doubt, it is taken as zero."""
        logs = (
            np.where(own < 25, prior.log_density(own), -np.inf) for prior, own in zip(self.priors, log_g, strict=True)
        )
        return sum(logs, np.zeros(log_g.shape[1]))

    def log_latent_prior(self, latent: Floats, precisions: Floats) -> Floats:
        """Given the variances."""
        total = self.baseline.log_density(latent[self.crossed_width])
        if len(self.priors):
            own, given = latent[self.owners >= 0], precisions[self.owners >= 0]
            total = total + (np.log(given) - given * own * own).sum(axis=0) / 2 - len(own) * LOG_SQRT_2PI
        for place, scale in self.cauchy:
            power = (place.stop - place.start + 1) / 2
            squares = np.einsum("ij,ij->j", latent[place], latent[place])
            total = (
                total
                + (math.lgamma(power) - power * math.log(math.pi) + math.log(scale))
                - power * np.log(scale**2 + squares)
            )
        return total


def _check_size(fixed: int, crossed: int, each: int) -> None:
    limits = (
        (fixed, _MOST_FIXED, N_("This model has {count:,} fixed effects, and the limit for its family is {most:,}.")),
        (
            crossed,
            _MOST_CROSSED,
            N_(
                "This model has {count:,} random effects besides those of its largest grouping, and the limit "
                "is {most:,}."
            ),
        ),
        (
            each,
            _MOST_GROUP_EFFECTS,
            N_("This model has {count:,} random effects for each group, and the limit is {most:,}."),
        ),
    )
    for count, most, message in limits:
        if count > most:
            raise BayesError(tr(message, count=count, most=most))
