"""Counts in categories under Dirichlet priors: goodness of fit, and contingency tables (Gunel and Dickey 1974).

Each marginal likelihood is written as a Savage-Dickey ratio at one shared set of shares. The likelihoods there
cancel on paper rather than in floating point, so counts of a billion keep their digits. Rows run along the first axis.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from bayesdsl.errors import BayesError
from bayesdsl.inference.domains import require
from bayesdsl.inference.engine import Estimate, exactly
from bayesdsl.inference.families.model import JointLikelihood
from bayesdsl.inference.priors import Dirichlet
from bayesdsl.messages import N_, tr
from bayesdsl.numerics.arrays import Floats, blocks, typed
from bayesdsl.numerics.special import log_dirichlet, log_multinomial, log_rising, log_sum_exp, poisson_kernel

SAMPLING_PLANS = ("rows", "columns", "joint", "poisson", "hypergeometric")
_MOST_HYPERGEOMETRIC_TABLES = 20_000_000


def log_bf_against_shares(counts: Floats, alpha: Floats, shares: Floats) -> Floats:
    """Shares drawn from dirichlet(alpha), against the given shares."""
    alpha = np.broadcast_to(alpha, (*alpha.shape[:-1], counts.shape[-1]))
    return log_dirichlet(alpha, shares) - log_dirichlet(alpha + counts, shares)


def _smoothed_shares(counts: Floats, alpha: Floats) -> Floats:
    weights = counts + alpha
    shares: Floats = weights / weights.sum(axis=-1, keepdims=True)
    return shares


def log_bf_multinomial(counts: Floats, alpha: Floats, shares: Floats) -> Floats:
    """The same by way of the posterior's own shares, since at any others a sharp prior's two densities cancel."""
    near, total = _smoothed_shares(counts, alpha), counts.sum(axis=-1, keepdims=True)
    gain = poisson_kernel(counts, np.log(total * near)) - poisson_kernel(counts, np.log(total * shares))
    log_bf: Floats = log_bf_against_shares(counts, alpha, near) + gain.sum(axis=-1)
    return log_bf


def log_bf_separate_shares(table: Floats, alpha: Floats, common_alpha: Floats) -> Floats:
    """Each row of a table with its own shares, against one set of shares for all."""
    totals = table.sum(axis=1)
    shares = _smoothed_shares(totals, common_alpha)
    separate: Floats = log_bf_against_shares(table, alpha[:, None, :], shares[:, None, :]).sum(axis=1)
    return separate - log_bf_against_shares(totals, common_alpha, shares)


def log_common_shares(table: Floats, alpha: Floats) -> Floats:
    """The log probability of a table's rows, given their totals, if they have one set of shares."""
    shares = _smoothed_shares(totals := table.sum(axis=1), alpha)
    return typed(log_multinomial(table, shares[:, None]).sum(axis=1) + log_bf_against_shares(totals, alpha, shares))


def _margin_alpha(a: Floats, cells: int) -> Floats:
    """The prior on a margin given independence, when each of its entries gathers this many cells."""
    least = (cells - 1) / cells
    require(
        a[:, 0] > least,
        N_("For a table of this shape alpha must be above {least:.3g}, but it is {alpha}."),
        least=least,
        alpha=a[:, 0],
    )
    return cells * (a - 1) + 1


def _joint(table: Floats, a: Floats) -> Floats:
    _, height, width = table.shape
    margins = [(table.sum(axis=2), _margin_alpha(a, width)), (table.sum(axis=1), _margin_alpha(a, height))]
    down, across = (_smoothed_shares(*margin) for margin in margins)
    independent = (down[:, :, None] * across[:, None, :]).reshape(len(down), -1)
    dependent = log_bf_against_shares(table.reshape(len(table), -1), a, independent)
    return dependent - log_bf_against_shares(*margins[0], down) - log_bf_against_shares(*margins[1], across)


def _poisson(table: Floats, a: Floats) -> Floats:
    _, height, width = table.shape
    total, prior_total, freed = table.sum(axis=(1, 2)), height * width * a[:, 0], (height - 1) * (width - 1)
    joint, reduced = _joint(table, a), prior_total - freed
    return typed(
        joint + log_rising(total + reduced, freed) - log_rising(reduced, freed) - freed * np.log1p(total / prior_total)
    )


def _hypergeometric(table: Floats, a: float) -> float:
    """Under H1 a table with these margins has weight prod Gamma(y + a) / y!; under H0, 1 / prod y!."""
    cells, signs = table.ravel()[:, None], np.array([[1], [-1], [-1], [1]])
    first, last = -min(table[0, 0], table[1, 1]), min(table[0, 1], table[1, 0])
    count = int(last - first + 1)
    if a == 1:
        log_total = np.log(count)
    elif count > _MOST_HYPERGEOMETRIC_TABLES:
        raise BayesError(
            tr(
                "These margins allow {count:,} tables, and the limit is {most:,}.",
                count=count,
                most=_MOST_HYPERGEOMETRIC_TABLES,
            ),
            tr("dirichlet(1) has a closed form, with no limit."),
        )
    else:
        partial = []
        for part in blocks(count, 65_536):
            shift = signs * np.arange(first + part.start, first + part.stop)
            weights = log_rising(cells + a, shift) - log_rising(cells + 1, shift)
            partial.append(log_sum_exp(weights.sum(axis=0)))
        log_total = log_sum_exp(np.array(partial))
    return float(-log_total - _log_hypergeometric(table[None])[0])


