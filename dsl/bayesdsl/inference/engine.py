"""Marginal likelihoods for any one-parameter family, prior and region. A Bayes factor is a ratio of two of them.

Closed forms and fast rules answer the rows they can vouch for, and quadrature answers the rest.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from bayesdsl.errors import BayesError
from bayesdsl.inference import smooth
from bayesdsl.inference.axes import REAL_LINE, Axis
from bayesdsl.inference.domains import require
from bayesdsl.inference.hypothesis import Composite, Hypothesis, Point
from bayesdsl.inference.likelihood import Likelihood
from bayesdsl.inference.priors import Discrete, Prior, Uniform
from bayesdsl.messages import N_, tr
from bayesdsl.numerics.arrays import EPSILON, Floats, Ints, Selection, blocks, clamp, floats, stretch
from bayesdsl.numerics.quadrature import Integral, Peak, integrate
from bayesdsl.numerics.special import LOG_2, log_or_minus_infinity
from bayesdsl.numerics.sums import Sum
from bayesdsl.progress import report_progress, within

ROWS_A_BLOCK = 128  # of quadrature, which holds some 100 points a row at a time
_FAST_ROWS_A_BLOCK = 32_768
_FINEST_PEAK = 1e-12  # of its distance from zero; too few floats fall inside a finer one
_END_OF_LINE = 1e200
TOLERANCE = 1e-6  # of the larger of 1 and the log Bayes factor; past it a result is refused
TABLE_TOLERANCE = 5e-3  # the same, where the likelihood itself is tabulated
IMPOSSIBLE = -1e150
SAMPLING_METHODS = (N_("bridge"), N_("nested"), N_("importance"))


def _roughest(methods: Iterable[str]) -> str:
    return max(methods, key=lambda method: {"exact": 0, N_("quadrature"): 1}.get(method, 2))


class Estimate(NamedTuple):
    """A log marginal likelihood or log Bayes factor for each row, with its numerical error."""

    log_value: Floats
    log_error: Floats
    method: str

    def over(self, other: "Estimate") -> "Estimate":
        rounding = 2 * EPSILON * (np.abs(self.log_value) + np.abs(other.log_value))
        method = _roughest([self.method, other.method])
        return Estimate(self.log_value - other.log_value, self.log_error + other.log_error + rounding, method)

    @staticmethod
    def stacked(factors: Sequence["Estimate"], method: str = "exact") -> "Estimate":
        """Single Bayes factors against one reference, followed by that reference's own."""
        values, errors = np.array([*((f.log_value[0], f.log_error[0]) for f in factors), (0, 0)], dtype=float).T
        return Estimate(values, errors, _roughest([*(factor.method for factor in factors), method]))

    def checked(self, tolerance: float = TOLERANCE) -> "Estimate":
        """Itself, unless its error is too large. Sampling methods have already met their own, looser standards."""
        allowed = np.inf if self.method in SAMPLING_METHODS else tolerance * np.maximum(1, np.abs(self.log_value))
        require(
            np.isfinite(self.log_value) & (self.log_error <= allowed),
            N_("This Bayes factor cannot be computed accurately, so none is given."),
            hint=tr("The data, prior or region are too extreme for double precision. Check their units and widths."),
        )
        return self


def exactly(log_value: Floats) -> Estimate:
    return Estimate(log_value, floats(0), "exact")


class NoData(Likelihood):
    """A flat likelihood: integrating against it gives a prior's own mass and quantiles."""

    def __init__(self, axis: Axis) -> None:
        object.__setattr__(self, "axis", axis)

    def log_likelihood(self, u: Floats) -> Floats:
        return floats(0)

    def peaks(self) -> list[Peak]:
        return []


def integration_axis(likelihood: Likelihood, prior: Prior) -> Axis:
    return prior.axis if likelihood.axis is REAL_LINE else likelihood.axis


