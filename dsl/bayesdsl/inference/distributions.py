"""The distributions of R's d, p, q and r functions, with R's parameters."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from bayesdsl.inference.domains import COUNT, NUMBER, POSITIVE, PROBABILITY, Domain
from bayesdsl.messages import N_
from bayesdsl.numerics.arrays import Floats, clamp, floats, typed
from bayesdsl.numerics.roots import first_whole_number
from bayesdsl.numerics.special import (
    LOG_SQRT_2PI,
    binomial_kernel,
    log_binomial_peak,
    log_poisson_peak,
    log_student,
    lower_gamma,
    poisson_kernel,
)

_MEAN = Domain(N_("from 0 to 1e15"), lambda x: (x >= 0) & (x <= 1e15))


class Law(NamedTuple):
    """Each function takes a value, then for a tail or a quantile whether it is the upper, and then the parameters."""

    parameters: Mapping[str, Domain]
    defaults: Mapping[str, float]
    log_density: Callable[..., Floats]
    tail: Callable[..., Floats]
    quantile: Callable[..., Floats]
    draw: Callable[..., Any]  # takes a generator, a count, and the parameters
    is_discrete: bool = False
    log_tail: Callable[..., Floats] | None = None  # if it reaches further than the log of the tail


def _binomial_density(k: Floats, n: Floats, p: Floats) -> Floats:
    held = clamp(k, 0, n)
    logs = binomial_kernel(held, n - held, clamp(special.logit(p), -1e200, 1e200)) + log_binomial_peak(held, n)
    return np.where((held != k) | (logs < -1e150), -np.inf, logs)


def _binomial_tail(k: Floats, upper: bool, n: Floats, p: Floats) -> Floats:
    k = np.floor(k + 1e-7)
    inside = (special.betainc if upper else special.betaincc)(k + 1, n - k, p)
    return np.where(k < 0, upper, np.where(k >= n, not upper, inside))


def _poisson_density(k: Floats, mean: Floats) -> Floats:
    return np.where(k < 0, -np.inf, poisson_kernel(k, np.log(mean)) + log_poisson_peak(k))


def _poisson_tail(k: Floats, upper: bool, mean: Floats) -> Floats:
    k = np.floor(np.minimum(k, 1e17) + 1e-7)
    return np.where(k < 0, upper, _gamma_tail(mean, not upper, k + 1, floats(1)))


def _whole_quantile(tail: Callable[[Floats], Floats], p: Floats, upper: bool, most: Floats) -> Floats:
    """The least count whose lower tail reaches p, with R's allowance for rounding."""
    p, most = np.broadcast_arrays(p, most)
    slack = 64 * np.finfo(float).eps
    found = first_whole_number(
        lambda k: tail(k) <= p * (1 + slack) if upper else tail(k) >= p * (1 - slack), 0 * p - 1, most
    )
    return np.where(p == (not upper), most, found)


def _poisson_quantile(p: Floats, upper: bool, mean: Floats) -> Floats:
    found = _whole_quantile(lambda k: _poisson_tail(k, upper, mean), p, upper, np.ceil(mean + 40 * np.sqrt(mean) + 800))
    return np.where(mean == 0, 0, np.where(p == (not upper), np.inf, found))


def _beta_density(x: Floats, a: Floats, b: Floats) -> Floats:
    logs = special.xlogy(a - 1, x) + special.xlog1py(b - 1, -x) - special.betaln(a, b)
    counts = _binomial_density(a - 1, a + b - 2, x) + np.log(a + b - 1)  # which keeps its digits at large shapes
    return np.where((x < 0) | (x > 1), -np.inf, np.where(np.minimum(a, b) > 2, counts, logs))


def _beta_tail(x: Floats, upper: bool, a: Floats, b: Floats) -> Floats:
    return floats((special.betaincc if upper else special.betainc)(a, b, clamp(x, 0, 1)))


def _beta_quantile(p: Floats, upper: bool, a: Floats, b: Floats) -> Floats:
    return floats((special.betainccinv if upper else special.betaincinv)(a, b, p))


def _gamma_density(x: Floats, shape: Floats, rate: Floats) -> Floats:
    logs = special.xlogy(shape - 1, rate * x) - rate * x - special.gammaln(shape)
    logs = np.where(shape > 2, _poisson_density(shape - 1, rate * x), logs) + np.log(rate)
    return np.where((x < 0) | (x == np.inf), -np.inf, logs)


def _gamma_tail(x: Floats, upper: bool, shape: Floats, rate: Floats) -> Floats:
    below = lower_gamma(shape, x := rate * np.maximum(x, 0))
    return np.where(x < shape - 4 * np.sqrt(shape), 1 - below, special.gammaincc(shape, x)) if upper else below


