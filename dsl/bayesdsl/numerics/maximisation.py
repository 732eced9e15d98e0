"""Ascends from many starting points at once, by BFGS on finite differences, so that each step is one batched call."""

import numpy as np

from bayesdsl.numerics.arrays import Floats, Mask, typed
from bayesdsl.numerics.importance import LogFunction

_STEP = 1e-5  # in units of a variable's scale
_LENGTHS = 4.0 ** -np.arange(-1, 9)


def _slopes(function: LogFunction, points: Floats, scales: Floats) -> Floats:
    count, size = points.shape
    moves = np.vstack([np.diag(scales), -np.diag(scales)]) * _STEP
    values = function((points[:, None, :] + moves).reshape(-1, size)).reshape(count, 2, size)
    return np.nan_to_num((values[:, 0] - values[:, 1]) / (2 * _STEP * scales), nan=0, posinf=0, neginf=0)


def maximise(function: LogFunction, starts: Floats, scales: Floats, most_steps: int) -> tuple[Floats, Floats, Mask]:
    """Where each start ended, the function there, and whether it had come to rest."""
    count, size = starts.shape
    points, values, slopes = starts.copy(), function(starts), _slopes(function, starts, scales)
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
            change = slopes[moved] - (new_slopes := _slopes(function, points[moved], scales))
            slopes[moved] = new_slopes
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
