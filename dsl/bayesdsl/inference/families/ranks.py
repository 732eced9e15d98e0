"""The rank sum and signed rank tests (van Doorn et al. 2020), and Kendall's tau (van Doorn et al. 2018)."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import special

from bayesdsl.inference.axes import CORRELATIONS
from bayesdsl.inference.families import orderings
from bayesdsl.inference.families.estimate import normal_p_value
from bayesdsl.inference.families.orderings import Order
from bayesdsl.inference.families.tabulated import Curve, Tabulated, curve
from bayesdsl.inference.likelihood import Likelihood
from bayesdsl.numerics.arrays import Floats, clamp, floats, typed
from bayesdsl.numerics.quadrature import Peak

_FARTHEST_SHIFT = 7.0  # by which two kinds of value no longer overlap
_FEW, _NEAR = 100, 1.6
_DEPTH = 22.0  # below the peak, past which Laplace's approximation will do


def _order(rows: Floats, is_signed: bool) -> Order:
    """From each row's value and whether it is in the first group or, if signed, from its value alone."""
    values, is_first = rows[:, 0], rows[:, 1] > 0
    if is_signed:
        values, is_first = np.abs(values[values != 0]), values[values != 0] > 0
    distinct, codes = np.unique(values, return_inverse=True)
    return Order(
        np.bincount(2 * codes + ~is_first, minlength=2 * len(distinct)).reshape(-1, 2) * 1.0,
        len(rows) - len(values),
        is_signed,
    )


def _classical(order: Order) -> tuple[float, float, float]:
    """Wilcoxon's z, corrected for ties, and a rough shift with its error."""
    sizes, (first, second) = order.blocks.sum(axis=1), order.blocks.T
    ranks, n1, n2 = np.cumsum(sizes) - (sizes - 1) / 2, first.sum(), second.sum()
    if order.is_folded:
        score, spread, pairs = ranks @ (first - second), math.sqrt(sizes @ ranks**2), 2 * (sizes @ ranks)
        scale, error = 2**-0.5 * (n1 + n2) / order.size, order.size**-0.5
    else:
        ranks -= (order.size + 1) / 2
        score, spread, pairs = (
            ranks @ first,
            math.sqrt(n1 * n2 * (sizes @ ranks**2) / max(order.size * (order.size - 1), 1)),
            n1 * n2,
        )
        scale, error = 2**-0.5, math.sqrt(1 / max(n1, 1) + 1 / max(n2, 1)) / 2
    shift = scale * float(special.ndtri(0.5 + score / (pairs + 2)))
    return (score / spread if spread else 0), shift, min(error * math.sqrt(1 + shift**2), 0.6)


def _log_probabilities(order: Order, shifts: Floats) -> tuple[Floats, Floats]:
    shifts = clamp(shifts, -1.5 * _FARTHEST_SHIFT, 1.5 * _FARTHEST_SHIFT)
    if (values := orderings.separated(order, shifts)) is not None:
        return values, np.zeros(len(shifts))
    if not len(order.blocks):
        return 0 * shifts, 0 * shifts
    (values, errors), zero = orderings.approximate(order, shifts), np.searchsorted(shifts, 0)
    needed = np.flatnonzero((values > values.max() - _DEPTH) | (np.abs(np.arange(len(shifts)) - zero + 0.5) < 4))
    if order.size >= _FEW and np.abs(shifts[needed]).max() < _NEAR:
        # The approximation's error is then close to a short series in the shift, so three exact values settle it.
        apart = needed[np.argsort(np.abs(shifts[needed]))[2:]]
        nodes = np.sort(apart)[np.round(floats([0.15, 0.5, 0.85]) * (len(apart) - 1)).astype(int)]
        if (found := orderings.exact(order, x := shifts[nodes])) is not None:
            held, gaps = clamp(shifts, shifts[needed[0]], shifts[needed[-1]]), (found[0] - values[nodes]) / x**2
            fine, rough = (np.polyval(np.polyfit(x, gaps, degree), held) * held**2 for degree in (2, 1))
            return values + fine, np.abs(fine - rough) + np.interp(held, x, found[1] / x**2) * held**2
    elif (found := orderings.exact(order, shifts[needed])) is not None:
        return values + np.interp(shifts, shifts[needed], found[0] - values[needed]), np.interp(
            shifts, shifts[needed], found[1]
        )
    return values, errors


def _curve(rows: Floats, is_signed: bool) -> Curve:
    order, unit = _order(rows, is_signed), 1 if is_signed else 2
    z, shift, error = _classical(order)
    return curve(
        lambda delta: _log_probabilities(order.merged(), delta / unit),
        unit * shift,
        unit * error,
        unit * _FARTHEST_SHIFT,
        z,
    )


def rank_likelihood(rows: Floats, n: Floats, is_signed: bool) -> Tabulated:
    """Of delta, given the order of the first n rows."""
    return Tabulated.of_first(rows[0], n, partial(_curve, is_signed=is_signed))


def kendall_statistics(x: Floats, y: Floats) -> tuple[float, float]:
    """Tau-b, and its z statistic with the variance corrected for ties (Kendall 1970)."""
    from scipy.stats import kendalltau

    n, ties = float(len(x)), [np.unique(values, return_counts=True)[1] * 1.0 for values in (x, y)]
    pairs, triples = (floats([(t * (t - 1) * (t - 2) ** power).sum() for t in ties]) for power in (0, 1))
    weighted = 2 * triples + 9 * pairs
    variance = (
        (n * (n - 1) * (2 * n + 5) - weighted.sum()) / 18
        + pairs.prod() / (2 * n * (n - 1))
        + triples.prod() / (9 * n * (n - 1) * (n - 2))
    )
    tau = float(kendalltau(x, y, method="asymptotic").statistic)
    return tau, tau * math.sqrt((n * (n - 1) - pairs).prod() / variance) / 2


@dataclass(frozen=True, eq=False)
class KendallTau(Likelihood):
    """The z statistic is normal(1.5 tau sqrt(n), 1)."""

    axis = CORRELATIONS
    z: Floats
    n: Floats

    def log_likelihood(self, u: Floats) -> Floats:
        return typed(-0.5 * (self.z - 1.5 * np.sqrt(self.n) * np.tanh(u)) ** 2)

    def peaks(self) -> list[Peak]:
        width = 1 / (1.5 * np.sqrt(self.n))
        return [CORRELATIONS.place(Peak(self.z * width, width))]

    def p_value(self, null: Floats, side: int) -> Floats | None:
        return None if null.any() else normal_p_value(self.z, side)
