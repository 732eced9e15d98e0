"""Random data for each family, turned into a script and its true answers."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import stats

from . import hypotheses, joint, likelihoods, marginals, priors
from .case import Truth
from .dice import Dice, rounded
from .likelihoods import Data

Family = Callable[[Dice], tuple[str, Truth]]


def _binomial(dice: Dice) -> Data:
    n = dice.sample_size(1)
    return likelihoods.binomial(dice.successes(n, dice.choice((0.5, dice.random()))), n)


def _z(dice: Dice) -> Data:
    return likelihoods.z_statistic(dice.statistic(), dice.sample_size(1))


def _t(dice: Dice) -> Data:
    return likelihoods.t_statistic(dice.statistic(), dice.sample_size(2))


def _two_sample_t(dice: Dice) -> Data:
    return likelihoods.t_statistic(dice.statistic(), dice.sample_size(2), dice.sample_size(1))


def _estimate(dice: Dice, with_df: bool = False) -> Data:
    se, df = dice.size((0.1, 10), (1e-9, 1e9)), dice.size((2, 500), (1, 1e9))
    return likelihoods.estimate(rounded(se * dice.statistic()), se, df if with_df else None)


def _correlation(dice: Dice) -> Data:
    n = dice.sample_size(3)
    r = rounded(math.tanh(min(abs(dice.statistic()) / math.sqrt(n), 3)))
    if dice.extreme and dice.random() < 0.3:
        r = 1 - dice.size((1e-3, 0.5), (1e-12, 1e-3))
    return likelihoods.correlation(dice.sign() * r, n)


def _poisson(dice: Dice) -> Data:
    return likelihoods.poisson(dice.sample_size(1) - 1, dice.size((0.5, 1000), (1e-6, 1e9)))


def _ab(dice: Dice) -> Data:
    n1, n2, p = dice.sample_size(1), dice.sample_size(1), dice.size((0.02, 0.9), (1e-6, 0.99))
    return likelihoods.two_proportions(dice.successes(n1, p), n1, dice.successes(n2, p ** dice.choice((1, 1.3))), n2)


def _studies(dice: Dice) -> Data:
    with_df = partial(_estimate, with_df=True)
    study = dice.choice(
        (_t, _t, _two_sample_t, _z, _estimate, with_df, with_df, _correlation, _binomial, _poisson, _ab)
    )
    return likelihoods.pooled([study(dice) for _ in range(dice.randint(2, 3 if study is _ab else 5))])


def _written(data: Data) -> str:
    return " ".join(f"{name}={value}" for name, value in data.arguments.items())


def _one_parameter(draw: Callable[[Dice], Data], statement: str = "test") -> Family:
    def family(dice: Dice) -> tuple[str, Truth]:
        data = draw(dice)
        text, h1, h0 = hypotheses.draw(dice, data)
        baseline = " baseline=normal(0, 1)" if "k1" in data.arguments else ""  # the one that the references integrate
        return f"{statement} {_written(data)}{baseline} {text}", marginals.truth(data, h1, h0)

    return family


def _two_peaks(dice: Dice) -> tuple[str, Truth]:
    """A likelihood and a prior with similar heavy tails, so far apart that the posterior has a peak at each."""
    df = dice.size((1, 30), (1, 1e6))
    data = likelihoods.estimate(rounded(dice.size((2, 20), (1, 1e3)) * math.sqrt(df)), 1.0, df)
    prior = priors.student_t(rounded(df * dice.uniform(0.8, 1.25)), 0, dice.size((0.3, 3), (1e-4, 100)))
    null, h1 = rounded(dice.random() * data.centres[0]), marginals.Spread(prior, [(-math.inf, math.inf)])
    return f"test {_written(data)} prior={prior.text} vs theta={null}", marginals.truth(data, h1, null)


def _truth(log_bf: float, p_value: float | None) -> Truth:
    return Truth({"log_bf10": log_bf} | ({} if p_value is None else {"p_value": float(p_value)}))


def _ab_with_beta(dice: Dice) -> tuple[str, Truth]:
    data, side = _ab(dice), dice.choice((-1, 0, 1))
    k1, n1, k2, n2 = data.arguments.values()
    a, b = (dice.size((0.5, 30), (1e-3, 1e8)) for _ in range(2))
    script = f"test {_written(data)} prior=beta({a}, {b})" + {-1: " log_or<0", 0: "", 1: " log_or>0"}[side]
    return script, _truth(joint.separate_rates([[k1, n1 - k1], [k2, n2 - k2]], a, b, side), data.p_value(0, side))


def _multinomial(dice: Dice) -> tuple[str, Truth]:
    weights = [int(dice.size((1, 20), (1, 1e6))) for _ in range(int(dice.size((2, 9), (2, 200))))]
    counts = dice.counts(dice.sample_size(1), dice.choice((weights, [dice.random() for _ in weights])))
    alphas = [dice.size((0.5, 10), (1e-4, 1e9)) for _ in weights]
    alphas = dice.choice((alphas, alphas[:1] * len(alphas)))
    p_value = stats.chisquare(counts, np.array(weights) / sum(weights) * sum(counts)).pvalue
    script = f"test counts={counts} prior=dirichlet({alphas}) vs p={weights}"
    return script, _truth(joint.multinomial(counts, alphas, weights), p_value)


def _contingency(dice: Dice) -> tuple[str, Truth]:
    sampling = dice.choice(("rows", "columns", "joint", "poisson", "hypergeometric"))
    height, width = (2 if sampling == "hypergeometric" else int(dice.size((2, 6), (2, 15))) for _ in range(2))
    shares = [dice.random() for _ in range(width)]
    sizes = [dice.sample_size(1) for _ in range(height)]
    if sampling == "hypergeometric":
        sizes[0] = min(sizes[0], 300_000)  # the reference lists every table
    table = [dice.counts(n, dice.choice((shares, shares, shares[::-1]))) for n in sizes]
    alpha = dice.choice((1, dice.size((1, 10), (0.94, 1e9))))
    observed = np.array(table, dtype=float)
    p_value = stats.chi2_contingency(observed, correction=False).pvalue if observed.any(axis=0).all() else None
    script = f"test table={table} sampling={sampling} prior=dirichlet({alpha})"
    return script, _truth(joint.contingency(table, alpha, sampling), p_value)


def _regression(dice: Dice) -> tuple[str, Truth]:
    predictors = int(dice.size((1, 30), (1, 5000)))
    residual, scale = dice.sample_size(1), dice.size((0.1, 2), (1e-5, 1e4))
    odds = dice.size((0.1, 50), (1e-4, 1e4)) * predictors / residual
    r2 = 1 - dice.size((0.01, 1), (1e-13, 0.01)) if dice.random() < 0.3 else rounded(odds / (1 + odds), 10)
    n, f = predictors + residual + 1, r2 / (1 - r2) * residual / predictors
    script = f"test r2={r2} n={n} predictors={predictors} prior=zellner_siow({scale})"
    return script, _truth(joint.regression(r2, n, predictors, scale), stats.f.sf(f, predictors, residual))


FAMILIES: dict[str, Family] = {
    "binomial": _one_parameter(_binomial),
    "z": _one_parameter(_z),
    "t": _one_parameter(_t),
    "t_two_sample": _one_parameter(_two_sample_t),
    "estimate": _one_parameter(_estimate),
    "estimate_df": _one_parameter(partial(_estimate, with_df=True)),
    "two_peaks": _two_peaks,
    "correlation": _one_parameter(_correlation),
    "poisson": _one_parameter(_poisson),
    "ab": _one_parameter(_ab),
    "ab_beta": _ab_with_beta,
    "multinomial": _multinomial,
    "contingency": _contingency,
    "regression": _regression,
    "meta": _one_parameter(_studies, "meta effects=common"),
}
