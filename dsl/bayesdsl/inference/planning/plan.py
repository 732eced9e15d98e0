"""The chances of each verdict, found by inverting the Bayes factor for its critical statistics.

As the statistic rises, the Bayes factor falls and then rises (or does only one of those). So it is under any level on
a single interval, and the two ends of that interval are all that a fixed or a sequential design needs.
"""

import itertools
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bayesdsl.errors import BayesError
from bayesdsl.inference import engine
from bayesdsl.inference.domains import require
from bayesdsl.inference.hypothesis import Hypothesis, Point
from bayesdsl.inference.likelihood import Likelihood
from bayesdsl.inference.planning.experiments import Experiment
from bayesdsl.messages import N_, tr
from bayesdsl.numerics.arrays import Floats, Ints, blocks, typed
from bayesdsl.numerics.quadrature import Peak
from bayesdsl.numerics.roots import increasing_root
from bayesdsl.progress import report_progress

LARGEST_N = 10_000_000
_GRID = np.linspace(-1, 1, 21)
_SHARES = np.array([[[0.2], [0.25]], [[0.55], [0.6]]])  # of the way to each neighbour
_FLOOR = 1e-7  # added to a chance before its log is integrated, so that rounding near zero cannot matter
_TIE = 1e-7  # a Bayes factor that equals the threshold has reached it


class Boundaries(NamedTuple):
    """Scores, shaped (2, sample size): H0 is accepted between `null`'s ends, and H1 outside `open`'s."""

    null: Floats
    open: Floats


@dataclass(frozen=True, eq=False)
class _ChanceBetween(Likelihood):
    """The chance of a score in an interval, as a function of the truth, so that the engine can average it."""

    experiment: Experiment
    low: Floats
    high: Floats
    n: Floats

    def __post_init__(self) -> None:
        object.__setattr__(self, "axis", self.experiment.likelihood(self.low, self.n).axis)

    def at(self, truth: Floats) -> Floats:
        high, low = (self.experiment.chance_below(end, self.n, truth) for end in (self.high, self.low))
        return np.clip(high - low, 0, 1)

    def log_likelihood(self, u: Floats) -> Floats:
        return typed(np.log(self.at(self.axis.from_line(u)) + _FLOOR))

    def peaks(self) -> list[Peak]:
        ends = (np.where(np.isfinite(end), end, 0) for end in (self.low, self.high))
        return [self.experiment.likelihood(end, self.n).peaks()[0] for end in ends]


