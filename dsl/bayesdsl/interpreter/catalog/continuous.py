"""Tests of z statistics, estimates, correlations and regressions."""

import math

from bayesdsl.inference.axes import CORRELATIONS
from bayesdsl.inference.domains import NUMBER, POSITIVE, Domain, between, require, whole_numbers
from bayesdsl.inference.families.correlation import Correlation
from bayesdsl.inference.families.estimate import with_error, z_statistic
from bayesdsl.inference.families.regression import Regression
from bayesdsl.inference.priors import Normal, StretchedBeta, ZellnerSiow
from bayesdsl.interpreter.catalog.statistics import STANDARDISED, N
from bayesdsl.interpreter.study import PRESETS, JointFamily, ParameterFamily, Statistic, listed
from bayesdsl.messages import N_, tr
from bayesdsl.numerics.arrays import floats

DF = Domain(N_("from 1 to 1e15"), lambda x: (x >= 1) & (x <= 1e15))
_KAPPAS, _SLOPE_SCALES = (1 / 3, 3**-0.5, 1), (math.sqrt(2) / 4, 0.5, math.sqrt(2) / 2)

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
        "df": Statistic(N_("the degrees of freedom"), DF),
    },
    forms=(("estimate", "se"), ("estimate", "se", "df")),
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
