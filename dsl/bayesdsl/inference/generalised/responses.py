"""The likelihood of each kind of outcome, given a linear predictor shaped (row, draw) and shapes (shape, draw)."""

from typing import ClassVar, NamedTuple

import numpy as np
from scipy import special

from bayesdsl.inference.axes import HALF_LINE
from bayesdsl.inference.engine import log_prior_on
from bayesdsl.inference.linear.terms import combined_codes, examples
from bayesdsl.inference.priors import Normal, Prior
from bayesdsl.numerics.arrays import Floats, Ints, clamp, floats, typed
from bayesdsl.numerics.special import log_rising, softplus
from bayesdsl.tables.vector import distinct_values

_OPEN = 1e4  # a threshold that stands for infinity


def _softplus(x: Floats) -> Floats:
    """Three times as fast as the form that cannot overflow, which is seldom needed."""
    if x.max() > 700:
        return softplus(x)
    heights = np.exp(x)
    return np.log1p(heights, out=heights)


def _logistic(x: Floats) -> tuple[Floats, Floats]:
    """The function and its slope."""
    odds = np.exp(clamp(x, -300, 300))
    rest = 1 / (1 + odds)
    return odds * rest, odds * rest * rest


class Outcomes(NamedTuple):
    """One value a row: what was seen, out of how many trials or how much exposure, and how many such rows there
    were.
    """

    y: Floats
    size: Floats
    weights: Floats


class Response:
    """The outcomes of rows that a model cannot tell apart, pooled as far as the family allows."""

    ratio: ClassVar[str] = "odds"
    shape_start: Floats = np.zeros(0)
    constant = 0.0  # of the log likelihood, where families that may be compared differ in it

    def __init__(self, outcomes: Outcomes, cells: Ints) -> None:
        """`rows` is then an example of each pooled row, among the original ones."""
        self.rows = examples(cells)
        self.y, self.size = (floats(np.bincount(cells, x * outcomes.weights))[:, None] for x in outcomes[:2])

    def log_likelihood(self, eta: Floats, shapes: Floats) -> Floats:
        """Of each row, less anything that depends on the shapes alone."""
        raise NotImplementedError

    def slopes(self, eta: Floats, shapes: Floats) -> tuple[Floats, Floats]:
        """Its first derivative, and minus its second."""
        raise NotImplementedError

    def start(self) -> Floats:
        """A linear predictor near the data."""
        raise NotImplementedError

    def log_shape_terms(self, shapes: Floats, intercept: Floats) -> Floats:
        """The rest of the log likelihood, and the shapes' log prior."""
        return np.zeros(shapes.shape[1])

    def mean(self, eta: Floats, shapes: Floats) -> Floats:
        """Of one trial, or one unit of exposure."""
        return np.exp(np.minimum(eta, 300)) if self.ratio == "rate" else floats(special.expit(eta))


class Logistic(Response):
    """Successes in trials."""

    def log_likelihood(self, eta: Floats, shapes: Floats) -> Floats:
        logs = _softplus(eta)
        logs *= -self.size
        logs += self.y * eta
        return logs

    def slopes(self, eta: Floats, shapes: Floats) -> tuple[Floats, Floats]:
        chance, slope = _logistic(eta)
        return self.y - self.size * chance, self.size * slope

    def start(self) -> Floats:
        return typed(np.log((self.y + 0.5) / (self.size - self.y + 0.5)))


class LogLinear(Response):
    """Poisson counts."""

    ratio = "rate"

    def __init__(self, outcomes: Outcomes, cells: Ints) -> None:
        super().__init__(outcomes, cells)
        self.constant = float(outcomes.weights @ (outcomes.y * np.log(outcomes.size) - special.gammaln(outcomes.y + 1)))

    def log_likelihood(self, eta: Floats, shapes: Floats) -> Floats:
        return self.y * eta - self.size * self.mean(eta, shapes)

    def slopes(self, eta: Floats, shapes: Floats) -> tuple[Floats, Floats]:
        expected = self.size * self.mean(eta, shapes)
        return self.y - expected, expected

    def start(self) -> Floats:
        return np.log((self.y + 0.5) / self.size)


