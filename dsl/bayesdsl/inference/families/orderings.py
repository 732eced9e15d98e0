"""The probability that latent normal values fall in an observed order (van Doorn et al. 2020).

The values are of two kinds, with means of plus and minus a shift, and may be confined to the positive half line. An
order is a list of blocks, from the lowest up, each with its count of either kind and, within it, any order. On the half
line, a first block may hold zeros, which are of either kind. Probabilities are relative to that with no shift.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import special

from bayesdsl.inference.hypothesis import EVERYWHERE
from bayesdsl.numerics.arrays import Floats, Ints, blocks, floats, typed
from bayesdsl.numerics.quadrature import Peak, integrate
from bayesdsl.numerics.special import LOG_2, LOG_SQRT_2PI, binomial_kernel, normalised

_RESOLUTIONS = np.array([3, 4, 5, 6])  # grid points for each value; extrapolating from these leaves about 1e-5
_MOST_WORK = 1e8  # in grid points visited, which is under half a second
_MOST_EXACT = 1200  # values, past which the running integrals underflow
_LAPLACE_ERROR = 0.2  # times the squared shift: the most that was seen against the exact chain, from 8 to 1,200 values
_TAIL, _CORE = 8.0, 1.2


class Order(NamedTuple):
    """`blocks` is shaped (block, kind)."""

    blocks: Floats
    zeros: float
    is_folded: bool

    @property
    def size(self) -> float:
        return float(self.blocks.sum() + self.zeros)

    def merged(self) -> "Order":
        """With runs of one kind as one block, which changes the probability only by a constant."""
        blocks = self.blocks[self.blocks.any(axis=1)]
        kinds = (blocks > 0) @ [1, 2]
        starts = np.flatnonzero((np.diff(kinds, prepend=0) != 0) | (kinds == 3))
        return self._replace(blocks=np.add.reduceat(blocks, starts) if len(blocks) else blocks)

    def log_null(self) -> float:
        """The log probability with no shift, less the factorials of each block's counts of each kind."""
        sizes = self.blocks.sum(axis=1)
        ways = special.gammaln(sizes + 1).sum() - special.gammaln(self.blocks + 1).sum() + math.lgamma(self.zeros + 1)
        return float(ways - math.lgamma(self.size + 1) - self.is_folded * sizes.sum() * LOG_2)


def _on_grid(order: Order, shifts: Floats, points: int) -> Floats:
    """A chain of running integrals by the trapezoid rule, on a grid that is finest where the two kinds are dense."""
    offset = np.abs(shifts) / _CORE
    end = np.arcsinh(_TAIL / _CORE) + np.arcsinh(_TAIL / _CORE + 2 * offset)
    offset, end, shifts = offset[:, None], end[:, None], shifts[:, None]
    t = np.linspace(0 if order.is_folded else -1, 1, points + 1) * end
    x = _CORE * np.sinh(t / 2) * np.sqrt(1 + (offset / np.cosh(t / 2)) ** 2)
    steps = (t[:, 1:2] - t[:, :1]) / (1 / np.hypot(_CORE, x - shifts) + 1 / np.hypot(_CORE, x + shifts))
    densities = [np.exp(-0.5 * (x - mean) ** 2 - LOG_SQRT_2PI) * steps / 2 for mean in (shifts, -shifts)]
    front = (
        (special.ndtr(x - shifts) - special.ndtr(-x - shifts)) ** order.zeros if order.zeros else np.ones(x.shape)
    )[None]
    logs, taken = np.zeros(len(shifts)), 0
    for first, second in order.blocks.astype(int).tolist():
        for step in range(first + second):  # after each, there is an integral for each count of the first kind
            if first and second:
                heights = np.zeros((len(front) + 1, *x.shape))
                np.multiply(front, densities[1], out=heights[:-1])
                heights[1:] += front * densities[0]
                heights = heights[int(step >= second) : len(heights) - (step >= first)]
                front = np.empty(heights.shape)
            else:
                heights = front * densities[not first]
            np.add(heights[..., 1:], heights[..., :-1], out=front[..., 1:])
            front[..., 0] = 0
            np.add.accumulate(front, -1, out=front)
            if (taken := taken + 1) % 6 == 0:
                scale = front[..., -1].max(axis=0) + 1e-300
                front *= 1 / scale[:, None]
                logs += np.log(scale)
    return typed(logs + np.log(front[0, :, -1] + 1e-300) - order.log_null())


