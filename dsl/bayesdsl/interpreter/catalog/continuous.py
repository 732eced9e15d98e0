"""Tests of means, estimates, correlations and regressions."""

import math
from dataclasses import replace

import numpy as np
from scipy import special

from bayesdsl.inference import zellner_siow
from bayesdsl.inference.axes import CORRELATIONS
from bayesdsl.inference.domains import require
from bayesdsl.inference.engine import Estimate
from bayesdsl.inference.families.correlation import Correlation
from bayesdsl.inference.families.estimate import NormalEstimate, StudentEstimate
from bayesdsl.inference.families.t_test import TStatistic
from bayesdsl.inference.families.two_samples import TwoSamples
from bayesdsl.inference.likelihood import Likelihood
from bayesdsl.inference.priors import Cauchy, Distribution, Normal, StretchedBeta, ZellnerSiow
from bayesdsl.inference.samples import Stats
from bayesdsl.interpreter.catalog.statistics import shown, total_n
from bayesdsl.numerics.arrays import Floats, floats
from bayesdsl.results import wording
from bayesdsl.results.study import PRESETS, JointFamily, ParameterFamily, Study

_ROOT_2 = math.sqrt(2)

Z = ParameterFamily(
    name="z",
    title="z test",
    example="test z=2.5 n=100 prior=normal(0, 1)",
    forms=(("z", "n"),),
    summary=lambda s: f"z = {shown(s, 'z')}, n = {shown(s, 'n')}",
    sample_size=total_n,
    parameter="delta",
    tau_scale=0.15,
    likelihood=lambda s: NormalEstimate(s["z"] / np.sqrt(s["n"]), 1 / np.sqrt(s["n"])),
    prior=Normal(floats(0), floats(1)),
)


def _sizes(stats: Stats) -> tuple[Floats, Floats]:
    """The degrees of freedom and the effective sample size."""
    if "n" in stats:
        return stats["n"] - 1, stats["n"]
    n1, n2 = stats["n1"], stats["n2"]
    return n1 + n2 - 2, n1 * n2 / (n1 + n2)


def two_samples(stats: Stats, variance: str = "auto") -> TwoSamples:
    """From the groups' summaries, less any reference value."""
    difference = stats["mean1"] - stats["mean2"] - stats.get("mu", 0)
    return TwoSamples(difference, stats["sd1"], stats["n1"], stats["sd2"], stats["n2"], variance)


def mean_estimate(stats: Stats, variance: str = "auto") -> StudentEstimate:
    """The mean, or the difference of two, with its standard error."""
    if "mean" in stats:
        return StudentEstimate(stats["mean"], stats["sd"] / np.sqrt(stats["n"]), stats["n"] - 1)
    return two_samples(stats, variance).raw()


def _t_likelihood(stats: Stats, variance: str = "auto") -> Likelihood:
    if "sd1" in stats:
        return two_samples(stats, variance).standardised()
    t = stats["t"] if "t" in stats else (stats["mean"] - stats.get("mu", 0)) / mean_estimate(stats).se
    return TStatistic(t, *_sizes(stats))


def _check_t(stats: Stats) -> None:
    if "n" in stats:
        require(stats["n"] >= 2, "A t test needs at least 2 observations, but n is {}", stats["n"], argument="n")
    else:
        require(total_n(stats) >= 3, "A two-sample t test needs at least 3 observations in all", argument="n1")


def _sizes_text(stats: Stats) -> str:
    return f"n = {shown(stats, 'n')}" if "n" in stats else f"n = {shown(stats, 'n1')} and {shown(stats, 'n2')}"


def _t_summary(stats: Stats, variance: str = "auto") -> str:
    t = _t_likelihood(stats, variance)
    against = f", against mu = {wording.setting(stats['mu'])}" if "mu" in stats else ""
    if not isinstance(t, TStatistic):
        pairs = (f"{name} = {shown(stats, f'{name}1')} and {shown(stats, f'{name}2')}" for name in ("mean", "sd", "n"))
        return ", ".join(pairs) + against
    return f"t({wording.number(float(t.df[0]))}) = {wording.number(float(t.t[0]))}, {_sizes_text(stats)}{against}"


