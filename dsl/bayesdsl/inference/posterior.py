"""What to believe about a parameter, under one hypothesis, once the data are in."""

from typing import NamedTuple

import numpy as np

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


class Summary(NamedTuple):
    """The median, the central 95% interval and the mean."""

    median: Floats
    lower: Floats
    upper: Floats
    mean: Floats


SUMMARY_QUANTILES = floats([0.5, 0.025, 0.975])


def summarise(likelihood: Likelihood, hypothesis: Hypothesis, probabilities: Floats = SUMMARY_QUANTILES) -> Summary:
    size = max(likelihood.size, hypothesis.size)
    if isinstance(hypothesis, Point):
        return Summary(*[stretch(hypothesis.value, size)] * 4)
    axis = integration_axis(likelihood, hypothesis.prior)
    table, errors = np.empty((4, size)), np.empty(size)
    for rows in blocks(size, ROWS_A_BLOCK):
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