def exact(order: Order, shifts: Floats) -> tuple[Floats, Floats] | None:
    """With its error, by Richardson's extrapolation, unless that would take too long."""
    points = _RESOLUTIONS * int(max(order.size, 20))
    if (
        order.size > _MOST_EXACT
        or ((order.blocks + 1).prod(axis=1) - 1).sum() * points.sum() * len(shifts) > _MOST_WORK
    ):
        return None
    shifts = np.append(shifts, 0)  # most of the error is the same there, where the answer is known
    parts = list(blocks(len(shifts), max(2, int(150_000 / points[-1] / (order.blocks.min(axis=1).max(initial=0) + 1)))))
    values = np.array([np.concatenate([_on_grid(order, shifts[part], size) for part in parts]) for size in points])
    values = values[:, :-1] - values[:, -1:]
    limits = [np.linalg.solve(np.vander(_RESOLUTIONS[-k:] ** -2.0), values[-k:])[-1] for k in (2, 3, 4)]
    last, before = np.abs(limits[2] - limits[1]), np.abs(limits[1] - limits[0])
    return limits[2], last * np.minimum(3 * last / (before + 1e-300), 1)


def _log_mass(low: Floats, high: Floats) -> Floats:
    """Of the standard normal, from within the nearer tail."""
    near, far = special.log_ndtr(np.minimum(high, -low)), special.log_ndtr(np.minimum(low, -high))
    return typed(near + np.log(-np.expm1(np.minimum(far - near, -1e-300))))


def separated(order: Order, shifts: Floats) -> Floats | None:
    """Exactly, if there is at most one cut, as when no value of one kind is above any of the other."""
    counts = order.blocks
    if order.zeros + len(counts) <= 1 and not order.zeros:
        return (
            typed(counts.sum(axis=0) @ (special.log_ndtr([shifts, -shifts]) + LOG_2)) if order.is_folded else 0 * shifts
        )
    if order.is_folded or len(counts) > 2 or counts.min(axis=1).any():
        return None
    (low, high), mean = counts.sum(axis=1), shifts if counts[0, 0] else -shifts

    def log_density(x: Floats, rows: Ints) -> Floats:
        """Of the lower block's highest value, with the upper block above it."""
        z = x - mean[rows]
        return typed((low - 1) * special.log_ndtr(z) - z * z / 2 + high * special.log_ndtr(-x - mean[rows]))

    peak = Peak(
        np.minimum(mean + math.sqrt(2 * math.log(low + 1)), special.ndtri(low / (low + high))),
        floats((low + high) ** -0.5),
    )
    return typed(
        integrate(log_density, len(shifts), EVERYWHERE, [peak]).log_value - LOG_SQRT_2PI - special.betaln(low, high + 1)
    )


class _Cuts(NamedTuple):
    """The log probability of the counts between given cuts, its derivatives, and the densities of values beside
    each.
    """

    value: Floats
    slope: Floats
    diagonal: Floats
    beside: Floats
    below: Floats
    above: Floats


def _at_cuts(order: Order, shifts: Floats, cuts: Floats) -> _Cuts:
    ends = np.full((len(cuts), 1), 1e3)
    edges, means = (
        np.hstack([0 * ends if order.is_folded else -ends, cuts, ends]),
        np.array([shifts, -shifts])[:, :, None],
    )
    z, counts = (
        edges - means,
        np.vstack([[[order.zeros] * 2] if order.zeros else np.zeros((0, 2)), order.blocks]).T[:, None],
    )
    logs = _log_mass(z[..., :-1], z[..., 1:])
    if order.zeros:
        logs[:, :, 0] = np.logaddexp(*logs[:, :, 0])
    heights = -z * z / 2 - LOG_SQRT_2PI
    lower, upper = (np.exp(np.minimum(heights[..., part] - logs, 200)) for part in (slice(-1), slice(1, None)))
    own_upper, shares = upper.copy(), counts.copy()
    if order.zeros:  # its two kinds share one mass
        own_upper[:, :, 0], shares[:, :, 0] = upper[:, :, 0].sum(axis=0), order.zeros / 2
    below, above = (counts * upper).sum(axis=0)[:, :-1], (counts * lower).sum(axis=0)[:, 1:]
    diagonal = (counts * upper * (own_upper + z[..., 1:])).sum(axis=0)[:, :-1] + (
        counts * lower * (lower - z[..., :-1])
    ).sum(axis=0)[:, 1:]
    return _Cuts(
        (shares * logs).sum(axis=(0, 2)),
        below - above,
        diagonal,
        -(counts * lower * upper).sum(axis=0)[:, 1:-1],
        below,
        above,
    )


