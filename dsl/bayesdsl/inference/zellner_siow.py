"""The Zellner-Siow Bayes factor, which serves regression and, with one predictor, the default t test.

With g ~ inverse-gamma(1/2, A/2), the factor given g is (1 + g)^((m - p)/2) (1 + g (1 - R^2))^(-m/2), for p predictors
and m residual degrees of freedom under the null (Liang et al. 2008; Rouder et al. 2009). Putting g = A / 2w turns its
average into an integral against w^((p - 1)/2) exp(-w), for which a few Gauss-Laguerre nodes suffice.
"""

import math
from functools import lru_cache

import numpy as np
from scipy import special

from bayesdsl.numerics.arrays import CACHE_POINTS, Floats, blocks, stretch

# The integrand's nearest singularity is at w = -A (1 - R^2) / 2. Each rule keeps nine digits once twice that
# distance passes its threshold; nearer in, a double-exponential trapezoid rule takes over.
_THRESHOLDS = np.array([1.4, 3.5, 6.5, 14, 32, 75])
_LAGUERRE_NODES = (0, 64, 32, 20, 12, 8, 6)
_MOST_LAGUERRE_PREDICTORS = 40


@lru_cache(maxsize=512)
def _laguerre(nodes: int, predictors: int) -> tuple[Floats, Floats]:
    """Nodes and log weights for the integral of x^((p - 1)/2) f(x), from the Jacobi matrix (Golub and Welsch 1969)."""
    alpha, order = (predictors - 1) / 2, np.arange(nodes)
    beside = np.sqrt(order[1:] * (order[1:] + alpha))
    x = np.linalg.eigvalsh(np.diag(2 * order + alpha + 1) + np.diag(beside, -1))
    scale = math.lgamma(nodes + alpha + 1) - math.lgamma(nodes + 1)
    log_weights = scale + np.log(x) - 2 * np.log((nodes + 1) * np.abs(special.eval_genlaguerre(nodes + 1, alpha, x)))
    return x[:, None], (log_weights + x)[:, None]


@lru_cache(maxsize=512)
def _rule(nodes: int, predictors: int, checked: bool) -> tuple[Floats, Floats, Floats]:
    """The same, with a matrix that sums the terms into the integral and, if `checked`, its gap from a finer rule's."""
    rules = [_laguerre(count, predictors) for count in ((nodes, nodes + 3) if checked else (nodes,))]
    x, log_weights = (np.vstack(parts) for parts in zip(*rules, strict=True))
    own = np.arange(len(x)) < nodes
    return x, log_weights, np.array([own, np.where(own, 1.0, -1.0)])


def _trapezoid(reach: float, predictors: int) -> tuple[Floats, Floats, Floats]:
    """The same for a double-exponential rule, whose gap is from the rule of twice its step."""
    shape = (predictors + 1) / 2
    step = min(0.25, 0.6 / math.sqrt(shape))
    s = np.arange(-3.25, math.log(reach * (36 + 3 * shape)) + step, step)[:, None]
    log_x = s - np.exp(-s)
    return (
        np.exp(log_x),
        shape * log_x + np.log(step * (1 + np.exp(-s))),
        np.array([[1.0], [-1.0]]) ** np.arange(len(s)),
    )


def _integral(
    odds: Floats, m: Floats, p: int, a: Floats, nodes: int, opposed: bool, checked: bool = True
) -> tuple[Floats, Floats]:
    # The opposed half is nearly flat in the data's direction, so it decays as if R^2 were zero.
    b = a if opposed else a / (1 + odds)
    pull = m * (a - b)
    rate = 1 + (pull / b + p) / a
    for _ in range(0 if not nodes else 1 if opposed else 3):
        w = (p + 1) / rate
        rate = 1 + (pull / (b + w) + p) / (a + w)
    x, log_weights, sums = _rule(nodes, p, checked) if nodes else _trapezoid(float(rate.max()), p)
    w = x / rate
    kept = a / (a + 2 * w)
    lost = (2 * odds / a) * w * kept
    logs = log_weights - w - m / 2 * np.log1p(lost) + p / 2 * np.log(kept)
    if opposed:
        tail = special.stdtr(m, -np.sqrt(m * odds * kept / (1 + lost)))
        logs += np.log(np.where(tail > 1e-290, 2 * tail, np.nan))
    constant = m / 2 * np.log1p(odds) + p / 2 * np.log(2 / a) - (p + 1) / 2 * np.log(rate) - 0.5 * math.log(math.pi)
    total, gap = sums @ np.exp(logs - (top := logs.max(axis=0)))
    return np.log(total) + top + constant, np.abs(gap / total) ** (1 if nodes else 2)


def log_bayes_factor(
    odds: Floats, m: Floats, predictors: Floats, a: Floats, *, opposed: bool = False
) -> tuple[Floats, Floats]:
    """With its error. `odds` is R^2 / (1 - R^2), and `a` the sample size times the squared prior scale.

    With `opposed`, a single slope is confined to the sign that the data speak against. Rows whose tail area
    underflows are then NaN.
    """
    size = max(len(odds), len(m), len(predictors), len(a))
    if size == 1:  # numpy's scalars cost a tenth of what its arrays do, and one test is all overhead
        odds, m, predictors, a = odds[0], m[0], predictors[0], a[0]
    distance = (a if opposed else a / (1 + odds)) / (0.8 + predictors / 5)
    rung = _THRESHOLDS.searchsorted(distance) * (predictors <= _MOST_LAGUERRE_PREDICTORS)
    if size == 1:
        return _integral(odds, m, int(predictors), a, _LAGUERRE_NODES[int(rung)], opposed)
    kinds, result = stretch(predictors, size).astype(np.int64) * 8 + rung, np.empty((2, size))
    odds, m, a = (stretch(column, size) for column in (odds, m, a))
    for kind in (np.flatnonzero(np.bincount(kinds)) if kinds.max() < 1000 else np.unique(kinds)).tolist():
        nodes, chosen = _LAGUERRE_NODES[kind % 8], np.flatnonzero(kinds == kind)
        is_few = len(chosen) <= 256  # for which one checked call costs less than two
        for part in blocks(len(chosen), CACHE_POINTS // (nodes or 60)):
            rows = chosen[part]
            result[:, rows] = _integral(odds[rows], m[rows], kind // 8, a[rows], nodes, opposed, checked=is_few)
        if (
            nodes and not is_few
        ):  # to check every row would double the cost, so the worst of a sample stands for them all
            rows = chosen[:: 1 + len(chosen) // 64]
            result[1, chosen] = np.fmax.reduce(_integral(odds[rows], m[rows], kind // 8, a[rows], nodes, opposed)[1])
    return result[0], result[1]
