"""The t test of two groups, which pools their variances unless that would misstate its error."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bayesdsl.inference.families.estimate import StudentEstimate
from bayesdsl.inference.families.t_test import TStatistic
from bayesdsl.inference.families.unequal_variances import EitherVariance, UnequalVariances, two_group_welch
from bayesdsl.inference.likelihood import Likelihood
from bayesdsl.inference.samples import Stats
from bayesdsl.numerics.arrays import Batch, Floats, Mask, stretch


@dataclass(frozen=True, eq=False)
class TwoSamples(Batch):
    """Summaries of two groups. `variance` is equal, unequal or auto."""

    difference: Floats
    sd1: Floats
    n1: Floats
    sd2: Floats
    n2: Floats
    variance: str = "auto"

    @cached_property
    def both_vary(self) -> Mask:
        """Whether each group has a variance of its own to estimate."""
        return (self.n1 > 1) & (self.n2 > 1) & (self.sd1 > 1e-12 * self.sd2) & (self.sd2 > 1e-12 * self.sd1)

    @cached_property
    def _separate(self) -> UnequalVariances:
        """With harmless stand-ins in the rows that cannot use it."""
        largest = np.maximum(self.sd1, self.sd2)
        sd1, sd2 = (np.where(self.both_vary, sd, largest) for sd in (self.sd1, self.sd2))
        return UnequalVariances(self.difference, sd1, np.maximum(self.n1, 2), sd2, np.maximum(self.n2, 2))

    @cached_property
    def is_unequal(self) -> Mask:
        """Which rows give each group its own variance."""
        if self.variance != "auto" or np.array_equal(self.n1, self.n2):
            return np.full(self.size, self.variance == "unequal")
        own = self._separate
        return np.broadcast_to(two_group_welch(own.sd1, own.n1, own.sd2, own.n2).needed & self.both_vary, self.size)

    def pooled(self) -> StudentEstimate:
        """The difference, with its pooled standard error."""
        df = self.n1 + self.n2 - 2
        sd = np.hypot(np.sqrt((self.n1 - 1) / df) * self.sd1, np.sqrt((self.n2 - 1) / df) * self.sd2)
        return StudentEstimate(self.difference, sd * np.sqrt(1 / self.n1 + 1 / self.n2), df)

    def t_statistic(self) -> TStatistic:
        """Student's."""
        pooled = self.pooled()
        return TStatistic(pooled.estimate / pooled.se, pooled.df, self.n1 * self.n2 / (self.n1 + self.n2))

    def standardised(self) -> Likelihood:
        """The likelihood of delta."""
        if not self.is_unequal.any():
            return self.t_statistic()
        if self.is_unequal.all():
            return self._separate
        return EitherVariance(self.t_statistic(), self._separate, self.is_unequal)

    def raw(self) -> StudentEstimate:
        """The likelihood of the difference itself."""
        pooled, welch = self.pooled(), self._separate.welch()
        se, df = np.where(self.is_unequal, welch.se, pooled.se), np.where(self.is_unequal, welch.df, pooled.df)
        return StudentEstimate(stretch(self.difference, self.size), se, df)


def two_samples(stats: Stats, variance: str = "auto") -> TwoSamples:
    """From the groups' summaries, less any reference value."""
    difference = stats["mean1"] - stats["mean2"] - stats.get("mu", 0)
    return TwoSamples(difference, stats["sd1"], stats["n1"], stats["sd2"], stats["n2"], variance)


def raw_effect(variance: str = "auto", **stats: Floats) -> StudentEstimate:
    """The likelihood of a mean, or of the difference of two."""
    if "mean" in stats:
        return StudentEstimate(stats["mean"], stats["sd"] / np.sqrt(stats["n"]), stats["n"] - 1)
    return two_samples(stats, variance).raw()


def standardised_effect(variance: str = "auto", **stats: Floats) -> Likelihood:
    """The likelihood of delta, from a t statistic or from the summaries of one or two groups."""
    if "sd1" in stats:
        return two_samples(stats, variance).standardised()
    df: Floats
    size: Floats
    if "n1" in stats:
        df, size = stats["n1"] + stats["n2"] - 2, stats["n1"] * stats["n2"] / (stats["n1"] + stats["n2"])
    else:  # two groups of equal size have a quarter of their total
        df, size = stats["n"] - stats.get("groups", 1), stats["n"] / stats.get("groups", 1) ** 2
    if "t" in stats:
        return TStatistic(stats["t"], df, size)
    d = stats["d"] if "d" in stats else (stats["mean"] - stats.get("mu", 0)) / stats["sd"]
    return TStatistic(d * np.sqrt(size), df, size)
