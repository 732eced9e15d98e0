"""Markov chain moves for many walkers at once, and a population that is carried from the prior to the posterior."""

from collections.abc import Callable, Iterator

import numpy as np

from bayesdsl.inference.sampling.proposals import Proposal, StudentT
from bayesdsl.inference.sampling.target import Target, resampled
from bayesdsl.messages import tr
from bayesdsl.numerics.arrays import Floats, floats
from bayesdsl.numerics.special import normalised
from bayesdsl.progress import report_progress

_STRIDES = floats([1, 1, 1, 0.3, 0.3, 0.03])  # against the stride that is best for a normal density
_MOST_STAGES, _KEPT = 200, 0.5
_POWERS = 2.0 ** -np.arange(0, 80, 0.5)


def walk(
    function: Callable[[Floats], Floats],
    walkers: Floats,
    logs: Floats,
    archive: Floats,
    proposal: Proposal,
    random: np.random.Generator,
    powers: Floats | None = None,
) -> Iterator[tuple[Floats, Floats]]:
    """Metropolis steps, each giving the walkers and the function there. `powers` weighs its rows, if it has several.

    A walker tries a fresh draw from the proposal, or else the difference of two points of the archive (ter Braak and
    Vrugt 2008). A whole difference, along some of the coordinates, can cross from one mode to another.
    """
    count, size = walkers.shape
    while True:
        first, second = archive[random.integers(len(archive), size=(2, count))]
        kind, strides = random.random((count, 1)), random.choice(_STRIDES, (count, 1)) * 2.38 / np.sqrt(2 * size)
        strides = np.where(kind > 0.9, random.random((count, size)) < random.random((count, 1)), strides)
        tried = np.where(kind < 0.5, proposal.draw(count, random), walkers + strides * (first - second))
        found = function(tried)
        gain = found - logs if powers is None else powers @ (found - logs)
        gain += np.where(kind[:, 0] < 0.5, proposal.log_density(walkers) - proposal.log_density(tried), 0)
        moved = gain > np.log(random.random(count))
        yield (walkers := np.where(moved[:, None], tried, walkers)), (logs := np.where(moved, found, logs))


def tempered(target: Target, draws: Floats, random: np.random.Generator) -> tuple[Floats, Floats]:
    """Rough draws of the posterior, and the log joint density there, from draws of the prior (Del Moral et al. 2006).

    The likelihood's power rises from 0 to 1 in steps that each keep half of the population. Unlike an ascent, this
    follows mass and not height, and it needs no slopes.
    """
    logs, power, moves = target.log_densities(draws), 0.0, 3 + min(target.size // 3, 4)
    draws, logs = draws[possible := np.isfinite(logs[1])], logs[:, possible]
    for _ in range(_MOST_STAGES if len(draws) > 2 else 0):
        report_progress(tr("Looking for other modes: {share:.0%}", share=1 / (1 - np.log10(power + 1e-30))))
        weights = normalised((rises := _POWERS * (1 - power))[:, None] * (logs[1] - logs[0]))
        kept = 1 / (weights**2).sum(axis=1) > _KEPT * len(draws)
        step = int(kept.argmax()) if kept.any() else -1
        power, rows = power + rises[step], resampled(weights[step], len(possible))
        proposal = StudentT.around(draws := draws[rows])
        steps = walk(target.log_densities, draws, logs[:, rows], draws, proposal, random, floats([1 - power, power]))
        for _ in range(moves):
            draws, logs = next(steps)
        if step == 0:
            break
    return draws, logs[1]