def log_prior_on(axis: Axis, prior: Prior, u: Floats) -> Floats:
    if prior.axis is axis and not isinstance(prior, Uniform):
        return prior.log_density(u)
    # Rounding must not carry an end point of the support outside it.
    return prior.log_density(clamp(axis.from_line(u), *prior.support())) + axis.log_jacobian(u)


def log_likelihood_on(axis: Axis, likelihood: Likelihood, u: Floats) -> Floats:
    return likelihood.log_likelihood(u if likelihood.axis is axis else axis.from_line(u))


def _on_line(axis: Axis, x: Floats) -> Floats:
    return clamp(axis.to_line(x), -_END_OF_LINE, _END_OF_LINE)


def joint_sum(likelihood: Likelihood, composite: Composite) -> Sum:
    """The same as `joint_integral`, for a discrete prior."""
    prior = composite.prior
    assert isinstance(prior, Discrete)
    u = _on_line(likelihood.axis, x := prior.values.T)
    logs = log_or_minus_infinity(prior.weights.T * composite.contains(x)) + likelihood.log_likelihood(u)
    return Sum(u[:, 0], np.broadcast_to(logs, (len(u), max(likelihood.size, composite.size))))


def joint_integral(likelihood: Likelihood, composite: Composite) -> Integral | Sum:
    """Likelihood times prior over the region, along `integration_axis`, with the prior not yet renormalised."""
    if isinstance(prior := composite.prior, Discrete):
        return joint_sum(likelihood, composite)
    axis = integration_axis(likelihood, prior)

    def log_joint(u: Floats, rows: Ints) -> Floats:
        return log_likelihood_on(axis, likelihood.take(rows), u) + log_prior_on(axis, prior.take(rows), u)

    peaks = [peak if likelihood.axis is axis else axis.place(peak) for peak in likelihood.peaks()]
    peaks.append(prior.peak() if prior.axis is axis else axis.place(prior.peak()))
    intervals = [(axis.to_line(low), axis.to_line(high)) for low, high in composite.intervals()]
    return integrate(log_joint, max(likelihood.size, composite.size), intervals, peaks)


def _completed(
    known: Estimate, size: int, general: Callable[[Selection], tuple[Floats, Floats]], step: int = ROWS_A_BLOCK
) -> Estimate:
    """Fill the rows that a fast route left as NaN."""
    values = stretch(known.log_value, size)
    missing = np.isnan(values).nonzero()[0]
    if not len(missing):
        return Estimate(values, known.log_error, known.method)
    values, errors = values.copy(), stretch(known.log_error, size).copy()
    for part in blocks(len(missing), step):
        if len(missing) > 4 * step:
            report_progress(tr("Integrating row {number:,} of {count:,}", number=part.start + 1, count=len(missing)))
        values[missing[part]], errors[missing[part]] = general(missing[part])
    return Estimate(values, errors, "quadrature")


_UNKNOWN = exactly(floats(np.nan))


@np.errstate(divide="ignore", invalid="ignore")  # NaN marks a mass that is left to quadrature
def _closed_log_mass(composite: Composite) -> Floats:
    if composite.is_unrestricted():
        return floats(0)
    if isinstance(composite.prior, Discrete):
        return joint_sum(NoData(REAL_LINE), composite).log_value
    prior, total = composite.prior, floats(-np.inf)
    least, most = prior.support()
    for low, high in composite.intervals():
        if (low == least).all():
            mass = prior.log_tail(high, upper=False)
        elif (high == most).all():
            mass = prior.log_tail(low, upper=True)
        else:
            # Subtract within the nearer tail, and only while that costs under three digits.
            below, above = prior.log_tail(high, upper=False), prior.log_tail(low, upper=True)
            inner = np.where(below < above, prior.log_tail(low, upper=False), prior.log_tail(high, upper=True))
            outer = np.minimum(below, above)
            mass = np.where(
                inner - outer < -1e-3 * np.maximum(1, -outer), outer + np.log(-np.expm1(inner - outer)), np.nan
            )
        total = np.logaddexp(total, np.where(low < high, mass, -np.inf))
    return total


