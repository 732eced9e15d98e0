"""Evidence from posterior draws made elsewhere, such as in Stan or PyMC. Draws are taken to be in the order made."""

import numpy as np

from bayesdsl.errors import BayesError
from bayesdsl.inference import engine
from bayesdsl.inference.axes import Bounds
from bayesdsl.inference.engine import Estimate
from bayesdsl.inference.hypothesis import Composite, Hypothesis, Point
from bayesdsl.inference.posterior import log_density
from bayesdsl.inference.sampling.bridge import Bridged, bridge, split_r_hat
from bayesdsl.inference.sampling.proposals import fit_proposal
from bayesdsl.messages import N_, tr
from bayesdsl.numerics.arrays import Floats, clamp, floats
from bayesdsl.numerics.importance import LogFunction
from bayesdsl.numerics.special import log_sum_exp, normalised

FEWEST_DRAWS = 400
_BATCHES = 20
_FEWEST_NEARBY = 25
_WORST_ERROR, _WORST_EXTRAPOLATED = 0.5, 2.5
_WORST_MISFIT = 25.0  # in eight squared scores
_FARTHEST = 5.5  # SDs from the draws' centre, past which their shape says too little
_MORE = N_("Draw many more, or compute the Bayes factor from both models' marginal likelihoods with bridge_sample().")


def batched(values: Floats) -> Floats:
    """Shaped (step, batch, ...), from consecutive stretches."""
    steps = len(values) // _BATCHES
    return values[: steps * _BATCHES].reshape(_BATCHES, steps, *values.shape[1:]).swapaxes(0, 1)


def require_mixing(batches: Floats) -> None:
    if split_r_hat(batches) > 1.1:
        raise BayesError(
            tr("These draws have not mixed: different stretches of them disagree."),
            tr("Give them in the order drawn, without warm-up, and run the sampler for longer."),
        )


def _standard_error(influences: Floats) -> float:
    """Of the mean of each draw's influence, from batch means where those show dependence."""
    batches = batched(influences).mean(axis=0)
    return float(np.sqrt(max(batches.var(ddof=1) / _BATCHES, influences.var() / len(influences))))


def _prior_masses(whole: Composite, edges: Floats) -> tuple[Floats, Floats]:
    """The middle of each cell, and the log of the prior's mass in it."""
    middles = (edges[1:] + edges[:-1]) / 2
    heights = log_density(engine.NoData(whole.prior.axis), whole, middles) + np.log(np.diff(edges))
    least, most = whole.prior.support()
    for cell, end, is_end, upper in ((0, edges[1], edges[0] <= least, False), (-1, edges[-2], edges[-1] >= most, True)):
        if is_end and np.isfinite(tail := whole.prior.log_tail(floats(end), upper)[0]):
            heights[cell] = tail  # the density may be infinite there
    return middles, heights


def _tilted(log_masses: Floats, basis: Floats, seen: Floats) -> tuple[Floats, Floats]:
    """The coefficients that tilt the masses until the basis has the draws' means, and each draw's influence on them.

    The basis starts with a constant.
    """
    moments, coefficients = seen.mean(axis=0), np.zeros(basis.shape[1])
    coefficients[0] = np.log(moments[0]) - log_sum_exp(log_masses)
    for _ in range(300):
        masses = np.exp(log_masses + basis @ coefficients)
        inverse = np.linalg.pinv(np.nan_to_num(basis.T @ (basis * masses[:, None]), posinf=0, neginf=0))
        step = inverse @ (moments - masses @ basis)
        coefficients += step / max(1, (basis @ step).max() / 2)
        if np.abs(step).max() < 1e-7:
            return coefficients, seen @ inverse
    return coefficients * np.nan, seen


def _local_fit(draws: Floats, whole: Composite, at: float, reach: float) -> tuple[float, Floats]:
    """The log of posterior over prior at a point, and each draw's influence on it.

    That ratio is the likelihood, which is smooth even where the prior has an edge or a spike. Its log is fitted
    near the point as a quadratic, by local likelihood (Loader 1996).
    """
    least, most = (float(end[0]) for end in whole.prior.support())
    grid, log_masses = _prior_masses(whole, np.linspace(max(at - reach, least), min(at + reach, most), 801))
    powers, seen = (np.vander((x - at) / reach, 3, increasing=True) for x in (grid, draws))
    seen *= np.maximum(1 - seen[:, 2:], 0) ** 2
    coefficients, influences = _tilted(log_masses + 2 * np.log1p(-powers[:, 2]), powers, seen)
    return float(coefficients[0]), influences[:, 0]


def _nearby(draws: Floats, whole: Composite, at: float) -> tuple[float, float]:
    """Widens the window while that agrees with every narrower one, then steps back once (Lepski's method)."""
    least, most = (float(end[0]) for end in whole.prior.support())
    beyond = [np.count_nonzero(side) for side, room in ((draws < at, at > least), (draws > at, at < most)) if room]
    spread, distances = float(np.subtract(*np.quantile(draws, [0.84, 0.16]))) / 2, np.sort(np.abs(draws - at))
    if min(beyond) < _FEWEST_NEARBY or not distances[_FEWEST_NEARBY] < spread / 2:
        return np.nan, np.inf
    narrowest = max(distances[8 * _FEWEST_NEARBY], spread / 500)
    fits: list[tuple[float, Floats]] = []
    for reach in narrowest * 1.5 ** np.arange(max(1, np.log(2.5 * spread / narrowest) / np.log(1.5))):
        value, influence = _local_fit(draws, whole, at, reach)
        if not all(abs(value - old) <= 3 * _standard_error(influence - older) for old, older in fits):
            break
        fits.append((value, influence))
    value, influence = fits[max(len(fits) - 2, 0)] if fits else (np.nan, draws)
    return value, 3 * _standard_error(influence)


