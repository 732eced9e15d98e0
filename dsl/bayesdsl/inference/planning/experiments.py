"""How each test's statistic behaves before any data exist.

A statistic is handled as a score: a rising function of it that is roughly standard normal under no effect.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import special

from bayesdsl.inference.families.correlation import Correlation
from bayesdsl.inference.families.counting import Binomial
from bayesdsl.inference.families.estimate import NormalEstimate
from bayesdsl.inference.families.t_test import TStatistic
from bayesdsl.inference.families.two_proportions import BASELINE, TwoProportions
from bayesdsl.inference.likelihood import Likelihood
from bayesdsl.inference.priors import Normal
from bayesdsl.numerics.arrays import Floats, Ints, blocks, floats, typed
from bayesdsl.numerics.quadrature import Peak, integrate
from bayesdsl.numerics.special import log_cosh


@dataclass(frozen=True)
class Experiment:
    groups: int = 1
    fewest = 1  # observations a group
    is_discrete = False  # so that power rises with n in a sawtooth
    sums = 1  # running totals that a simulation keeps

    def likelihood(self, score: Floats, n: Floats) -> Likelihood:
        raise NotImplementedError

    def limit(self, n: Floats) -> Floats:
        """The largest score worth considering, of either sign."""
        return np.full(len(n), 1e6)

    def chance_below(self, score: Floats, n: Floats, truth: Floats) -> Floats:
        raise NotImplementedError

    def observe(self, truth: Floats, random: np.random.Generator) -> Floats:
        """One more observation a group for each simulated study, as amounts to add to its totals."""
        raise NotImplementedError

    def advance(self, truth: Floats, random: np.random.Generator, count: int) -> Floats:
        """That many more."""
        return sum((self.observe(truth, random) for _ in range(count - 1)), self.observe(truth, random))

    def score(self, totals: Floats, n: int) -> Floats:
        raise NotImplementedError


class ZExperiment(Experiment):
    def likelihood(self, score: Floats, n: Floats) -> Likelihood:
        return NormalEstimate(score * np.sqrt(self.groups / n), np.sqrt(self.groups / n))

    def limit(self, n: Floats) -> Floats:
        return typed(40 + 10 * np.sqrt(n))

    def chance_below(self, score: Floats, n: Floats, truth: Floats) -> Floats:
        return floats(special.ndtr(score - truth * np.sqrt(n / self.groups)))

    def observe(self, truth: Floats, random: np.random.Generator) -> Floats:
        return typed((truth / np.sqrt(self.groups) + random.standard_normal(len(truth)))[None])

    def score(self, totals: Floats, n: int) -> Floats:
        return floats(totals[0] / np.sqrt(n))


class TExperiment(Experiment):
    fewest = 2
    sums = 4

    def likelihood(self, score: Floats, n: Floats) -> Likelihood:
        return TStatistic(score, self.groups * (n - 1), n / self.groups)

    def chance_below(self, score: Floats, n: Floats, truth: Floats) -> Floats:
        df = self.groups * (n - 1)
        # scipy is slow, or gives NaN, far out in a tail. There the range of the sample's sd settles the matter.
        extremes = [score * np.sqrt(special.chdtri(df, chance) / df) for chance in (1e-12, 1 - 1e-12)]
        score, df, ncp = np.broadcast_arrays(score, df, truth * np.sqrt(n / self.groups))
        chances: Floats = (np.minimum(*extremes) - ncp > 7).astype(float)
        unsettled = (chances == 0) & (np.maximum(*extremes) - ncp > -7)
        score, df, ncp = score[unsettled], df[unsettled], ncp[unsettled]
        exact = special.nctdtr(df, ncp, score)
        chances[unsettled] = np.where(np.isnan(exact), score > ncp, exact)
        return chances

    def observe(self, truth: Floats, random: np.random.Generator) -> Floats:
        noise = random.standard_normal((2, len(truth))) * np.array([[1], [self.groups - 1]])
        return np.vstack([noise, (noise**2).sum(axis=0), truth])

    def score(self, totals: Floats, n: int) -> Floats:
        first, second, squares, shift = totals
        variance = (squares - (first**2 + second**2) / n) / (self.groups * (n - 1))
        return floats((first - second + shift) / np.sqrt(variance * self.groups * n))


class BinomialExperiment(Experiment):
    """The score is the count, centred and scaled. Between whole counts the likelihood simply interpolates."""

    is_discrete = True

    def _count(self, score: Floats, n: Floats) -> Floats:
        return (n + score * np.sqrt(n)) / 2

    def likelihood(self, score: Floats, n: Floats) -> Likelihood:
        return Binomial(np.clip(self._count(score, n), 0, n), n)

    def limit(self, n: Floats) -> Floats:
        return np.sqrt(n)

    def chance_below(self, score: Floats, n: Floats, truth: Floats) -> Floats:
        most = np.floor(self._count(score, n))
        return np.where(most < 0, 0, np.where(most >= n, 1, special.betaincc(most + 1, n - most, truth)))

    def observe(self, truth: Floats, random: np.random.Generator) -> Floats:
        return (random.random(len(truth)) < truth)[None].astype(float)

    def score(self, totals: Floats, n: int) -> Floats:
        return floats((2 * totals[0] - n) / np.sqrt(n))


class CorrelationExperiment(Experiment):
    """The score is Fisher's z times the root of n."""

    fewest = 3
    sums = 5

    def likelihood(self, score: Floats, n: Floats) -> Likelihood:
        return Correlation(np.tanh(np.clip(score / np.sqrt(n), -15, 15)), n)

    def limit(self, n: Floats) -> Floats:
        return 12 * np.sqrt(n)

    def _tails(self, z: Floats, n: Floats, zeta: Floats) -> Iterator[Floats]:
        """The density of z is its density under no correlation times the likelihood ratio."""
        for part in blocks(len(z), 256):

            def log_density(x: Floats, rows: Ints, part: slice = part) -> Floats:
                size, held = n[part][rows], np.clip(x, -15, 15)
                ratio = Correlation(np.tanh(held), size).log_likelihood(zeta[part][rows] + 0 * x)
                return ratio - (size - 2) * log_cosh(x) - special.betaln(0.5, size / 2 - 1)

            lower = z[part] < zeta[part]
            tail = [(np.where(lower, -np.inf, z[part]), np.where(lower, z[part], np.inf))]
            mass = np.exp(integrate(log_density, len(lower), tail, [Peak(zeta[part], n[part] ** -0.5)]).log_value)
            yield np.where(lower, mass, 1 - mass)

    def chance_below(self, score: Floats, n: Floats, truth: Floats) -> Floats:
        z, n, zeta = np.broadcast_arrays(score / np.sqrt(n), n, np.clip(np.arctanh(truth), -12, 12))
        result, finite = (z > 0).astype(float), np.isfinite(z)
        result[finite] = np.concatenate([np.zeros(0), *self._tails(z[finite], n[finite], zeta[finite])])
        return result

    def observe(self, truth: Floats, random: np.random.Generator) -> Floats:
        x, noise = random.standard_normal((2, len(truth)))
        y = truth * x + np.sqrt(1 - truth**2) * noise
        return np.array([x, y, x * x, y * y, x * y])

    def score(self, totals: Floats, n: int) -> Floats:
        x, y, xx, yy, xy = totals
        r = (xy - x * y / n) / np.sqrt((xx - x * x / n) * (yy - y * y / n))
        return floats(np.arctanh(np.clip(r, -1, 1)) * np.sqrt(n))


