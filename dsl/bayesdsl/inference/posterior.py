"""What to believe about a parameter, under one hypothesis, once the data are in."""

from typing import NamedTuple

import numpy as np

from bayesdsl.inference import smooth
from bayesdsl.inference.domains import require
from bayesdsl.inference.engine import (
    ROWS_A_BLOCK,
    integration_axis,
    joint_integral,
    log_likelihood_on,
    log_prior_on,
)
from bayesdsl.inference.hypothesis import Composite, Hypothesis, Point
from bayesdsl.inference.likelihood import Likelihood
from bayesdsl.messages import N_
from bayesdsl.numerics.arrays import Floats, blocks, floats, stretch
from bayesdsl.numerics.bumps import Bump


class Summary(NamedTuple):
    """The median, the central interval and the mean."""

    median: Floats
    lower: Floats
    upper: Floats
    mean: Floats


def central(level: float) -> Floats:
    """The probabilities of the median, and of the ends of a central interval."""
    return floats([0.5, (1 - level) / 2, (1 + level) / 2])


def summarise(likelihood: Likelihood, hypothesis: Hypothesis, level: float) -> Summary:
    """Of each row."""
    size, probabilities = max(likelihood.size, hypothesis.size), central(level)
    if isinstance(hypothesis, Point):
        return Summary(*[stretch(hypothesis.value, size)] * 4)
    axis = integration_axis(likelihood, hypothesis.prior)
    table, errors = np.empty((4, size)), np.full(size, np.inf)
    if smooth.applies(likelihood, hypothesis.prior) and len(hypothesis.region) == 1:
        for rows, done, bump in smooth.attempts(likelihood, hypothesis.prior, hypothesis.intervals()[0], size):
            if done.any():
                kept, rows = Bump(*(x[..., done] for x in bump)), rows[done]
                table[:3, rows], table[3, rows] = (
                    axis.from_line(kept.quantiles(probabilities)),
                    kept.expectation(axis.from_line(kept.points)),
                )
                errors[rows] = np.where(
                    np.isnan(table[0, rows] + table[1, rows] + table[2, rows]), np.inf, kept.log_error
                )
    left = np.flatnonzero(np.isinf(errors))
    for rows in (left[part] for part in blocks(len(left), ROWS_A_BLOCK)):
        integral = joint_integral(likelihood.take(rows), hypothesis.take(rows))
        table[:3, rows] = axis.from_line(integral.quantiles(probabilities))
        table[3, rows], errors[rows] = integral.expectation(axis.from_line), integral.log_error
    require(errors < 1e-5, N_("The posterior is too extreme to be summarised in double precision."))
    return Summary(*table)


@np.errstate(divide="ignore", over="ignore")  # a density may be zero
def log_density(likelihood: Likelihood, composite: Composite, x: Floats) -> Floats:
    """In the parameter's own units, at points strictly inside its range."""
    axis = integration_axis(likelihood, composite.prior)
    u = axis.to_line(x)
    joint = log_likelihood_on(axis, likelihood, u) + log_prior_on(axis, composite.prior, u) - axis.log_jacobian(u)
    inside = np.any([(x >= low) & (x <= high) for low, high in composite.intervals()], axis=0)
    return np.where(inside, joint - joint_integral(likelihood, composite).log_value, -np.inf)
