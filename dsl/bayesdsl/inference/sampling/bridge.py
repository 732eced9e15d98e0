"""Meng and Wong's (1996) iterative bridge estimator, with an error that allows for dependent draws."""

from typing import NamedTuple

import numpy as np
from scipy import special

from bayesdsl.inference.sampling.proposals import Proposal
from bayesdsl.numerics.arrays import Floats
from bayesdsl.numerics.importance import LogFunction
from bayesdsl.numerics.special import log_sum_exp

STANDARD_ERRORS = 2.6  # in a stated error, which then covers 99% of runs


class Bridged(NamedTuple):
    log_value: float
    log_error: float


def _relative_variance(terms: Floats) -> float:
    """Of the mean of terms shaped (step, chain), from the spread of the chains' own means."""
    means = terms.mean(axis=0)
    return float(means.var(ddof=1) / len(means) / means.mean() ** 2)


def bridge(
    function: LogFunction,
    draws: Floats,
    log_heights: Floats,
    proposal: Proposal,
    count: int,
    random: np.random.Generator,
) -> Bridged:
    """`draws` is shaped (step, chain, parameter), and must not be those that the proposal was fitted to."""
    at_draws = log_heights - proposal.log_density(draws.reshape(-1, draws.shape[2])).reshape(log_heights.shape)
    fresh = proposal.draw(count, random)
    at_fresh = function(fresh) - proposal.log_density(fresh)
    estimate = float(np.median(at_draws))
    probe = special.expit(estimate - at_draws)
    effective = min(probe.var() / probe.mean() ** 2 / (_relative_variance(probe) + 1e-300) + 1, probe.size)
    balance = np.log(effective / count)
    for _ in range(1000):
        from_fresh = special.log_expit(at_fresh - estimate + balance)
        from_draws = special.log_expit(estimate - at_draws - balance)
        step = log_sum_exp(from_fresh) - np.log(count) - log_sum_exp(from_draws.ravel()) + np.log(probe.size) - balance
        estimate += float(step)
        if not abs(step) > 1e-9:
            break
    variance = _relative_variance(np.exp(from_fresh)[None]) + _relative_variance(np.exp(from_draws))
    return Bridged(estimate, float(np.nan_to_num(STANDARD_ERRORS * np.sqrt(variance), nan=np.inf)))


def split_r_hat(values: Floats) -> float:
    """The worst of Gelman and Rubin's statistic over the last axis, for values shaped (step, chain, quantity)."""
    half = len(values) // 2
    chains = np.concatenate([values[:half], values[half : 2 * half]], axis=1)
    within, between = chains.var(axis=0, ddof=1).mean(axis=0), chains.mean(axis=0).var(axis=0, ddof=1)
    return float(np.sqrt(np.nanmax(np.append((half - 1) / half + between / within, 1))))
