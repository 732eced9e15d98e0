"""Several studies whose effects scatter normally around a mean (Gronau et al. 2021).

With their standard deviation, tau, integrated out, the mean has a likelihood of its own, which the engine treats as any
other. It is tabulated over the mean and tau, both on the line of the studies' axis.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import special

from bayesdsl.inference import engine
from bayesdsl.inference.axes import HALF_LINE, Axis
from bayesdsl.inference.families.pooled import Pooled
from bayesdsl.inference.hypothesis import EVERYWHERE, Composite, Hypothesis, Point
from bayesdsl.inference.likelihood import Likelihood
from bayesdsl.inference.priors import Prior
from bayesdsl.messages import tr
from bayesdsl.numerics.arrays import Floats, Ints, floats, stretch
from bayesdsl.numerics.quadrature import Integral, Peak, integrate
from bayesdsl.numerics.special import LOG_2, LOG_SQRT_2PI, gauss_hermite, log_sum_exp, normalised
from bayesdsl.numerics.tabulation import FINE, Interpolant, SinhGrid
from bayesdsl.numerics.trapezoid import log_unimodal_integral
from bayesdsl.progress import report_progress

# These steps keep log Bayes factors within 1e-4 of the dense references in the tests.
_MEAN_STEP, _TAU_STEP, _STUDY_STEP = 0.16, 0.18, 0.08
_REACH = 30  # of the mean's grid, in units of the farthest study or hypothesis
_SUMMARY_NODES = 16


def _convolved(study: Likelihood, mean: Floats, tau: Floats) -> Floats:
    """One study's log likelihood averaged over normal(mean, tau), where that has no closed form."""
    centre, width = (float(part[0]) for part in study.peaks()[0])
    grid = SinhGrid.covering(centre, width, _STUDY_STEP, mean.min() - 8 * tau.max(), mean.max() + 8 * tau.max())
    tabulated = Interpolant.of(grid, study.log_likelihood(grid.points()[:, None])[:, 0])

    def log_integrand(z: Floats, rows: Ints) -> Floats:
        return tabulated(mean[rows] + tau[rows] * z) - z * z / 2 - LOG_SQRT_2PI

    both = np.hypot(tau, width)
    peak = Peak((centre - mean) / both * (tau / both), width / both)
    if study.heavy_tailed:  # the product may then have two peaks
        return integrate(log_integrand, len(mean), EVERYWHERE, [peak, Peak(floats(0), floats(1))]).log_value
    return log_unimodal_integral(log_integrand, *peak)


class Scatter(NamedTuple):
    """The studies' joint log likelihood on a grid of the mean and tau, and tau's prior."""

    axis: Axis
    means: SinhGrid
    taus: SinhGrid
    logs: Floats  # (mean, tau)
    tau_prior: Prior
    peak: Peak


def _normal_approximation(studies: Likelihood, tau_prior: Prior) -> tuple[Peak, Peak]:
    """The mean's posterior at the likeliest tau, and at the smallest that is plausible."""
    centres, widths = (stretch(part, studies.size) for part in studies.peaks()[0])
    least, most = tau_prior.support()
    taus = np.clip(np.geomspace(widths.min() / 10, widths.max() + 3 * np.ptp(centres), 80), least, most)
    precisions = 1 / (widths**2 + taus[:, None] ** 2)
    total = precisions.sum(axis=1)
    means = precisions @ centres / total
    fit = (np.log(precisions) - precisions * (centres - means[:, None]) ** 2).sum(axis=1) / 2 - np.log(total) / 2
    logs = fit + engine.log_prior_on(HALF_LINE, tau_prior, np.log(taus))
    best, first = [logs.argmax()], [np.argmax(logs >= logs.max() - 12)]
    return Peak(means[best], total[best] ** -0.5), Peak(means[first], total[first] ** -0.5)


def landmarks(hypothesis: Hypothesis, axis: Axis) -> list[Floats]:
    """The places on the axis's line that the hypothesis names."""
    if isinstance(hypothesis, Point):
        places = [hypothesis.value]
    else:
        places = [hypothesis.prior.quantile(floats(0.5)), *(end for part in hypothesis.intervals() for end in part)]
    return [axis.to_line(place[(place > axis.lower) & (place < axis.upper)]) for place in places]


