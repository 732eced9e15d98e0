"""Special functions in forms that keep their digits at sample sizes of a billion."""

import math
from collections.abc import Callable
from functools import cache

import numpy as np
from scipy import special

from bayesdsl.numerics.arrays import Floats, typed

LOG_2 = math.log(2)
LOG_SQRT_2PI = 0.5 * math.log(2 * math.pi)


@np.errstate(divide="ignore")
def log_or_minus_infinity(x: Floats) -> Floats:
    """The log of numbers that may be zero."""
    return np.log(x)


def softplus(x: Floats) -> Floats:
    return np.maximum(x, 0) + np.log1p(np.exp(-np.abs(x)))


def log_cosh(x: Floats) -> Floats:
    """Accurate relative to its own size, which matters once it is multiplied by n."""
    size = np.abs(x)
    return typed(np.log1p(2 * np.sinh(np.minimum(size, 20) / 2) ** 2) + np.maximum(size - 20, 0))


def log_sum_exp(x: Floats, axis: int = -1) -> Floats:
    """scipy's version costs some 100 microseconds a call, which is more than a whole test."""
    top = np.maximum(x.max(axis=axis, keepdims=True), -1e300)
    total: Floats = log_or_minus_infinity(np.exp(x - top).sum(axis=axis)) + top.squeeze(axis)
    return total


def normalised(log_weights: Floats, axis: int = -1) -> Floats:
    weights = np.exp(log_weights - log_weights.max(axis=axis, keepdims=True))
    shares: Floats = weights / weights.sum(axis=axis, keepdims=True)
    return shares


def stirling_error(x: Floats) -> Floats:
    """log Gamma(x) less Stirling's approximation (Loader 2000). Differences of these do not cancel."""
    small, inverse = np.minimum(x, 15), 1 / np.maximum(x, 15)
    square = inverse * inverse
    series = inverse * (1 / 12 - square * (1 / 360 - square * (1 / 1260 - square * (1 / 1680 - square / 1188))))
    return np.where(x < 15, special.gammaln(small) - (small - 0.5) * np.log(small) + small - LOG_SQRT_2PI, series)


def log_rising(a: Floats, k: Floats | float) -> Floats:
    """log Gamma(a + k) - log Gamma(a)."""
    return typed((a - 0.5) * np.log1p(k / a) + k * (np.log(a + k) - 1) + stirling_error(a + k) - stirling_error(a))


def log_gamma_peak(shape: Floats) -> Floats:
    """The log density of log X at its mode, for X ~ gamma(shape)."""
    return 0.5 * np.log(shape) - LOG_SQRT_2PI - stirling_error(shape)


@np.errstate(over="ignore", invalid="ignore")  # np.where computes both of its branches
def poisson_kernel(count: Floats, log_mean: Floats) -> Floats:
    """count * log(mean) - mean, less its maximum."""
    gap = log_mean - np.log(np.where(count > 0, count, 1))
    return np.where(count > 0, count * (gap - np.expm1(gap)), -np.exp(log_mean))


@np.errstate(divide="ignore", invalid="ignore", over="ignore")  # np.where computes both of its branches
def lower_gamma(shape: Floats, x: Floats) -> Floats:
    """The regularised lower incomplete gamma function.

    Far below a large shape scipy's series stops early, so Temme's expansion (DLMF 8.12) takes over there.
    """
    shortfall = x / shape - 1
    eta = -np.sqrt(2 * (shortfall - np.log1p(shortfall)))
    correction = np.exp(-shape * eta * eta / 2 - LOG_SQRT_2PI) / np.sqrt(shape) * (1 / shortfall - 1 / eta)
    far = (shape > 1e5) & (x < shape - 4 * np.sqrt(shape))
    return np.where(far, special.ndtr(eta * np.sqrt(shape)) - correction, special.gammainc(shape, x))


@np.errstate(divide="ignore", invalid="ignore", over="ignore")  # np.where computes both of its branches
def binomial_kernel(successes: Floats, failures: Floats, logit: Floats) -> Floats:
    """successes * log(p) + failures * log(1 - p), less its maximum."""
    # With the rarer outcome first, the form used near the peak does not cancel.
    rare, common = np.minimum(successes, failures), np.maximum(successes, failures)
    logit = np.where(successes > failures, -logit, logit)
    total = rare + common
    share = rare / np.where(total > 0, total, 1)
    gap = logit - np.log(share / (1 - share))
    near = rare * gap - total * np.log1p(share * np.expm1(gap))
    top = special.xlogy(rare, share) + common * np.log1p(-share)
    far = rare * np.minimum(logit, 0) - common * np.maximum(logit, 0) - total * np.log1p(np.exp(-np.abs(logit))) - top
    return typed(np.where(np.abs(gap) < 1, near, far))


def log_dirichlet(alpha: Floats, shares: Floats) -> Floats:
    """The Dirichlet log density times the product of the shares. Categories run along the last axis."""
    total = alpha.sum(axis=-1, keepdims=True)
    gap = np.log(total * shares / alpha)
    density: Floats = (alpha * (gap - np.expm1(gap)) + log_gamma_peak(alpha)).sum(axis=-1)
    return density - log_gamma_peak(total[..., 0])


def log_student(z: Floats, df: Floats) -> Floats:
    """The standard Student-t log density."""
    return typed(log_rising(df / 2, 0.5) - 0.5 * np.log(np.pi * df) - (df + 1) / 2 * np.log1p(z * z / df))


@cache
def gauss_hermite(nodes: int) -> tuple[Floats, Floats]:
    """Nodes and weights for the integral of a near-Gaussian bump of unit width."""
    from numpy.polynomial.hermite_e import hermegauss

    points, weights = hermegauss(nodes)
    return points, weights * np.exp(points**2 / 2)


def hermite_pair(
    function: Callable[[Floats], Floats], centre: Floats, width: Floats, nodes: tuple[int, int]
) -> tuple[Floats, Floats]:
    """The log integral of exp(function) for each row by the finer of two rules, and how far the other is from it."""
    points, weights = (np.concatenate(parts)[:, None] for parts in zip(*map(gauss_hermite, nodes), strict=True))
    logs = function(centre + width * points) + np.log(weights * width)
    rough, fine = (log_sum_exp(part, axis=0) for part in np.split(logs, nodes[:1]))
    return fine, np.abs(rough - fine)


def log_poisson_peak(count: Floats) -> Floats:
    """The log probability of a count, when that is also the mean."""
    return np.where(count > 0, log_gamma_peak(positive := np.where(count > 0, count, 1)) - np.log(positive), 0)


def log_binomial_peak(k: Floats, n: Floats) -> Floats:
    """The log probability of k successes in n, when the chance is k / n."""
    return log_poisson_peak(k) + log_poisson_peak(n - k) - log_poisson_peak(n)


def log_multinomial(counts: Floats, shares: Floats) -> Floats:
    """The log probability of counts, with the categories along the last axis."""
    total = counts.sum(axis=-1, keepdims=True)
    each = poisson_kernel(counts, log_or_minus_infinity(total * shares)) + log_poisson_peak(counts)
    return typed(each.sum(axis=-1) - log_poisson_peak(total[..., 0]))
