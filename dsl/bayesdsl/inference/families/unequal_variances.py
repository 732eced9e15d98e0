"""Two groups with a variance each: the model of Maier et al. (2025), "Model-averaged Bayesian t tests".

The first group holds a share rho ~ beta(1, 1) of the two precisions, and delta is the difference in units of the
pooled standard deviation. Given rho this is an ordinary t test, so the likelihood is a mixture of those.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import special

from bayesdsl.inference import engine
from bayesdsl.inference.axes import UNIT_INTERVAL
from bayesdsl.inference.families.estimate import StudentEstimate
from bayesdsl.inference.families.t_test import TStatistic
from bayesdsl.inference.hypothesis import EVERYWHERE, Composite
from bayesdsl.inference.likelihood import Likelihood
from bayesdsl.numerics.arrays import Floats, Ints, Mask, Selection, blocks, stretch
from bayesdsl.numerics.quadrature import Peak, integrate
from bayesdsl.numerics.special import binomial_kernel, hermite_pair

# Pooling is given up when it misstates the standard error by this factor, and Bartlett's test finds that the variances
# differ at this level. With these, simulated true nulls pass 10 in under 2% of runs (benchmarks/defaults.py).
_MOST_DISTORTION, _BARTLETT_LEVEL = 1.25, 0.05
_NODES = (20, 28)


class Welch(NamedTuple):
    """Errors with a variance for each group (Welch 1947), and whether the pooled ones are too wrong to use."""

    variance: Floats
    df: Floats
    needed: Mask


def welch(shares: Floats, variances: Floats, df: Floats) -> Welch:
    """For estimates whose variances are sums of `shares` times the groups' variances, along the last axis."""
    parts, total, groups = shares * variances, df.sum(axis=-1), df.shape[-1]
    variance, pooled = parts.sum(axis=-1), (df * variances).sum(axis=-1) / total
    correction = 1 + ((1 / df).sum(axis=-1) - 1 / total) / (3 * max(groups - 1, 1))
    bartlett = (total * np.log(pooled) - (df * np.log(variances)).sum(axis=-1)) / correction
    distortion = np.abs(np.log(variance / (pooled * shares.sum(axis=-1)))) / 2
    needed = (distortion > np.log(_MOST_DISTORTION)) & (bartlett > special.chdtri(max(groups - 1, 1), _BARTLETT_LEVEL))
    return Welch(variance, 1 / ((parts / variance[..., None]) ** 2 / df).sum(axis=-1), needed)


def two_group_welch(sd1: Floats, n1: Floats, sd2: Floats, n2: Floats) -> Welch:
    """For a difference of two means, in units of the second group's variance."""
    ratio, n1, n2 = np.broadcast_arrays((sd1 / sd2) ** 2, n1, n2)
    n = np.stack([n1, n2], axis=-1)
    return welch(1 / n, np.stack([ratio, np.ones_like(ratio)], axis=-1), n - 1)