def tabulate(studies: Likelihood, tau_prior: Prior, places: Floats) -> Scatter:
    """The table, which reaches well past the studies and these places on the line."""
    peak, sharpest = _normal_approximation(studies, tau_prior)
    centre, width = float(sharpest.centre[0]), float(sharpest.width[0])
    centres, widths = studies.peaks()[0]
    reach = _REACH * max(float(peak.width[0]), np.abs(np.append(centres, places) - centre).max())
    finer = min(1, (200 / studies.size) ** 0.25)  # each study adds to the error of interpolation
    means = SinhGrid.covering(centre, width, finer * _MEAN_STEP, centre - reach, centre + reach)
    taus = SinhGrid.covering(0, float(widths.min()), finer * _TAU_STEP, 0, 10 * reach)
    mean, tau = (grid.ravel() for grid in np.meshgrid(means.points(), taus.points(), indexing="ij"))
    total = np.zeros(len(mean))
    for row in range(studies.size):
        report_progress(tr("Study {number:,} of {size:,}", number=row + 1, size=studies.size))
        study = studies.take(slice(row, row + 1))
        closed = study.convolved(mean[:, None], tau[:, None])
        total += _convolved(study, mean, tau) if closed is None else closed[:, 0]
    logs = total.reshape(len(means.points()), -1)
    # The likelihood is even in tau, so its mirror image lets the stencils at zero stay centred.
    mirrored = np.hstack([logs[:, FINE // 2 : 0 : -1], logs])
    return Scatter(studies.axis, means, taus._replace(first=-FINE // 2), mirrored, tau_prior, peak)


@dataclass(frozen=True, eq=False)
class RandomEffects(Likelihood):
    """The likelihood of the mean effect, with tau integrated out."""

    scatter: Scatter
    stencil: int = FINE

    def __post_init__(self) -> None:
        object.__setattr__(self, "axis", self.scatter.axis)

    def _over_tau(self, logs: Floats) -> Integral:
        """Along log tau, for rows of log likelihoods on tau's grid."""
        taus, prior = self.scatter.taus, self.scatter.tau_prior
        likelihood, positive = Interpolant.of(taus, logs, self.stencil), taus.points()[1 - taus.first :]
        heights = logs[:, 1 - taus.first :] + engine.log_prior_on(HALF_LINE, prior, np.log(positive))
        peaks = [
            Peak(np.log(positive[heights.argmax(axis=1)]), floats(_TAU_STEP)),
            prior.peak() if prior.axis is HALF_LINE else HALF_LINE.place(prior.peak()),
        ]

        def log_joint(u: Floats, rows: Ints) -> Floats:
            return likelihood(HALF_LINE.from_line(u), rows) + engine.log_prior_on(HALF_LINE, prior, u)

        least, most = prior.support()
        return integrate(log_joint, len(logs), [(HALF_LINE.to_line(least), np.log(most))], peaks)

    @cached_property
    def _tabulated(self) -> Interpolant:
        return Interpolant.of(self.scatter.means, self._over_tau(self.scatter.logs).log_value, self.stencil)

    def log_likelihood(self, u: Floats) -> Floats:
        return self._tabulated(u)

    def peaks(self) -> list[Peak]:
        return [self.scatter.peak]

    def tau_quantiles(self, hypothesis: Hypothesis, probabilities: Floats) -> Floats:
        """Of tau's posterior under one hypothesis about the mean."""
        if isinstance(hypothesis, Point):
            means, weights = self.axis.to_line(hypothesis.value), floats(1)
        else:
            scores, weights = gauss_hermite(_SUMMARY_NODES)
            line = engine.joint_integral(self, hypothesis).quantiles(special.ndtr(scores))[:, 0]
            means = self.axis.to_line(engine.integration_axis(self, hypothesis.prior).from_line(line))
            weights = normalised(np.log(weights) - scores**2 / 2)
        by_tau = Interpolant.of(self.scatter.means, self.scatter.logs.T)
        logs = by_tau(means[:, None] + 0 * self.scatter.logs[0], np.arange(self.scatter.logs.shape[1]))
        mixture = log_sum_exp(logs + (np.log(weights) - self._over_tau(logs).log_value)[:, None], axis=0)
        return np.exp(self._over_tau(mixture[None]).quantiles(probabilities)[:, 0])


@dataclass(frozen=True, eq=False)
class Averaged(Likelihood):
    """The likelihood of the mean effect, when a common and a random effect are equally likely beforehand."""

    common: Pooled
    random: RandomEffects

    def __post_init__(self) -> None:
        object.__setattr__(self, "axis", self.common.axis)

    def log_likelihood(self, u: Floats) -> Floats:
        return np.logaddexp(self.common.log_likelihood(u), self.random.log_likelihood(u)) - LOG_2

    def marginal(self, composite: Composite) -> tuple[Floats, Floats]:
        common, random = (engine.log_marginal(part, composite) for part in (self.common, self.random))
        return np.logaddexp(common.log_value, random.log_value) - LOG_2, np.maximum(common.log_error, random.log_error)

    def peaks(self) -> list[Peak]:
        return [*self.random.peaks(), *self.common.peaks()]


def median_distance(hypothesis: Hypothesis, value: float, axis: Axis) -> float:
    """How far from `value` the hypothesis puts the parameter, as a median."""
    if isinstance(hypothesis, Point):
        return abs(float(hypothesis.value[0]) - value)
    nothing, shares = engine.NoData(axis), np.linspace(0, 1, 2001)[1:-1]
    line = engine.joint_integral(nothing, hypothesis).quantiles(shares)[:, 0]
    x = engine.integration_axis(nothing, hypothesis.prior).from_line(line)
    distances = np.sort(np.abs(x - value))
    inside = np.interp(value + distances, x, shares, 0, 1) - np.interp(value - distances, x, shares, 0, 1)
    return float(np.interp(0.5, inside, distances))
