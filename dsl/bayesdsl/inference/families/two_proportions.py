"""The likelihood of a log odds ratio (Kass and Vaidyanathan 1992; Gronau, Raj and Wagenmakers 2021).

The groups' logits are beta + log_or/2 and beta - log_or/2, and the grand logit beta, whose prior is normal, is
integrated out. That integrand is log-concave, so a trapezoid rule between its two feet is enough.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy import special

from bayesdsl.inference import engine
from bayesdsl.inference.engine import Estimate, exactly
from bayesdsl.inference.families import lift
from bayesdsl.inference.families.categorical import log_bf_separate_shares, log_common_shares
from bayesdsl.inference.families.estimate import normal_p_value
from bayesdsl.inference.families.model import JointLikelihood
from bayesdsl.inference.hypothesis import Composite
from bayesdsl.inference.likelihood import Likelihood
from bayesdsl.inference.priors import Beta, Normal, Prior
from bayesdsl.messages import tr
from bayesdsl.numerics.arrays import CACHE_POINTS, Floats, Ints, Selection, blocks, clamp, floats, stretch, typed
from bayesdsl.numerics.quadrature import Peak, integrate
from bayesdsl.numerics.special import LOG_2, LOG_SQRT_2PI, binomial_kernel, gauss_hermite, log_binomial_peak, normalised
from bayesdsl.progress import report_progress

_DROP = 30.0  # in log height, from the mode to each foot
_WIDEST = 8.0  # in standard deviations: the prior alone falls that far within this distance
_NODES = np.unique(np.ceil(20 * 1.25 ** np.arange(24))).astype(int)  # rows are grouped by how many they need
_HERMITE_WIDTHS, _HERMITE_NODES = (
    np.array([0.03, 0.1, 0.2]),
    (8, 12, 20),
)  # the widest bump at which each keeps ten digits
_SERIES_RULES = ((10, 13, 8), (26, 32, 30))  # nodes of a rough rule and a fine one, and the terms of their series
BASELINE = Normal(floats(0), floats(10))  # wide enough not to fight a rate of one in a million
WIDEST_BASELINE = 40.0  # of the grand logit's prior, past which exp() overflows at the feet


def _grand_mode(successes: Floats, failures: Floats, offsets: Floats, variance: float) -> Floats:
    """Newton's method inside a shrinking bracket. The arrays are shaped (group, point)."""
    preferred = np.log((successes + 1e-30) / (failures + 1e-30)) - offsets
    low = np.maximum(np.minimum(preferred.min(axis=0), 0), -variance * failures.sum(axis=0)) - 1
    high = np.minimum(np.maximum(preferred.max(axis=0), 0), variance * successes.sum(axis=0)) + 1
    weights = successes * failures / np.maximum(successes + failures, 1)
    mode: Floats = np.clip((weights * preferred).sum(axis=0) / (1 / variance + weights.sum(axis=0)), low, high)
    live = np.arange(len(mode))
    for _ in range(200):
        here, won, lost = mode[live], successes[:, live], failures[:, live]
        p, q = special.expit(here + offsets[:, live]), special.expit(-here - offsets[:, live])
        slope = (won * q - lost * p).sum(axis=0) - here / variance
        curvature = 1 / variance + ((won + lost) * p * q).sum(axis=0)
        low, high = np.where(slope > 0, here, low), np.where(slope > 0, high, here)
        step = here + slope / curvature
        unsettled = slope**2 > 1e-4 * curvature
        mode[live] = np.where(unsettled & (np.abs(step - here) > (high - low) / 2), (low + high) / 2, step)
        live, low, high = live[unsettled], low[unsettled], high[unsettled]
        if not len(live):
            break
    return mode