def log_mass(composite: Composite, likelihood: Likelihood) -> Estimate:
    """The prior's mass in the region. It is integrated along the likelihood's axis, so that rounded ends cancel."""

    def general(rows: Selection) -> tuple[Floats, Floats]:
        integral = joint_integral(NoData(likelihood.axis), composite.take(rows))
        return integral.log_value, integral.log_error

    return _completed(exactly(_closed_log_mass(composite)), composite.size, general)


def _by_quadrature(
    known: Estimate, likelihood: Likelihood, composite: Composite, adaptive_only: bool = False
) -> Estimate:
    if not np.count_nonzero(np.isnan(known.log_value)):
        return known._replace(log_value=stretch(known.log_value, max(likelihood.size, composite.size)))

    def renormalised(value: Floats, error: Floats, part: Composite) -> tuple[Floats, Floats]:
        mass = log_mass(part, likelihood)
        return value - mass.log_value, error + mass.log_error + EPSILON * np.abs(mass.log_value)

    def fixed(rows: Selection) -> tuple[Floats, Floats]:
        return renormalised(*smooth.log_integral(likelihood.take(rows), part := composite.take(rows)), part)

    def general(rows: Selection) -> tuple[Floats, Floats]:
        joint = joint_integral(likelihood.take(rows), part := composite.take(rows))
        return renormalised(joint.log_value, joint.log_error, part)

    if not adaptive_only and smooth.applies(likelihood, composite.prior):
        known = _completed(known, max(likelihood.size, composite.size), fixed, _FAST_ROWS_A_BLOCK)
    return _completed(known, max(likelihood.size, composite.size), general)


def _by_conjugacy(likelihood: Likelihood, composite: Composite, posterior: Prior) -> Estimate:
    """Bayes' rule solved for its denominator, at the posterior's peak, where nothing cancels."""
    u = posterior.peak().centre
    whole = likelihood.log_likelihood(u) + composite.prior.log_density(u) - posterior.log_density(u)
    if composite.is_unrestricted():
        return exactly(whole)
    inside = _closed_log_mass(composite.with_prior(posterior))
    return Estimate(whole + inside, EPSILON * np.abs(inside), "exact").over(log_mass(composite, likelihood))


def _by_halves(likelihood: Likelihood, prior: Prior, side: int) -> Estimate:
    """One half of a symmetric prior. Only the larger half is got by subtraction, so no digit is lost."""
    rising = likelihood.peaks()[0].centre > 0
    favoured, fast = rising == (side > 0), likelihood.opposed_shortcut(prior)
    if (known := likelihood.shortcut(prior) if favoured.any() else (floats(0), floats(0))) is None:
        return _UNKNOWN
    (whole, whole_error), (half, half_error) = known, fast or _UNKNOWN[:2]
    # Relative to the null, the opposed half is at most 1: beside a huge whole it need not be known.
    moot = favoured & (whole > 40)
    smaller = Estimate(np.where(moot, -np.inf, half), np.where(moot, 0, half_error), "quadrature")
    if np.count_nonzero(np.isnan(smaller.log_value)):
        opposed = Composite(prior, ((np.where(rising, -np.inf, 0), np.where(rising, 0, np.inf)),))
        smaller = _by_quadrature(smaller, likelihood, opposed)
    larger = whole + LOG_2 + np.log1p(-np.exp(np.minimum(smaller.log_value - whole, 0)) / 2)
    errors = smaller.log_error + np.where(favoured, 2 * whole_error, 0)
    return Estimate(np.where(favoured, larger, smaller.log_value), errors, "quadrature")


