"""The likelihood of a log odds ratio (Kass and Vaidyanathan 1992; Gronau, Raj and Wagenmakers 2021).

The groups' logits are beta + log_or/2 and beta - log_or/2, and the grand logit beta, whose prior is normal, is
integrated out. That integrand is log-concave, so a trapezoid rule between its two feet is enough.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from bayesdsl.inference.engine import Estimate, exactly
from bayesdsl.inference.families.categorical import log_bf_separate_shares
from bayesdsl.inference.families.estimate import normal_p_value
from bayesdsl.inference.families.model import JointLikelihood
from bayesdsl.inference.likelihood import Likelihood
from bayesdsl.inference.priors import Beta, Normal, Prior
from bayesdsl.numerics.arrays import CACHE_POINTS, Floats, Ints, Selection, blocks, floats, stretch, typed
from bayesdsl.numerics.quadrature import Peak, integrate
from bayesdsl.numerics.special import LOG_2, binomial_kernel, gauss_hermite, log_sum_exp

_DROP = 30.0  # in log height, from the mode to each foot
_WIDEST = 8.0  # in standard deviations: the prior alone falls that far within this distance
_NODES = np.unique(np.ceil(20 * 1.25 ** np.arange(24))).astype(int)  # rows are grouped by how many they need
BASELINE = Normal(floats(0), floats(10))  # wide enough not to fight a rate of one in a million
WIDEST_BASELINE = 40.0  # of the grand logit's prior, past which exp() overflows at the feet


def _grand_mode(successes: Floats, failures: Floats, offsets: Floats, variance: float) -> Floats:
    """Newton's method inside a shrinking bracket. The arrays are shaped (group, point)."""
    preferred = np.log((successes + 1e-30) / (failures + 1e-30)) - offsets
    low = np.maximum(np.minimum(preferred.min(axis=0), 0), -variance * failures.sum(axis=0)) - 1
    high = np.minimum(np.maximum(preferred.max(axis=0), 0), variance * successes.sum(axis=0)) + 1
    weights = successes * failures / np.maximum(successes + failures, 1)
    mode: Floats = np.clip((weights * preferred).sum(axis=0) / (1 / variance + weights.sum(axis=0)), low, high)
    live = np.arange(len(mode))
    for _ in range(200):
        here, won, lost = mode[live], successes[:, live], failures[:, live]
        p, q = special.expit(here + offsets[:, live]), special.expit(-here - offsets[:, live])
        slope = (won * q - lost * p).sum(axis=0) - here / variance
        curvature = 1 / variance + ((won + lost) * p * q).sum(axis=0)
        low, high = np.where(slope > 0, here, low), np.where(slope > 0, high, here)
        step = here + slope / curvature
        unsettled = slope**2 > 1e-4 * curvature
        mode[live] = np.where(unsettled & (np.abs(step - here) > (high - low) / 2), (low + high) / 2, step)
        live, low, high = live[unsettled], low[unsettled], high[unsettled]
        if not len(live):
            break
    return mode


