"""A sum over a few points, which answers the same questions as an integral."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from bayesdsl.numerics.arrays import Floats, typed
from bayesdsl.numerics.special import log_sum_exp, normalised


class Sum(NamedTuple):
    """Of terms whose logs are shaped (point, row)."""

    points: Floats
    logs: Floats

    @property
    def log_value(self) -> Floats:
        return log_sum_exp(self.logs, axis=0)

    @property
    def log_error(self) -> Floats:
        return np.zeros(self.logs.shape[1])

    @property
    def shares(self) -> Floats:
        return normalised(np.maximum(self.logs, -1e300), axis=0)

    def quantiles(self, probabilities: Floats) -> Floats:
        """Shaped (probability, row)."""
        order = np.argsort(self.points)
        totals = np.cumsum(self.shares[order], axis=0)
        places = np.array([np.searchsorted(row, probabilities * (1 - 1e-12)) for row in totals.T])
        return typed(self.points[order][places.T.clip(max=len(order) - 1)])

    def expectation(self, function: Callable[[Floats], Floats]) -> Floats:
        """For each row."""
        return typed(function(self.points) @ self.shares)
