"""Finds the tops of very many independent bumps at once, by Newton's method on finite differences.

A function takes places shaped (dimension, ...) and gives each bump's log height.
"""

from collections.abc import Callable
from itertools import combinations
from typing import NamedTuple

import numpy as np

from bayesdsl.numerics import stacks
from bayesdsl.numerics.arrays import Floats, clamp

_STEP = 0.3  # in SDs, which is wide enough to step over a kink
_SLACK = 0.02  # differences so wide put the top a little off the true one


class Bumps(NamedTuple):
    centres: Floats
    roots: Floats  # the lower factors of the curvatures
    heights: Floats


def _unit(shape: tuple[int, ...]) -> Floats:
    return np.eye(shape[0]).reshape(shape[0], shape[0], *[1] * len(shape[1:]))


def _differences(
    function: Callable[[Floats], Floats], at: Floats, height: Floats, moves: Floats
) -> tuple[Floats, Floats]:
    """The slopes, and minus the second derivatives, along the moves."""
    up, down = (np.array([function(at + sign * move) - height for move in moves]) for sign in (1, -1))
    curvature = np.zeros((len(at), *at.shape))
    curvature[range(len(at)), range(len(at))] = -(up + down)
    for j, k in combinations(range(len(at)), 2):
        curvature[k, j] = up[j] + up[k] + height - function(at + moves[j] + moves[k])
    return (up - down).reshape(at.shape) / 2, curvature


def quadratic_summits(function: Callable[[Floats], Floats], shape: tuple[int, ...]) -> Bumps:
    """Of quadratics, for which one step is exact."""
    origin = np.zeros(shape)
    if not shape[0]:
        return Bumps(origin, origin[None][:0], function(origin))
    slopes, curvature = _differences(function, origin, function(origin), _unit(shape))
    roots = stacks.cholesky(curvature)
    centres = stacks.backward(roots, stacks.forward(roots, slopes))
    return Bumps(centres, roots, function(centres))


def summits(
    function: Callable[[Floats], Floats], shape: tuple[int, ...], start: Bumps | None, tolerance: float, most_steps: int
) -> Bumps:
    """Each bump stops by itself, so its answer does not depend on the others."""
    unit, own = _unit(shape), (range(shape[0]), range(shape[0]))
    centres, roots = (
        np.zeros(shape) + (start.centres if start else 0),
        np.ones(shape) * (start.roots if start else unit),
    )
    heights, moving = function(centres), np.ones(shape[1:], bool)
    for _ in range(most_steps):
        moves = np.array([stacks.backward(roots, _STEP * axis) for axis in unit])
        slopes, curvature = (
            np.nan_to_num(x, posinf=1e6, neginf=-1e6) for x in _differences(function, centres, heights, moves)
        )
        # Where a bump does not curve down, or hardly does, its frame widens only a little at a time.
        diagonal = clamp(np.abs(curvature[own]) / _STEP**2, 0.1, 1e6)
        limit = 0.999 * np.sqrt(diagonal[:, None] * diagonal)
        curvature = clamp(curvature / _STEP**2, -limit, limit)
        curvature[own] = diagonal
        local = stacks.cholesky(curvature, least_share=1e-3)
        whitened = stacks.forward(local, slopes / _STEP)
        roots = np.where(moving, np.einsum("ij...,jk...->ik...", roots, local), roots)
        step, pending = stacks.backward(roots, whitened), moving & np.isfinite(heights)
        for length in (1, 0.25, 0.04, 0.002):
            higher = function(trial := centres + length * step)
            better = pending & (higher > heights - _SLACK)
            centres, heights = np.where(better, trial, centres), np.where(better, higher, heights)
            if not (pending := pending & ~better).any():
                break
        change = np.maximum(np.abs(whitened), np.abs(np.log(local[own]))).max(axis=0)
        if not (moving := moving & (change > tolerance) & np.isfinite(heights)).any():
            break
    return Bumps(centres, roots, heights)
