"""Rules for very many roughly standard normal bumps at once, in a few dimensions each.

A rule's nodes broadcast to (dimension, bump, draw), and its log weights leave out the normal density's constant.
"""

import math
from collections.abc import Callable, Iterator
from functools import cache
from typing import TypeAlias

import numpy as np
from scipy import special

from bayesdsl.numerics import stacks
from bayesdsl.numerics.arrays import Floats, typed
from bayesdsl.numerics.special import LOG_SQRT_2PI, gauss_hermite

Rule: TypeAlias = Iterator[tuple[Floats, Floats | float]]
MOST_PRODUCT_DIMENSIONS = 3
_TRAPEZOID_NODES = (24, 12, 8)  # along each of one, two or three dimensions, which leaves about 2% of noise in a bump
_CORE = 1.3  # in SDs: past it the trapezoid rule's steps grow


def hermite(count: int, size: int) -> Rule:
    """The product of Gauss-Hermite rules."""
    points, weights = gauss_hermite(count)
    for index in map(list, np.ndindex((count,) * size)):
        yield points[index, None, None], float(np.log(weights[index]).sum()) - size * LOG_SQRT_2PI


@cache
def _lattice(count: int, size: int) -> Floats:
    """Korobov's points, with the multiplier that is best by the criterion P2 (Sloan and Joe 1994)."""
    multipliers = np.array(
        [[pow(a, power, count) for power in range(size)] for a in range(1, min(max(count // 2, 2), 128), 2)]
    )
    points = np.arange(count)[:, None] * multipliers[:, None] % count / count
    return typed(points[(1 + 6 * (points * (points - 1) + 1 / 6)).prod(axis=2).sum(axis=1).argmin()])


def random_count(level: int, size: int) -> int:
    """How many nodes the random rule has."""
    if size > MOST_PRODUCT_DIMENSIONS:
        return int(2 ** (level + 1))
    return int(_TRAPEZOID_NODES[size - 1] * 2 ** (level / size)) ** size  # type: ignore[no-any-return]


def shifted(level: int, reach: Floats, shifts: Floats) -> Rule:
    """An unbiased rule for any shape of bump that ends within `reach`, given a uniform shift for each.

    It is a trapezoid rule with growing steps or, past three dimensions, an antithetic lattice under a normal density.
    """
    size, count = len(shifts), random_count(level, len(shifts))
    if size <= MOST_PRODUCT_DIMENSIONS:
        each, ends = round(count ** (1 / size)), np.arcsinh(reach / _CORE)
        for index in np.ndindex((each,) * size):
            t = ends * (2 * (np.array(index)[:, None, None] + shifts) / each - 1)
            yield _CORE * np.sinh(t), np.log(2 * _CORE / each * ends * np.cosh(t)).sum(axis=0) - size * LOG_SQRT_2PI
        return
    bend = 1e-6 + 0.08 * max(level - 1, 0) / math.sqrt(size)
    for point in _lattice(count // 2, size):
        normal = special.ndtri(np.maximum((shifts + point[:, None, None]) % 1, 1e-16))
        z, logs = (
            np.sinh(bend * normal) / bend,
            (normal * normal / 2 + np.log(np.cosh(bend * normal))).sum(axis=0) - math.log(count),
        )
        yield from ((z, logs), (-z, logs))


def log_integrals(function: Callable[[Floats], Floats], centres: Floats, roots: Floats, rule: Rule) -> Floats:
    """Of each bump, from its log height, and the centre and the root of the curvature that the rule is fitted to."""
    total, peak = np.zeros(centres.shape[1:]), np.full(centres.shape[1:], -1e300)
    for z, log_weights in rule:
        logs = function(centres + stacks.backward(roots, z)) + log_weights
        higher = np.maximum(peak, logs)
        total, peak = np.exp(logs - higher) + total * np.exp(peak - higher), higher
    return typed(np.log(total) + peak - stacks.log_determinants(roots))
