"""The integral around one mode, by importance sampling or by bridge sampling on Markov chains."""

import math
from itertools import islice
from typing import NamedTuple

import numpy as np

from bayesdsl.errors import BayesError
from bayesdsl.inference.sampling.bridge import bridge, split_r_hat
from bayesdsl.inference.sampling.frames import Frame
from bayesdsl.inference.sampling.proposals import Proposal, StudentT, fit_proposal
from bayesdsl.inference.sampling.target import Target
from bayesdsl.inference.sampling.tempering import walk
from bayesdsl.messages import N_, tr
from bayesdsl.numerics.adaptive import Sampler, stated_error
from bayesdsl.numerics.arrays import Floats
from bayesdsl.numerics.importance import REPLICATES, LogFunction
from bayesdsl.numerics.special import log_sum_exp, normalised
from bayesdsl.progress import report_progress

ADVICE = N_("Try tighter priors, centred and scaled predictors, or method=nested.")
_MOST_WORK = 6e10  # which is a minute or two
_MOST_WEIGHTED = 2**20
_HEAVIEST = 2.0  # the error is at least this many times the share of the heaviest draw
_CAUTION = 1.7  # the weights have longer tails than their spread shows
TOLERANCE = 0.005  # for one model, so that a Bayes factor is within 0.01
LEEWAY = 4  # in tolerances: the error at which a costly model may stop
_FIRST_STEPS, _MOST_DRAWS, _MOST_STORED = 40, 8_000_000, 10_000_000
_WORST_R_HAT = 1.1


class Basin(NamedTuple):
    log_value: float
    log_error: float
    points: Floats
    weights: Floats  # which sum to 1
    log_proposal: LogFunction
    reach: float  # a place where the proposal is this many times thinner than the posterior would have been seen


def importance_sampled(
    target: Target, seed: int, draws: Floats | None, function: LogFunction, start: StudentT, tolerance: float
) -> Basin:
    """`draws`, if there are any, shape the first proposal."""
    frame = Frame(function if draws is None else None, start)

    def standardised(z: Floats, _: int) -> tuple[Floats, Floats]:
        points, log_volume = frame.points(z)
        return function(points) + log_volume, points

    def log_proposal(points: Floats) -> Floats:
        return sampler.log_proposal(z := frame.scores(points)) - frame.points(z)[1]

    sampler = Sampler(standardised, target.size, seed, draws=None if draws is None else frame.scores(draws))
    # Even where few draws would give the integral, the intervals need more.
    least = target.affordable(1e8 * min(1, (TOLERANCE / tolerance) ** 2), 1024, 16_384)
    cap = _MOST_WEIGHTED // (1 + target.size // 16)
    pairs, most = 32, target.affordable(_MOST_WORK / 2, 4096, cap)
    while True:
        logs, count = sampler.estimates(pairs), 2 * REPLICATES * pairs
        weights = normalised(sampler.draws()[0])
        error = max(_CAUTION * stated_error(logs), _HEAVIEST * weights.max())
        error = error if logs.min() > -1e200 else np.inf
        report_progress(tr("Importance sampling: {count:,} draws, error {error:.3f}", count=count, error=error))
        is_spent = 2 * count > most
        if (error <= tolerance and 2 * count > least) or (is_spent and most < cap and error <= LEEWAY * tolerance):
            value = float(log_sum_exp(logs)) - math.log(REPLICATES)
            return Basin(value, error, sampler.draws()[1][:, target.size :], weights, log_proposal, count)
        if is_spent or not np.isfinite(error):
            message = tr(
                "Importance sampling stopped after {count:,} draws, when its error was still {error:.3f}, so no "
                "result is given.",
                count=count,
                error=error,
            )
            raise BayesError(message, tr("Try method=bridge."))
        if not sampler.improve(error / tolerance):
            if sampler.mixture and error > 2 * tolerance and count >= 200 * target.size and 4 * count <= most:
                sampler.learn()
            pairs *= 2


def _chains(
    function: LogFunction, walkers: Floats, archive: Floats, proposal: Proposal, steps: int, random: np.random.Generator
) -> tuple[Floats, Floats]:
    thin = 1 + steps * walkers.size // _MOST_STORED
    kept = islice(walk(function, walkers, function(walkers), archive, proposal, random), thin - 1, steps, thin)
    draws, heights = zip(*kept, strict=True)
    return np.array(draws), np.array(heights)


def bridged(
    target: Target, random: np.random.Generator, function: LogFunction, start: StudentT, tolerance: float
) -> Basin:
    """Each round's draws fit the next round's proposal, and are then set aside."""
    proposal: Proposal = start
    count, most = max(256, 4 * target.size), target.affordable(_MOST_WORK, 100_000, _MOST_DRAWS)
    candidates = proposal.draw(16 * count, random)
    # Tempered weights keep the walkers apart, which differential evolution needs.
    keys = 0.5 * (function(candidates) - proposal.log_density(candidates)) + random.gumbel(size=len(candidates))
    if np.isfinite(keys).sum() < count:
        raise BayesError(tr("The posterior is too narrow or too broken for the sampler to start."), tr(ADVICE))
    walkers = candidates[np.argsort(-keys)[:count]]
    draws, _ = _chains(function, walkers, walkers, proposal, _FIRST_STEPS, random)
    steps, spent, error = _FIRST_STEPS, 0, np.inf
    while (steps := min(steps, (most - spent) // count)) >= _FIRST_STEPS:
        try:
            proposal = fit_proposal(archive := draws[len(draws) // 4 :].reshape(-1, target.size))
        except np.linalg.LinAlgError:
            break
        draws, heights = _chains(function, draws[-1], archive, proposal, steps, random)
        fresh = min(2 * steps * count, _MOST_STORED // target.size)
        (value, error), spent = bridge(function, draws, heights, proposal, fresh, random), spent + steps * count
        report_progress(tr("Bridge sampling: {spent:,} draws, error {error:.3f}", spent=spent, error=error))
        mixed = split_r_hat(np.concatenate([draws, heights[:, :, None]], axis=2)) < _WORST_R_HAT
        if mixed and error <= tolerance:
            points = draws[:: max(1, len(draws) // 100)].reshape(-1, target.size)
            equal = np.full(len(points), 1 / len(points))
            return Basin(value, error, points, equal, proposal.log_density, 100 * fresh)
        if spent > most / 8 and steps * count * (error / tolerance) ** 2 > 2 * most:
            break  # at this rate the limit would come first
        steps = int(steps * np.clip(1.3 * (error / tolerance) ** 2, 1.5 if mixed else 2, 4))
    if error <= tolerance or not np.isfinite(error):
        message = tr(
            "Bridge sampling stopped after {count:,} draws, when its chains had not mixed, so no result is given.",
            count=spent,
        )
    else:
        message = tr(
            "Bridge sampling stopped after {count:,} draws, when its error was still {error:.3f}, so no "
            "result is given.",
            count=spent,
            error=error,
        )
    raise BayesError(message, tr(ADVICE))
