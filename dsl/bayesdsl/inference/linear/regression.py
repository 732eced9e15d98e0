"""Models with covariates alone, whose Bayes factor depends only on R^2."""

import numpy as np

from bayesdsl.inference import zellner_siow
from bayesdsl.inference.linear.design import Design
from bayesdsl.numerics.arrays import Floats, Mask, blocks

_MODELS_A_BLOCK = 8192


def _odds(factor: Floats, included: Mask) -> Floats:
    """R^2 / (1 - R^2) for each model, by Gram-Schmidt. Neighbours that agree on the later columns share that work."""
    state = np.roll(factor, 1, axis=1).T[None]  # (branch, column, coordinate), with the response first
    explained, branch = np.zeros(1), np.zeros(len(included), np.int64)
    differs = np.concatenate([[True], np.zeros(len(included) - 1, bool)])
    for column in included.T[::-1]:
        differs[1:] |= column[1:] != column[:-1]
        leaders = np.flatnonzero(differs)
        state, explained = state[branch[leaders]], explained[branch[leaders]]
        direction, state = state[:, -1], state[:, :-1]
        direction *= (column[leaders] / np.sqrt(np.einsum("bc,bc->b", direction, direction)))[:, None]
        overlaps = np.einsum("bkc,bc->bk", state, direction)
        state -= overlaps[:, :, None] * direction[:, None, :]
        explained, branch = explained + overlaps[:, 0] ** 2, np.cumsum(differs) - 1
    odds: Floats = explained / np.einsum("bc,bc->b", state[:, 0], state[:, 0])
    return odds[branch]


def log_bayes_factors(design: Design, included: Mask, scale: float) -> tuple[Floats, Floats]:
    """Against the intercept alone, with their errors. `included` is shaped (model, covariate column)."""
    result, rows = np.empty((2, len(included))), np.full(1, float(design.rows))
    for part in blocks(len(included), _MODELS_A_BLOCK):
        odds, predictors = _odds(design.covariate_factor, included[part]), included[part].sum(axis=1).astype(float)
        result[:, part] = zellner_siow.log_bayes_factor(odds, rows - 1, predictors, rows * scale**2)
    return result[0], result[1]