def _laplace(order: Order, shifts: Floats) -> Floats:
    from scipy.linalg import cho_solve_banded, cholesky_banded

    sizes = np.append([order.zeros] if order.zeros else [], order.blocks.sum(axis=1))
    shares = np.cumsum(sizes)[:-1] / order.size
    cuts = (
        np.tile(special.ndtri((1 + shares) / 2 if order.is_folded else shares), (len(shifts), 1))
        * np.hypot(1, shifts)[:, None]
    )
    here, lengths, live, found = _at_cuts(order, shifts, cuts), np.ones(len(shifts)), np.arange(len(shifts)), 0 * shifts
    for _ in range(200):  # Newton's method on a concave function, for all the shifts in one banded system
        band = np.zeros((2, *cuts.shape))
        band[0], band[1, :, :-1] = np.maximum(here.diagonal, 1e-200) * (1 + 1e-13), here.beside
        root = cholesky_banded(band.reshape(2, -1), lower=True, check_finite=False)
        step = cho_solve_banded((root, True), here.slope.ravel(), check_finite=False).reshape(cuts.shape)
        rates = np.log(np.maximum([here.below, here.above], 1e-300)).sum(axis=(0, 2)) / 2
        found[live] = here.value + rates - np.log(root[0]).reshape(cuts.shape).sum(axis=1)
        if not (moving := (step * here.slope).sum(axis=1) * lengths > 1e-10 + 1e-15 * np.abs(here.value)).any():
            break
        live, cuts, step, lengths, before = (
            live[moving],
            cuts[moving],
            step[moving],
            lengths[moving],
            here.value[moving],
        )
        gaps, closing = (
            np.diff(x, prepend=0 if order.is_folded else -far, axis=1) for x, far in ((cuts, 1e3), (-step, 0))
        )
        tried = (
            cuts
            + step * (lengths / np.maximum(1, np.maximum(1.2 * closing / gaps, np.abs(step) / 2).max(axis=1)))[:, None]
        )
        here = _at_cuts(order, shifts[live], tried)
        better = here.value >= before - 1e-12 * np.abs(before)
        cuts, lengths = np.where(better[:, None], tried, cuts), np.where(better, 1, lengths / 4)
        here = here if better.all() else _at_cuts(order, shifts[live], cuts)
    return found


def _slope_at_zero(order: Order) -> float:
    """The sum of the expected order statistics, each with the sign of its kind (Hoeffding 1951)."""
    sizes, n = order.blocks.sum(axis=1), order.size
    below = order.zeros + np.append(0, np.cumsum(sizes))
    inner = (below > 0) & (below < n)
    # The lowest r of n values sum on average to n E[x; x < cut], where the cut's quantile is beta(r, n - r).
    r, t = below[inner], np.linspace(-3.6, 3.6, 29)[:, None]
    logits = np.log(r / (n - r)) + np.sqrt(1 / r + 1 / (n - r)) * np.sinh(t)
    weights = normalised(binomial_kernel(r, n - r, logits) + np.log(np.cosh(t)), axis=0)
    heights = np.where(below > 0, 0.0, order.is_folded)
    heights[inner] = (weights * np.exp(-0.5 * special.ndtri(special.expit(-logits) / (1 + order.is_folded)) ** 2)).sum(
        axis=0
    )
    totals = -n * (1 + order.is_folded) * np.diff(heights) / math.sqrt(2 * math.pi)
    return float(totals @ (order.blocks @ [1, -1] / sizes))


def approximate(order: Order, shifts: Floats) -> tuple[Floats, Floats]:
    """By Laplace's method over the cuts between blocks, corrected to have the exact slope at zero, with its error."""
    every = np.append(shifts, [-1e-3, 1e-3, 0])
    values = np.concatenate(
        [_laplace(order, every[part]) for part in blocks(len(every), max(1, 20_000 // len(order.blocks)))]
    )
    slope = _slope_at_zero(order) - (values[-2] - values[-3]) / 2e-3
    return values[:-3] - values[-1] + slope * np.tanh(shifts), _LAPLACE_ERROR * shifts**2
