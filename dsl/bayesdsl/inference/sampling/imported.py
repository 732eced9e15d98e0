"""Evidence from posterior draws made elsewhere, such as in Stan or PyMC. Draws are taken to be in the order made."""

import numpy as np

from bayesdsl.errors import BayesError
from bayesdsl.inference import engine
from bayesdsl.inference.axes import REAL_LINE, Bounds
from bayesdsl.inference.engine import Estimate
from bayesdsl.inference.hypothesis import Composite, Hypothesis, Point
from bayesdsl.inference.posterior import log_density
from bayesdsl.inference.sampling.bridge import Bridged, bridge, split_r_hat
from bayesdsl.inference.sampling.proposals import fit_proposal
from bayesdsl.messages import N_, tr
from bayesdsl.numerics.arrays import Floats, floats
from bayesdsl.numerics.importance import LogFunction
from bayesdsl.numerics.special import log_sum_exp

FEWEST_DRAWS = 400
_BATCHES = 20
_FEWEST_NEARBY = 25
_WORST_ERROR = 0.5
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


def _local_fit(draws: Floats, whole: Composite, at: float, reach: float) -> tuple[float, Floats]:
    """The log of posterior over prior at a point, and each draw's influence on it.

    That ratio is the likelihood, which is smooth even where the prior has an edge or a spike. Its log is fitted
    near the point as a quadratic, by local likelihood (Loader 1996).
    """
    least, most = (float(end[0]) for end in whole.prior.support())
    edges = np.linspace(max(at - reach, least), min(at + reach, most), 801)
    grid = (edges[1:] + edges[:-1]) / 2
    log_masses = log_density(engine.NoData(REAL_LINE), whole, grid) + np.log(edges[1] - edges[0])
    powers, seen = (np.vander((x - at) / reach, 3, increasing=True) for x in (grid, draws))
    log_masses += 2 * np.log1p(-powers[:, 2])
    seen *= np.maximum(1 - seen[:, 2:], 0) ** 2
    moments = seen.mean(axis=0)
    coefficients = floats([np.log(moments[0]) - log_sum_exp(log_masses), 0, 0])
    for _ in range(200):
        masses = np.exp(log_masses + powers @ coefficients)
        inverse = np.linalg.pinv(powers.T @ (powers * masses[:, None]))
        step = inverse @ (moments - masses @ powers)
        coefficients += step / max(1, np.abs(step).max())
        if np.abs(step).max() < 1e-8:
            return float(coefficients[0]), seen @ inverse[0]
    return np.nan, np.zeros(len(draws))


def _height_ratio(draws: Floats, whole: Composite, at: float) -> tuple[float, float]:
    """Widens the window while that agrees with every narrower one, then steps back once (Lepski's method)."""
    least, most = (float(end[0]) for end in whole.prior.support())
    if not least <= at <= most:
        raise BayesError(tr("The prior gives no weight near {at:g}, so the draws say nothing about it.", at=at))
    beyond = [np.count_nonzero(side) for side, room in ((draws < at, at > least), (draws > at, at < most)) if room]
    spread, distances = float(np.subtract(*np.quantile(draws, [0.84, 0.16]))) / 2, np.sort(np.abs(draws - at))
    if min(beyond) < _FEWEST_NEARBY or not distances[_FEWEST_NEARBY] < spread / 2:
        raise BayesError(
            tr("Too few draws lie around {at:g} to measure the posterior's height there.", at=at), tr(_MORE)
        )
    narrowest = max(distances[8 * _FEWEST_NEARBY], spread / 8)
    fits: list[tuple[float, Floats]] = []
    for reach in narrowest * 1.5 ** np.arange(max(1, np.log(2.5 * spread / narrowest) / np.log(1.5))):
        value, influence = _local_fit(draws, whole, at, reach)
        if not all(abs(value - old) <= 3 * _standard_error(influence - older) for old, older in fits):
            break
        fits.append((value, influence))
    value, influence = fits[max(len(fits) - 2, 0)]
    return value, 3 * _standard_error(influence)


def log_marginal_from_draws(draws: Floats, whole: Composite, claim: Hypothesis) -> Estimate:
    """Against the unrestricted prior under which the draws were made."""
    if isinstance(claim, Point):
        value, error = _height_ratio(draws, whole, float(claim.value[0]))
    else:
        hits = claim.contains(draws).astype(float)
        if hits.sum() < _FEWEST_NEARBY:
            raise BayesError(
                tr("Only {count:.0f} draws lie in one hypothesis's region, which is too few.", count=hits.sum()),
                tr(_MORE),
            )
        value = float(np.log(hits.mean()) - engine.log_mass(claim, engine.NoData(REAL_LINE)).log_value[0])
        error = 3 * _standard_error(hits / hits.mean())
    if not (np.isfinite(value) and error <= _WORST_ERROR):
        raise BayesError(tr("These draws leave the Bayes factor too uncertain to give."), tr(_MORE))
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
