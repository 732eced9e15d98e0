"""Any model's marginal likelihood: by quadrature, bridge sampling on emcee's draws, or dynesty's nested sampling."""

import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np
from scipy import special

from bayesdsl.errors import BayesError
from bayesdsl.inference.posterior import central
from bayesdsl.inference.sampling.bridge import STANDARD_ERRORS, Bridged, bridge, split_r_hat
from bayesdsl.inference.sampling.modes import MOST_MODES, Mode, find_modes, spread_of
from bayesdsl.inference.sampling.proposals import Proposal, StudentT, fit_proposal
from bayesdsl.messages import N_, tr
from bayesdsl.numerics.arrays import Floats, floats
from bayesdsl.numerics.importance import LogFunction
from bayesdsl.numerics.maximisation import maximise
from bayesdsl.numerics.quadrature import Peak, integrate
from bayesdsl.numerics.special import log_sum_exp, normalised
from bayesdsl.progress import report_progress

TOLERANCE = 0.005  # for one model, so that a Bayes factor is within 0.01
MOST_PARAMETERS = 100
_SCORES = np.linspace(-4, 4, 801)
_PRIOR_DRAWS = 2000
_FIRST_STEPS, _MOST_DRAWS, _MOST_STORED = 40, 8_000_000, 40_000_000
_WORST_R_HAT = 1.1
_LIVE_POINTS, _MOST_NESTED_CALLS = 400, 5_000_000
_ADVICE = N_("Try tighter priors, centred and scaled predictors, or method=nested.")


class Target(Protocol):
    """A model in coordinates that run over the whole line. Points are shaped (point, coordinate)."""

    @property
    def size(self) -> int: ...

    def log_joint(self, points: Floats) -> Floats: ...

    def log_likelihood(self, points: Floats) -> Floats: ...

    def from_cube(self, shares: Floats) -> Floats:
        """Turns uniform draws into draws from the prior."""

    def parameters(self, points: Floats) -> Floats:
        """In their own units."""

    def recentred(self, point: Floats) -> "Target | None":
        """The same model in coordinates that suit the posterior around a point, if it has any."""


class Evidence(NamedTuple):
    log_value: float
    log_error: float
    method: str
    quantiles: Floats  # of each parameter, at the normal scores `_SCORES`
    means: Floats

    def summary(self, level: float) -> Floats:
        """The median, the interval's ends and the mean, by parameter."""
        scores = special.ndtri(central(level))
        ends = np.array([np.interp(scores, _SCORES, column) for column in self.quantiles.T]).reshape(-1, 3)
        return np.vstack([ends.T, self.means])


def _summary(target: Target, points: Floats, weights: Floats) -> tuple[Floats, Floats]:
    values = target.parameters(points[weights > 0])
    weights = weights[weights > 0] / weights.sum()
    return np.quantile(values, special.ndtr(_SCORES), axis=0, weights=weights, method="inverted_cdf"), weights @ values


def _best_fits(target: Target, draws: Floats) -> Floats:
    """Tops of the likelihood alone. Where the data contradict the prior, no ascent from the prior finds their mode."""
    heights = target.log_likelihood(draws[:100])
    starts = draws[np.argsort(-heights)[: min(3, np.isfinite(heights).sum())]]
    if not len(starts):
        return starts
    return maximise(target.log_likelihood, starts, spread_of(draws), most_steps=120 + 10 * target.size)[0]


def _modes(target: Target, random: np.random.Generator, extra_starts: Floats | None = None) -> list[Mode]:
    draws = target.from_cube(random.uniform(1e-4, 1 - 1e-4, (_PRIOR_DRAWS, target.size)))
    starts = [_best_fits(target, draws), *([] if extra_starts is None else [extra_starts])]
    return find_modes(target.log_joint, np.vstack([*starts, draws]))


