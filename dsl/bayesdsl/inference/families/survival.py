"""Two groups' survival, by Cox's (1972) partial likelihood with Efron's (1977) rule for ties."""

import math

import numpy as np

from bayesdsl.inference.families.tabulated import Curve, Tabulated, curve
from bayesdsl.numerics.arrays import Floats, floats

_FARTHEST = 40.0  # log hazard ratio, past which the log likelihood is a straight line


def life_table(rows: Floats) -> tuple[Floats, Floats, Floats]:
    """From rows of (time, is first group, had the event): the times, and the events and numbers at risk, shaped
    (group, time).
    """
    times, places = np.unique(rows[:, 0], return_inverse=True)
    groups = rows[:, 1], 1 - rows[:, 1]
    events, leaving = (
        np.array([np.bincount(places, weights * own) for own in groups], float) for weights in (rows[:, 2], 1)
    )
    return times, events, leaving[:, ::-1].cumsum(axis=1)[:, ::-1]


def _curve(rows: Floats) -> Curve:
    _, events, at_risk = life_table(rows)
    tied, total = events.sum(axis=0), at_risk.sum(axis=0)
    time = np.repeat(np.arange(len(tied)), tied.astype(np.int64))
    gone = (np.arange(len(time)) - (np.cumsum(tied) - tied)[time]) / tied[time]
    left = at_risk[:, time] - gone * events[:, time]
    share, observed = left[0] / left.sum(axis=0), events[0].sum()

    def log_likelihood(points: Floats) -> tuple[Floats, Floats]:
        return floats([observed * x - np.log(share * np.exp(x) + (1 - share)).sum() for x in points]), 0 * points

    centre = 0.0
    for _ in range(20):  # Newton's method, with a weak prior that keeps it finite when one group has every event
        chances = share / (share + (1 - share) * math.exp(-centre))
        information = float(chances @ (1 - chances)) + 0.25
        centre += min(max((observed - chances.sum() - centre / 4) / information, -1), 1)
    variance = (tied * at_risk.prod(axis=0) / total**2 * (total - tied) / np.maximum(total - 1, 1)).sum()
    log_rank = (observed - tied @ (at_risk[0] / total)) / math.sqrt(variance) if variance else 0
    return curve(log_likelihood, centre, min(information**-0.5, 0.5), _FARTHEST, log_rank)


def partial_likelihood(rows: Floats, n: Floats) -> Tabulated:
    """Of the log of group 1's hazard over group 2's, given the first n rows."""
    return Tabulated.of_first(rows[0], n, _curve)