def _log_average(successes: Floats, failures: Floats, offsets: Floats, sd: float) -> Floats:
    """Over a grand logit that is normal(0, sd), without that density's constant."""
    mode = _grand_mode(successes, failures, offsets, variance := sd * sd)
    logits, trials = mode + offsets, successes + failures
    # Each group is described by its rarer outcome at the mode, so that the changes below do not cancel.
    sign, share = np.where(logits > 0, -1.0, 1.0), special.expit(-np.abs(logits))
    rare = np.where(logits > 0, failures, successes)

    def change(d: Floats, rows: Selection = slice(None)) -> Floats:
        moves = sign[:, rows] * d[..., None, :]
        groups = rare[:, rows] * moves - trials[:, rows] * np.log1p(share[:, rows] * np.expm1(moves))
        return typed(groups.sum(axis=-2) - d * (mode[rows] + d / 2) / variance)

    def foot(direction: int) -> Floats:
        d: Floats = direction * np.minimum(_WIDEST * width, 5)
        for _ in range(3):
            grown = share * np.exp(sign * d)
            slope = (sign * (rare - trials * grown / (1 - share + grown))).sum(axis=0) - (mode + d) / variance
            d = direction * np.clip(direction * (d - (change(d) + _DROP) / slope), np.minimum(width, 1), _WIDEST * sd)
        return d

    width = 1 / np.sqrt(1 / variance + (trials * share * (1 - share)).sum(axis=0))
    left, right = foot(-1), foot(1)
    # A step this fine resolves both a normal bump of this width and the double-exponential wall of a zero count.
    needed = (right - left) * np.sqrt(9 + 1.3 / width**2)
    rungs, total = np.minimum(_NODES.searchsorted(needed), len(_NODES) - 1), np.empty(len(mode))
    for rung in np.unique(rungs).tolist():
        chosen, nodes = np.flatnonzero(rungs == rung), int(_NODES[rung])
        for part in blocks(len(chosen), max(1, CACHE_POINTS // nodes)):
            rows = chosen[part]
            step = (right - left)[rows] / nodes
            heights = np.exp(np.minimum(change(left[rows] + step * (np.arange(nodes)[:, None] + 0.5), rows), 5))
            total[rows] = np.maximum(heights.sum(axis=0), 1e-3) * step
    return typed(binomial_kernel(successes, failures, logits).sum(axis=0) - mode**2 / (2 * variance) + np.log(total))


@dataclass(frozen=True, eq=False)
class TwoProportions(Likelihood):
    shortcut_method = "quadrature"
    k1: Floats
    n1: Floats
    k2: Floats
    n2: Floats
    baseline: Normal  # of the grand logit, and the same for every row

    def log_likelihood(self, u: Floats) -> Floats:
        u, k1, n1, k2, n2 = np.broadcast_arrays(u, self.k1, self.n1, self.k2, self.n2)
        mean, sd = float(self.baseline.mean[0]), float(self.baseline.sd[0])
        pairs = ((k1, k2), (n1 - k1, n2 - k2), (mean + u / 2, mean - u / 2))
        successes, failures, offsets = (np.stack(pair).reshape(2, -1) for pair in pairs)
        return _log_average(successes, failures, offsets, sd).reshape(u.shape)

    def peaks(self) -> list[Peak]:
        a, b, c, d = self.k1 + 0.5, self.n1 - self.k1 + 0.5, self.k2 + 0.5, self.n2 - self.k2 + 0.5
        return [Peak(np.log(a / b) - np.log(c / d), np.sqrt(1 / a + 1 / b + 1 / c + 1 / d))]

    def _by_hermite(self, prior: Normal, nodes: int) -> Floats:
        """Over the two groups' logits, in which the likelihood separates and only the priors couple them."""
        points, weights = gauss_hermite(nodes)
        counts = np.array([stretch(x, max(self.size, prior.size)) for x in (self.k1, self.k2, self.n1, self.n2)])
        successes, failures = counts[:2], counts[2:] - counts[:2]
        own, precision = (
            np.log((successes + 0.5) / (failures + 0.5)),
            1 / (1 / (successes + 0.5) + 1 / (failures + 0.5)),
        )
        tight, loose = prior.sd**-2, self.baseline.sd**-2 / 4
        diagonal, coupling = precision + loose + tight, loose - tight
        pull = precision * own + np.array([[1], [-1]]) * tight * prior.mean + 2 * loose * self.baseline.mean
        centre = (diagonal[::-1] * pull - coupling * pull[::-1]) / (diagonal.prod(axis=0) - coupling**2)
        logits = centre + points[:, None, None] / np.sqrt(diagonal)
        kernels = binomial_kernel(successes, failures, logits) + np.log(weights)[:, None, None]
        first, second = logits[:, None, 0], logits[None, :, 1]
        priors = prior.log_density(first - second) - loose / 2 * (first + second - 2 * self.baseline.mean) ** 2
        logs = kernels[:, None, 0] + kernels[None, :, 1] + priors
        return typed(log_sum_exp(logs.reshape(nodes**2, -1), axis=0) - np.log(diagonal).sum(axis=0) / 2)

    def shortcut(self, prior: Prior) -> tuple[Floats, Floats] | None:
        """With no small cell the posterior is nearly normal, and two product rules agree."""
        if not isinstance(prior, Normal):
            return None
        result, errors = np.empty((2, max(self.size, prior.size)))
        for rows in blocks(len(result), 64):
            rough, fine = (self.take(rows)._by_hermite(prior.take(rows), nodes) for nodes in (14, 19))
            result[rows], errors[rows] = fine, np.abs(rough - fine)
        return np.where(errors < 1e-10, result, np.nan), errors

    def p_value(self, null: Floats, side: int) -> Floats | None:
        """The pooled z test, which is Pearson's chi-square with no continuity correction."""
        if null.any():
            return None
        lost1, lost2 = self.n1 - self.k1, self.n2 - self.k2
        spread = np.sqrt((self.k1 + self.k2) * (lost1 + lost2) * self.n1 * self.n2 / (self.n1 + self.n2))
        return np.where(
            spread > 0, normal_p_value((self.k1 * lost2 - self.k2 * lost1) / np.maximum(spread, 1e-300), side), 1
        )


def log_chance_higher(first: Beta, second: Beta) -> Estimate:
    """log P(X > Y) for independent X and Y, by two nested integrals so that it holds however small it is."""
    size = max(first.size, second.size)
    values, errors = np.empty(size), np.empty(size)
    for part in blocks(size, 4):
        x, y = first.take(part), second.take(part)

        def log_joint(u: Floats, rows: Ints, x: Beta = x, y: Beta = y) -> Floats:
            flat = x.take(np.broadcast_to(rows, u.shape).ravel())
            above = [(u.ravel(), floats(np.inf))]
            tail = integrate(lambda v, inner: flat.take(inner).log_density(v), u.size, above, [flat.peak()])
            return y.take(rows).log_density(u) + tail.log_value.reshape(u.shape)

        whole_line = [(floats(-np.inf), floats(np.inf))]
        integral = integrate(log_joint, part.stop - part.start, whole_line, [x.peak(), y.peak()])
        values[part], errors[part] = integral.log_value, integral.log_error
    return Estimate(values, errors, "quadrature")


@dataclass(frozen=True, eq=False)
class SeparateRates(JointLikelihood):
    """Two rates with a beta prior each, the first perhaps on one `side` of the second, against one common rate."""

    k1: Floats
    n1: Floats
    k2: Floats
    n2: Floats
    side: int = 0

    def log_bf(self, prior: Beta) -> Estimate:
        k1, n1, k2, n2, a, b = np.broadcast_arrays(self.k1, self.n1, self.k2, self.n2, prior.a, prior.b)
        table, alpha = np.array([[k1, n1 - k1], [k2, n2 - k2]]).transpose(2, 0, 1), np.stack([a, b], axis=1)
        log_bf = log_bf_separate_shares(table, alpha, alpha)
        if not self.side:
            return exactly(log_bf)
        # The two rates share a prior, so each direction holds half of it.
        chance = log_chance_higher(*(Beta(a + k1, b + n1 - k1), Beta(a + k2, b + n2 - k2))[:: self.side])
        return chance._replace(log_value=log_bf + chance.log_value + LOG_2)

    def p_value(self) -> Floats | None:
        return TwoProportions(self.k1, self.n1, self.k2, self.n2, BASELINE).p_value(floats(0), self.side)
