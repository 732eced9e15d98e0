"""Any model's marginal likelihood: by quadrature, or by importance, bridge or nested sampling."""

import math
import warnings
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from bayesdsl.errors import BayesError
from bayesdsl.inference.sampling.basins import ADVICE, LEEWAY, TOLERANCE, Basin, bridged, importance_sampled
from bayesdsl.inference.sampling.bridge import STANDARD_ERRORS
from bayesdsl.inference.sampling.modes import MOST_MODES, Mode, Search, claims
from bayesdsl.inference.sampling.proposals import StudentT
from bayesdsl.inference.sampling.target import SCORES, Posteriors, Target, resampled
from bayesdsl.messages import tr
from bayesdsl.numerics.arrays import Floats, floats, typed
from bayesdsl.numerics.importance import LogFunction
from bayesdsl.numerics.quadrature import Peak, integrate
from bayesdsl.numerics.special import log_sum_exp, normalised
from bayesdsl.progress import report_progress

_LIVE_POINTS, _MOST_NESTED_CALLS = 400, 5_000_000
_SHARES = special.ndtr(floats([SCORES[0] - 0.005, *(SCORES + 0.005)]))
_MOST_UNSEEN = 0.01  # of the tempered population


class Evidence(NamedTuple):
    log_value: float
    log_error: float
    method: str
    posteriors: Callable[[], Posteriors]
    modes: int = 1  # that hold a hundredth or more of the posterior


def _corrected(target: Target, found: Evidence, points: Floats, weights: Floats) -> Evidence:
    """With the target's own correction, for which the sampling has left room."""
    if target.is_exact:
        return found
    draws = np.random.default_rng(0).permutation(points[resampled(weights, 20_000)])
    value, error = target.correction(
        draws, math.sqrt(max(TOLERANCE**2 - found.log_error**2, (found.log_error / 2) ** 2))
    )
    if not math.hypot(found.log_error, error) <= LEEWAY * TOLERANCE:
        raise BayesError(tr("The groups' parameters could not be integrated closely enough."), tr(ADVICE))
    return found._replace(log_value=found.log_value + value, log_error=math.hypot(found.log_error, error))


def by_quadrature(target: Target, seed: int) -> Evidence:
    if target.size == 0:
        point, weight = np.zeros((1, 0)), np.ones(1)
        target = target.recentred(point[0]).refined(point)
        method = "exact" if target.is_exact else "quadrature"
        found = Evidence(float(target.log_joint(point)[0]), 0, method, lambda: target.posteriors(point, weight))
        return _corrected(target, found, point, weight) if np.isfinite(found.log_value) else found
    if target.size > 1 or not target.is_exact:
        raise BayesError(tr("Quadrature takes a model with one parameter, and this has more."), argument="method")
    modes = Search(target, np.random.default_rng(seed)).ascend()
    integral = integrate(
        lambda u, _: target.log_joint(u.reshape(-1, 1)).reshape(u.shape),
        1,
        [(floats(-np.inf), floats(np.inf))],
        [Peak(mode.proposal.centre, mode.proposal.root[0]) for mode in modes],
    )
    if not integral.log_error[0] < 1e-5:
        raise BayesError(tr("Quadrature did not converge for this model."), tr("Try method=bridge."))
    # Each quantile of the table is a node, and stands for the mass that is nearer to it than to the next.
    return Evidence(
        float(integral.log_value[0]),
        float(integral.log_error[0]),
        "quadrature",
        lambda: target.posteriors(integral.quantiles(special.ndtr(SCORES)).reshape(-1, 1), np.diff(_SHARES)),
    )


def _own_part(function: LogFunction, modes: Sequence[Mode], own: int) -> LogFunction:
    """The function times the chance that this mode is its source. The parts add up to the whole."""
    if len(modes) == 1:
        return function

    def part(points: Floats) -> Floats:
        expected = 2 * claims(modes, points)  # squared, which parts them more sharply
        return typed(np.fmax(function(points) + expected[own] - log_sum_exp(expected, axis=0), -np.inf))

    return part