def _shapes(z: Floats) -> Floats:
    """A normal's log density, skew, and heavy tails. Unlike powers, the last two level off where no draws are."""
    return np.column_stack([np.ones(len(z)), z, z * z, 3 * np.arcsinh(z / 3), 9 * np.log1p(z * z / 16)])


def _extrapolated(draws: Floats, whole: Composite, claim: Hypothesis, scale: Bounds) -> tuple[float, float, float]:
    """From the shape of all the draws on that scale: the log ratio, its error, and how badly the shape fits."""
    line, support = scale.to_line(draws), scale.to_line(np.concatenate(whole.prior.support()))
    centre, spread = float(line.mean()), float(line.std())
    ends = clamp(centre + spread * floats([-1, 1]) * (_FARTHEST + 2), *support)
    grid, log_masses = _prior_masses(whole, scale.from_line(np.linspace(ends[0], ends[1], 2001)))
    z, seen = (scale.to_line(grid) - centre) / spread, _shapes((line - centre) / spread)
    coefficients, influences = _tilted(log_masses - z * z / 2, _shapes(z), seen)
    shares = np.interp(draws, grid, np.cumsum(np.exp(log_masses - z * z / 2 + _shapes(z) @ coefficients)))
    # Neyman's smooth test: if the shape is right, the shares are uniform, and these have means of zero.
    departures = np.polynomial.legendre.legvander(2 * shares - 1, 10)[:, 3:]
    misfit = float(sum((each.mean() / _standard_error(each)) ** 2 for each in departures.T))
    wanted = (scale.to_line(claim.value) - centre) / spread if isinstance(claim, Point) else z[claim.contains(grid)]
    if not (len(wanted) and np.abs(wanted).min() <= _FARTHEST):
        return np.nan, np.inf, misfit if np.isfinite(wanted).all() else np.inf  # an edge is not on this scale at all
    logs = _shapes(wanted) @ coefficients - wanted**2 / 2
    if isinstance(claim, Composite):
        logs += log_masses[claim.contains(grid)] - _log_prior_mass(whole, claim)
    return float(log_sum_exp(logs)), 3 * _standard_error(influences @ (normalised(logs) @ _shapes(wanted))), misfit


def _log_prior_mass(whole: Composite, claim: Composite) -> float:
    return float(engine.log_mass(claim, engine.NoData(whole.prior.axis)).log_value[0])


def _counted(draws: Floats, whole: Composite, claim: Composite) -> tuple[float, float]:
    if (hits := claim.contains(draws).astype(float)).sum() < _FEWEST_NEARBY:
        return np.nan, np.inf
    return float(np.log(hits.mean())) - _log_prior_mass(whole, claim), 3 * _standard_error(hits / hits.mean())


def log_marginal_from_draws(draws: Floats, whole: Composite, claim: Hypothesis) -> Estimate:
    """Against the unrestricted prior under which the draws were made."""
    least, most = whole.prior.support()
    if isinstance(claim, Point) and not least <= (at := float(claim.value[0])) <= most:
        raise BayesError(tr("The prior gives no weight near {at:g}, so the draws say nothing about it.", at=at))
    value, error = _nearby(draws, whole, at) if isinstance(claim, Point) else _counted(draws, whole, claim)
    if not (np.isfinite(value) and error <= _WORST_ERROR):
        scales = Bounds(least, most), Bounds(floats(-np.inf), floats(np.inf))
        fits = [fit for scale in scales if (fit := _extrapolated(draws, whole, claim, scale))[2] < _WORST_MISFIT]
        # Where both scales fit the draws, the error must span what each says beyond them.
        value, error = (fits[0][0], max(fits[0][1], abs(fits[0][0] - fits[-1][0]))) if fits else (np.nan, np.inf)
        if not error <= _WORST_EXTRAPOLATED:
            raise BayesError(tr("Too few draws lie near one of the hypotheses to measure the Bayes factor."), tr(_MORE))
    return Estimate(floats(value), floats(error), "savage_dickey")


def bridge_from_draws(draws: Floats, function: LogFunction, bounds: Bounds, seed: int) -> Bridged:
    """`draws` is shaped (chain, step, parameter). The first half of each chain fits the proposal for the second."""

    def log_joint(points: Floats) -> Floats:
        logs: Floats = function(bounds.from_line(points)) + bounds.log_jacobian(points).sum(axis=1)
        return np.where(np.isnan(logs), -np.inf, logs)

    points, half = bounds.to_line(draws), draws.shape[1] // 2
    require_mixing(batched(points.reshape(-1, draws.shape[2])))
    try:
        proposal = fit_proposal(points[:, :half].reshape(-1, draws.shape[2]))
    except np.linalg.LinAlgError:
        raise BayesError(
            tr("A parameter is constant, or fixed by the others."), tr("Give only the free parameters.")
        ) from None
    kept = batched(points[:, half:].reshape(-1, draws.shape[2]))
    heights = log_joint(kept.reshape(-1, draws.shape[2]))
    if not np.isfinite(heights).all():
        raise BayesError(
            tr("The log density is not finite at every draw."), tr("Check that it takes the parameters in this order.")
        )
    result = bridge(
        log_joint, kept, heights.reshape(kept.shape[:2]), proposal, 4 * len(heights), np.random.default_rng(seed)
    )
    if not result.log_error <= _WORST_ERROR:
        raise BayesError(tr("These draws leave the marginal likelihood too uncertain to give."), tr("Draw many more."))
    return result