T = ParameterFamily(
    name="t",
    title="t test",
    example="test t=2.3 n1=24 n2=31 delta>0",
    forms=(("t", "n"), ("t", "n1", "n2"), ("mean", "sd", "n"), ("mean1", "sd1", "n1", "mean2", "sd2", "n2")),
    summary=_t_summary,
    sample_size=total_n,
    check=_check_t,
    parameter="delta",
    tau_scale=0.15,
    likelihood=_t_likelihood,
    prior=Cauchy(floats(0), floats(_ROOT_2 / 2)),
    presets=lambda null: {
        name: Cauchy(floats(0), floats(scale)) for name, scale in zip(PRESETS, (_ROOT_2 / 2, 1, _ROOT_2), strict=True)
    },
)


def _estimate(stats: Stats) -> Likelihood:
    if "df" in stats:
        return StudentEstimate(stats["estimate"], stats["se"], stats["df"])
    return NormalEstimate(stats["estimate"], stats["se"])


def estimate_summary(stats: Stats) -> str:
    return ", ".join(f"{name} = {shown(stats, name)}" for name in ("estimate", "se", "df") if name in stats)


ESTIMATE = ParameterFamily(
    name="estimate",
    title="test of an estimate",
    example="test estimate=5 se=2 prior=normal(0, 10)",
    forms=(("estimate", "se"), ("estimate", "se", "df")),
    summary=estimate_summary,
    sample_size=lambda s: None,
    parameter="theta",
    tau_scale=None,
    likelihood=_estimate,
)

T_IN_RAW_UNITS = replace(
    T,
    example="test mean=1.58 sd=1.23 n=10 units=raw prior=normal(0, 2)",
    summary=lambda s, **options: f"in raw units, {estimate_summary(mean_estimate(s, **options).arrays())}",
    parameter="theta",
    tau_scale=None,
    likelihood=mean_estimate,
    prior=None,
    presets=lambda null: {},
)

CORRELATION = ParameterFamily(
    name="correlation",
    title="correlation test",
    example="test r=0.35 n=50 rho>0",
    forms=(("r", "n"),),
    summary=lambda s: f"r = {shown(s, 'r')}, n = {shown(s, 'n')}",
    sample_size=total_n,
    check=lambda s: require(s["n"] >= 3, "A correlation needs at least 3 pairs, but n is {}", s["n"], argument="n"),
    parameter="rho",
    tau_scale=0.075,
    axis=CORRELATIONS,
    likelihood=lambda s: Correlation(s["r"], s["n"]),
    prior=StretchedBeta(floats(1)),
    presets=lambda null: {
        name: StretchedBeta(floats(kappa)) for name, kappa in zip(PRESETS, (1 / 3, 3**-0.5, 1), strict=True)
    },
)


def _regression(study: Study, prior: Distribution) -> Estimate:
    assert isinstance(prior, ZellnerSiow)
    r2, n = study.stats["r2"], study.stats["n"]
    log_bf = zellner_siow.log_bayes_factor(r2 / (1 - r2), n - 1, study.stats["predictors"], n * prior.scale**2)
    return Estimate(log_bf, floats(1e-9), "quadrature")


def _f_test(study: Study) -> Floats:
    r2, n, predictors = (study.stats[name] for name in ("r2", "n", "predictors"))
    return floats(special.betaincc(predictors / 2, (n - predictors - 1) / 2, r2))


REGRESSION = JointFamily(
    name="regression",
    title="regression",
    example="test r2=0.3 n=60 predictors=3",
    forms=(("r2", "n", "predictors"),),
    summary=lambda s: f"R2 = {shown(s, 'r2')}, n = {shown(s, 'n')}, predictors = {shown(s, 'predictors')}",
    sample_size=total_n,
    check=lambda s: require(
        s["n"] >= s["predictors"] + 2, "With {} predictors n must be at least {}", s["predictors"], s["predictors"] + 2
    ),
    prior=ZellnerSiow(floats(_ROOT_2 / 4)),
    presets=lambda null: {
        name: ZellnerSiow(floats(scale)) for name, scale in zip(PRESETS, (_ROOT_2 / 4, 0.5, _ROOT_2 / 2), strict=True)
    },
    log_bf=_regression,
    p_value=_f_test,
    alternative="standardised slopes ~ {}",
    null=lambda study: "intercept only",
)