def by_quadrature(target: Target, seed: int) -> Evidence:
    if target.size == 0:
        return Evidence(
            float(target.log_joint(np.zeros((1, 0)))[0]), 0, "exact", np.zeros((len(_SCORES), 0)), floats([])
        )
    if target.size > 1:
        raise BayesError(
            tr("Quadrature takes a model with one parameter, and this has {size}.", size=target.size), argument="method"
        )
    peaks = [Peak(mode.proposal.centre, mode.proposal.root[0]) for mode in _modes(target, np.random.default_rng(seed))]
    integral = integrate(
        lambda u, _: target.log_joint(u.reshape(-1, 1)).reshape(u.shape), 1, [(floats(-np.inf), floats(np.inf))], peaks
    )
    if not integral.log_error[0] < 1e-5:
        raise BayesError(tr("Quadrature did not converge for this model."), tr("Try method=bridge."))
    mean = integral.expectation(lambda u: target.parameters(u.reshape(-1, 1)).reshape(u.shape))
    quantiles = target.parameters(integral.quantiles(floats(special.ndtr(_SCORES))))
    return Evidence(float(integral.log_value[0]), float(integral.log_error[0]), "quadrature", quantiles, mean)


def _in_basin(function: LogFunction, modes: Sequence[Mode], own: int) -> LogFunction:
    """The function, cut off wherever another mode is the likelier source. The basins tile the whole space."""
    if len(modes) == 1:
        return function

    def restricted(points: Floats) -> Floats:
        claims = [mode.log_mass + mode.proposal.log_density(points) for mode in modes]
        return np.where(np.argmax(claims, axis=0) == own, function(points), -np.inf)

    return restricted


