"""The fast route for a likelihood with one smooth peak, under any prior that is smooth on the same scale."""

from collections.abc import Iterator

import numpy as np

from bayesdsl.inference.axes import REAL_LINE
from bayesdsl.inference.hypothesis import Composite
from bayesdsl.inference.likelihood import Likelihood
from bayesdsl.inference.priors import Discrete, Prior, Uniform
from bayesdsl.numerics import bumps
from bayesdsl.numerics.arrays import Floats, Ints, Mask, blocks, clamp, stretch
from bayesdsl.numerics.quadrature import Interval
from bayesdsl.numerics.special import log_sum_exp

_ATTEMPTS = ((7.7, 12), (8.5, 22), (15.0, 44))  # how many widths each reaches, and its degree
_ROWS_A_BLOCK, _WORST_ERROR = 160, 3e-9


def applies(likelihood: Likelihood, prior: Prior) -> bool:
    """Whether the route may be tried."""
    return (
        likelihood.is_smooth
        and prior.axis is likelihood.axis
        and not isinstance(prior, Discrete)
        and (likelihood.axis is REAL_LINE or not isinstance(prior, Uniform))
    )


def attempts(
    likelihood: Likelihood, prior: Prior, interval: Interval, size: int
) -> Iterator[tuple[Ints, Mask, bumps.Bump]]:
    """Of likelihood times prior over one interval: some rows, which of them succeeded, and their integrals."""
    centre, width = (stretch(x, size) for x in likelihood.peaks()[0])
    ends = np.array([stretch(likelihood.axis.to_line(end), size) for end in interval])
    outside, finest = np.abs(clamp(centre, *ends) - centre), stretch(prior.peak().width, size)
    left = (ends[0] < ends[1]) & (finest > width / 5)
    for reach, degree in _ATTEMPTS[size < 16 :]:  # a few rows are all overhead, which a second attempt would double
        pending = np.flatnonzero(left)
        for rows in (pending[part] for part in blocks(len(pending), _ROWS_A_BLOCK)):
            wanted = centre[rows] + np.hypot(outside[rows], reach * width[rows]) * np.array([[-1], [1]])
            held = clamp(wanted, ends[0, rows], ends[1, rows])
            with np.errstate(all="ignore"):  # a row that this cannot do has no finite error, and is passed on
                bump = bumps.integrate(
                    likelihood.take(rows).log_likelihood,
                    prior.take(rows).log_density,
                    held[0],
                    held[1],
                    held == wanted,
                    degree,
                )
            left[rows] = ~(bump.log_error < _WORST_ERROR)
            yield rows, ~left[rows], bump


def log_integral(likelihood: Likelihood, composite: Composite) -> tuple[Floats, Floats]:
    """Over the region, with the prior not yet renormalised, and NaN for the rows that it leaves undone."""
    size, intervals = max(likelihood.size, composite.size), composite.intervals()
    values, errors = np.full((2, len(intervals), size), np.nan)
    for place, interval in enumerate(intervals):
        for rows, done, bump in attempts(likelihood, composite.prior, interval, size):
            values[place, rows[done]], errors[place, rows[done]] = bump.log_value[done], bump.log_error[done]
    return values[0] if len(values) == 1 else log_sum_exp(values, axis=0), errors.max(axis=0)