def _over_modes(
    target: Target, population: Floats, modes: Sequence[Mode], method: str, sample: Callable[..., Basin]
) -> Evidence:
    shares = normalised(np.array([mode.log_mass for mode in modes]))
    wanted = TOLERANCE * (1 if target.is_exact else 0.85)
    for strictness in (0.9, 0.7):
        # Errors add in squares, each weighted by its mode's share, so a minor mode needs little precision.
        tolerances = np.minimum(wanted * (strictness if len(modes) > 1 else 1) / np.sqrt(shares), 0.1)
        basins = [
            sample(_own_part(target.log_joint, modes, own), mode.proposal, tolerance)
            for own, (mode, tolerance) in enumerate(zip(modes, tolerances.tolist(), strict=True))
        ]
        shares = normalised(values := floats([basin.log_value for basin in basins]))
        error = float(np.linalg.norm(shares * [basin.log_error for basin in basins]))
        is_costly = any(basin.log_error > own for basin, own in zip(basins, tolerances, strict=True))
        if error <= wanted * (LEEWAY if is_costly else 1):
            break
    else:
        raise BayesError(tr("The weights of the posterior's modes did not settle, so no result is given."), tr(ADVICE))
    # A place that the sampler could not have come upon, and yet is high enough to matter.
    reached = log_sum_exp(
        np.array([basin.log_proposal(population) + math.log(basin.reach) for basin in basins]), axis=0
    )
    if np.mean(~(target.log_joint(population) - log_sum_exp(values) < reached)) > _MOST_UNSEEN:
        raise BayesError(
            tr("A second search found a part of the posterior that the sampler missed, so no result is given."),
            tr(ADVICE),
        )
    points = np.vstack([basin.points for basin in basins])
    weights = np.concatenate([share * basin.weights for share, basin in zip(shares, basins, strict=True)])
    found = Evidence(
        float(log_sum_exp(values)), error, method, lambda: target.posteriors(points, weights), (shares > 0.01).sum()
    )
    return _corrected(target, found, points, weights)


def _attempts(search: Search, method: str | None, seed: int) -> Iterator[Callable[[], Evidence]]:
    """The ways to sample, the cheapest first."""
    if not search.target.has_jumps:
        search.ascend()
    population = search.population()
    target = search.target.refined(search.random.permutation(population))
    if target.has_jumps and not search.target.has_jumps:  # what was searched turns out to be too unlike it
        yield from _attempts(Search(target, search.random), method, seed)
        return
    if len(modes := search.modes) > MOST_MODES:
        raise BayesError(
            tr(
                "The posterior has {count} or more separate modes, and the limit is {most}.",
                count=len(modes),
                most=MOST_MODES,
            ),
            tr(ADVICE),
        )
    sampled, whole = partial(_over_modes, target, population), [Mode(StudentT.around(population), 0)]
    if method != "bridge" and modes:
        yield partial(sampled, modes, "importance", partial(importance_sampled, target, seed, None))
    if method != "bridge" and len(modes) < 2 and len(population) > 50 * target.size:
        yield partial(sampled, whole, "importance", partial(importance_sampled, target, seed, population))
    if method != "importance":
        yield partial(sampled, modes or whole, "bridge", partial(bridged, target, search.random))


@np.errstate(all="ignore")  # samplers visit places of no density
def first_that_works(attempts: Iterator[Callable[[], Evidence]]) -> Evidence:
    """Or else the last one's refusal."""
    refusal = BayesError(tr("The posterior is too narrow or too broken for the sampler to start."), tr(ADVICE))
    for attempt in attempts:
        try:
            return attempt()
        except BayesError as error:
            refusal = error
    raise refusal


def by_sampling(target: Target, seed: int, method: str | None, extra_starts: Floats | None = None) -> Evidence:
    """By importance sampling or bridge sampling. With no method, the second is used where the first fails."""
    search = Search(target, random := np.random.default_rng(seed), extra_starts)
    if target.can_recentre:
        search = Search(target.recentred(search.top()), random)
    return first_that_works(_attempts(search, method, seed))


def by_nested(target: Target, seed: int) -> Evidence:
    import dynesty

    def report(state: Any, iteration: int, calls: int, **_: object) -> None:
        report_progress(tr("Nested sampling: {calls:,} evaluations", calls=calls))

    def point_at(shares: Floats) -> Floats:
        return target.from_cube(np.clip(np.atleast_2d(shares), 1e-16, 1 - 1e-16))

    if not target.is_exact:
        raise BayesError(tr("Nested sampling cannot take a model of this size."), argument="method")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            sampler = dynesty.NestedSampler(
                lambda point: float(target.log_likelihood(point[None, : target.size])[0]),
                lambda shares: np.append(point_at(shares), shares[target.size :]),
                target.cube_size,
                nlive=max(_LIVE_POINTS, 20 * target.size),
                sample="unif" if target.cube_size <= 3 else "rslice",
                rstate=np.random.default_rng(seed),
            )
            sampler.run_nested(dlogz=0.1, maxcall=_MOST_NESTED_CALLS, print_func=report)
    except (RuntimeError, ValueError) as failure:
        raise BayesError(
            tr("Nested sampling failed: {splitline}", splitline=str(failure).splitlines()[0]), tr("Try method=bridge.")
        ) from None
    results = sampler.results
    weights = normalised(results.logwt)
    at_edge = (np.abs(results.samples_u - 0.5) > 0.5 - 1e-13).any(axis=1)
    if results.ncall.sum() >= _MOST_NESTED_CALLS or weights[at_edge].sum() > 1e-3:
        raise BayesError(tr("Nested sampling could not reach the posterior from the prior."), tr("Try method=bridge."))
    error, points = STANDARD_ERRORS * float(results.logzerr[-1]), results.samples[:, : target.size]
    return Evidence(float(results.logz[-1]), error, "nested", lambda: target.posteriors(points, weights))
