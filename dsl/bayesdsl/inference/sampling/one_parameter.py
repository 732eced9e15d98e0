"""The built-in tests by other methods than their own, so that one can watch them all agree."""

from collections.abc import Sequence

import numpy as np
from scipy import special

from bayesdsl.errors import BayesError
from bayesdsl.inference import engine, posterior
from bayesdsl.inference.axes import Bounds
from bayesdsl.inference.engine import Estimate
from bayesdsl.inference.hypothesis import Composite, Hypothesis, Point
from bayesdsl.inference.likelihood import Likelihood
from bayesdsl.inference.priors import Discrete
from bayesdsl.inference.sampling.evidence import by_nested, by_sampling
from bayesdsl.inference.sampling.target import Target
from bayesdsl.messages import tr
from bayesdsl.numerics.arrays import Floats, floats
from bayesdsl.numerics.special import log_sum_exp, normalised


class _Piece(Target):
    """One interval of a hypothesis's region, as a model of its own."""

    size = 1

    def __init__(self, likelihood: Likelihood, piece: Composite) -> None:
        self.likelihood, self.prior = likelihood, piece.prior
        self.axis = engine.integration_axis(likelihood, piece.prior)
        self.bounds = Bounds(*map(self.axis.to_line, piece.intervals()[0]))
        self.prior_mass = engine.joint_integral(engine.NoData(likelihood.axis), piece)

    def log_densities(self, points: Floats) -> Floats:
        u = self.bounds.from_line(points)
        prior = (engine.log_prior_on(self.axis, self.prior, u) + self.bounds.log_jacobian(points))[:, 0]
        joint = prior + engine.log_likelihood_on(self.axis, self.likelihood, u[:, 0])
        return np.fmax(np.array([prior, joint]) - self.prior_mass.log_value, -np.inf)

    def from_cube(self, shares: Floats, tamed: bool = False) -> Floats:
        return np.nan_to_num(self.bounds.to_line(self.prior_mass.quantiles(shares[:, 0])))

    def likelihood_peak(self) -> Floats | None:
        peak = self.likelihood.peaks()[0]
        start = self.bounds.to_line((peak if self.axis is self.likelihood.axis else self.axis.place(peak)).centre)
        return start[None] if np.isfinite(start).all() else None


def _sampled(likelihood: Likelihood, composite: Composite, method: str, seed: int) -> Estimate:
    pieces = [
        _Piece(likelihood, Composite(composite.prior, (part,))) for part in composite.intervals() if part[0] < part[1]
    ]
    results = [
        by_sampling(piece, seed, method, piece.likelihood_peak()) if method != "nested" else by_nested(piece, seed)
        for piece in pieces
    ]
    masses = np.concatenate([piece.prior_mass.log_value for piece in pieces])
    logs = floats([result.log_value for result in results]) + special.log_softmax(masses)
    return Estimate(floats(log_sum_exp(logs)), floats(normalised(logs) @ [r.log_error for r in results]), method)


def _savage_dickey(likelihood: Likelihood, hypotheses: Sequence[Hypothesis]) -> list[Estimate]:
    """BF10 is the prior's height at the null value over the posterior's."""
    first, null = hypotheses[0], hypotheses[-1]
    if len(hypotheses) == 2 and isinstance(first, Composite) and isinstance(null, Point):
        before, after = (
            posterior.log_density(data, first, null.value) for data in (engine.NoData(likelihood.axis), likelihood)
        )
        if np.isfinite(before).all():
            error = engine.joint_integral(likelihood, first).log_error
            return [
                Estimate(before - after, error, "quadrature").checked()._replace(method="savage_dickey"),
                engine.exactly(floats(0)),
            ]
    raise BayesError(tr("The Savage-Dickey ratio needs H0 to be a single value inside H1's range."), argument="method")


def log_marginals(likelihood: Likelihood, hypotheses: Sequence[Hypothesis], method: str, seed: int) -> list[Estimate]:
    if max(likelihood.size, *(claim.size for claim in hypotheses)) > 1:
        raise BayesError(
            tr("method={method} takes one test at a time.", method=method),
            tr("For a table of tests, leave method= out."),
        )
    if any(isinstance(getattr(claim, "prior", None), Discrete) for claim in hypotheses):
        raise BayesError(tr("A discrete prior has no density, so it cannot be used here."), argument="method")
    if method == "savage_dickey":
        return _savage_dickey(likelihood, hypotheses)
    return [
        engine.log_marginal(likelihood, claim)
        if isinstance(claim, Point)
        else _sampled(likelihood, claim, method, seed)
        for claim in hypotheses
    ]