class _Unpooled(Response):
    """For families in which only rows with the same outcome can be pooled."""

    def __init__(self, outcomes: Outcomes, cells: Ints) -> None:
        cells = combined_codes(cells, *(distinct_values(x)[1] for x in outcomes[:2]))
        self.rows, self.weights = examples(cells), np.bincount(cells, outcomes.weights)[:, None]
        self.y, self.size = (x[self.rows, None] for x in outcomes[:2])
        self.values, self.codes = distinct_values(self.y[:, 0])
        self.counts = np.bincount(self.codes, self.weights[:, 0])


class NegativeBinomial(_Unpooled):
    """Its shape is the log of 1 / sqrt(size), in whose square the variance exceeds the Poisson's."""

    ratio = "rate"
    shape_start = floats(-1)

    def __init__(self, outcomes: Outcomes, cells: Ints, dispersion: Prior) -> None:
        super().__init__(outcomes, cells)
        self.dispersion, self._log_exposure = dispersion, np.log(self.size)
        self.constant = -float(self.counts @ special.gammaln(self.values + 1))

    def log_likelihood(self, eta: Floats, shapes: Floats) -> Floats:
        log_size = -2 * clamp(shapes, -15, 15)
        log_odds = eta + self._log_exposure - log_size
        return self.weights * (self.y * log_odds - (self.y + np.exp(log_size)) * _softplus(log_odds))

    def slopes(self, eta: Floats, shapes: Floats) -> tuple[Floats, Floats]:
        log_size = -2 * clamp(shapes, -15, 15)
        (chance, slope), total = _logistic(eta + self._log_exposure - log_size), self.y + np.exp(log_size)
        return self.weights * (self.y - total * chance), self.weights * total * slope

    def start(self) -> Floats:
        return np.log((self.y + 0.5) / self.size)

    def log_shape_terms(self, shapes: Floats, intercept: Floats) -> Floats:
        rising = self.counts @ log_rising(np.exp(-2 * clamp(shapes, -15, 15)), self.values[:, None])
        with np.errstate(over="ignore"):  # far out, the prior is zero
            return typed(rising + log_prior_on(HALF_LINE, self.dispersion, shapes[0]))


class CumulativeLogit(_Unpooled):
    """Ordered categories (McCullagh 1980). The intercept is minus the middle threshold; the shapes are the log gaps."""

    def __init__(self, outcomes: Outcomes, cells: Ints, baseline: Normal) -> None:
        super().__init__(outcomes, cells)
        self.baseline, cuts = baseline, special.logit(np.cumsum(self.counts)[:-1] / self.counts.sum())
        self.middle = int(np.abs(cuts).argmin())
        self.shape_start, self._start = np.log(np.diff(cuts)), -cuts[self.middle]

    def _thresholds(self, shapes: Floats) -> Floats:
        cuts = np.cumsum(np.vstack([np.zeros(shapes.shape[1]), np.exp(clamp(shapes, -40, 6))]), axis=0)
        return typed(cuts - cuts[self.middle])

    def _margins(self, eta: Floats, shapes: Floats) -> tuple[Floats, Floats]:
        cuts = np.pad(self._thresholds(shapes), ((1, 1), (0, 0)), constant_values=((-_OPEN, _OPEN), (0, 0)))
        return np.maximum(eta - cuts[self.codes + 1], -300), np.maximum(cuts[self.codes] - eta, -300)

    def log_likelihood(self, eta: Floats, shapes: Floats) -> Floats:
        above, below = self._margins(eta, shapes)
        return -self.weights * (_softplus(above) + _softplus(below))

    def slopes(self, eta: Floats, shapes: Floats) -> tuple[Floats, Floats]:
        (above, first), (below, second) = map(_logistic, self._margins(eta, shapes))
        return self.weights * (below - above), self.weights * (first + second)

    def start(self) -> Floats:
        return np.full(self.y.shape, self._start)

    def log_shape_terms(self, shapes: Floats, intercept: Floats) -> Floats:
        others = np.delete(self._thresholds(shapes), self.middle, axis=0) - intercept
        widths = self.counts[1:-1] @ np.log(-np.expm1(-np.exp(clamp(shapes, -40, 6))))
        return typed(widths + (self.baseline.log_density(others) + np.where(shapes < 6, shapes, -np.inf)).sum(axis=0))

    def mean(self, eta: Floats, shapes: Floats) -> Floats:
        """The expected value of the category."""
        above = special.expit(eta[..., None, :] - self._thresholds(shapes))
        return typed(self.values[0] + np.diff(self.values) @ above)