@dataclass(frozen=True)
class ABExperiment(Experiment):
    """The score is the difference of the rates' arcsine roots, which is close to normal whatever they are.

    The Bayes factor hardly depends on the total of the successes, which is held at what `mean_rate` would give.
    """

    rate: float = 0.5  # of group 2
    mean_rate: float = 0.5
    baseline: Normal = BASELINE
    sums = 2

    def _first_rate(self, truth: Floats) -> Floats:
        return floats(special.expit(special.logit(self.rate) + truth))

    def likelihood(self, score: Floats, n: Floats) -> Likelihood:
        half = np.minimum(np.abs(score) / np.sqrt(8 * n), np.pi / 4) * np.sign(score)
        middle = np.clip(np.arcsin(np.sqrt(self.mean_rate)), np.abs(half), np.pi / 2 - np.abs(half))
        return TwoProportions(n * np.sin(middle + half) ** 2, n, n * np.sin(middle - half) ** 2, n, self.baseline)

    def limit(self, n: Floats) -> Floats:
        return np.sqrt(2 * n) * np.pi / 2

    def _scores(self, first: Floats, second: Floats | float, n: Floats | int) -> Floats:
        return floats(np.sqrt(2 * n) * (np.arcsin(np.sqrt(first)) - np.arcsin(np.sqrt(second))))

    def chance_below(self, score: Floats, n: Floats, truth: Floats) -> Floats:
        return floats(special.ndtr(score - self._scores(self._first_rate(truth), self.rate, n)))

    def advance(self, truth: Floats, random: np.random.Generator, count: int) -> Floats:
        return floats([random.binomial(count, self._first_rate(truth)), random.binomial(count, self.rate, len(truth))])

    def score(self, totals: Floats, n: int) -> Floats:
        return self._scores(totals[0] / n, totals[1] / n, n)


EXPERIMENTS: dict[str, type[Experiment]] = {
    "t": TExperiment,
    "z": ZExperiment,
    "binomial": BinomialExperiment,
    "correlation": CorrelationExperiment,
    "ab": ABExperiment,
}