def _log_hypergeometric(table: Floats) -> Floats:
    """A ratio of multinomial probabilities, taken at shares where none is large."""
    shares = _smoothed_shares(totals := table.sum(axis=1), np.ones(1))
    return typed(log_multinomial(table, shares[:, None]).sum(axis=1) - log_multinomial(totals, shares))


def log_bf_contingency(table: Floats, alpha: Floats, sampling: str) -> Floats:
    """Association against independence. `table` is shaped (row, height, width), and `alpha` (row, 1)."""
    if sampling == "joint":
        return _joint(table, alpha)
    if sampling == "poisson":
        return _poisson(table, alpha)
    if sampling == "hypergeometric":
        if table.shape[1:] != (2, 2):
            raise BayesError(tr("sampling=hypergeometric needs a 2 x 2 table."), argument="sampling")
        tables, alphas = np.broadcast_arrays(table, alpha[:, :, None])
        return np.array([_hypergeometric(one, a[0, 0]) for one, a in zip(tables, alphas, strict=True)])
    fixed = table if sampling == "rows" else table.transpose(0, 2, 1)
    return log_bf_separate_shares(fixed, alpha, _margin_alpha(alpha, fixed.shape[1]))


@np.errstate(divide="ignore", invalid="ignore")  # np.where computes both of its branches
def chi_square_p_value(observed: Floats, expected: Floats, df: Floats | int) -> Floats:
    terms = np.where(expected > 0, (observed - expected) ** 2 / expected, 0)
    statistic = terms.reshape(len(terms), -1).sum(axis=1)
    return np.where(df > 0, special.chdtrc(df, statistic), 1)


def independence_p_value(table: Floats) -> Floats:
    """Pearson's chi-square with no continuity correction, over the rows and columns that hold any counts."""
    down, across = table.sum(axis=2, keepdims=True), table.sum(axis=1, keepdims=True)
    df = (np.count_nonzero(down, axis=(1, 2)) - 1) * (np.count_nonzero(across, axis=(1, 2)) - 1)
    return chi_square_p_value(table, down * across / down.sum(axis=1, keepdims=True), df)


@dataclass(frozen=True, eq=False)
class Multinomial(JointLikelihood):
    """Counts in categories, against given shares or else equal ones."""

    measure = "probability"
    counts: Floats
    p: Floats | None = None

    @property
    def _shares(self) -> Floats:
        return np.full((1, self.counts.shape[1]), 1 / self.counts.shape[1]) if self.p is None else self.p

    def log_null(self, prior: Dirichlet) -> Floats:
        return log_multinomial(self.counts, self._shares)

    def log_bf(self, prior: Dirichlet) -> Estimate:
        if (given := prior.alpha.shape[1]) not in (1, count := self.counts.shape[1]):
            message = tr("The prior has {given} values, but there are {count} categories.", given=given, count=count)
            raise BayesError(message, argument="prior")
        return exactly(log_bf_multinomial(self.counts, prior.alpha, self._shares))

    def p_value(self) -> Floats:
        expected = self.counts.sum(axis=1, keepdims=True) * self._shares
        return chi_square_p_value(self.counts, expected, self.counts.shape[1] - 1)


@dataclass(frozen=True, eq=False)
class Contingency(JointLikelihood):
    """A table of counts, against independence."""

    widest = 1.0  # a wider prior would leave the table's margins with none

    table: Floats
    sampling: str

    @property
    def measure(self) -> str:  # type: ignore[override]
        """Under Poisson sampling the prior depends on the total, so the table has no probability of its own."""
        return "" if self.sampling == "poisson" else "probability"

    def log_null(self, prior: Dirichlet) -> Floats:
        if self.sampling == "hypergeometric":
            return _log_hypergeometric(self.table)
        table = self.table.transpose(0, 2, 1) if self.sampling == "columns" else self.table
        given_rows = log_common_shares(table, _margin_alpha(prior.alpha, table.shape[1]))
        if self.sampling != "joint":
            return given_rows
        return given_rows + log_common_shares(table.sum(axis=2)[:, None], _margin_alpha(prior.alpha, table.shape[2]))

    def log_bf(self, prior: Dirichlet) -> Estimate:
        if prior.alpha.shape[1] > 1:
            raise BayesError(tr("A contingency table takes one concentration, as in dirichlet(1)."), argument="prior")
        return exactly(log_bf_contingency(self.table, prior.alpha, self.sampling))

    def p_value(self) -> Floats:
        return independence_p_value(self.table)