@dataclass(frozen=True)
class Plan:
    experiment: Experiment
    first: Hypothesis
    null: Hypothesis
    threshold: float

    def _log_bf(self, warped: Floats, n: Floats) -> Floats:
        """At scores of sinh(warped)."""
        warped, n = np.broadcast_arrays(warped, n)
        likelihood = self.experiment.likelihood(np.sinh(warped).ravel(), n.ravel())
        first, null = (engine.log_marginal(likelihood, claim).log_value for claim in (self.first, self.null))
        return np.clip(first - null, -1e6, 1e6).reshape(warped.shape)

    def _profile(self, n: Floats) -> tuple[Floats, Floats]:
        """The log Bayes factor on a grid of scores for each n, with points added until its lowest is pinned down."""
        reach, columns = np.arcsinh(self.experiment.limit(n)), np.arange(len(n))
        x = np.outer(np.sign(_GRID) * _GRID**2, reach)
        y = self._log_bf(x, n)
        for _ in range(20):
            lowest = y.argmin(axis=0)
            # An end of the grid has one neighbour, which serves twice. Unequal shares keep the new points distinct.
            neighbours = len(x) - 1 - np.abs(len(x) - 1 - np.abs(lowest + np.array([[-1], [1]])))
            here, least = x[lowest, columns], y[lowest, columns]
            if ((least < -np.log(self.threshold)) | (y[neighbours, columns].max(axis=0) - least < 1e-4)).all():
                break
            more = np.vstack([here + (x[neighbours, columns] - here) * shares for shares in _SHARES])
            x, y = np.vstack([x, more]), np.vstack([y, self._log_bf(more, n)])
            order = np.argsort(x, axis=0)
            x, y = np.take_along_axis(x, order, axis=0), np.take_along_axis(y, order, axis=0)
        return x, y

    def _under(self, level: float, n: Floats, x: Floats, y: Floats) -> Floats:
        under = y < level
        if (np.diff(under.astype(int), axis=0, prepend=0).clip(0).sum(axis=0) > 1).any():
            raise BayesError(
                tr(
                    "With these hypotheses, extreme results favour H0 and moderate ones H1, which design "
                    "cannot plan for."
                ),
                tr("Make the narrower hypothesis H0."),
            )
        ends = np.array([[-np.inf], [np.inf]]) * np.ones(len(n))
        inner = np.array([under.argmax(axis=0), len(x) - 1 - under[::-1].argmax(axis=0)])
        outer = inner + np.array([[-1], [1]])
        side, column = np.nonzero((outer >= 0) & (outer < len(x)) & under.any(axis=0))
        start, stop = x[inner[side, column], column], x[outer[side, column], column]
        if len(side):
            share = increasing_root(
                lambda s: np.arcsinh(self._log_bf(start + s * (stop - start), n[column]) - level),
                0 * start,
                0 * start + 1,
                1e-8,
            )
            ends[side, column] = np.sinh(start + share * (stop - start))
        return np.where(under.any(axis=0), ends, np.inf)

    def boundaries(self, n: Floats) -> Boundaries:
        parts = []
        for part in blocks(len(n), 128):
            report_progress(tr("Finding the boundaries at n = {n:,.0f}", n=n[part][0]))
            profile, level = self._profile(n[part]), float(np.log(self.threshold)) - _TIE
            parts.append([self._under(sign * level, n[part], *profile) for sign in (-1, 1)])
        return Boundaries(*np.concatenate(parts, axis=2))

    def _between(self, n: Floats, ends: Floats, truth: Hypothesis) -> Floats:
        chance = _ChanceBetween(self.experiment, ends[0], ends[1], n)
        if isinstance(truth, Point):
            return chance.at(truth.value)
        log_chance, log_error, _ = engine.log_marginal(chance, truth)
        require(
            np.exp(log_chance) * log_error < 1e-5,
            N_("The chances cannot be computed for this distribution of the truth."),
        )
        return np.clip(np.exp(log_chance) - _FLOOR, 0, 1)

    def chances(self, n: Floats, boundaries: Boundaries, truth: Hypothesis) -> Floats:
        """Of evidence for H1, for H0, and for neither, shaped (3, sample size)."""
        for_null, not_for_first = (self._between(n, ends, truth) for ends in boundaries)
        return np.array([1 - not_for_first, for_null, np.maximum(not_for_first - for_null, 0)])

    def sample_size(self, truth: Hypothesis, wanted: int, power: float) -> int:
        """The least n at which outcome `wanted` has this chance. For counts, the least from which it stays so."""

        def reached(n: Floats) -> Floats:
            boundaries = self.boundaries(n)
            return self._between(n, boundaries.null, truth) if wanted else 1 - self._between(n, boundaries.open, truth)

        low, high = self.experiment.fewest - 1, 0
        for start in np.geomspace(self.experiment.fewest, LARGEST_N, 4)[:-1]:
            n = np.unique(np.geomspace(start, start * (LARGEST_N / self.experiment.fewest) ** (1 / 3), 9).round())
            if (enough := (chances := reached(n)) >= power).any():
                low, high = int(max(low, *n[: enough.argmax()], 0)), int(n[enough.argmax()])
                break
            low = int(n[-1])
        else:
            raise BayesError(
                tr(
                    "No sample size up to {most:,} gives that power: the chance there is {chance:.3g}.",
                    most=LARGEST_N,
                    chance=chances[-1],
                ),
                tr("Check that the truth lies well inside the hypothesis, or ask for less."),
            )
        while high - low > 1:
            n = np.unique(np.linspace(low, high, 6).round())[1:-1]
            enough = reached(n) >= power
            high = int(n[enough].min(initial=high))
            low = int(n[n < high].max(initial=low))
        while self.experiment.is_discrete:
            n = np.arange(high + 1.0, high + 12 + int(6 * np.sqrt(high)))
            if not (short := n[reached(n) < power]).size:
                break
            high = int(short[-1]) + 1
        return high

    def simulate(
        self, n: Floats, boundaries: Boundaries, truth: Floats, random: np.random.Generator
    ) -> tuple[Ints, Floats]:
        """For each simulated study, its outcome (as in `chances`) and the n at which it stopped."""
        outcomes, stops = np.full(len(truth), 2), np.full(len(truth), n[-1])
        live, totals, sizes = (
            np.arange(len(truth)),
            np.zeros((self.experiment.sums, len(truth))),
            n.astype(int).tolist(),
        )
        for look, (before, size) in enumerate(itertools.pairwise([0, *sizes])):
            report_progress(tr("Simulating n = {size:,}", size=size))
            totals += self.experiment.advance(truth[live], random, size - before)
            score = self.experiment.score(totals, size)
            for_null, undecided = ((score > ends[0, look]) & (score < ends[1, look]) for ends in boundaries)
            done = for_null | ~undecided
            outcomes[live[done]], stops[live[done]] = for_null[done], size
            live, totals = live[~done], totals[:, ~done]
            if not len(live):
                break
        return outcomes, stops