def _walk(
    function: LogFunction, walkers: Floats, proposal: Proposal, steps: int, random: np.random.Generator
) -> tuple[Floats, Floats]:
    """Differential evolution finds the shape; independent proposals from the proposal then mix far faster."""
    import emcee

    def independent(current: Floats, _: object) -> tuple[Floats, Floats]:
        proposed = proposal.draw(len(current), random)
        return proposed, proposal.log_density(current) - proposal.log_density(proposed)

    moves = [(emcee.moves.DEMove(), 0.4), (emcee.moves.MHMove(independent), 0.6)]
    sampler = emcee.EnsembleSampler(
        *walkers.shape, lambda points: function(points).tolist(), moves=moves, vectorize=True
    )
    start = emcee.State(walkers, random_state=np.random.RandomState(random.integers(2**32)).get_state())
    thin = 1 + steps * walkers.size // (_MOST_STORED // 4)
    sampler.run_mcmc(start, steps // thin, thin_by=thin, skip_initial_state_check=True)
    return sampler.get_chain(), sampler.get_log_prob()


def _bridge_one_mode(
    function: LogFunction, start: StudentT, tolerance: float, random: np.random.Generator
) -> tuple[Bridged, Floats]:
    """Each round's draws fit the next round's proposal, and are then set aside."""
    proposal: Proposal = start
    count = max(256, 4 * len(start.centre))
    candidates = proposal.draw(16 * count, random)
    # Tempered weights keep the walkers apart, which differential evolution needs.
    keys = 0.5 * (function(candidates) - proposal.log_density(candidates)) + random.gumbel(size=len(candidates))
    if np.isfinite(keys).sum() < count:
        raise BayesError(tr("The posterior is too narrow or too broken for the sampler to start."), tr(_ADVICE))
    draws, _ = _walk(function, candidates[np.argsort(-keys)[:count]], proposal, _FIRST_STEPS, random)
    steps, spent, error = _FIRST_STEPS, 0, np.inf
    while (steps := min(steps, (_MOST_DRAWS - spent) // count)) >= _FIRST_STEPS:
        try:
            proposal = fit_proposal(draws[len(draws) // 4 :].reshape(-1, draws.shape[2]))
        except np.linalg.LinAlgError:
            break
        draws, heights = _walk(function, draws[-1], proposal, steps, random)
        result = bridge(
            function, draws, heights, proposal, min(2 * steps * count, _MOST_STORED // 4 // draws.shape[2]), random
        )
        error, spent = result.log_error, spent + steps * count
        report_progress(tr("Bridge sampling: {spent:,} draws, error {error:.3f}", spent=spent, error=error))
        mixed = split_r_hat(np.concatenate([draws, heights[:, :, None]], axis=2)) < _WORST_R_HAT
        if mixed and error <= tolerance:
            return result, draws[:: max(1, len(draws) // 100)].reshape(-1, draws.shape[2])
        if spent > _MOST_DRAWS / 8 and steps * count * (error / tolerance) ** 2 > 2 * _MOST_DRAWS:
            break  # at this rate the limit would come first
        steps = int(steps * np.clip(1.3 * (error / tolerance) ** 2, 1.5 if mixed else 2, 4))
    if error <= tolerance or not np.isfinite(error):
        message = tr(
            "Bridge sampling stopped after {count:,} draws, when its chains had not mixed, so no result is given.",
            count=spent,
        )
    else:
        message = tr(
            "Bridge sampling stopped after {count:,} draws, when its error was still {error:.3f}, so no "
            "result is given.",
            count=spent,
            error=error,
        )
    raise BayesError(message, tr(_ADVICE))


def by_bridge(target: Target, seed: int, extra_starts: Floats | None = None) -> Evidence:
    random = np.random.default_rng(seed)
    report_progress(tr("Looking for the posterior's modes"))
    modes = _modes(target, random, extra_starts)
    if (better := target.recentred(modes[0].proposal.centre)) is not None:
        target, modes = better, _modes(better, random)
    if len(modes) > MOST_MODES:
        raise BayesError(
            tr(
                "The posterior has {count} or more separate modes, and the limit is {most}.",
                count=len(modes),
                most=MOST_MODES,
            ),
            tr(_ADVICE),
        )
    shares = normalised(np.array([mode.log_mass for mode in modes]))
    for strictness in (0.9, 0.7):
        # Errors add in squares, each weighted by its mode's share, so a minor mode needs little precision.
        tolerances = np.minimum(TOLERANCE * (strictness if len(modes) > 1 else 1) / np.sqrt(shares), 0.1)
        parts = [
            _bridge_one_mode(_in_basin(target.log_joint, modes, own), mode.proposal, tolerance, random)
            for own, (mode, tolerance) in enumerate(zip(modes, tolerances.tolist(), strict=True))
        ]
        values, errors = np.array([result for result, _ in parts]).T
        shares = normalised(values)
        if (error := float(np.linalg.norm(shares * errors))) <= TOLERANCE:
            weights = np.concatenate(
                [np.full(len(draws), share / len(draws)) for share, (_, draws) in zip(shares, parts, strict=True)]
            )
            summary = _summary(target, np.vstack([draws for _, draws in parts]), weights)
            return Evidence(float(log_sum_exp(values)), error, "bridge", *summary)
    raise BayesError(tr("The weights of the posterior's modes did not settle, so no result is given."), tr(_ADVICE))


def by_nested(target: Target, seed: int) -> Evidence:
    import dynesty

    def report(state: Any, iteration: int, calls: int, **_: object) -> None:
        report_progress(tr("Nested sampling: {calls:,} evaluations", calls=calls))

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            sampler = dynesty.NestedSampler(
                lambda point: float(target.log_likelihood(point[None])[0]),
                lambda shares: target.from_cube(np.clip(shares, 1e-16, 1 - 1e-16)[None])[0],
                target.size,
                nlive=max(_LIVE_POINTS, 20 * target.size),
                sample="unif" if target.size <= 3 else "rslice",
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
    error = STANDARD_ERRORS * float(results.logzerr[-1])
    return Evidence(float(results.logz[-1]), error, "nested", *_summary(target, results.samples, weights))
