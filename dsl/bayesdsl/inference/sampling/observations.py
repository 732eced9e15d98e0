"""The distributions that a model's data may follow: the priors themselves, and three for counts."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import special

from bayesdsl.inference.axes import REAL_LINE
from bayesdsl.inference.domains import COUNT, NOT_NEGATIVE, NUMBER, PROBABILITY, Domain, between
from bayesdsl.inference.priors import DISTRIBUTIONS, Prior
from bayesdsl.messages import N_
from bayesdsl.numerics.arrays import Floats, floats, typed
from bayesdsl.numerics.special import softplus


class Observable(NamedTuple):
    parameters: Mapping[str, Domain]
    support: Domain
    log_density: Callable[..., Floats]  # of the data, given the parameters by name
    discrete: bool = False


def _log_choose(y: Floats, n: Floats) -> Floats:
    return typed(-np.log(n + 1) - special.betaln(y + 1, n - y + 1))


def _binomial(y: Floats, p: Floats, n: Floats | None = None) -> Floats:
    n = np.ones(1) if n is None else n
    return _log_choose(y, n) + special.xlogy(y, p) + special.xlog1py(n - y, -p)


def binomial_by_logit(y: Floats, p: Floats, n: Floats | None = None) -> Floats:
    """With `p` holding the logit, which does not round to certainty as the probability does."""
    n = np.ones(1) if n is None else n
    return _log_choose(y, n) + y * p - n * softplus(p)


def _poisson(y: Floats, rate: Floats) -> Floats:
    return floats(special.xlogy(y, rate) - rate - special.gammaln(y + 1))


def _continuous(kind: type[Prior], y: Floats, **parameters: Floats) -> Floats:
    if kind.axis is REAL_LINE:
        return kind(**parameters).log_density(y)
    u = kind.axis.to_line(np.where(y == 0, 1e-300, y))
    return kind(**parameters).log_density(u) - kind.axis.log_jacobian(u)


def _support(kind: type[Prior]) -> Domain:
    low, high = kind.axis.lower, kind.axis.upper
    if kind.name in ("exponential", "half_normal", "half_cauchy"):
        return NOT_NEGATIVE
    if kind.axis is REAL_LINE:
        return NUMBER
    return between(low, high)


OBSERVABLES: dict[str, Observable] = {
    **{
        name: Observable(kind.parameters, _support(kind), partial(_continuous, kind))
        for name, kind in DISTRIBUTIONS.items()
        if issubclass(kind, Prior)
    },
    "bernoulli": Observable({"p": PROBABILITY}, Domain(N_("0 or 1"), lambda y: (y == 0) | (y == 1)), _binomial, True),
    "binomial": Observable({"n": COUNT, "p": PROBABILITY}, COUNT, _binomial, True),
    "poisson": Observable({"rate": NOT_NEGATIVE}, COUNT, _poisson, True),
}