def _log_average(successes: Floats, failures: Floats, offsets: Floats, sd: float) -> Floats:
    """Over a grand logit that is normal(0, sd), without that density's constant."""
    mode = _grand_mode(successes, failures, offsets, variance := sd * sd)
    logits, trials = mode + offsets, successes + failures
    # Each group is described by its rarer outcome at the mode, so that the changes below do not cancel.
    sign, share = np.where(logits > 0, -1.0, 1.0), special.expit(-np.abs(logits))
    rare = np.where(logits > 0, failures, successes)

    def change(d: Floats, rows: Selection = slice(None)) -> Floats:
        moves = sign[:, rows] * d[..., None, :]
        groups = rare[:, rows] * moves - trials[:, rows] * np.log1p(share[:, rows] * np.expm1(moves))
        return typed(groups.sum(axis=-2) - d * (mode[rows] + d / 2) / variance)

    def foot(direction: int) -> Floats:
        d: Floats = direction * np.minimum(_WIDEST * width, 5)
        for _ in range(3):
            grown = share * np.exp(sign * d)
            slope = (sign * (rare - trials * grown / (1 - share + grown))).sum(axis=0) - (mode + d) / variance
            d = direction * np.clip(direction * (d - (change(d) + _DROP) / slope), np.minimum(width, 1), _WIDEST * sd)
        return d

    width, total = 1 / np.sqrt(1 / variance + (trials * share * (1 - share)).sum(axis=0)), np.empty(len(mode))
    rules = _HERMITE_WIDTHS.searchsorted(width)
    for rule in np.unique(rules[rules < len(_HERMITE_NODES)]).tolist():
        chosen, (points, weights) = np.flatnonzero(rules == rule), gauss_hermite(_HERMITE_NODES[rule])
        for part in blocks(len(chosen), CACHE_POINTS // len(points)):
            rows = chosen[part]
            total[rows] = width[rows] * (weights @ np.exp(np.minimum(change(points[:, None] * width[rows], rows), 5)))
    if len(wide := np.flatnonzero(rules == len(_HERMITE_NODES))):
        left, right = foot(-1), foot(1)
        # A step this fine resolves both a normal bump of this width and the double-exponential wall of a zero count.
        rungs = np.minimum(_NODES.searchsorted(((right - left) * np.sqrt(9 + 1.3 / width**2))[wide]), len(_NODES) - 1)
        for rung in np.unique(rungs).tolist():
            chosen, nodes = wide[rungs == rung], int(_NODES[rung])
            for part in blocks(len(chosen), max(1, CACHE_POINTS // nodes)):
                rows = chosen[part]
                step = (right - left)[rows] / nodes
                heights = np.exp(np.minimum(change(left[rows] + step * (np.arange(nodes)[:, None] + 0.5), rows), 5))
                total[rows] = np.maximum(heights.sum(axis=0), 1e-3) * step
    return typed(binomial_kernel(successes, failures, logits).sum(axis=0) - mode**2 / (2 * variance) + np.log(total))


@dataclass(frozen=True, eq=False)
class TwoProportions(Likelihood):
    shortcut_method, is_smooth, measure = "quadrature", True, "probability"
    extra_names = lift.NAMES
    k1: Floats
    n1: Floats
    k2: Floats
    n2: Floats
    baseline: Normal  # of the grand logit, and the same for every row

    def log_likelihood(self, u: Floats) -> Floats:
        u, k1, n1, k2, n2 = np.broadcast_arrays(u, self.k1, self.n1, self.k2, self.n2)
        mean, sd = float(self.baseline.mean[0]), float(self.baseline.sd[0])
        pairs = ((k1, k2), (n1 - k1, n2 - k2), (mean + u / 2, mean - u / 2))
        successes, failures, offsets = (np.stack(pair).reshape(2, -1) for pair in pairs)
        return _log_average(successes, failures, offsets, sd).reshape(u.shape)

    def log_constant(self) -> Floats:
        peaks = log_binomial_peak(self.k1, self.n1) + log_binomial_peak(self.k2, self.n2)
        return peaks - np.log(self.baseline.sd) - LOG_SQRT_2PI

    def peaks(self) -> list[Peak]:
        a, b, c, d = self.k1 + 0.5, self.n1 - self.k1 + 0.5, self.k2 + 0.5, self.n2 - self.k2 + 0.5
        return [Peak(np.log(a / b) - np.log(c / d), np.sqrt(1 / a + 1 / b + 1 / c + 1 / d))]

    def _by_series(self, prior: Normal, rough: int, fine: int, terms: int) -> tuple[Floats, Floats]:
        """Over the two groups' logits. Only the priors couple them, by a factor whose power series separates."""
        counts = np.array([stretch(x, max(self.size, prior.size)) for x in (self.k1, self.k2, self.n1, self.n2)])
        successes, failures = counts[:2], counts[2:] - counts[:2]
        own, precision = (
            np.log((successes + 0.5) / (failures + 0.5)),
            1 / (1 / (successes + 0.5) + 1 / (failures + 0.5)),
        )
        tight, loose = prior.sd**-2, self.baseline.sd**-2 / 4
        diagonal, coupling = precision + loose + tight, loose - tight
        pull = precision * own + np.array([[1], [-1]]) * tight * prior.mean + 2 * loose * self.baseline.mean
        centre = (diagonal[::-1] * pull - coupling * pull[::-1]) / (diagonal.prod(axis=0) - coupling**2)
        width, gap, excess = (
            diagonal**-0.5,
            centre[0] - centre[1] - prior.mean,
            centre.sum(axis=0) - 2 * self.baseline.mean,
        )
        slope, chance = np.array([[-1], [1]]) * tight * gap - loose * excess + successes, special.expit(centre)
        order, logs = np.arange(terms)[:, None], []
        factors = np.cumprod(np.vstack([np.ones(len(gap)), -coupling * width.prod(axis=0) / order[1:]]), axis=0)
        for points, weights in map(gauss_hermite, (rough, fine)):
            d = width[:, None] * points[:, None]
            heights = d * (slope[:, None] - (loose + tight) / 2 * d) - counts[2:, None] * np.log1p(
                chance[:, None] * np.expm1(d)
            )
            series = factors * ((points**order * weights) @ np.exp(np.minimum(heights, 50))).prod(axis=0)
            logs.append(np.log(np.maximum(total := series.sum(axis=0), 1e-300)))
        at_centre = (
            binomial_kernel(successes, failures, centre).sum(axis=0)
            + prior.log_density(gap + prior.mean)
            - loose / 2 * excess**2
        )
        return logs[1] + at_centre + np.log(width).sum(axis=0), np.abs(logs[1] - logs[0]) + np.abs(series[-2:]).sum(
            axis=0
        ) / np.maximum(total, 1e-100)

    def shortcut(self, prior: Prior) -> tuple[Floats, Floats] | None:
        """With no small cell the posterior is nearly normal, and two rules agree."""
        if not isinstance(prior, Normal):
            return None
        result, errors = np.full((2, max(self.size, prior.size)), np.nan)
        for rule in _SERIES_RULES:
            left = np.flatnonzero(~(errors < 3e-9))
            for part in blocks(len(left), 512):
                with np.errstate(all="ignore"):  # where the series fails, its error says so
                    result[left[part]], errors[left[part]] = self.take(left[part])._by_series(
                        prior.take(left[part]), *rule
                    )
        return np.where(errors < 3e-9, result, np.nan), errors

    def _rates(self, log_or: Floats) -> tuple[Floats, Floats]:
        """Of one test: the two rates at each log odds ratio, and at the grand logit's quantiles given that."""
        mean, sd, coarse = float(self.baseline.mean[0]), float(self.baseline.sd[0]), log_or[::8]
        successes, failures = (
            np.tile(x, len(coarse)) for x in ([self.k1, self.k2], [self.n1 - self.k1, self.n2 - self.k2])
        )
        mode = _grand_mode(successes, failures, offsets := mean + np.array([[0.5], [-0.5]]) * coarse, sd * sd)
        width = (
            sd**-2
            + ((successes + failures) * special.expit(mode + offsets) * special.expit(-mode - offsets)).sum(axis=0)
        ) ** -0.5
        t = np.linspace(-3.5, 3.5, 201)[:, None]
        grand = mode + 2 * width * np.sinh(t)
        logs = (
            binomial_kernel(successes, failures, grand[:, None] + offsets).sum(axis=1)
            - (grand / sd) ** 2 / 2
            + np.log(np.cosh(t))
        )
        masses, nodes = normalised(logs, axis=0), gauss_hermite(lift.INNER_NODES)[0]
        scores = special.ndtri(clamp(np.cumsum(masses, axis=0) - masses / 2, 1e-15, 1 - 1e-15))
        quantiles = np.array([np.interp(nodes, own, x) for own, x in zip(scores.T, grand.T, strict=True)])
        grand = mean + np.array([np.interp(log_or, coarse, column) for column in quantiles.T]).T
        return floats(special.expit(grand + log_or[:, None] / 2)), floats(special.expit(grand - log_or[:, None] / 2))

    def extras(self, prior: Prior, level: float) -> Mapping[str, Floats]:
        rows = []
        for part in (slice(row, row + 1) for row in range(max(self.size, prior.size))):
            report_progress(tr("Step {number:,} of {count:,}", number=part.stop, count=max(self.size, prior.size)))
            own, whole = self.take(part), Composite(prior.take(part))
            rows.append(
                lift.summaries(
                    level,
                    *own._rates(engine.joint_integral(own, whole).quantiles(floats(special.ndtr(lift.SCORES)))[:, 0]),
                )
            )
        return dict(zip(lift.NAMES, np.array(rows).T, strict=True))

    def p_value(self, null: Floats, side: int) -> Floats | None:
        """The pooled z test, which is Pearson's chi-square with no continuity correction."""
        if null.any():
            return None
        lost1, lost2 = self.n1 - self.k1, self.n2 - self.k2
        spread = np.sqrt((self.k1 + self.k2) * (lost1 + lost2) * self.n1 * self.n2 / (self.n1 + self.n2))
        return np.where(
            spread > 0, normal_p_value((self.k1 * lost2 - self.k2 * lost1) / np.maximum(spread, 1e-300), side), 1
        )


def log_chance_higher(first: Beta, second: Beta) -> Estimate:
    """log P(X > Y) for independent X and Y, by two nested integrals so that it holds however small it is."""
    size = max(first.size, second.size)
    values, errors = np.empty(size), np.empty(size)
    for part in blocks(size, 4):
        x, y = first.take(part), second.take(part)

        def log_joint(u: Floats, rows: Ints, x: Beta = x, y: Beta = y) -> Floats:
            flat = x.take(np.broadcast_to(rows, u.shape).ravel())
            above = [(u.ravel(), floats(np.inf))]
            tail = integrate(lambda v, inner: flat.take(inner).log_density(v), u.size, above, [flat.peak()])
            return y.take(rows).log_density(u) + tail.log_value.reshape(u.shape)

        whole_line = [(floats(-np.inf), floats(np.inf))]
        integral = integrate(log_joint, part.stop - part.start, whole_line, [x.peak(), y.peak()])
        values[part], errors[part] = integral.log_value, integral.log_error
    return Estimate(values, errors, "quadrature")


@dataclass(frozen=True, eq=False)
class SeparateRates(JointLikelihood):
    """Two rates with a beta prior each, the first perhaps on one `side` of the second, against one common rate."""

    extra_names, measure = lift.NAMES, "probability"
    k1: Floats
    n1: Floats
    k2: Floats
    n2: Floats
    side: int = 0

    def _table(self, prior: Beta) -> tuple[Floats, Floats]:
        k1, n1, k2, n2, a, b = np.broadcast_arrays(self.k1, self.n1, self.k2, self.n2, prior.a, prior.b)
        return np.array([[k1, n1 - k1], [k2, n2 - k2]]).transpose(2, 0, 1), np.stack([a, b], axis=1)

    def log_null(self, prior: Beta) -> Floats:
        return log_common_shares(*self._table(prior))

    def log_bf(self, prior: Beta) -> Estimate:
        table, alpha = self._table(prior)
        log_bf = log_bf_separate_shares(table, alpha, alpha)
        if not self.side:
            return exactly(log_bf)
        # The two rates share a prior, so each direction holds half of it.
        chance = log_chance_higher(*[Beta(*(alpha + table[:, group]).T) for group in (0, 1)][:: self.side])
        return chance._replace(log_value=log_bf + chance.log_value + LOG_2)

    def extras(self, prior: Beta, level: float) -> Mapping[str, Floats]:
        rows, nodes = [], gauss_hermite(lift.INNER_NODES)[0]
        for k1, n1, k2, n2, a, b in zip(
            *np.broadcast_arrays(self.k1, self.n1, self.k2, self.n2, prior.a, prior.b), strict=True
        ):
            first, second = Beta(floats(a + k1), floats(b + n1 - k1)), Beta(floats(a + k2), floats(b + n2 - k2))
            # The less certain rate takes the fine grid.
            spreads = [np.ptp(rate.quantile(floats([0.16, 0.84]))) for rate in (first, second)]
            scores = (lift.SCORES[:, None], nodes) if spreads[0] > spreads[1] else (nodes, -lift.SCORES[:, None])
            rows.append(
                lift.summaries(
                    level,
                    *np.broadcast_arrays(
                        *(
                            rate.quantile(floats(special.ndtr(z)))
                            for rate, z in zip((first, second), scores, strict=True)
                        )
                    ),
                )
            )
        return dict(zip(lift.NAMES, np.array(rows).T, strict=True))

    def p_value(self) -> Floats | None:
        return TwoProportions(self.k1, self.n1, self.k2, self.n2, BASELINE).p_value(floats(0), self.side)