def _fast_route(likelihood: Likelihood, composite: Composite) -> Estimate:
    if (own := likelihood.marginal(composite)) is not None:
        return Estimate(*own, "quadrature")
    if (posterior := likelihood.conjugate(composite.prior)) is not None:
        return _by_conjugacy(likelihood, composite, posterior)
    if composite.is_unrestricted():
        whole = likelihood.shortcut(composite.prior)
        return _UNKNOWN if whole is None else Estimate(*whole, likelihood.shortcut_method)
    if (
        len(composite.region) == 1
        and composite.prior.axis is likelihood.axis
        and composite.prior.is_symmetric_about_zero()
    ):
        (low, high), end = composite.region[0], likelihood.axis.upper
        side = 1 if not low.any() and (high >= end).all() else -1 if not high.any() and (low <= -end).all() else 0
        if side:
            return _by_halves(likelihood, composite.prior, side)
    return _UNKNOWN


def log_marginal(likelihood: Likelihood, hypothesis: Hypothesis, *, general: bool = False) -> Estimate:
    """How well the hypothesis predicted the data, up to the likelihood's constant. `general` skips the fast routes."""
    size = max(likelihood.size, hypothesis.size)
    if size > _FAST_ROWS_A_BLOCK:
        values, errors, method = np.empty(size), np.empty(size), "exact"
        for rows in blocks(size, _FAST_ROWS_A_BLOCK):
            with within(
                tr("Rows {first:,} to {last:,} of {count:,}", first=rows.start + 1, last=rows.stop, count=size)
            ):
                part = log_marginal(likelihood.take(rows), hypothesis.take(rows), general=general)
            values[rows], errors[rows], used = part
            method = _roughest([method, used])
        return Estimate(values, errors, method)
    if isinstance(hypothesis, Point):
        return exactly(stretch(likelihood.log_likelihood(_on_line(likelihood.axis, hypothesis.value)), size))
    if isinstance(hypothesis.prior, Discrete):
        return exactly(_by_quadrature(_UNKNOWN, likelihood, hypothesis, adaptive_only=True).log_value)
    found = _by_quadrature(
        _UNKNOWN if general else _fast_route(likelihood, hypothesis), likelihood, hypothesis, general
    )
    for centre, width in (hypothesis.prior.peak(), *likelihood.peaks()):
        if np.count_nonzero(blurred := width < _FINEST_PEAK * np.abs(centre)):
            found = found._replace(log_error=np.where(blurred, np.inf, found.log_error))
    return found


def _by_exclusion(likelihood: Likelihood, outer: Hypothesis, inner: Hypothesis, inside: Estimate) -> Estimate | None:
    """The outside of an interval, as the whole less the inside, for rows in which that costs under one digit."""
    if not (isinstance(outer, Composite) and isinstance(inner, Composite) and outer.is_outside_of(inner)):
        return None
    if (whole := likelihood.shortcut(inner.prior)) is None:
        return None
    share = -np.expm1(inside.log_value + log_mass(inner, likelihood).log_value - whole[0])
    joint = whole[0] + np.log(np.where(share > 0.1, share, np.nan))
    known = Estimate(joint, (inside.log_error + whole[1]) / np.maximum(share, 0.1), "quadrature")
    return _by_quadrature(known.over(log_mass(outer, likelihood)), likelihood, outer)


def log_marginals(likelihood: Likelihood, hypotheses: list[Hypothesis], method: str | None) -> list[Estimate]:
    *others, null = hypotheses
    last = log_marginal(likelihood, null, general=method == "quadrature")
    if method is None and len(others) == 1 and (first := _by_exclusion(likelihood, others[0], null, last)) is not None:
        return [first, last]
    estimates = [*(log_marginal(likelihood, claim, general=method == "quadrature") for claim in others), last]
    if method == "exact" and any(estimate.method != "exact" for estimate in estimates):
        raise BayesError(
            tr("There is no closed form for these data and hypotheses."),
            tr("Leave out method=: quadrature is accurate to about eight digits."),
            argument="method",
        )
    return estimates