@dataclass(frozen=True, eq=False)
class UnequalVariances(Likelihood):
    """The likelihood of delta."""

    difference: Floats
    sd1: Floats
    n1: Floats
    sd2: Floats
    n2: Floats

    def welch(self) -> StudentEstimate:
        """The difference with Welch's error."""
        variance, df, _ = two_group_welch(self.sd1, self.n1, self.sd2, self.n2)
        return StudentEstimate(self.difference, self.sd2 * np.sqrt(variance), df)

    def _given(self, logit: Floats) -> tuple[TStatistic, Floats]:
        """The t test at this value of logit(rho), and that value's log weight under an effect of zero."""
        df1, df2, ratio = self.n1 - 1, self.n2 - 1, np.exp(np.clip(logit, -300, 300))
        # Everything is in units of the second group's variance; the first's is 1 / ratio of that.
        spread = 1 / (ratio * self.n1) + 1 / self.n2
        squares = ratio * df1 * (self.sd1 / self.sd2) ** 2 + df2
        t = self.difference / self.sd2 / np.sqrt(spread * squares / (df1 + df2))
        variances = binomial_kernel(df1 / 2, df2 / 2, logit + np.log(df1 / df2) + 2 * np.log(self.sd1 / self.sd2))
        means = -0.5 * np.log(spread * squares) - (df1 + df2 + 1) / 2 * np.log1p(t * t / (df1 + df2))
        test = TStatistic(t, df1 + df2, (df1 / ratio + df2) / (df1 + df2) / spread)
        return test, variances + means + UNIT_INTERVAL.log_jacobian(logit)

    def _mixture(self, size: int, factor: Callable[[TStatistic, Ints], Floats]) -> tuple[Floats, Floats]:
        """Averages a log factor over rho. The factor takes flat tests, and the row of each."""

        def log_integrand(logit: Floats, rows: Ints) -> Floats:
            each = np.broadcast_to(rows, logit.shape).ravel()
            test, log_weight = self.take(each)._given(logit.ravel())
            return (log_weight + factor(test, each)).reshape(logit.shape)

        # Besides the ratio seen, either group's variance may swell to absorb a difference that H0 denies.
        first, gap = (self.sd1 / self.sd2) ** 2, (self.difference / self.sd2) ** 2
        centres = np.array([stretch(np.log(x), size) for x in (1 / first, 1 / (first + gap), (1 + gap) / first)])
        width = stretch(np.sqrt(2 / self.n1 + 2 / self.n2), size)
        values, errors = np.zeros(size), np.full(size, np.inf)
        # Large groups and a modest difference leave one nearly normal peak, on which two rules agree.
        simple = np.flatnonzero((width < 0.5) & (gap < 1) & (gap < first))
        for part in blocks(len(simple), 2048):
            rows = simple[part]
            values[rows], errors[rows] = hermite_pair(
                partial(log_integrand, rows=rows), centres[0, rows], width[rows], _NODES
            )
        hard = np.flatnonzero(~(errors < 1e-9))
        for part in blocks(len(hard), 64):
            rows = hard[part]
            peaks = [Peak(centre, width[rows]) for centre in centres[:, rows]]
            integral = integrate(lambda u, own, rows=rows: log_integrand(u, rows[own]), len(rows), EVERYWHERE, peaks)  # type: ignore[misc]
            values[rows], errors[rows] = integral.log_value, integral.log_error
        return values, errors

    def log_likelihood(self, u: Floats) -> Floats:
        u, *fields = np.broadcast_arrays(u, *self.arrays().values())
        points, flat = u.ravel(), UnequalVariances(*(field.ravel() for field in fields))
        return flat._mixture(u.size, lambda test, rows: test.log_likelihood(points[rows]))[0].reshape(u.shape)

    def marginal(self, composite: Composite) -> tuple[Floats, Floats]:
        """With the integrals the other way round, each t test can take its own fast route."""
        inner = np.zeros(max(self.size, composite.size))

        def log_marginal(test: TStatistic, rows: Ints) -> Floats:
            value, error, _ = engine.log_marginal(test, composite.take(rows))
            np.maximum.at(inner, rows, error / np.maximum(1, np.abs(value)))
            return value

        values, errors = self._mixture(len(inner), log_marginal)
        return values, errors + inner

    def peaks(self) -> list[Peak]:
        return self._given(2 * np.log(self.sd2 / self.sd1))[0].peaks()

    def p_value(self, null: Floats, side: int) -> Floats | None:
        return None if null.any() else self.welch().p_value(null, side)


@dataclass(frozen=True, eq=False)
class EitherVariance(Likelihood):
    """A table of t tests, of which some rows pool their variances and the others do not."""

    pooled: TStatistic
    separate: UnequalVariances
    is_separate: Mask

    def take(self, rows: Selection) -> "EitherVariance":
        return EitherVariance(self.pooled.take(rows), self.separate.take(rows), self.is_separate[rows])

    def _parts(self) -> Iterator[tuple[Ints, Likelihood]]:
        for chosen, whole in ((~self.is_separate, self.pooled), (self.is_separate, self.separate)):
            if len(rows := np.flatnonzero(chosen)):
                yield rows, whole.take(rows)

    def log_likelihood(self, u: Floats) -> Floats:
        if self.size == 1:
            return next(self._parts())[1].log_likelihood(u)
        u = u + np.zeros(self.size)
        logs = np.empty(u.shape)
        for rows, part in self._parts():
            logs[..., rows] = part.log_likelihood(u[..., rows])
        return logs

    def marginal(self, composite: Composite) -> tuple[Floats, Floats]:
        values, errors = np.empty((2, max(self.size, composite.size)))
        for rows, part in self._parts():
            own = rows if self.size > 1 else slice(None)
            values[own], errors[own], _ = engine.log_marginal(part, composite.take(own))
        return values, errors

    def convolved(self, mean: Floats, sd: Floats) -> Floats | None:
        return None if self.is_separate.any() else self.pooled.convolved(mean, sd)

    def peaks(self) -> list[Peak]:
        both = zip(self.separate.peaks()[0], self.pooled.peaks()[0], strict=True)
        return [Peak(*(np.where(self.is_separate, *pair) for pair in both))]

    def p_value(self, null: Floats, side: int) -> Floats | None:
        separate, pooled = self.separate.p_value(null, side), self.pooled.p_value(null, side)
        return None if separate is None or pooled is None else np.where(self.is_separate, separate, pooled)
