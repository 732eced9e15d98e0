"""Tests of z statistics, estimates, correlations and regressions."""

import math
from collections.abc import Callable

import numpy as np
from scipy import special

from bayesdsl.inference.axes import CORRELATIONS
from bayesdsl.inference.domains import NUMBER, POSITIVE, Domain, between, require, whole_numbers
from bayesdsl.inference.families.correlation import Correlation
from bayesdsl.inference.families.estimate import log_ratio, with_error, z_statistic
from bayesdsl.inference.families.regression import OneWay, Regression
from bayesdsl.inference.priors import Cauchy, Normal, StretchedBeta, ZellnerSiow
from bayesdsl.inference.samples import Stats
from bayesdsl.interpreter.catalog.statistics import DF, STANDARDISED, N
from bayesdsl.interpreter.study import PRESETS, JointFamily, ParameterFamily, Statistic, listed
from bayesdsl.messages import N_, tr
from bayesdsl.numerics.arrays import Floats, floats

_KAPPAS, _SLOPE_SCALES = (1 / 3, 3**-0.5, 1), (math.sqrt(2) / 4, 0.5, math.sqrt(2) / 2)

_INTERVAL = {
    "ci": Statistic(N_("its 95% interval, as [lower, upper]"), NUMBER),
    "lower": Statistic(N_("the lower end of its 95% interval"), NUMBER),
    "upper": Statistic(N_("the upper end of its 95% interval"), NUMBER),
}
_MOST_LOPSIDED = 0.4  # of a half width: more than rounding or a profile likelihood would explain


def _with_error(stats: Stats, name: str, scale: Callable[[Floats], Floats]) -> Stats:
    """The estimate, and the standard error that its interval implies on that scale."""
    ends = stats["ci"].T if "ci" in stats else (stats["lower"], stats["upper"])
    centre, (lower, upper), place = scale(stats[name]), map(scale, ends), "ci" if "ci" in stats else "lower"
    require(
        (lower <= centre) & (centre <= upper) & (lower < upper),
        N_("The interval must rise, and hold the {name}."),
        argument=place,
        name=name,
    )
    hint = tr("An odds, risk or hazard ratio is given as ratio=, and anything else as estimate=.")
    require(
        np.abs(upper + lower - 2 * centre) <= _MOST_LOPSIDED * (upper - lower),
        N_("The {name} is far from the middle of its interval."),
        argument=place,
        hint=hint,
        name=name,
    )
    return {name: stats[name], "se": POSITIVE.check("se", (upper - lower) / (2 * special.ndtri(0.975)))}


Z = ParameterFamily(
    name="z",
    title=N_("z test"),
    example="test z=2.5 n=100 prior=normal(0, 1)",
    statistics={"z": Statistic(N_("the z statistic"), STANDARDISED, 0.5), **N},
    forms=(("z", "n"),),
    likelihood=z_statistic,
    parameter="delta",
    prior=Normal(floats(0), floats(1)),
    tau_scale=0.15,
)
ESTIMATE = ParameterFamily(
    name="estimate",
    title=N_("test of an estimate"),
    example="test estimate=5 se=2 prior=normal(0, 10)",
    statistics={
        "estimate": Statistic(N_("an estimate, in its own units"), NUMBER),
        "se": Statistic(N_("its standard error"), POSITIVE),
        **DF,
        **_INTERVAL,
    },
    forms=(("estimate", "se"), ("estimate", "se", "df"), ("estimate", "ci"), ("estimate", "lower", "upper")),
    converted=lambda stats: stats if "se" in stats else _with_error(stats, "estimate", lambda x: x),
    likelihood=with_error,
    parameter="theta",
    tau_scale=None,
)
CORRELATION = ParameterFamily(
    name="correlation",
    title=N_("correlation test"),
    example="test r=0.35 n=50 rho>0",
    statistics={"r": Statistic(N_("Pearson's correlation"), between(-1, 1)), **N},
    forms=(("r", "n"),),
    likelihood=Correlation,
    check=lambda s: require(
        s["n"] >= 3, N_("A correlation needs at least 3 pairs, but n is {n}."), argument="n", n=s["n"]
    ),
    parameter="rho",
    axis=CORRELATIONS,
    prior=StretchedBeta(floats(1)),
    presets=lambda null: {name: StretchedBeta(floats(kappa)) for name, kappa in zip(PRESETS, _KAPPAS, strict=True)},
    tau_scale=0.075,
)
REGRESSION = JointFamily(
    name="regression",
    title=N_("regression"),
    example="test r2=0.3 n=60 predictors=3",
    statistics={
        "r2": Statistic(
            N_("the share of variance explained"), Domain(N_("from 0 to below 1"), lambda x: (x >= 0) & (x < 1))
        ),
        **N,
        "predictors": Statistic(N_("the number of predictors"), whole_numbers(1, 1e6)),
    },
    forms=(("r2", "n", "predictors"),),
    likelihood=Regression,
    summary=lambda stats: listed(stats).replace("r2", "R2"),
    check=lambda s: require(
        s["n"] >= s["predictors"] + 2,
        N_("With {count} predictors n must be at least {least}."),
        count=s["predictors"],
        least=s["predictors"] + 2,
    ),
    prior=ZellnerSiow(floats(_SLOPE_SCALES[0])),
    presets=lambda null: {name: ZellnerSiow(floats(scale)) for name, scale in zip(PRESETS, _SLOPE_SCALES, strict=True)},
    alternative=lambda study: N_("standardised slopes ~ {prior}"),
    null=lambda study: tr("intercept only"),
)


RATIO = ParameterFamily(
    name="ratio",
    title=N_("test of a ratio"),
    example="test ratio=2.9 ci=[1.2, 7.0]",
    statistics={
        "ratio": Statistic(N_("an odds, risk or hazard ratio"), POSITIVE),
        **{name: each._replace(domain=POSITIVE) for name, each in _INTERVAL.items()},
    },
    forms=(("ratio", "ci"), ("ratio", "lower", "upper")),
    converted=lambda stats: _with_error(stats, "ratio", np.log),
    likelihood=log_ratio,
    parameter="log_ratio",
    prior=Normal(floats(0), floats(1)),
)
ANOVA = JointFamily(
    name="anova",
    title=N_("one-way ANOVA of equal groups"),
    example="test F=4.1 df1=2 df2=45",
    statistics={
        "F": Statistic(N_("the F statistic"), Domain(N_("from 0 to 1e12"), lambda x: (x >= 0) & (x <= 1e12))),
        "df1": Statistic(N_("its first degrees of freedom"), whole_numbers(1, 1e6)),
        "df2": Statistic(N_("its second degrees of freedom"), whole_numbers(1)),
    },
    forms=(("F", "df1", "df2"),),
    likelihood=OneWay,
    prior=Cauchy(floats(0), floats(0.5)),
    presets=lambda null: {
        name: Cauchy(floats(0), floats(scale)) for name, scale in zip(PRESETS, (0.5, 0.5**0.5, 1), strict=True)
    },
    alternative=lambda study: N_("standardised effects ~ multivariate {prior}"),
    null=lambda study: tr("the groups' means are equal"),
)
