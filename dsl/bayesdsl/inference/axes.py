"""A parameter's range, and the map that stretches it over the whole line, where all integration happens."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import special

from bayesdsl.numerics.arrays import Floats
from bayesdsl.numerics.quadrature import Peak
from bayesdsl.numerics.special import log_cosh, log_or_minus_infinity, softplus


class Axis(NamedTuple):
    """One of the four below, which are told apart by identity."""

    lower: float
    upper: float
    to_line: Callable[[Floats], Floats]
    from_line: Callable[[Floats], Floats]
    log_jacobian: Callable[[Floats], Floats]

    def __reduce__(self) -> str:
        return next(name for name, value in globals().items() if value is self)

    def place(self, peak: Peak) -> Peak:
        """Carry a peak in the parameter's own units to the line. One outside the range moves just inside it."""
        margin = np.clip(peak.width, 1e-12 if math.isfinite(self.upper) else 0, (self.upper - self.lower) / 4)
        centre = self.to_line(np.clip(peak.centre, self.lower + margin, self.upper - margin))
        return Peak(centre, np.minimum(peak.width / np.exp(self.log_jacobian(centre)), 1))


REAL_LINE = Axis(-math.inf, math.inf, lambda x: x, lambda u: u, np.zeros_like)
# The half line ends at exp(260), where squares are still finite, and nothing past that end carries weight.
HALF_LINE = Axis(
    0, math.inf, log_or_minus_infinity, lambda u: np.exp(np.minimum(u, 260)), lambda u: np.where(u < 260, u, -np.inf)
)
UNIT_INTERVAL = Axis(0, 1, special.logit, special.expit, lambda u: -softplus(u) - softplus(-u))
CORRELATIONS = Axis(-1, 1, np.errstate(divide="ignore")(lambda x: np.arctanh(x)), np.tanh, lambda u: -2 * log_cosh(u))


class Bounds(NamedTuple):
    """Intervals stretched over the line. Each end may be infinite, and may differ from one parameter to the next."""

    lower: Floats
    upper: Floats

    def _by_case(self, both: Floats, lower: Floats, upper: Floats, neither: Floats | float) -> Floats:
        has_lower, has_upper = np.isfinite(self.lower), np.isfinite(self.upper)
        return np.where(has_lower, np.where(has_upper, both, lower), np.where(has_upper, upper, neither))

    @np.errstate(divide="ignore", invalid="ignore")  # every case is computed, and one is kept
    def to_line(self, x: Floats) -> Floats:
        above, below = np.log(x - self.lower), np.log(self.upper - x)
        return self._by_case(above - below, above, -below, x)

    @np.errstate(invalid="ignore")  # likewise
    def from_line(self, u: Floats) -> Floats:
        between, distance = self.lower + (self.upper - self.lower) * special.expit(u), HALF_LINE.from_line
        return self._by_case(between, self.lower + distance(u), self.upper - distance(-u), u)

    def log_jacobian(self, u: Floats) -> Floats:
        return self._by_case(np.log(self.upper - self.lower) + UNIT_INTERVAL.log_jacobian(u), u, -u, 0)
