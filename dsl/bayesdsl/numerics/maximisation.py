"""Ascends from many starting points at once, by BFGS on finite differences, so that each step is one batched call."""

import numpy as np

from bayesdsl.numerics.arrays import Floats, Mask, clamp, typed
from bayesdsl.numerics.importance import LogFunction

_FIRST_STEP, _SHORTEST, _LONGEST = 1e-4, 1e-10, 1e-2  # in units of a variable's scale
_BEND = 2e-3  # the second difference that steps are sized to give, which is well above a function's noise
_LENGTHS = 4.0 ** -np.arange(-1, 9)


def _slopes(
    function: LogFunction, points: Floats, values: Floats, steps: Floats, scales: Floats
) -> tuple[Floats, Floats]:
    """And better steps, which are in units of the scales, for the next time."""
    moves = (steps * scales)[:, None, :] * np.eye(size := points.shape[1])
    up, down = function(np.vstack([points[:, None] + moves, points[:, None] - moves]).reshape(-1, size)).reshape(
        2, -1, size
    )
    change = np.sqrt(_BEND / (np.abs(up + down - 2 * values[:, None]) + 1e-300))
    slopes = np.nan_to_num((up - down) / (2 * steps * scales), nan=0, posinf=0, neginf=0)
    return slopes, clamp(steps * clamp(np.nan_to_num(change), 0.01, 10), _SHORTEST, _LONGEST)


def maximise(function: LogFunction, starts: Floats, scales: Floats, most_steps: int) -> tuple[Floats, Floats, Mask]:
    """Where each start ended, the function there, and whether it had come to rest."""
    count, size = starts.shape
    points, values = starts.copy(), function(starts)
    slopes, steps = _slopes(function, starts, values, np.full(starts.shape, _FIRST_STEP), scales)
    inverse = (
        np.tile(np.diag(scales**2), (count, 1, 1))
        / np.maximum(np.linalg.norm(slopes * scales, axis=1), 1)[:, None, None]
    )
    live, idle = np.arange(count), np.zeros(count)
    for _ in range(most_steps):
        direction = np.einsum("nij,nj->ni", inverse[live], slopes[live])
        direction /= np.maximum(np.abs(direction / scales).max(axis=1, keepdims=True) / 3, 1)
        trials = points[live, None, :] + _LENGTHS[:, None] * direction[:, None, :]
        heights = function(trials.reshape(-1, size)).reshape(len(live), -1)
        best = heights.argmax(axis=1)
        gain = heights[np.arange(len(live)), best] - values[live]
        idle[live] = np.where(gain > 1e-4, 0, idle[live] + 1)
        inverse[live[~(gain > 0)]] *= _LENGTHS[-1]
        moved, move = live[gain > 0], (_LENGTHS[best, None] * direction)[gain > 0]
        if len(moved):
            points[moved] += move
            values[moved] += gain[gain > 0]
            new_slopes, steps[moved] = _slopes(function, points[moved], values[moved], steps[moved], scales)
            change, slopes[moved] = slopes[moved] - new_slopes, new_slopes
            inverse[moved] = _updated(inverse[moved], move, change)
        if not len(live := live[idle[live] < 3]):
            break
    return points, values, idle >= 3


@np.errstate(divide="ignore", invalid="ignore")  # a move of zero has no curvature, and its update is discarded
def _updated(inverse: Floats, move: Floats, change: Floats) -> Floats:
    """Where the function curves the wrong way, the next step is simply bolder."""
    bend = np.einsum("ni,ni->n", move, change)[:, None, None]
    # Oren's scaling, upwards only, lets a timid first guess grow in every direction at once.
    inverse = inverse * np.clip(
        np.nan_to_num(bend / np.einsum("ni,nij,nj->n", change, inverse, change)[:, None, None]), 1, 1e3
    )
    shear = np.eye(move.shape[1]) - move[:, :, None] * change[:, None, :] / bend
    updated = shear @ inverse @ shear.transpose(0, 2, 1) + move[:, :, None] * move[:, None, :] / bend
    return typed(np.where((bend > 0) & np.isfinite(updated).all(axis=(1, 2), keepdims=True), updated, 2 * inverse))
