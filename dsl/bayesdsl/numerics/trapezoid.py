"""Integrals of many single-peaked functions at once, by the trapezoid rule between each one's two feet.

The rule converges geometrically on smooth integrands that vanish at both ends (Trefethen and Weideman 2014), so
halving its step squares its error.
"""

from functools import lru_cache

import numpy as np
from scipy import special

from bayesdsl.numerics.arrays import CACHE_POINTS, Floats, blocks, clamp
from bayesdsl.numerics.quadrature import LogIntegrand
from bayesdsl.numerics.special import LOG_2, log_sum_exp

_INTERVALS = 20  # across 14 standard deviations of a normal bump, half as many still give 1e-4
_DROP = 20.0  # in log height, from the peak to each foot: 2e-9 of it
_AGREEMENT = 3e-4  # between two steps, which leaves the finer about 1e-7
_MOST_MOVES, _MOST_HALVINGS = 60, 7


def _block(function: LogIntegrand, first_row: int, centre: Floats, width: Floats) -> Floats:
    low, high, shares = centre - 7 * width, centre + 7 * width, np.linspace(0, 1, _INTERVALS + 1)[:, None]
    logs, live = np.empty((_INTERVALS + 1, len(low))), np.arange(len(low))
    for moves_left in reversed(range(_MOST_MOVES)):
        span = (high - low)[live]
        logs[:, live] = found = function(low[live] + span * shares, first_row + live)
        matters = found >= found.max(axis=0) - _DROP
        below, above = matters.argmax(axis=0), matters[::-1].argmax(axis=0)
        moving = (np.minimum(below, above) == 0) | (below + above > 0.6 * _INTERVALS)
        if not (moving.any() and moves_left):
            break
        live, span = live[moving], span[moving]
        low[live] += span * np.where(below == 0, -0.7, (below - 1) / _INTERVALS)[moving]
        high[live] -= span * np.where(above == 0, -0.7, (above - 1) / _INTERVALS)[moving]
    total, live, count = log_sum_exp(logs, axis=0), np.arange(len(low)), _INTERVALS
    previous = log_sum_exp(logs[::2], axis=0) + LOG_2
    for _ in range(_MOST_HALVINGS):
        if not len(live := live[np.abs(total - previous)[live] > _AGREEMENT]):
            break
        middles = function(
            low[live] + (high - low)[live] * ((np.arange(count) + 0.5) / count)[:, None], first_row + live
        )
        previous[live] = total[live]
        total[live] = np.logaddexp(total[live], log_sum_exp(middles, axis=0) - np.log(count / _INTERVALS)) - LOG_2
        count *= 2
    return total + np.log((high - low) / _INTERVALS)


def log_unimodal_integral(function: LogIntegrand, centre: Floats, width: Floats) -> Floats:
    """The log integral of exp(function) over the line for each row, from a guess at its centre and width."""
    parts = blocks(len(centre), CACHE_POINTS // _INTERVALS)
    return np.concatenate([_block(function, part.start, centre[part], width[part]) for part in parts])


@lru_cache(maxsize=256)
def _probes(count: int, open_ended: bool) -> Floats:
    places = np.arange(count)
    waves = np.array([np.cos(np.pi * places), np.cos(np.pi / 2 * places), np.sin(np.pi / 2 * places)])
    return np.vstack([np.ones(count), waves * (special.ndtr((places - 15) / 2.5) if open_ended else 1)]).T


def log_trapezoid_sum(logs: Floats, *, open_ended: bool = False) -> tuple[Floats, Floats]:
    """The log sum of evenly spaced heights along the last axis, and its error as an integral.

    The error is the heights' Fourier amplitude at one cycle a step, extrapolated from those at a half and a quarter.
    If the first heights are `open_ended`, standing for a longer tail, they are faded out of that measurement.
    """
    top = logs.max(axis=-1)
    sums = np.exp(logs - top[..., None]) @ _probes(logs.shape[-1], open_ended)
    amplitudes = np.array([np.abs(sums[..., 1]), np.hypot(sums[..., 2], sums[..., 3])]) / sums[..., 0]
    half, quarter = np.log(clamp(amplitudes, 1e-16, 0.99))
    return np.log(sums[..., 0]) + top, np.exp(half * clamp(0.8 * half / quarter, 1.6, 3.2))