def _gamma_quantile(p: Floats, upper: bool, shape: Floats, rate: Floats) -> Floats:
    return floats((special.gammainccinv if upper else special.gammaincinv)(shape, p) / rate)


def _f_density(x: Floats, df1: Floats, df2: Floats) -> Floats:
    odds, a, b = x * df1 / df2, df1 / 2, df2 / 2
    logs = special.xlogy(a - 1, odds) - (a + b) * np.log1p(odds) - special.betaln(a, b) + np.log(df1 / df2)
    return np.where((x < 0) | (x == np.inf), -np.inf, logs)


def _f_quantile(p: Floats, upper: bool, df1: Floats, df2: Floats) -> Floats:
    return typed(
        df2 / df1 * _beta_quantile(p, upper, df1 / 2, df2 / 2) / _beta_quantile(p, not upper, df2 / 2, df1 / 2)
    )


def _t_quantile(p: Floats, upper: bool, df: Floats) -> Floats:
    return typed(np.where(p == 0, -np.inf, np.where(p == 1, np.inf, special.stdtrit(df, p))) * (-1 if upper else 1))


_HALF = floats(0.5)
LAWS = {
    "binom": Law(
        {"size": COUNT, "prob": PROBABILITY},
        {},
        _binomial_density,
        _binomial_tail,
        lambda p, upper, n, chance: _whole_quantile(
            lambda k: _binomial_tail(k, upper, n, chance), p + 0 * chance, upper, n * (chance > 0)
        ),
        lambda random, count, n, p: random.binomial(n.astype(np.int64), p, count),
        is_discrete=True,
    ),
    "pois": Law(
        {"lambda": _MEAN},
        {},
        _poisson_density,
        _poisson_tail,
        _poisson_quantile,
        lambda random, count, mean: random.poisson(mean, count),
        is_discrete=True,
    ),
    "beta": Law(
        {"shape1": POSITIVE, "shape2": POSITIVE},
        {},
        _beta_density,
        _beta_tail,
        _beta_quantile,
        lambda random, count, a, b: random.beta(a, b, count),
    ),
    "gamma": Law(
        {"shape": POSITIVE, "rate": POSITIVE},
        {"rate": 1},
        _gamma_density,
        _gamma_tail,
        _gamma_quantile,
        lambda random, count, shape, rate: random.gamma(shape, 1 / rate, count),
    ),
    "norm": Law(
        {"mean": NUMBER, "sd": POSITIVE},
        {"mean": 0, "sd": 1},
        lambda x, mean, sd: -0.5 * ((x - mean) / sd) ** 2 - np.log(sd) - LOG_SQRT_2PI,
        lambda x, upper, mean, sd: special.ndtr((mean - x if upper else x - mean) / sd),
        lambda p, upper, mean, sd: mean + (-sd if upper else sd) * special.ndtri(p),
        lambda random, count, mean, sd: random.normal(mean, sd, count),
        log_tail=lambda x, upper, mean, sd: special.log_ndtr((mean - x if upper else x - mean) / sd),
    ),
    "t": Law(
        {"df": POSITIVE},
        {},
        log_student,
        lambda x, upper, df: special.stdtr(df, -x if upper else x),
        _t_quantile,
        lambda random, count, df: random.standard_t(df, count),
    ),
    "chisq": Law(
        {"df": POSITIVE},
        {},
        lambda x, df: _gamma_density(x, df / 2, _HALF),
        lambda x, upper, df: _gamma_tail(x, upper, df / 2, _HALF),
        lambda p, upper, df: _gamma_quantile(p, upper, df / 2, _HALF),
        lambda random, count, df: random.chisquare(df, count),
    ),
    "f": Law(
        {"df1": POSITIVE, "df2": POSITIVE},
        {},
        _f_density,
        lambda x, upper, df1, df2: (special.fdtrc if upper else special.fdtr)(df1, df2, clamp(x, 0, 1e300)),
        _f_quantile,
        lambda random, count, df1, df2: random.f(df1, df2, count),
    ),
    "unif": Law(
        {"min": NUMBER, "max": NUMBER},
        {"min": 0, "max": 1},
        lambda x, low, high: np.where((x < low) | (x > high), -np.inf, 0) - np.log(high - low),
        lambda x, upper, low, high: clamp(
            (high - x if upper else x - low) / np.where(high > low, high - low, np.nan), 0, 1
        ),
        lambda p, upper, low, high: low + np.where(high < low, np.nan, high - low) * (1 - p if upper else p),
        lambda random, count, low, high: low + np.where(high < low, np.nan, high - low) * random.random(count),
    ),
}


def choose(n: Floats, k: Floats) -> Floats:
    """The binomial coefficient, which is whole if n is."""
    value = np.where(k < 0, 0, np.where(n < 0, (-1) ** k * special.binom(k - n - 1, k), special.binom(n, k)))
    return np.where(n == np.floor(n), np.rint(value), value)
